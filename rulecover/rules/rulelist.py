"""An ordered list of rules, each of which names a class."""

from dataclasses import dataclass
from functools import cached_property

from rulecover.rules.matching import first_match
from rulecover.rules.model import Decisions, Fired, Outcome, RuleModel
from rulecover.table.table import Table


@dataclass(frozen=True)
class RuleList(RuleModel):
    """The first rule that matches a row decides it; `default` catches the rest."""

    @cached_property
    def cases(self) -> list[Fired]:
        return [(position,) for position in range(len(self.with_default))]

    def decide(self, table: Table) -> Decisions:
        return Decisions(self.cases, first_match(self.rules, table))

    def outcome(self, fired: Fired) -> Outcome:
        """The confidence is Laplace's estimate of the chance that the rule is right."""
        rule, classes = self.with_default[fired[0]], max(2, len(self.classes))
        confidence = rule.counts and (rule.counts.correct + 1) / (rule.counts.covered + classes)
        return Outcome(rule.label, self.number(fired[0]), confidence)
