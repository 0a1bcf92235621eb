"""A rule under construction, with the rows that it covers.

The search sees only `Cover`. Behind it is a cache: successive rules of a class start with the
same conditions, so each such prefix keeps its rows and counts. When rows are removed, a prefix
subtracts them on its next visit. Without this, covering a noisy table takes quadratic time.
"""

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.learning.counting.candidates import Tests
from rulecover.learning.counting.cuts import Cuts
from rulecover.rules.conditions import Condition, Operator

MANY_ROWS = 2000
CACHE_BYTES_PER_CELL = 32
CACHE_BYTES = (32 << 20, 600 << 20)  # The least and the most.


class _Shared:
    """What all the covers under one root have in common."""

    def __init__(self, tests: Tests, cached: bool) -> None:
        self.tests = tests
        self.cached = cached
        self.bytes_held = 0
        self.clock = self.swept = 0
        """Rules removed so far, and when the cache was last swept."""
        self.alive: Mask | None = None


class RowSet:
    """A cover's positives, or its negatives. Rows and counts are worked out when first needed."""

    __slots__ = (
        "_condition",
        "_counts",
        "_gone",
        "_heard",
        "_parent",
        "_rows",
        "_shared",
        "_stale",
    )

    def __init__(
        self,
        shared: _Shared,
        rows: Ints | None,
        parent: "RowSet | None" = None,
        condition: Condition | None = None,
    ) -> None:
        self._shared, self._rows, self._parent, self._condition = shared, rows, parent, condition
        self._counts: Floats | None = None
        self._gone: list[Ints] = []
        self._heard = len(parent._gone) if parent else 0
        self._stale = False

    def rows(self) -> Ints:
        shared = self._shared
        if self._rows is None:
            assert self._parent and self._condition
            self._rows = shared.tests.passing(self._condition, self._parent.rows())
            if shared.cached and len(self._rows) > MANY_ROWS:
                self._rows = self._rows.astype(np.int32, copy=False)
            shared.bytes_held += self.size()
        elif self._stale and shared.alive is not None:
            self._rows = self._rows.compress(shared.alive.take(self._rows))
        self._stale = False
        return self._rows

    def size(self) -> int:
        """In bytes, roughly."""
        return 0 if self._rows is None else self._rows.nbytes + 8 * self._shared.tests.size + 600

    def counts(self) -> Floats:
        if self._counts is None:
            tests, parent, rows = self._shared.tests, self._parent, self.rows()
            if len(rows) > MANY_ROWS and parent and len(rows) > 0.6 * len(parent.rows()):
                # It is quicker to count the few rows that the condition shuts out.
                assert self._condition
                passes = self._condition.holds(
                    tests.table[self._condition.attribute], parent.rows()
                )
                self._counts = parent.counts() - tests.count(parent.rows().compress(~passes))
            else:
                self._counts = tests.count(rows)
        return self._counts

    def discard(self, rows: Ints) -> None:
        if len(rows):
            self._gone.append(rows)
            self._stale = True
            if self._counts is not None:
                self._counts -= self._shared.tests.count(rows)

    def catch_up(self) -> None:
        """Discard what the parent has discarded since the last visit."""
        assert self._parent and self._condition
        if news := self._parent._gone[self._heard :]:
            self._heard += len(news)
            rows = news[0] if len(news) == 1 else np.concatenate(news)
            self.discard(self._shared.tests.passing(self._condition, rows))


class Cover:
    """`p` and `n` are the weights of the rows covered: of the rule's class, and of the others."""

    __slots__ = (
        "_children",
        "_shared",
        "_visited",
        "conditions",
        "n",
        "negatives",
        "p",
        "path",
        "positives",
    )

    def __init__(
        self,
        shared: _Shared,
        conditions: tuple[Condition, ...],
        path: list[int],
        sides: tuple[RowSet, RowSet],
        weights: tuple[float, float],
    ) -> None:
        self._shared, self.conditions, self.path = shared, conditions, path
        self.positives, self.negatives = sides
        self.p, self.n = weights
        self._visited = shared.clock
        self._children: dict[int, Cover] = {}

    @classmethod
    def root(cls, tests: Tests, positives: Ints, negatives: Ints, *, cached: bool) -> "Cover":
        """The rule with no conditions."""
        shared = _Shared(tests, cached)
        sides = RowSet(shared, positives), RowSet(shared, negatives)
        return cls(shared, (), [], sides, (tests.weigh(positives), tests.weigh(negatives)))

    @property
    def tests(self) -> Tests:
        return self._shared.tests

    def with_test(self, test: int, p: float, n: float) -> "Cover":
        """This rule and one more test, whose counts the caller has just read."""
        if child := self._children.get(test):
            child.positives.catch_up()
            child.negatives.catch_up()
            child.p, child.n, child._visited = p, n, self._shared.clock
            return child
        child = self._child(self._shared.tests.condition(test), [*self.path, test], (p, n))
        if self._shared.cached and n:
            self._children[test] = child
        return child

    def with_conditions(self, conditions: tuple[Condition, ...]) -> "Cover":
        """This rule and any other conditions."""
        cover, weigh = self, self.tests.weigh
        for condition in conditions:
            cover = cover._child(condition, self.path, (0, 0))
        cover.p, cover.n = weigh(cover.positives.rows()), weigh(cover.negatives.rows())
        return cover

    def cuts(self, attribute: str, operator: Operator) -> Cuts:
        sides = self.positives.rows(), self.negatives.rows()
        return Cuts(self.tests.table[attribute], operator, sides, self.tests.weights)

    def _child(
        self, condition: Condition, path: list[int], weights: tuple[float, float]
    ) -> "Cover":
        shared = self._shared
        sides = (
            RowSet(shared, None, self.positives, condition),
            RowSet(shared, None, self.negatives, condition),
        )
        return Cover(shared, (*self.conditions, condition), path, sides, weights)

    def remove(self, rule: "Cover", *, negatives_too: bool) -> None:
        """Take the rows that a rule covers out of this root."""
        shared, table = self._shared, self.tests.table
        if shared.alive is None:
            shared.alive = np.ones(table.size, bool)
        shared.clock += 1
        removals = [(self.positives, rule.positives.rows())]
        self.p -= rule.p
        if negatives_too and rule.n:
            removals.append((self.negatives, rule.negatives.rows()))
            self.n -= rule.n
        for side, rows in removals:
            shared.alive[rows] = False
            side.discard(rows)
        allowance = CACHE_BYTES_PER_CELL * table.size * len(self.tests.columns)
        if shared.bytes_held > min(max(allowance, CACHE_BYTES[0]), CACHE_BYTES[1]):
            shared.bytes_held = self._forget_before((shared.swept + 3 * shared.clock) // 4)
            shared.swept = shared.clock

    def _forget_before(self, time: int) -> int:
        """Drop the prefixes that have not been visited lately; the bytes of those that stay."""
        self._children = {t: child for t, child in self._children.items() if child._visited > time}
        return sum(
            child.positives.size() + child.negatives.size() + child._forget_before(time)
            for child in self._children.values()
        )
