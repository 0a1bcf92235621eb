"""Define how a model's rules combine, and the first way: the first rule that matches decides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rulecover.arrays import Floats, Ints, Mask, distinct
from rulecover.model.firing import Firing
from rulecover.model.matching import first_match
from rulecover.model.metrics import Reference
from rulecover.model.outputs import Output, Outputs
from rulecover.model.rule import Rule
from rulecover.model.targets import Target
from rulecover.table.column import Format
from rulecover.table.table import Table

DIGITS = 12
"""The significant digits of a numeric prediction. Beyond them is only the noise of adding."""


class Aggregation(ABC):
    """In every method, `rules` ends with the default.

    A row's outcome is a whole number from which its prediction follows: the position of the rule
    that decides it, its score, or the class that wins.
    """

    outputs: ClassVar[tuple[str, ...]] = ()
    """The columns that `predict` writes because of this aggregation."""
    order_matters: ClassVar[bool]
    """Whether a rule hides the rows that it matches from the rules below it."""

    def header(self) -> dict[str, str]:
        """Return the lines of the text form that describe the aggregation, by their keywords."""
        return {}

    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        """Return what the JSON form says of the aggregation."""
        return {}

    def terms(self, rules: Sequence[Rule]) -> int:
        """Return how much there is to read."""
        return sum(rule.terms for rule in rules)

    @abstractmethod
    def kind(self, target: Target) -> str:
        """Return what a model of this aggregation and target is called."""

    @abstractmethod
    def reading_order(self, rules: Sequence[Rule]) -> list[int]:
        """Return the positions of the rules in the order in which they are written."""

    @abstractmethod
    def fire(self, rules: Sequence[Rule], table: Table) -> Firing:
        """Find the rules that fire for each row of a table."""

    @abstractmethod
    def fire_on(self, matches: Mask) -> Firing:
        """Find the rules that fire, from a matrix that says which rules each row matches."""

    @abstractmethod
    def numbers(self, firing: Firing, patterns: Ints) -> list[int | str]:
        """Return what `predict` writes under "rule" for some patterns."""

    @abstractmethod
    def outcomes(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Ints:
        """Return the outcome of each pattern."""

    @abstractmethod
    def rule_for(self, rules: Sequence[Rule], target: Target, outcome: int) -> Rule:
        """Return one rule that has the effect of all those that lead to an outcome."""

    @abstractmethod
    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        """Return the counted rows by their outcome, each group as a rule with its counts."""

    def predict(
        self, rules: Sequence[Rule], target: Target, firing: Firing, table: Table
    ) -> Outputs:
        """Return the outputs that the target gives: the prediction, and how sure it is."""
        found, of_row = self.distinct_outcomes(rules, target, firing)
        figures = [target.outputs_of(self.rule_for(rules, target, own)) for own in found]
        return {name: Output([own[name] for own in figures], of_row) for name in figures[0]}

    def reasons(
        self,
        rules: Sequence[Rule],
        target: Target,
        formats: Mapping[str, Format],
        firing: Firing,
        table: Table,
    ) -> Output:
        """Return the conditions that did most to give each row its prediction."""
        return Output([rule.premise for rule in rules], firing.pattern_of_row)

    def ranks(self, rules: Sequence[Rule], target: Target, firing: Firing, label: str) -> Floats:
        """Return, for each row, a number that rises with its chance of being of a class."""
        found, of_row = self.distinct_outcomes(rules, target, firing)
        return np.array([target.rank(self.rule_for(rules, target, x), label) for x in found])[
            of_row
        ]

    def distinct_outcomes(
        self, rules: Sequence[Rule], target: Target, firing: Firing
    ) -> tuple[list[int], Ints]:
        """Return the outcomes that some rows have, and the place of each row's among them."""
        outcomes = self.outcomes(rules, target, firing)
        low, high = int(outcomes.min(initial=0)), int(outcomes.max(initial=0))
        found, of_row = distinct((outcomes - low).take(firing.pattern_of_row), high - low + 1)
        return (found + low).tolist(), of_row


@dataclass(frozen=True)
class FirstMatch(Aggregation):
    """A decision list: only the first rule that matches a row fires."""

    order_matters = True

    def kind(self, target: Target) -> str:
        return target.list_kind

    def reading_order(self, rules: Sequence[Rule]) -> list[int]:
        return list(range(len(rules)))

    def fire(self, rules: Sequence[Rule], table: Table) -> Firing:
        return Firing(first_match([rule.conditions for rule in rules[:-1]], table), len(rules))

    def fire_on(self, matches: Mask) -> Firing:
        with_default = np.column_stack([matches, np.ones(len(matches), bool)])
        return Firing(with_default.argmax(axis=1), with_default.shape[1])

    def numbers(self, firing: Firing, patterns: Ints) -> list[int | str]:
        return [rule_number(firing.rules, position) for position in patterns.tolist()]

    def outcomes(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Ints:
        return np.arange(len(rules))

    def rule_for(self, rules: Sequence[Rule], target: Target, outcome: int) -> Rule:
        return rules[outcome]

    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        return dict(enumerate(rules))


def rule_number(rules: int, position: int) -> int | str:
    """Return what reports call one of so many rules: its number from 1, or "default"."""
    return "default" if position == rules - 1 else position + 1


def sum_of_amounts(rules: Sequence[Rule], firing: Firing, table: Table) -> Floats:
    """Return each row's sum of the amounts of the rules that fire, each times any slope."""
    total = np.zeros(len(firing.pattern_of_row))
    for slope in dict.fromkeys(rule.slope for rule in rules):
        amounts = np.array([rule.amount * (rule.slope == slope) for rule in rules], float)
        own = firing.totals(amounts).take(firing.pattern_of_row)
        total += own * slope.values(table) if slope else own
    return total


def decimals_of(rules: Collection[Rule]) -> int:
    """Return the decimals to which a numeric prediction from these rules is rounded."""
    sizes = (abs(r.amount) * (abs(r.slope.median) or 1 if r.slope else 1) for r in rules)
    return DIGITS - 1 - math.floor(math.log10(max(sizes, default=0) or 1))
