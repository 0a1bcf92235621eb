"""What a rule must achieve to be worth reading.

There are two hurdles. It must gain more than its price, and it must say more about the rows than a
search among so many tests would find in noise. docs/algorithms.md gives the reasons for the
formulas, and how their constants were chosen.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.measures import Amount, entropy
from rulecover.rules.conditions import Condition
from rulecover.table.features import Feature

MARKUP = 1.42
ROWS_PER_RULE = 0.45
READING_BITS = 3
SMALL_TABLE = 200
LARGE_CLASS = 12_000
USUAL_ERROR = 1 / 8
ENOUGH_FOR_EVIDENCE = 1000


@dataclass(frozen=True)
class Prices:
    real_rows: float
    per_condition: Mapping[Feature, float]
    bits: Mapping[Feature, float]
    """For each feature, the bits that it takes to name it and one of its tests."""

    @classmethod
    def for_table(cls, candidates: Candidates, error: float = USUAL_ERROR) -> "Prices":
        """`error` is the share of new rows that a good list is expected to get wrong."""
        examples = candidates.examples
        class_weights = examples.class_weights()
        rows = float(class_weights.sum())
        shares = class_weights[class_weights > 0] / rows
        effective_classes = max(2.0, math.exp(-(shares * np.log(shares)).sum()))
        # The rarer mistakes are, the less likely it is that a rule fixes a few of them by chance.
        bits_per_mistake = math.log2(2 / error * (effective_classes - 1) ** 1.5)
        rate = MARKUP / bits_per_mistake * rows / (rows + SMALL_TABLE)
        rate *= math.sqrt(1 + rows / effective_classes / LARGE_CLASS)
        sizes = np.bincount(candidates.column, minlength=len(candidates.features)).tolist()
        bits = {
            feature: math.log2(max(2, len(sizes)) * max(1, size))
            for feature, size in zip(candidates.features, sizes, strict=True)
        }
        prices = {feature: _steady(rate * (b + READING_BITS)) for feature, b in bits.items()}
        return cls(float(examples.by_class(examples.table.counts).sum()), prices, bits)

    def times(self, factor: float) -> "Prices":
        dearer = {name: _steady(price * factor) for name, price in self.per_condition.items()}
        return replace(self, per_condition=dearer)

    def of(self, condition: Condition) -> float:
        return self.per_condition[condition.feature]

    def bits_of(self, conditions: Sequence[Condition]) -> float:
        return sum([self.bits[condition.feature] for condition in conditions])

    def evidence_needed(self, conditions: Sequence[Condition]) -> float:
        """A small table cannot prove much, so it is asked for less."""
        return self.real_rows / (self.real_rows + ENOUGH_FOR_EVIDENCE) * self.bits_of(conditions)


def evidence(p: Amount, n: Amount, all_p: Amount, all_n: Amount) -> Amount:
    """The bits saved on a group's labels by knowing which of its rows, p and n, are covered."""
    sides = np.array(np.broadcast_arrays(all_p, p, all_p - p, all_n, n, all_n - n))
    whole, inside, outside = (sides[:3] + sides[3:]) * entropy(sides[:3], sides[3:])
    return whole - inside - outside


def _steady(price: float) -> float:
    """Rounded, so that the last bit of a logarithm cannot tip a decision on another machine."""
    return float(f"{price:.6g}")
