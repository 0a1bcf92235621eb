"""Find where to cut an ordered column, and how to spell the cut."""

import math
import sys
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints
from rulecover.model.conditions import Comparison
from rulecover.table.column import as_cell
from rulecover.table.formats.dates import to_moment
from rulecover.table.formats.quantities import Quantity
from rulecover.table.table import Table

SAMPLE_ROWS, SAMPLE_SHARE = 4, 0.02
TAIL_SHARES = (0.15, 0.3, 0.5)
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


@lru_cache(10_000)
def roundest(kind: str, low: float, high: float) -> Quantity:
    """Return the roundest t with low <= t < high: 30000 before 25000, and that before 28000."""
    if not (math.isfinite(high - low) and kind != "time"):
        return threshold_between(kind, low, high)
    if kind == "date":
        for period in "YM":
            ends = (
                np.array([low - 1, high - 1])
                .astype("datetime64[s]")
                .astype(f"datetime64[{period}]")
            )
            if ends[0] < ends[1]:
                start = ends[1] - (ends[1] - ends[0]) // 2
                return to_moment(float(start.astype("datetime64[s]").astype(np.int64)))
        return threshold_between(kind, low, high)
    if low <= 0 < high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power, digit in product(range(top, max(top - 13, -290), -1), (5, 2, 1)):
        step = digit * 10.0**power
        # The middle of a wide range may miss a power of ten in it, which is rounder still.
        for near in (low / 2 + high / 2, low, high):
            for unit in (10.0 ** (power + 1), step):
                if low <= (value := round(round(near / unit) * unit, max(0, -power))) < high:
                    return value
    return float(low)


def round_cuts(kind: str, values: Array, weights: Floats, most: int) -> list[Quantity]:
    """Cut a sorted column at its roundest value, and each part again, while the parts are wide.

    Other rows of the same source give nearly the same cuts. Width is measured on the arcsine of the
    quantile, so that cuts lie closer in the tails, where rare events are.
    """
    running = weights.cumsum()
    places, width = np.arcsin(np.sqrt(running / running[-1])) / (math.pi / 2), 1 / most
    cuts, parts = [], [(0.0, 1.0)]
    while parts:
        start, stop = parts.pop()
        if stop - start < 2 * width:
            continue
        low, high = values[places.searchsorted([start + width, stop - width])].tolist()
        spans = [(low, high)]
        if low == high:  # A value that many rows share, such as 0, is cut off on both sides.
            ends = values.searchsorted(low, "left"), values.searchsorted(low, "right")
            spans = [values[at - 1 : at + 1].tolist() for at in ends if 0 < at < len(values)]
        own = [roundest(kind, float(low), float(high)) for low, high in spans]
        marks = [start, *places[values.searchsorted(list(map(as_cell, own)), "right") - 1], stop]
        if low < high:
            parts += pairwise(marks)
        cuts += own
    return cuts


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
        amounts = None if weights is None else weights[rows]
        counts = np.bincount(ranks, amounts, 2 * len(values)).reshape(2, -1)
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

    def central(self, gains: Floats, tolerance: float, slack: float = 0) -> Cut | None:
        """Return the median cut, or a rounder one near it that gains at most `slack` less.

        A cut weighs more, the nearer its gain comes to the best. Where classes overlap, the best
        cut owes its place to a few rows. The median does not.
        """
        if not len(gains):
            return None
        if gains.max() == self._all_p:
            best = int(np.argmax(self.p * (gains == gains.max())))
            return self._roundest_among(best, best, gains)
        weights = np.rint(1e6 * np.exp((gains - gains.max()) / tolerance)).cumsum()
        spans = (weights.searchsorted(np.array([x, 1 - x]) * weights[-1]) for x in TAIL_SHARES)
        near = [np.flatnonzero(gains >= gains.max() - slack)[[0, -1]]] if slack else []
        *rounder, median = (self._roundest_among(a, b, gains) for a, b in (*near, *spans))
        return next((cut for cut in rounder if cut.score >= median.score - slack), median)

    def roundest(self, gains: Floats) -> Cut | None:
        """Return the roundest of the cuts that a few rows of a sample could make the best."""
        if not len(gains):
            return None
        slack = min(SAMPLE_ROWS * self._lightest, SAMPLE_SHARE * max(gains.max(), 0))
        near = np.flatnonzero(gains >= gains.max() - slack).tolist()
        cut = self._roundest_among(near[0], near[-1], gains)
        return cut if cut.score >= gains.max() - 2 * slack else None

    def _roundest_among(self, first: int, last: int, gains: Floats) -> Cut:
        value = roundest(self._kind, *self._values[[first, last + 1]].astype(float).tolist())
        at = int(self._values.searchsorted(as_cell(value), "right")) - 1
        at = min(max(at, first), last)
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
