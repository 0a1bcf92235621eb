"""Hold which rules fire for each of some rows, and sum over those rules or over those rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask

type Fired = tuple[int, ...]
"""The rules that fire for a row, by position. The default comes after the last rule."""


@dataclass(frozen=True, eq=False)
class Firing:
    """Rows for which the same rules fire share a pattern."""

    pattern_of_row: Ints
    rules: int
    """How many rules there are, with the default."""
    matches: Mask | None = None
    """For each rule, the patterns in which it fires. If None, pattern i is rule i alone."""

    @property
    def patterns(self) -> int:
        return self.rules if self.matches is None else self.matches.shape[1]

    def fired(self, pattern: int) -> Fired:
        if self.matches is None:
            return (int(pattern),)
        return tuple(np.flatnonzero(self.matches[:, pattern]).tolist())

    def take(self, rows: Ints) -> Self:
        return replace(self, pattern_of_row=self.pattern_of_row[rows])

    def totals(self, by_rule: Array) -> Array:
        """Return, for each pattern, the sum of some number over the rules that fire in it."""
        if self.matches is None:
            return by_rule
        totals = np.zeros(self.patterns, by_rule.dtype)
        for at in np.flatnonzero(by_rule).tolist():
            totals += self.matches[at] * by_rule[at]
        return totals

    def by_rule(self, kinds: Ints, size: int, amounts: Floats | None) -> Floats:
        """Sum an amount over the rows that each rule fires for, apart for `size` kinds of row."""
        keys = self.pattern_of_row.astype(np.int64) * size + kinds
        if self.matches is None:
            return np.bincount(keys, amounts, self.rules * size).reshape(-1, size).astype(float)
        sums = np.bincount(keys, amounts, self.patterns * size).reshape(-1, size)
        by_kind = ((own, np.flatnonzero(own)) for own in np.ascontiguousarray(sums.T, float))
        return np.column_stack([self.matches.take(at, axis=1) @ own[at] for own, at in by_kind])
