"""A rule list that is being edited, and that always knows which rows it gets right."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Array, Ints, Mask
from rulecover.learning.compact.matches import Matches
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.pricing import evidence
from rulecover.model.conditions import Conditions
from rulecover.model.rule import Head, Rule


@dataclass(frozen=True, eq=False)
class Entry:
    conditions: Conditions
    code: int
    rows: Ints
    """The rows that the rule covers alone."""


class WorkingList:
    def __init__(self, candidates: Candidates, rules: Iterable[Rule], default: int) -> None:
        self.candidates = candidates
        self.data = data = candidates.data
        self.default = default
        self.entries: list[Entry] = []
        self._truth, self._weights = data.actual, data.weights
        self._codes: list[int] = []
        self._matches = Matches(data.table.size)
        self._first = np.zeros(data.table.size, np.int16)
        self._right: Mask = self._truth == default
        self._of_class = [np.flatnonzero(self._truth == c) for c in range(len(data.classes))]
        for rule in rules:
            entry = self.entry(rule.conditions, data.target.code_of[rule.label])
            self.insert(len(self.entries), entry)

    @property
    def terms(self) -> int:
        return sum(condition.terms for entry in self.entries for condition in entry.conditions)

    def rules(self) -> list[Rule]:
        return [self.rule(entry) for entry in self.entries]

    def rule(self, entry: Entry) -> Rule:
        return Rule(entry.conditions, Head(self.data.classes[entry.code]))

    def entry(self, conditions: Conditions, code: int) -> Entry:
        return Entry(conditions, code, self.candidates.covers(conditions).nonzero()[0])

    def insert(self, position: int, entry: Entry) -> None:
        self.entries.insert(position, entry)
        self._matches.insert(position, entry.rows)
        self._codes.insert(position, entry.code)
        self._first += self._first >= position
        taken = entry.rows[self._first[entry.rows] > position]
        self._first[taken] = position
        self._right[taken] = self._truth[taken] == entry.code

    def pop(self, position: int) -> Entry:
        entry = self.entries.pop(position)
        self._matches.pop(position, entry.rows)
        del self._codes[position]
        freed = entry.rows[self._first[entry.rows] == position]
        self._first -= self._first > position
        self._first[freed] = first = self._matches.first(freed)
        self._right[freed] = (
            self._truth.take(freed) == np.array([*self._codes, self.default])[first]
        )
        return entry

    def become(self, entries: list[Entry]) -> None:
        while self.entries:
            self.pop(len(self.entries) - 1)
        for entry in entries:
            self.insert(len(self.entries), entry)

    def stakes(self, code: int, position: int) -> Array:
        """1 for a row that a new rule of this class, in this place, would fix; -1 if break."""
        change = (self._truth == code).view(np.int8) - self._right.view(np.int8)
        return np.asarray(change * (self._first >= position).view(np.int8))

    def gains(self, entry: Entry) -> Array:
        """For each place in the list, how much more would be right with the rule there."""
        rows = entry.rows
        change = (self._truth.take(rows) == entry.code).astype(float) - self._right.take(rows)
        return self._from_each_place(rows, change, self._weights)

    def coverages(self, entry: Entry) -> Array:
        """For each place in the list, how many real rows the rule would cover there."""
        return self._from_each_place(entry.rows, np.ones(len(entry.rows)), self.data.counts)

    def evidence(self, entry: Entry, position: int) -> float:
        """How well the rule would pick out its class among the rows of each rule that it robs."""
        rows = entry.rows[self._first.take(entry.rows) >= position]
        taken, p = self._by_rule(rows), self._by_rule(rows[self._truth.take(rows) == entry.code])
        total = np.bincount(self._first, self.data.support, len(self.entries) + 1)
        all_p = self._by_rule(self._of_class[entry.code])
        return float(evidence(p, taken - p, all_p, total - all_p).sum())

    def _by_rule(self, rows: Ints) -> Array:
        support = None if self.data.support is None else self.data.support.take(rows)
        return np.bincount(self._first.take(rows), support, len(self.entries) + 1)

    def _from_each_place(self, rows: Ints, amounts: Array, weights: Array | None) -> Array:
        if weights is not None:
            amounts = amounts * weights.take(rows)
        by_rule = np.bincount(self._first.take(rows), amounts, len(self.entries) + 1)
        return by_rule[::-1].cumsum(dtype=float)[::-1]

    def uncovered(self) -> Ints:
        return np.flatnonzero(self._first == len(self.entries))

    def set_default(self, code: int) -> None:
        self.default = code
        rows = self.uncovered()
        self._right[rows] = self._truth[rows] == code

    def correct(self) -> float:
        return float(
            self._right.sum() if self._weights is None else self._weights[self._right].sum()
        )
