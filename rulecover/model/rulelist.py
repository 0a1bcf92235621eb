"""Ordered lists, in which the first rule that matches a row decides it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulecover.arrays import Mask
from rulecover.model.matching import first_match
from rulecover.model.model import Decisions, Fired, Outcome, RuleModel
from rulecover.table.table import Table


@dataclass(frozen=True)
class FirstMatch(RuleModel):
    """`default` catches the rows that no rule matches."""

    @cached_property
    def cases(self) -> list[Fired]:
        return [(position,) for position in range(len(self.with_default))]

    def decide(self, table: Table) -> Decisions:
        return Decisions(self.cases, first_match(self.rules, table))

    def decide_by(self, matches: Mask) -> Decisions:
        return Decisions(
            self.cases, np.column_stack([matches, np.ones(len(matches), bool)]).argmax(axis=1)
        )


@dataclass(frozen=True)
class RuleList(FirstMatch):
    """Each rule names a class."""

    kind = "list"

    def outcome(self, fired: Fired) -> Outcome:
        """The confidence is Laplace's estimate of the chance that the rule is right."""
        rule, classes = self.with_default[fired[0]], max(2, len(self.classes))
        confidence = rule.counts and (rule.counts.correct + 1) / (rule.counts.covered + classes)
        return Outcome(rule.label, self.number(fired[0]), confidence)

    def label(self, fired: Fired) -> str:
        return self.with_default[fired[0]].label

    def chance_of(self, label: str, fired: Fired) -> float:
        own, _, confidence, *_ = self.outcome(fired)
        sure = 1.0 if confidence is None else confidence
        return sure if own == label else 1 - sure
