"""Could two samples of the same data differ this much?"""

from math import exp, lgamma

Share = tuple[float, float]
"""Some rows, and the rows that they are among."""


def chance_of_rise(then: Share, now: Share) -> float:
    """Fisher's exact test, one-sided: the chance of so many or more now, if nothing has changed."""
    found, drawn = round(now[0]), round(now[1])
    marked, total = found + round(then[0]), drawn + round(then[1])
    if found * total <= marked * drawn:
        return 1.0
    term = exp(
        _log_ways(marked, found)
        + _log_ways(total - marked, drawn - found)
        - _log_ways(total, drawn)
    )
    chance = 0.0
    while term > 1e-6 * chance:
        chance += term
        term *= (marked - found) * (drawn - found)
        found += 1
        term /= found * (total - marked - drawn + found)
    return chance


def _log_ways(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)
