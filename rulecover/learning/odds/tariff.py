"""What a rule must add to the log-likelihood, in nats, to be worth reading."""

import math
from dataclasses import dataclass

from rulecover.learning.pricing import Prices
from rulecover.model.conditions import Conditions

LABELS_IN_FULL = 4


@dataclass(frozen=True)
class Tariff:
    naming: Prices
    per_nat: float
    """For each nat that it takes to name a condition: more candidates find more by chance."""
    per_term: float
    """In a large table, what is beyond chance may still not be worth a line."""
    second_condition: float = 0
    further_condition: float = 0
    """Surcharges on the price: a search finds long rules by luck more often than short ones."""

    def of(self, rule: Conditions) -> float:
        terms = sum(_as_read(c.terms) for c in rule)
        price = self.per_nat * math.log(2) * self.naming.bits_of(rule) + self.per_term * terms
        if len(rule) > 1:
            price *= 1 + self.second_condition + self.further_condition * (len(rule) - 2)
        return price


def _as_read(terms: int) -> float:
    """A long set is a lookup table, which nobody reads label by label."""
    return min(terms, LABELS_IN_FULL) + LABELS_IN_FULL * math.log(max(1, terms / LABELS_IN_FULL))
