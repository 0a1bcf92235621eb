"""What the compact learner looks for in one rule."""

import math
from dataclasses import dataclass

from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.measures import Amount, foil_gain
from rulecover.learning.pricing import evidence


@dataclass(frozen=True)
class Profit(Goal):
    """Rows right less rows wrong less the price, for a rule that has its place in a list."""

    objective: PricedAccuracy
    name = "FOIL gain"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return foil_gain(p, n, parent.p, parent.n)

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return foil_gain(p, n, parent.p, parent.n) / math.log(2)

    def merit(self, rule: Cover) -> tuple[float, float]:
        return self._merit(rule.p, rule.n, rule) if rule.conditions else -math.inf, 0

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        return self._merit(rule.p, 0, rule) > max(0, self.merit(best)[0])

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        if self.merit(rule)[0] <= 0:
            return f"it does not gain its price of {self.objective.price(rule.conditions):.1f} rows"
        bits = evidence(*rule.support(), *remaining.support())
        if bits < self.objective.prices.evidence_needed(rule.conditions):
            return f"its evidence, {bits:.1f} bits, is no more than noise would give"
        return None

    def _merit(self, p: float, n: float, rule: Cover) -> float:
        return float(self.objective.gain(p, n) - self.objective.price(rule.conditions))


@dataclass(frozen=True)
class Reliability(Profit):
    """Among profitable rules, the most accurate: while covering, a mistake is never undone."""

    prior: float
    m: float

    def _merit(self, p: float, n: float, rule: Cover) -> float:
        net = p - self.objective.price(rule.conditions)
        profit: float = self.objective.gain(net, n)
        return (net + self.m * self.prior) / (p + n + self.m) if profit > 0 else profit
