"""The compact learner's objective: rows right, less a price for each rule and condition."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulecover.learning.compact.working_list import WorkingList
from rulecover.learning.objective import Accuracy
from rulecover.learning.pricing import Prices
from rulecover.rules.conditions import Condition


@dataclass(frozen=True, kw_only=True)
class PricedAccuracy(Accuracy):
    prices: Prices

    def price(self, conditions: Sequence[Condition]) -> float:
        """In rows that a rule must get right, beyond those that it gets wrong."""
        return self.prices.per_rule + self.prices.of_all(conditions)

    def score(self, rules: WorkingList) -> float:
        return rules.correct() - sum(self.price(entry.conditions) for entry in rules.entries)
