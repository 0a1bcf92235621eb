"""Find where to cut an ordered column, and how to spell the cut."""

import math
import sys
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints
from rulecover.model.conditions import Comparison
from rulecover.table.column import as_cell
from rulecover.table.formats.dates import to_moment
from rulecover.table.formats.quantities import Quantity
from rulecover.table.table import Table

SAMPLE_ROWS, SAMPLE_SHARE = 4, 0.02
_CLOCK_STEPS = (86400, 3600, 1800, 900, 300, 60, 1, 1e-3, 1e-6)


def threshold_between(kind: str, low: float, high: float) -> Quantity:
    """Return the shortest value t with low <= t < high, and of those the most central."""
    if kind == "date":
        if math.isinf(low):
            low = (high if math.isfinite(high) else 0) - 86400
        high = high if math.isfinite(high) else low + 86400
        return to_moment(_roundest_on_the_clock(low, high, _CLOCK_STEPS[:2] + _CLOCK_STEPS[5:]))
    if kind == "time":
        return timedelta(seconds=_roundest_on_the_clock(low, high, _CLOCK_STEPS))
    if math.isinf(low):
        low = 0 if high > 0 else max(2 * high - 1, -sys.float_info.max)
    if math.isinf(high):
        high = min(low + abs(low) + 1, sys.float_info.max)
    middle = low / 2 + high / 2
    coarsest = -max(0, math.floor(math.log10(abs(middle) or 1)))
    finest = 17 - math.floor(math.log10(max(abs(low), abs(high))))
    for decimals in range(coarsest, min(finest, 300)):
        # Only when low is itself round can the nearest round number miss while another fits.
        for near in (middle, low):
            if low <= (threshold := round(max(-1e308, min(near, 1e308)), decimals)) < high:
                return threshold + 0.0
    return float(low)


def _roundest_on_the_clock(low: float, high: float, steps: tuple[float, ...]) -> float:
    for step in steps:
        for near in ((low + high) / 2, low):
            if low <= (seconds := round(round(near / step) * step, 6)) < high:
                return seconds
    return low


class Cut(NamedTuple):
    score: float
    p: float
    condition: Comparison


class Cuts:
    """Every threshold that splits some rows, on their raw values, with what it would cover."""

    def __init__(
        self, table: Table, like: Comparison, sides: tuple[Ints, Ints], weights: Floats | None
    ) -> None:
        """`sides` are the positive rows and the negative ones."""
        column = table.feature(like.feature)
        self._kind, self._like = column.kind, like
        rows = np.concatenate(sides)
        values, ranks = _ranked(column.cells.take(rows))
        ranks[len(sides[0]) :] += len(values)
        counts = np.bincount(ranks, None if weights is None else weights[rows], 2 * len(values))
        counts = counts.reshape(2, -1)
        known = counts.any(axis=0) & ~np.isnan(values)
        self._values = values[known]
        below = counts[:, known].cumsum(axis=1, dtype=float)
        self.p, self.n = below[:, :-1] if like.is_upper else below[:, -1:] - below[:, :-1]
        self._lightest = 1 if weights is None else weights[rows].min(initial=np.inf)
        self._all_p = below[0, -1:].sum()

    def best(self, scores: Floats) -> Cut | None:
        """Return the cut with the highest score. Ties go to the larger p."""
        scores = np.where(self.p > 0, scores, -np.inf)
        if not len(scores) or (top := scores.max()) == -np.inf:
            return None
        return self._cut(int(np.argmax(self.p * (scores == top))), scores)

    def central(self, gains: Floats, tolerance: float) -> Cut | None:
        """Return the median of the cuts, each weighted by how near its gain comes to the best.

        Where classes overlap, the very best cut owes its place to a few rows. This one does not.
        """
        if not len(gains) or gains.max() == self._all_p:
            return self.best(gains)
        weights = np.rint(1e6 * np.exp((gains - gains.max()) / tolerance)).cumsum()
        return self._cut(int(np.searchsorted(weights, weights[-1] / 2)), gains)

    def roundest(self, gains: Floats) -> Cut | None:
        """Return the roundest of the cuts that a few rows of a sample could make the best."""
        if not len(gains):
            return None
        slack = min(SAMPLE_ROWS * self._lightest, SAMPLE_SHARE * max(gains.max(), 0))
        near = np.flatnonzero(gains >= gains.max() - slack)
        low, high = self._values[[near[0], near[-1] + 1]].astype(float).tolist()
        value = threshold_between(self._kind, low, high)
        at = int(self._values.searchsorted(as_cell(value), "right")) - 1
        if gains[at] < gains.max() - 2 * slack:
            return None
        return Cut(float(gains[at]), float(self.p[at]), replace(self._like, value=value))

    def _cut(self, at: int, scores: Floats) -> Cut:
        low, high = self._values[at : at + 2].astype(float).tolist()
        condition = replace(self._like, value=threshold_between(self._kind, low, high))
        return Cut(float(scores[at]), float(self.p[at]), condition)


def _ranked(cells: Array) -> tuple[Array, Ints]:
    """Return the sorted values, and each cell's rank. Small whole numbers need no sort."""
    if (
        cells.dtype == np.int16
        and len(cells)
        and int(cells.max()) - (low := int(cells.min())) < 256
    ):
        return np.arange(low, low + 256), cells.astype(np.intp) - low
    return np.unique(cells, return_inverse=True)
