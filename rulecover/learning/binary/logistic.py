"""Fit a logistic regression to a few patterns of rows, by Newton's method."""

import numpy as np

from rulecover.arrays import Array, Floats, Ints
from rulecover.datasets.training import TrainingData

RIDGE = 0.7
CLOSE_ENOUGH = 0.01
LARGEST_STEP = 2.0


def regression(
    patterns: Array, pattern_of_row: Ints, data: TrainingData, weights: Floats | None
) -> tuple[Array, Floats, Floats]:
    """Return the design matrix, with a row for each pattern of rules, and each one's p and n."""
    sums = np.bincount(2 * pattern_of_row + data.actual, weights, 2 * len(patterns))
    return np.column_stack([patterns, np.ones(len(patterns))]), sums[::2], sums[1::2]


def fit_logistic(
    design: Array,
    p: Floats,
    n: Floats,
    ridge: float,
    start: Floats | None = None,
    offset: Floats | float = 0,
) -> tuple[Floats, float]:
    """Return the coefficients and their penalised log-likelihood. The last is the intercept."""
    penalty = np.append(np.full(design.shape[1] - 1, ridge), 1e-9)
    rows = p + n
    if start is None:
        start = np.append(np.zeros(len(penalty) - 1), np.log((p.sum() + 1e-9) / (n.sum() + 1e-9)))
    coefficients = start
    for _ in range(50):
        chance = 1 / (1 + np.exp(-design @ coefficients - offset))
        slope = (p - rows * chance) @ design - penalty * coefficients
        curvature = (design.T * (rows * chance * (1 - chance))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, slope)
        coefficients = coefficients + step * min(1, LARGEST_STEP / (np.abs(step).max() + 1e-12))
        if step @ slope < CLOSE_ENOUGH:
            break
    value = log_likelihood(design @ coefficients + offset, p, n) - penalty @ coefficients**2 / 2
    # Rounded, so that the last bits of another machine's linear algebra cannot tip a decision.
    return coefficients.round(9), round(float(value), 4)


def log_likelihood(log_odds: Array, p: Floats, n: Floats) -> Array:
    return np.asarray(log_odds @ p - np.logaddexp(0, log_odds) @ (p + n))
