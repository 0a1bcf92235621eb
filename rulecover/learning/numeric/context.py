"""Add to a search space what a numeric target needs: values without outliers, and slopes."""

import math

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.sampling import undersampled
from rulecover.datasets.training import TrainingData
from rulecover.learning.search_space import LEAST_SUPPORT, SearchSpace
from rulecover.learning.settings import Settings
from rulecover.model.rule import Slope
from rulecover.table.column import Column

MOST_ROWS = 6000
TAIL_SHARE, TAIL_ROWS = 0.005, 3
TARGET_REACH, SLOPE_REACH = 3, 0.3
"""A value is an outlier if it lies beyond the tail by this many times the tail's own distance."""
FINEST_STEP = 0.03
"""Amounts are rounded to a power of ten of at most this share of the typical error."""


class NumericContext(SearchSpace):
    def __init__(self, data: TrainingData, settings: Settings, bins: int) -> None:
        self.fences = target_fences(data)
        super().__init__(data, undersampled(data, [MOST_ROWS]), settings, bins)
        self.values = self.values_of(self.data)
        self.support = np.ones(self.data.size) if self.data.support is None else self.data.support
        self.least_support = min(LEAST_SUPPORT, self.support.sum() / 5)
        self.total_squares = float(self.weights @ (self.values - self.mean) ** 2)

    @property
    def can_learn(self) -> bool:
        return bool(np.ptp(self.values) and self.candidates.size)

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    def values_of(self, data: TrainingData) -> Floats:
        return np.asarray(data.truth.clip(*self.fences))

    def variance(self, errors: Floats, influence: Floats | None = None) -> float:
        """Return the variance of the errors, as it bears on a rule with this influence on each row.

        This is White's estimate, which allows for weights and for errors of uneven size. It is
        never quite 0, so that gains in units of it stay finite.
        """
        shares = self.weights if influence is None else self.weights * influence**2
        variance = (shares * self.weights / self.support.clip(1)) @ errors**2 / (shares.sum() or 1)
        return float(variance + 1e-9 * self.total_squares / self.data.size + 1e-200)


def target_fences(data: TrainingData) -> tuple[float, float]:
    """Return the least and the greatest value of the target that are fitted as they are."""
    return _fences(data.truth, data.counts, TARGET_REACH)[:2]


def slope_of(column: Column, counts: Floats | None) -> Slope | None:
    """Return the slope on a column, if the column has more numbers than a step could tell apart."""
    if column.kind != "numeric" or len(known := np.flatnonzero(np.isfinite(column.cells))) < 3:
        return None
    cells = column.cells[known].astype(float)
    low, high, median = _fences(cells, None if counts is None else counts[known], SLOPE_REACH)
    if not ((cells > low) & (cells < high)).any() or max(-low, high) > 1e30:
        return None
    return Slope(column.name, low, high, median)


def _fences(values: Floats, counts: Floats | None, reach: float) -> tuple[float, float, float]:
    """Return the least and the greatest value that are no outliers, and the median."""
    rows = len(values) if counts is None else max(len(values), counts.sum())
    tail = min(0.25, max(TAIL_SHARE, (TAIL_ROWS + 0.5) / rows))
    shares = [tail, 0.5, 1 - tail]
    low, median, high = np.quantile(values, shares, weights=counts, method="inverted_cdf").tolist()
    if low < high:  # Otherwise the few values that differ are all that there is to learn.
        # Where most values are 0, the tail on one side is at the median. It goes by the other.
        below, above = (
            reach * (distance or high - low) for distance in (median - low, high - median)
        )
        values = values[(values >= low - below) & (values <= high + above)]
    return float(values.min()), float(values.max()), median


def rounded_to(number: float, step: float) -> float:
    """Round to the largest power of ten that is at most `step`, but keep two digits at least."""
    if not (number and step):
        return number
    decimals = -math.floor(math.log10(min(step, abs(number) / 10)))
    return round(number, min(decimals, 2 - math.floor(math.log10(step)))) + 0.0
