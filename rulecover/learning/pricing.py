"""What a rule must achieve to be worth reading.

There are two hurdles. It must gain more than its price, and it must say more about the rows than a
search among so many tests would find in noise. docs/algorithms.md gives the reasons for the
formulas, and how their constants were chosen.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.label_sets import extra_bits
from rulecover.learning.measures import Amount, entropy
from rulecover.rules.conditions import Condition
from rulecover.table.features import Feature

MARKUP = 1.42
ROWS_PER_RULE = 0.45
READING_BITS = 3
RAW_DATE_BITS = 4
SMALL_TABLE = 200
LARGE_CLASS = 3300
USUAL_ERROR = 1 / 8
ENOUGH_FOR_EVIDENCE = 1000


@dataclass(frozen=True)
class Prices:
    real_rows: float
    rate: float
    """The price of one bit."""
    bits: Mapping[Feature, float]
    """For each feature, the bits that it takes to name it and one of its tests."""
    labels: Mapping[Feature, int]
    """For each nominal feature, how many it has."""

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
        return cls.at_rate(candidates, rate)

    @classmethod
    def at_rate(cls, candidates: Candidates, rate: float) -> "Prices":
        examples, features = candidates.examples, candidates.features
        sizes = np.bincount(candidates.column, minlength=len(features)).tolist()
        bits = {
            feature: _steady(math.log2(max(2, len(sizes)) * max(1, size)))
            # A cut on a raw date says little of future rows, so a calendar part wins a close call.
            + RAW_DATE_BITS * (column.kind == "date")
            for feature, column, size in zip(features, candidates.columns, sizes, strict=True)
        }
        labels = {features[place]: len(tests) for place, tests in candidates.label_tests()}
        return cls(
            float(examples.by_class(examples.table.counts).sum()), _steady(rate), bits, labels
        )

    def times(self, factor: float) -> "Prices":
        return replace(self, rate=_steady(self.rate * factor))

    def of(self, condition: Condition) -> float:
        return self.rate * (self._bits(condition) + READING_BITS)

    def of_sets(self, feature: Feature) -> Floats:
        """By the number of labels named."""
        return self.rate * (self.bits[feature] + extra_bits(self.labels[feature]) + READING_BITS)

    def bits_of(self, conditions: Sequence[Condition]) -> float:
        return sum(map(self._bits, conditions))

    def _bits(self, condition: Condition) -> float:
        bits, terms = self.bits[condition.feature], condition.terms
        return bits if terms == 1 else bits + extra_bits(self.labels[condition.feature]).item(terms)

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
