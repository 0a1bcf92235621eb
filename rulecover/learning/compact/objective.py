"""The compact learner's objective: rows right, less a price for each rule and condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rulecover.learning.compact.working_list import Entry, WorkingList
from rulecover.learning.objective import Accuracy
from rulecover.learning.pricing import Prices
from rulecover.model.conditions import Condition


@dataclass(frozen=True, kw_only=True)
class PricedAccuracy(Accuracy):
    prices: Prices

    @cached_property
    def by_class(self) -> list["PricedAccuracy"]:
        """The same, at the prices of each class's rules."""
        return [replace(self, prices=self.prices.times(share)) for share in self.prices.by_class]

    def price(self, conditions: Sequence[Condition]) -> float:
        """In rows that a rule must get right, beyond those that it gets wrong."""
        return self.prices.per_rule + self.prices.of_all(conditions)

    def price_of(self, entry: Entry) -> float:
        return self.by_class[entry.code].price(entry.conditions)

    def score(self, rules: WorkingList) -> float:
        return rules.correct() - sum(self.price_of(entry) for entry in rules.entries)
