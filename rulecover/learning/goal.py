"""What a search is after: which test to try next, which rule is best, and whether it will do."""

import math
from dataclasses import dataclass
from typing import Protocol

from rulecover.learning.compact.prices import Prices, evidence
from rulecover.learning.counting.prefix_cache import Cover
from rulecover.learning.measures import Amount, Context, Measure, accuracy, foil_gain


class Goal(Protocol):
    @property
    def name(self) -> str:
        """The measure that ranks candidates."""

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """That measure's value, for a trace."""

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """Scores for the parent's specialisations: higher is better, -inf is not a candidate."""

    def merit(self, rule: Cover) -> tuple[float, float]:
        """The search returns the first rule of the highest merit that it saw."""

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        """False if no specialisation of the rule can beat the best."""

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        """Why the rule is not accepted; None if it is."""


class Purity:
    """PRISM: keep adding the most accurate test, and accept wherever that ends."""

    name = "accuracy"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return accuracy(p, n)

    shown = rank

    def merit(self, rule: Cover) -> tuple[float, float]:
        return len(rule.conditions), 0

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        return True

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        return None


@dataclass(frozen=True)
class Performance:
    """Mitchell: the best rule seen by some measure, if it reaches a threshold."""

    name: str
    measure: Measure
    context: Context
    threshold: float

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self.measure.value(p, n, self.context)

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self.measure.rank(p, n, self.context)

    def merit(self, rule: Cover) -> tuple[float, float]:
        return self.rank(rule.p, rule.n, rule), rule.p

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        return (self.rank(rule.p, 0, rule), rule.p) > self.merit(best)

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        performance = self.measure.performance(rule.p, rule.n, self.context)
        if performance >= self.threshold - 1e-12:
            return None
        return f"its performance, {performance:.3f}, is below the threshold, {self.threshold:g}"


@dataclass(frozen=True)
class Profit:
    """Rows right less rows wrong less the price, for a rule that has its place in a list."""

    prices: Prices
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
            return f"it does not gain its price of {self.prices.of(rule.conditions):.1f} rows"
        bits = evidence(rule.p, rule.n, remaining.p, remaining.n)
        if bits < self.prices.evidence_needed(rule.conditions):
            return f"its evidence, {bits:.1f} bits, is no more than noise would give"
        return None

    def _merit(self, p: float, n: float, rule: Cover) -> float:
        return p - n - self.prices.of(rule.conditions)


@dataclass(frozen=True)
class Reliability(Profit):
    """Among profitable rules, the most accurate: while covering, a mistake is never undone."""

    prior: float
    m: float

    def _merit(self, p: float, n: float, rule: Cover) -> float:
        net = p - self.prices.of(rule.conditions)
        return (net + self.m * self.prior) / (p + n + self.m) if net > n else net - n
