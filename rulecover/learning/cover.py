"""Hold a rule under construction, and the rows that are still to be covered."""

from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats, Ints, total
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.cuts import Cuts
from rulecover.learning.counting.prefix_cache import MANY_ROWS, PrefixCache, RowSet
from rulecover.model.conditions import Comparison, Condition, Conditions


class Cover:
    """A rule with the rows that it covers. `p` weighs those of its class, and `n` the others."""

    __slots__ = ("candidates", "conditions", "n", "negatives", "p", "path", "positives")

    def __init__(
        self,
        conditions: Conditions,
        path: tuple[int, ...],
        sides: tuple[RowSet, RowSet],
        weights: tuple[float, float],
    ) -> None:
        self.conditions = conditions
        self.path = path
        """The numbers of the candidates that the search has added."""
        self.positives, self.negatives = sides
        self.p, self.n = weights
        self.candidates = self.positives.candidates

    @classmethod
    def root(
        cls,
        candidates: Candidates,
        positives: Ints,
        negatives: Ints,
        cache: PrefixCache | None = None,
        conditions: Conditions = (),
    ) -> Cover:
        """Return the start of a search: some rows, which pass the given conditions."""
        sides = RowSet(candidates, cache, positives), RowSet(candidates, cache, negatives)
        return cls(
            conditions, (), sides, (candidates.weigh(positives), candidates.weigh(negatives))
        )

    def specialisations(self) -> tuple[Floats, Floats]:
        """Return p and n for each candidate test, if that test were added."""
        return self.positives.counts(), self.negatives.counts()

    def with_test(self, test: int, p: float, n: float) -> Cover:
        """Add a candidate test, whose counts the caller has just read."""
        condition = self.candidates.condition(test)
        # A pure rule is never specialised, so its rows are not worth keeping.
        sides = (
            self.positives.by_test(test, condition, keep=n > 0),
            self.negatives.by_test(test, condition, keep=n > 0),
        )
        return Cover((*self.conditions, condition), (*self.path, test), sides, (p, n))

    def with_conditions(self, *conditions: Condition) -> Cover:
        """Add any conditions, and count the rows that are left."""
        positives, negatives, weigh = self.positives, self.negatives, self.candidates.weigh
        for condition in conditions:
            positives, negatives = positives.narrowed(condition), negatives.narrowed(condition)
        weights = weigh(positives.rows()), weigh(negatives.rows())
        return Cover(self.conditions + conditions, self.path, (positives, negatives), weights)

    def support(self) -> tuple[float, float]:
        """Return p and n as numbers of observations, which is what evidence is counted in."""
        data = self.candidates.data
        if data.support is self.candidates.weights:
            return self.p, self.n
        p, n = (total(data.support, side.rows()) for side in (self.positives, self.negatives))
        return p, n

    def coverage(self) -> float:
        """Return how many real rows the rule covers."""
        counts = self.candidates.data.counts
        return total(counts, self.positives.rows()) + total(counts, self.negatives.rows())

    def coverages(self) -> Floats:
        """Return the coverage of each specialisation."""
        if (counts := self.candidates.data.counts) is self.candidates.weights:
            return self.positives.counts() + self.negatives.counts()
        real = self.candidates.reweighted(counts)
        return real.count(self.positives.rows()) + real.count(self.negatives.rows())

    def cuts(self, like: Comparison) -> Cuts:
        """Count every threshold that could be added on the same side of the same feature."""
        sides = self.positives.rows(), self.negatives.rows()
        return Cuts(self.candidates.table, like, sides, self.candidates.weights)


class Groups(NamedTuple):
    """Rows that are each partly positive and partly negative, and each in one of a few groups."""

    amounts: Floats
    """Each row's weight as a positive, and as a negative."""
    of_row: Ints
    size: int

    def sums(self, rows: Ints) -> Floats:
        """Return p and n of some rows, in each group."""
        groups = self.of_row.take(rows)
        return np.array([np.bincount(groups, x.take(rows), self.size) for x in self.amounts])


class GroupedCover(Cover):
    """A rule whose p and n are split by group, such as the rule of a list that now has each row."""

    def __init__(
        self,
        conditions: Conditions,
        path: tuple[int, ...],
        rows: RowSet,
        groups: Groups,
        parent: GroupedCover | None = None,
    ) -> None:
        """A `parent` has counted the last test of the path, which saves looking at the rows."""
        self._groups, self.parent = groups, parent
        self.sums = parent._counts[:, :, path[-1]] if parent else groups.sums(rows.rows())
        p, n = self.sums.sum(axis=1).tolist()
        super().__init__(conditions, path, (rows, rows), (p, n))

    @cached_property
    def _counts(self) -> Floats:
        rows, parent = self.positives.rows(), self.parent
        if parent and 2 * len(rows) > len(before := parent.positives.rows()) > MANY_ROWS:
            # It is quicker to count the few rows that the last condition shuts out.
            passes = self.conditions[-1].holds(self.candidates.table, before)
            return parent._counts - self._count(before.compress(~passes))
        return self._count(rows)

    def _count(self, rows: Ints) -> Floats:
        amounts, of_row, size = self._groups
        return self.candidates.count_by_group(
            rows, amounts.take(rows, axis=1), of_row.take(rows), size
        )

    def specialisations(self) -> tuple[Floats, Floats]:
        return self._counts[0], self._counts[1]

    def with_test(self, test: int, p: float, n: float) -> GroupedCover:
        condition = self.candidates.condition(test)
        rows, path = self.positives.narrowed(condition), (*self.path, test)
        parent = self if test < self.candidates.size else None  # A set is not among the counts.
        return GroupedCover((*self.conditions, condition), path, rows, self._groups, parent)

    def with_conditions(self, *conditions: Condition) -> GroupedCover:
        rows = reduce(RowSet.narrowed, conditions, self.positives)
        return GroupedCover(self.conditions + conditions, self.path, rows, self._groups)

    def coverage(self) -> float:
        return total(self.candidates.data.counts, self.positives.rows())

    def coverages(self) -> Floats:
        return self.candidates.reweighted(self.candidates.data.counts).count(self.positives.rows())


class Remaining:
    """The rows that no accepted rule has taken, as the cover of the rule with no conditions."""

    def __init__(self, candidates: Candidates, positives: Ints, negatives: Ints) -> None:
        self._cache = PrefixCache(candidates)
        self.cover = Cover.root(candidates, positives, negatives, self._cache)

    def forget(self) -> None:
        """Free the cache now; its parts refer to each other, so it would linger."""
        for side in (self.cover.positives, self.cover.negatives):
            side.forget_before(self._cache.clock)

    def remove(self, rule: Cover, *, negatives_too: bool) -> None:
        root = self.cover
        removals = [(root.positives, rule.positives.rows())]
        root.p -= rule.p
        if negatives_too and rule.n:
            removals.append((root.negatives, rule.negatives.rows()))
            root.n -= rule.n
        self._cache.remove(removals, roots=(root.positives, root.negatives))
