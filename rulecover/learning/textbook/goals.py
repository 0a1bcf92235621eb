"""What PRISM and threshold covering look for in one rule."""

from dataclasses import dataclass

from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.measures import Amount, Context, Measure, accuracy


class Purity(Goal):
    """PRISM: keep adding the most accurate test, and accept wherever that ends."""

    name = "accuracy"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return accuracy(p, n)

    def merit(self, rule: Cover) -> tuple[float, float]:
        return len(rule.conditions), 0


@dataclass(frozen=True)
class ThresholdGoal(Goal):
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
