"""Where to cut an ordered column, and how to spell the cut."""

import math
import sys
from datetime import datetime
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints
from rulecover.rules.conditions import Condition, Operator
from rulecover.table.formats.dates import to_moment, to_seconds
from rulecover.table.table import Column

_CLOCK_STEPS = (86400, 3600, 60, 1, 1e-3, 1e-6)


def threshold_between(column: Column, low: float, high: float) -> float | datetime:
    """The shortest value t with low <= t < high; of equally short ones, the most central."""
    if column.kind == "date":
        return _roundest_moment(low, high)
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


def _roundest_moment(low: float, high: float) -> datetime:
    for step in _CLOCK_STEPS:
        for near in ((low + high) / 2, low):
            moment = to_moment(round(near / step) * step)
            if low <= to_seconds(moment) < high:
                return moment
    return to_moment(low)


class Cut(NamedTuple):
    score: float
    p: float
    condition: Condition


class Cuts:
    """Every threshold that splits some rows, on their raw values, with what it would cover."""

    def __init__(
        self, column: Column, operator: Operator, sides: tuple[Ints, Ints], weights: Floats | None
    ) -> None:
        """`sides` are the positive rows and the negative ones."""
        self._column, self._operator = column, operator
        rows = np.concatenate(sides)
        values, ranks = _ranked(column.cells.take(rows))
        ranks[len(sides[0]) :] += len(values)
        counts = np.bincount(ranks, None if weights is None else weights[rows], 2 * len(values))
        counts = counts.reshape(2, -1)
        known = counts.any(axis=0) & ~np.isnan(values)
        self._values = values[known]
        below = counts[:, known].cumsum(axis=1, dtype=float)
        self.p, self.n = below[:, :-1] if operator == "<=" else below[:, -1:] - below[:, :-1]
        self._all_p = below[0, -1:].sum()

    def best(self, scores: Floats) -> Cut | None:
        """Ties go to the larger p."""
        scores = np.where(self.p > 0, scores, -np.inf)
        if not len(scores) or (top := scores.max()) == -np.inf:
            return None
        return self._cut(int(np.argmax(self.p * (scores == top))), scores)

    def central(self, softness: float) -> Cut | None:
        """The median of the cuts, each weighted by how near its gain comes to the best.

        Where classes overlap, the very best cut owes its place to a few rows; this one does not.
        """
        gains = self.p - self.n
        if not len(gains) or gains.max() == self._all_p:
            return self.best(gains)
        weights = np.rint(1e6 * np.exp((gains - gains.max()) / softness)).cumsum()
        return self._cut(int(np.searchsorted(weights, weights[-1] / 2)), gains)

    def _cut(self, at: int, scores: Floats) -> Cut:
        low, high = self._values[at : at + 2].astype(float).tolist()
        threshold = threshold_between(self._column, low, high)
        condition = Condition(self._column.name, self._operator, threshold)
        return Cut(float(scores[at]), float(self.p[at]), condition)


def _ranked(cells: Array) -> tuple[Array, Ints]:
    """Ascending values, and each cell's place among them. Small whole numbers need no sort."""
    if (
        cells.dtype == np.int16
        and len(cells)
        and int(cells.max()) - (low := int(cells.min())) < 256
    ):
        return np.arange(low, low + 256), cells.astype(np.intp) - low
    return np.unique(cells, return_inverse=True)
