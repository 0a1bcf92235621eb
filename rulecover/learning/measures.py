"""Score a rule by the weight of the positives (p) and negatives (n) that it covers.

Each measure takes numbers or whole arrays of candidates.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

type Amount = Any
"""A float, or an array of them."""

TINY = 1e-300
"""Added to a denominator, it changes no sum of weights and turns 0/0 into 0."""


class Context(NamedTuple):
    prior: float
    classes: int
    m: float


def accuracy(p: Amount, n: Amount, _: Context | None = None) -> Amount:
    return p / (p + n + TINY)


def m_estimate(p: Amount, n: Amount, context: Context) -> Amount:
    """Estimate accuracy as if m more rows were covered, at the prior (Cestnik 1990)."""
    return _rounded((p + context.m * context.prior) / (p + n + context.m + TINY))


def laplace(p: Amount, n: Amount, context: Context) -> Amount:
    """Estimate accuracy as if one more row of each class were covered (Clark and Boswell 1991)."""
    return (p + 1) / (p + n + context.classes)


def entropy(p: Amount, n: Amount, _: Context | None = None) -> Amount:
    share = accuracy(p, n)
    return np.abs(share * np.log2(share + TINY) + (1 - share) * np.log2(1 - share + TINY))


def _purity(p: Amount, n: Amount, _: Context) -> Amount:
    """Rank by entropy. Low entropy is good only if the rule's own class prevails."""
    return _rounded(np.sign(p - n) * (1 - entropy(p, n)))


def foil_gain(p: Amount, n: Amount, parent_p: float, parent_n: float) -> Amount:
    """Return the information gained about the positives that stay covered (Quinlan 1990)."""
    return p * np.log(p * ((parent_p + parent_n) / parent_p) / (p + n + TINY) + TINY)


def _rounded(score: Amount) -> Amount:
    """Round a score, so that scores that are equal on paper tie."""
    return np.rint(score * 1e12) / 1e12


type Formula = Callable[[Amount, Amount, Context], Amount]


class Measure(NamedTuple):
    value: Formula
    """What a trace shows."""
    rank: Formula
    """What the search maximises."""
    performance: Formula
    """What --threshold is compared with."""
    explanation: str = ""
    """For a trace. It may name the fields of a `Context`."""


MEASURES = {
    "accuracy": Measure(accuracy, accuracy, accuracy),
    "m-estimate": Measure(
        m_estimate,
        m_estimate,
        m_estimate,
        "The m-estimate is (p + m * prior) / (t + m), with m = {m:g}.",
    ),
    "laplace": Measure(
        laplace, laplace, laplace, "Laplace's estimate is (p + 1) / (t + {classes})."
    ),
    "entropy": Measure(
        entropy,
        _purity,
        accuracy,
        "The entropy, in bits, is of this class against the rest: 0 is pure, and 1 is half each.\n"
        "A low entropy is good only where this class is the majority, so 0/4 is the worst.",
    ),
}
