"""Turn the counts of a risk list's rules into probabilities that fall down the list."""

import math

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.falling_list import pooled_to_fall

NEIGHBOUR_ROWS = 4


def falling_rates(p: Floats, n: Floats, fixed: int) -> list[float]:
    """Return each rule's rate, with as few digits as tell them apart.

    The rates fall from each rule to the next, except for the first `fixed` of them.
    """
    p, n = _shrunk(*smoothed(p, n))
    pools = pooled_to_fall(p[fixed:].tolist(), n[fixed:].tolist())
    chances = [*(p / (p + n))[:fixed], *(a / (a + b) for a, b, size in pools for _ in range(size))]
    roundings = [[rounded_rate(chance, digits) for chance in chances] for digits in (2, 3, 6)]
    return next((r for r in roundings if len(set(r)) == len(set(chances))), roundings[-1])


def smoothed(p: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Add one row at the overall rate to each rule, so that none claims certainty."""
    prior = (p.sum() + 0.5) / (p.sum() + n.sum() + 1)
    return p + prior, n + 1 - prior


def _shrunk(p: Floats, n: Floats) -> tuple[Floats, Floats]:
    """Add a few rows at the mean rate of each rule and its neighbours, which moves a small one."""
    around = np.ones(3)
    priors = np.convolve(p / (p + n), around)[1:-1] / np.convolve(np.ones(len(p)), around)[1:-1]
    return p + NEIGHBOUR_ROWS * priors, n + NEIGHBOUR_ROWS * (1 - priors)


def rounded_rate(chance: float, digits: int) -> float:
    """Round the smaller of a probability and its complement, so that 99.96% is not 100%."""
    return round(float(chance), digits - 1 - math.floor(math.log10(min(chance, 1 - chance))))
