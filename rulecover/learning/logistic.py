"""Fit a logistic regression by Newton's method, and estimate what one more rule would add to it."""

import math
from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Array, Floats, Ints
from rulecover.datasets.training import TrainingData
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.measures import TINY, Amount
from rulecover.learning.penalty import Penalty

RIDGE = 0.7
CLOSE_ENOUGH = 0.01
LARGEST_STEP = 2.0
DAMPING = 6
"""This many rows keep a rule that covers nearly everything from looking infinitely good."""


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
    close_enough: float = CLOSE_ENOUGH,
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
        scaled = design.T * np.sqrt(rows * chance * (1 - chance))
        curvature = scaled @ scaled.T + np.diag(penalty)
        step = np.linalg.solve(curvature, slope)
        coefficients = coefficients + step * min(1, LARGEST_STEP / (np.abs(step).max() + 1e-12))
        if step @ slope < close_enough:
            break
    value = log_likelihood(design @ coefficients + offset, p, n) - penalty @ coefficients**2 / 2
    # Rounded, so that the last bits of another machine's linear algebra cannot tip a decision.
    return coefficients.round(9), round(float(value), 4)


def log_likelihood(log_odds: Array, p: Floats, n: Floats) -> Array:
    return np.asarray(log_odds @ p - np.logaddexp(0, log_odds) @ (p + n))


@dataclass(frozen=True)
class Correction(Goal):
    """Seek a rule whose rows the card gets wrong in one direction.

    Here p is the card's shortfall on the positive rows, and n is its excess on the others.
    """

    penalty: Penalty
    total: float
    sign: int
    """1 or -1 to look in only that direction, and 0 for both."""
    name = "gain"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self.gain(p, n) - self.gain(parent.p, parent.n)

    def label_order(self, p: Amount, n: Amount) -> Amount:
        return (p - n) / (p + n + TINY)

    def merit(self, rule: Cover) -> Merit:
        if not rule.conditions:
            return -math.inf, 0
        return self.gain(rule.p, rule.n) - self.penalty.of(rule.conditions), 0

    def may_improve(self, rule: Cover, best: Merit) -> bool:
        return len(rule.conditions) < 2 or self.merit(rule)[0] >= 0

    def gain(self, p: Amount, n: Amount) -> Amount:
        """Estimate the log-likelihood that points for these rows would add."""
        gain = (p + 1) * np.log((p + 1) / (n + 1)) - (p - n)
        # The intercept is fitted again too, which adds more for a rule that covers more rows.
        gain *= self.total / (self.total - p - n + DAMPING)
        return gain * (self.sign * (p - n) > 0) if self.sign else gain
