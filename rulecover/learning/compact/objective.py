"""Define what the compact learner maximises: the rows that are right, less the penalties."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.measures import TINY, Amount, foil_gain
from rulecover.learning.penalty import DescriptionLength, Penalty, evidence, rounded
from rulecover.model.conditions import Condition

PENALTY_FACTOR = 1.9
BITS_PER_TERM = 3
BITS_PER_CLASS = 0.4
SMALL_TABLE = 200
"""The penalty is halved at this many rows, since a real rule may then cover only two or three."""
LARGE_CLASS, RARE_CLASS = 3300, 100
"""In a large class, a few rows are not worth a line. A rare class pays by its own size."""
USUAL_ERROR = 1 / 8
"""The share of mistakes that is assumed until a first list shows how noisy the table is."""
ENOUGH_FOR_EVIDENCE = 1000
CLASSES_TO_HALVE_EVIDENCE = 40
M = 4
"""The m of the m-estimate that chooses a rule while covering."""


@dataclass(frozen=True)
class Objective:
    """What a rule must achieve: a gain above its penalty, and evidence that it is no accident."""

    length: DescriptionLength
    penalties: Sequence[Penalty]
    """The penalty for the rules of each class, in rows."""
    evidence_share: float
    """The share of its description length that a condition must save on the classes.

    A penalty alone would let a list memorise a region where the class is a coin toss.
    """

    @classmethod
    def of(cls, candidates: Candidates, price: float, error: float = USUAL_ERROR) -> Objective:
        """Fit the penalties to a table on which a good list gets the share `error` wrong."""
        data, length = candidates.data, DescriptionLength(candidates)
        weights = data.class_weights()
        rows = float(weights.sum())
        shares = weights[weights > 0] / rows
        classes = max(2.0, math.exp(-(shares * np.log(shares)).sum()))
        # The rarer mistakes are, the less likely it is that a rule fixes a few of them by chance.
        bits_per_mistake = math.log2(2 / error * (classes - 1) ** 1.5)
        bits_per_mistake += (classes - 2) * BITS_PER_CLASS
        per_bit = price * PENALTY_FACTOR / bits_per_mistake * rows / (rows + SMALL_TABLE)
        penalty = Penalty(length, per_bit, BITS_PER_TERM * per_bit)
        factors = _class_factors(data, math.sqrt(1 + rows / classes / LARGE_CLASS))

        # A small table cannot prove much, so it is asked for less.
        observed = float(data.by_class(data.support).sum())
        share = min(
            observed / (observed + ENOUGH_FOR_EVIDENCE),
            1 / (1 + (classes - 2) / CLASSES_TO_HALVE_EVIDENCE),
        )
        return cls(length, [*map(penalty.scaled, factors.tolist())], rounded(min(price, 1) * share))

    def evidence_needed(self, conditions: Sequence[Condition]) -> float:
        return self.evidence_share * self.length.of(conditions)


def _class_factors(data: TrainingData, usual: float) -> Floats:
    """Scale each class's penalty: down if the class is rare, and up if only a part is sampled."""
    weights = data.class_weights()
    factors: Floats = np.clip(weights / RARE_CLASS, 0.3 if usual > 2 else usual, usual)
    if (sampling_weights := data.table.sampling_weights) is None:
        return factors
    is_sampled = data.by_class(sampling_weights - 1) > 0
    drawn = data.by_class(np.asarray(data.counts) / sampling_weights)
    return np.asarray(np.maximum(factors, is_sampled * weights / (drawn + TINY)))


@dataclass(frozen=True)
class NetGain(Goal):
    """Seek the rule that fixes the most rows, less those that it breaks and less its penalty."""

    objective: Objective
    code: int
    name = "FOIL gain"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return foil_gain(p, n, parent.p, parent.n)

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return foil_gain(p, n, parent.p, parent.n) / math.log(2)

    def merit(self, rule: Cover) -> Merit:
        return self._merit(rule.p, rule.n, self._penalty(rule)) if rule.conditions else -math.inf, 0

    def may_improve(self, rule: Cover, best: Merit) -> bool:
        return self._merit(rule.p, 0, self._penalty(rule)) > max(0, best[0])

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        if self.merit(rule)[0] <= 0:
            return f"it does not gain its penalty of {self._penalty(rule):.1f} rows"
        bits = evidence(*rule.support(), *remaining.support())
        if bits < self.objective.evidence_needed(rule.conditions):
            return f"its evidence, {bits:.1f} bits, is no more than noise would give"
        return None

    def _penalty(self, rule: Cover) -> float:
        return self.objective.penalties[self.code].of(rule.conditions)

    def _merit(self, p: float, n: float, penalty: float) -> float:
        return p - n - penalty


@dataclass(frozen=True)
class BestMEstimate(NetGain):
    """Seek the most accurate rule with a net gain, since covering never undoes a mistake."""

    prior: float

    def _merit(self, p: float, n: float, penalty: float) -> float:
        gain = p - n - penalty
        return (p - penalty + M * self.prior) / (p + n + M) if gain > 0 else gain
