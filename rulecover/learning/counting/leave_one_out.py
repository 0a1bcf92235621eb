"""Count what a rule would cover without each of its conditions, or with another in its place."""

from collections.abc import Iterable

import numpy as np

from rulecover.arrays import Array, Floats, Mask
from rulecover.learning.counting.candidates import Candidates


class LeaveOneOut:
    """The rows that fail at most one of a rule's conditions, which are all that one edit can win.

    `stakes` is 1 for a positive row, -1 for a negative one and 0 for any other. Each result has an
    entry for each condition, and a last one for the rule as it is.
    """

    def __init__(self, passes: Iterable[Mask], stakes: Array) -> None:
        self._passes, self._stakes = list(passes), stakes
        self._passed: Array = np.abs(stakes).astype(np.int8 if len(self._passes) < 60 else np.int32)
        self._passed += self._passed  # So a row that is not at stake is never near.
        for mask in self._passes:
            self._passed += mask.view(np.int8)
        self._find_near_misses()

    def covered(self, weights: Floats | None) -> Floats:
        """Return p and n without each condition."""
        size, amounts = len(self._passes) + 1, None if weights is None else weights.take(self._rows)
        sums = np.bincount(self._failed + size * (self._signs < 0), amounts, 2 * size)
        return _with_the_covered(sums.reshape(2, size).T).T

    def replacements(self, candidates: Candidates) -> Floats:
        """Return p less n, with each candidate test in the place of each condition, or added."""
        weights = candidates.weights
        amounts = self._signs * (1.0 if weights is None else weights.take(self._rows))
        counts = candidates.count_by_group(
            self._rows, amounts[None], self._failed, len(self._passes) + 1
        )
        return _with_the_covered(counts[0])

    def replace(self, position: int, *passes: Mask) -> None:
        """Put a new condition in the place of one, or with no `passes`, drop it."""
        for mask in self._passes[position : position + 1]:
            self._passed -= mask.view(np.int8)
        for mask in passes:
            self._passed += mask.view(np.int8)
        self._passes[position : position + 1] = passes
        self._find_near_misses()

    def _find_near_misses(self) -> None:
        self._rows = rows = (self._passed > len(self._passes)).nonzero()[0]
        self._signs = self._stakes.take(rows)
        own = [mask.take(rows) for mask in self._passes]
        self._failed = np.array([*own, np.zeros(len(rows), bool)]).argmin(axis=0)


def _with_the_covered(by_failure: Floats) -> Floats:
    by_failure[:-1] += by_failure[-1]
    return by_failure
