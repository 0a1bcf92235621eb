"""Keep the rows and counts of each start of a rule, from one rule to the next.

Successive rules of a class start with the same conditions, so each such prefix keeps its rows and
counts. When rows are removed, a prefix subtracts them on its next visit. Without this, covering a
noisy table takes quadratic time.
"""

from collections.abc import Sequence

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.learning.counting.candidates import Candidates
from rulecover.model.conditions import Condition

MANY_ROWS = 2000
CACHE_BYTES_PER_CELL = 32
CACHE_BYTES = (32 << 20, 600 << 20)  # The least and the most.


class PrefixCache:
    """What all the row sets under one root have in common."""

    def __init__(self, candidates: Candidates) -> None:
        self.alive = np.ones(candidates.table.size, bool)
        self.bytes_held = 0
        self.clock = self._swept = 0
        """Rules removed so far, and when the cache was last swept."""
        wanted = CACHE_BYTES_PER_CELL * candidates.table.size * len(candidates.features)
        self._allowance = min(max(wanted, CACHE_BYTES[0]), CACHE_BYTES[1])

    def remove(self, removals: Sequence[tuple[RowSet, Ints]], roots: Sequence[RowSet]) -> None:
        self.clock += 1
        for root, rows in removals:
            self.alive[rows] = False
            root.discard(rows)
        if self.bytes_held > self._allowance:
            time = (self._swept + 3 * self.clock) // 4
            self.bytes_held = sum(root.forget_before(time) for root in roots)
            self._swept = self.clock


class RowSet:
    """Some rows, with their count for every candidate test. Both are worked out on first use."""

    __slots__ = (
        "_cache", "_children", "_condition", "_counts", "_gone", "_heard", "_parent", "_rows",
        "_stale", "_visited", "candidates",
    )  # fmt: skip

    def __init__(
        self, candidates: Candidates, cache: PrefixCache | None, rows: Ints | None
    ) -> None:
        self.candidates, self._cache, self._rows = candidates, cache, rows
        self._parent: RowSet | None = None
        self._condition: Condition | None = None
        self._counts: Floats | None = None
        self._children: dict[int, RowSet] = {}
        self._gone: list[Ints] = []
        self._heard = self._visited = 0
        self._stale = False

    def narrowed(self, condition: Condition) -> RowSet:
        child = RowSet(self.candidates, self._cache, None)
        child._parent, child._condition, child._heard = self, condition, len(self._gone)
        return child

    def by_test(self, test: int, condition: Condition, *, keep: bool) -> RowSet:
        """Return the same as `narrowed`, from the cache if it is there."""
        if self._cache is None:
            return self.narrowed(condition)
        if (child := self._children.get(test)) is None:
            child = self.narrowed(condition)
            if keep:
                self._children[test] = child
        elif news := self._gone[child._heard :]:
            child._heard += len(news)
            rows = news[0] if len(news) == 1 else np.concatenate(news)
            child.discard(self.candidates.passing(condition, rows))
        child._visited = self._cache.clock
        return child

    def rows(self) -> Ints:
        if self._rows is None:
            assert self._parent and self._condition
            self._rows = self.candidates.passing(self._condition, self._parent.rows())
            if self._cache:
                if len(self._rows) > MANY_ROWS:
                    self._rows = self._rows.astype(np.int32, copy=False)
                self._cache.bytes_held += self._size()
        elif self._stale and self._cache:
            self._rows = self._rows.compress(self._cache.alive.take(self._rows))
        self._stale = False
        return self._rows

    def counts(self) -> Floats:
        if self._counts is None:
            candidates, parent, rows = self.candidates, self._parent, self.rows()
            if len(rows) > MANY_ROWS and parent and len(rows) > 0.6 * len(parent.rows()):
                # It is quicker to count the few rows that the condition shuts out.
                assert self._condition
                passes = self._condition.holds(candidates.table, parent.rows())
                self._counts = parent.counts() - candidates.count(parent.rows().compress(~passes))
            else:
                self._counts = candidates.count(rows)
        return self._counts

    def discard(self, rows: Ints) -> None:
        if len(rows):
            self._gone.append(rows)
            self._stale = True
            if self._counts is not None:
                self._counts -= self.candidates.count(rows)

    def forget_before(self, time: int) -> int:
        """Drop the prefixes that have not been visited lately, and return the bytes of the rest."""
        kept = {}
        for test, child in self._children.items():
            if child._visited > time:
                kept[test] = child
            else:  # A child and its parent refer to each other, so they would linger.
                child.forget_before(time)
        self._children = kept
        return sum(child._size() + child.forget_before(time) for child in kept.values())

    def _size(self) -> int:
        """Estimate the bytes that this set holds."""
        return 0 if self._rows is None else self._rows.nbytes + 8 * self.candidates.size + 600
