"""A rule under construction, and the rows that are still to be covered."""

from rulecover.arrays import Floats, Ints, total
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.cuts import Cuts
from rulecover.learning.counting.prefix_cache import PrefixCache, RowSet
from rulecover.model.conditions import Comparison, Condition, Conditions


class Cover:
    """`p` and `n` are the weights of the rows covered: of the rule's class, and of the others."""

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
    ) -> "Cover":
        """Where a search starts: these rows, which pass these conditions."""
        sides = RowSet(candidates, cache, positives), RowSet(candidates, cache, negatives)
        return cls(
            conditions, (), sides, (candidates.weigh(positives), candidates.weigh(negatives))
        )

    def specialisations(self) -> tuple[Floats, Floats]:
        """For each candidate test, p and n with that test added."""
        return self.positives.counts(), self.negatives.counts()

    def with_test(self, test: int, p: float, n: float) -> "Cover":
        """This rule and one more candidate, whose counts the caller has just read."""
        condition = self.candidates.condition(test)
        # A pure rule is never specialised, so its rows are not worth keeping.
        sides = (
            self.positives.by_test(test, condition, keep=n > 0),
            self.negatives.by_test(test, condition, keep=n > 0),
        )
        return Cover((*self.conditions, condition), (*self.path, test), sides, (p, n))

    def with_conditions(self, *conditions: Condition) -> "Cover":
        """This rule and any other conditions."""
        positives, negatives, weigh = self.positives, self.negatives, self.candidates.weigh
        for condition in conditions:
            positives, negatives = positives.narrowed(condition), negatives.narrowed(condition)
        weights = weigh(positives.rows()), weigh(negatives.rows())
        return Cover(self.conditions + conditions, self.path, (positives, negatives), weights)

    def support(self) -> tuple[float, float]:
        """p and n as evidence, in real rows."""
        data = self.candidates.data
        if data.support is self.candidates.weights:
            return self.p, self.n
        p, n = (total(data.support, side.rows()) for side in (self.positives, self.negatives))
        return p, n

    def coverage(self) -> float:
        """In real rows."""
        counts = self.candidates.data.counts
        return total(counts, self.positives.rows()) + total(counts, self.negatives.rows())

    def coverages(self) -> Floats:
        """The coverage of each specialisation."""
        if (counts := self.candidates.data.counts) is self.candidates.weights:
            return self.positives.counts() + self.negatives.counts()
        real = self.candidates.reweighted(counts)
        return real.count(self.positives.rows()) + real.count(self.negatives.rows())

    def cuts(self, like: Comparison) -> Cuts:
        """Every threshold that could be added on the same side of the same feature."""
        sides = self.positives.rows(), self.negatives.rows()
        return Cuts(self.candidates.table, like, sides, self.candidates.weights)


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
