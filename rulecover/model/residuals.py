"""Measure the errors of numeric predictions, and the interval that most true values lie in."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rulecover.arrays import Floats

COVERAGE = 0.9
MAX_BANDS, ROWS_PER_BAND = 10, 80
FEWEST_ERRORS = 10


class ErrorBand(NamedTuple):
    """What to add to a prediction of at most `limit`, to get the ends of its interval."""

    limit: float
    low: float
    high: float


class Errors(NamedTuple):
    """How the predictions for some rows fit their true values."""

    rows: float
    predicted: float
    actual: float
    """The mean true value, as `predicted` is the mean prediction."""
    deviation: float
    """The standard deviation of the true values."""
    mae: float
    rmse: float
    coverage: float = 0
    """The share of the true values that lie in their intervals."""
    baseline_mae: float = 0
    baseline_rmse: float = 0
    """The errors of always predicting the mean of the training rows."""

    @classmethod
    def of(cls, rows: float, sums: Floats, centre: float) -> Self:
        """Work out the figures from the sums of `error_terms` over some rows."""
        predicted, shift, spread, distance, mae, mse, inside = (sums / rows).tolist()
        variance = spread - shift**2
        deviation = math.sqrt(variance) if variance > 1e-12 * spread else 0.0
        errors = mae, math.sqrt(mse), inside, distance, math.sqrt(spread)
        return cls(rows, predicted, centre + shift, deviation, *errors)

    @classmethod
    def pooled(cls, parts: Sequence[Errors]) -> Self:
        rows, *columns = np.array(parts, float).T
        shares = rows / rows.sum()
        means, roots = np.array(columns) @ shares, np.sqrt(np.square(columns) @ shares)
        deviation = math.hypot(roots[2], math.sqrt((columns[1] - means[1]) ** 2 @ shares))
        figures = rows.sum(), *means[:2], deviation, means[3], roots[4], *means[5:7], roots[7]
        return cls(*map(float, figures))

    @property
    def r2(self) -> float | None:
        """The share of the variance that the predictions remove. None if the values are equal."""
        return 1 - (self.rmse / self.deviation) ** 2 if self.deviation else None

    @property
    def bias(self) -> float:
        """By how much the predictions are too high, on average."""
        return self.predicted - self.actual


def error_terms(predicted: Floats, actual: Floats, inside: Floats, centre: float) -> Floats:
    """Return, for each row, the terms whose sums `Errors.of` takes.

    Squares are taken about a typical value, the centre, so that large values lose no digits.
    """
    shift, error = actual - centre, actual - predicted
    return np.array([predicted, shift, shift**2, np.abs(shift), np.abs(error), error**2, inside])


def error_bands(predicted: Floats, actual: Floats, counts: Floats) -> tuple[ErrorBand, ...]:
    """Find the interval from held-out rows, for each of a few equal shares of the predictions.

    This is conformal prediction, in groups, so that the interval is wider where errors are.
    """
    if (size := len(predicted)) < FEWEST_ERRORS:
        return ()
    errors, bands = actual - predicted, min(MAX_BANDS, max(1, size // ROWS_PER_BAND))
    shares = np.arange(1, bands) / bands
    quantiles = np.quantile(predicted, shares, weights=counts, method="inverted_cdf")
    decimals = 2 - math.floor(math.log10(np.median(np.abs(errors)) or np.abs(errors).max() or 1))
    found, start = [], -math.inf
    for limit in [*np.unique(quantiles.round(decimals - 1)).tolist(), math.inf]:
        rows = np.flatnonzero((predicted > start) & (predicted <= limit))
        # Where many predictions are equal, a share may be left with too few rows of its own.
        if limit < math.inf and min(len(rows), (predicted > limit).sum()) < ROWS_PER_BAND / 2:
            continue
        tail = max(0, (1 - COVERAGE) / 2 - 0.5 / len(rows))
        ends = np.quantile(
            errors[rows], [tail, 1 - tail], weights=counts[rows], method="inverted_cdf"
        )
        below, above = (ends * 10.0**decimals).tolist()
        steps = min(math.floor(below), 0), max(math.ceil(above), 0)
        low, high = (round(step / 10.0**decimals, decimals) for step in steps)
        found.append(ErrorBand(limit, low + 0.0, high + 0.0))
        start = limit
    return tuple(found)


def spelled_amount(number: float | None, scale: Errors | None = None) -> str:
    """Write a number for people, with the decimals that suit it or the spread of some values."""
    if number is None:
        return "-"
    size = (scale and scale.deviation) or abs(number) or 100
    return f"{number:z,.{max(0, 2 - math.floor(math.log10(size)))}f}"
