"""Keep track of which rows a list gets right while its rules are inserted and removed."""

from dataclasses import dataclass, field

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.penalty import evidence
from rulecover.learning.rule_edits import Stakes
from rulecover.model.conditions import Conditions


@dataclass(frozen=True)
class ListRule:
    conditions: Conditions
    code: int
    """The class that it predicts."""
    rows: Ints = field(compare=False)
    """The rows that it would cover if no rule stood above it."""


class DecisionList:
    def __init__(self, candidates: Candidates, default: int) -> None:
        self.candidates, self.data, self.default = candidates, candidates.data, default
        self.rules: list[ListRule] = []
        self._actual = actual = self.data.actual
        self._codes: list[int] = []
        self._matches = _Matches(len(actual))
        self._first = np.zeros(len(actual), np.int16)
        """The position of each row's first matching rule, or else the length of the list."""
        self._right: Mask = actual == default
        self._of_class = [np.flatnonzero(actual == c) for c in range(len(self.data.classes))]

    def rule(self, conditions: Conditions, code: int) -> ListRule:
        return ListRule(conditions, code, self.candidates.covers(conditions).nonzero()[0])

    def insert(self, position: int, rule: ListRule) -> None:
        self.rules.insert(position, rule)
        self._matches.insert(position, rule.rows)
        self._codes.insert(position, rule.code)
        self._first += self._first >= position
        taken = rule.rows[self._first[rule.rows] > position]
        self._first[taken] = position
        self._right[taken] = self._actual[taken] == rule.code

    def pop(self, position: int) -> ListRule:
        rule = self.rules.pop(position)
        self._matches.pop(position, rule.rows)
        del self._codes[position]
        freed = rule.rows[self._first[rule.rows] == position]
        self._first -= self._first > position
        self._first[freed] = first = self._matches.first(freed)
        predicted = np.array([*self._codes, self.default])[first]
        self._right[freed] = self._actual.take(freed) == predicted
        return rule

    def set_default(self, code: int) -> None:
        self.default, rows = code, self.uncovered()
        self._right[rows] = self._actual[rows] == code

    def uncovered(self) -> Ints:
        return np.flatnonzero(self._first == len(self.rules))

    def correct(self) -> float:
        """Return the weight of the rows that the list gets right."""
        weights = self.data.weights
        return float(self._right.sum() if weights is None else weights[self._right].sum())

    def stakes(self, code: int, position: int) -> Stakes:
        """Return the rows that a new rule of some class, in some place, would fix or break."""
        change = (self._actual == code).view(np.int8) - self._right.view(np.int8)
        return Stakes(self.candidates, change * (self._first >= position).view(np.int8))

    def gains(self, rule: ListRule) -> Floats:
        """Return, for each place in the list, how much more would be right with the rule there."""
        rows = rule.rows
        change = (self._actual.take(rows) == rule.code).astype(float) - self._right.take(rows)
        return self._from_each_place(rows, change, self.data.weights)

    def coverages(self, rule: ListRule) -> Floats:
        """Return, for each place in the list, how many real rows the rule would cover there."""
        return self._from_each_place(rule.rows, np.ones(len(rule.rows)), self.data.counts)

    def evidence(self, rule: ListRule, position: int) -> float:
        """Return the bits that a new rule saves within each rule that it takes rows from."""
        rows = rule.rows[self._first.take(rule.rows) >= position]
        taken, p = self._by_rule(rows), self._by_rule(rows[self._actual.take(rows) == rule.code])
        total = np.bincount(self._first, self.data.support, len(self.rules) + 1)
        all_p = self._by_rule(self._of_class[rule.code])
        return float(evidence(p, taken - p, all_p, total - all_p).sum())

    def _by_rule(self, rows: Ints) -> Array:
        support = None if self.data.support is None else self.data.support.take(rows)
        return np.bincount(self._first.take(rows), support, len(self.rules) + 1)

    def _from_each_place(self, rows: Ints, amounts: Floats, weights: Floats | None) -> Floats:
        if weights is not None:
            amounts = amounts * weights.take(rows)
        by_rule = np.bincount(self._first.take(rows), amounts, len(self.rules) + 1)
        return by_rule[::-1].cumsum(dtype=float)[::-1]


class _Matches:
    """A bit for each row and rule that it matches. A rule keeps its bit while others move."""

    def __init__(self, rows: int) -> None:
        self._bits = np.zeros((rows, 0), np.uint8)
        self._height = np.zeros(0, np.int32)
        """For each bit, its rule's place, from 1 at the end of the list; 0 if it is free."""
        self._size = 0

    def insert(self, position: int, rows: Ints) -> None:
        if self._size == len(self._height):
            more = 1 + self._size // 16
            self._bits = np.hstack([self._bits, np.zeros((len(self._bits), more), np.uint8)])
            self._height = np.append(self._height, np.zeros(8 * more, np.int32))
        self._height += self._height > self._size - position
        self._size += 1
        self._set(int(self._height.argmin()), self._size - position, rows)

    def pop(self, position: int, rows: Ints) -> None:
        self._set(int((self._height == self._size - position).argmax()), 0, rows)
        self._height -= self._height > self._size - position
        self._size -= 1

    def first(self, rows: Ints) -> Ints:
        """Return the position of each row's first rule, or else the length of the list."""
        matching = np.unpackbits(self._bits.take(rows, axis=0), axis=1, bitorder="little")
        return np.asarray(self._size - (matching * self._height).max(axis=1))

    def _set(self, bit: int, height: int, rows: Ints) -> None:
        self._height[bit] = height
        self._bits[:, bit >> 3][rows] ^= 1 << (bit & 7)
