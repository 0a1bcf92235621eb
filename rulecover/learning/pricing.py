"""What a rule must achieve to be worth reading.

There are two hurdles. It must gain more than its price, and it must say more about the rows than a
search among so many tests would find in noise. docs/algorithms.md gives the reasons for the
formulas, and how their constants were chosen.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.label_sets import extra_bits
from rulecover.learning.measures import TINY, Amount
from rulecover.model.conditions import Condition, InSet
from rulecover.table.features import Feature

MARKUP = 1.7
ROWS_PER_RULE = 0.45
READING_BITS = 3
RAW_DATE_BITS = 4
SMALL_TABLE = 200
LARGE_CLASS, RARE_CLASS = 3300, 100
USUAL_ERROR = 1 / 8
ENOUGH_FOR_EVIDENCE = 1000
CLASSES_TO_HALVE_EVIDENCE = 40
BITS_PER_CLASS = 0.4


@dataclass(frozen=True)
class Prices:
    real_rows: float
    rate: float
    """The price of one bit."""
    bits: Mapping[Feature, float]
    """For each feature, the bits that it takes to name it and one of its tests."""
    labels: Mapping[Feature, int]
    """For each nominal feature, how many it has."""
    bits_of_tests: Floats
    per_rule: float = 0
    proof: float = 1
    """The share of a condition's bits that it must save on the labels."""
    by_class: tuple[float, ...] = ()
    """What each class's rules pay, as a multiple of the rate."""

    @classmethod
    def for_table(
        cls, candidates: Candidates, scale: float = 1, error: float = USUAL_ERROR
    ) -> "Prices":
        """`error` is the share of new rows that a good list is expected to get wrong."""
        data = candidates.data
        class_weights = data.class_weights()
        rows = float(class_weights.sum())
        shares = class_weights[class_weights > 0] / rows
        effective_classes = max(2.0, math.exp(-(shares * np.log(shares)).sum()))
        # The rarer mistakes are, the less likely it is that a rule fixes a few of them by chance.
        bits_per_mistake = math.log2(2 / error * (effective_classes - 1) ** 1.5)
        bits_per_mistake += (effective_classes - 2) * BITS_PER_CLASS
        rate = MARKUP / bits_per_mistake * rows / (rows + SMALL_TABLE)
        usual = math.sqrt(1 + rows / effective_classes / LARGE_CLASS)
        prices = cls.at_rate(candidates, scale * rate * usual)
        by_class = tuple(_steady(unit / usual) for unit in _units(data, usual).tolist())
        # A small table cannot prove much, so it is asked for less.
        proof = prices.real_rows / (prices.real_rows + ENOUGH_FOR_EVIDENCE)
        proof = min(proof, 1 / (1 + (effective_classes - 2) / CLASSES_TO_HALVE_EVIDENCE))
        proof = _steady(min(scale, 1) * proof)
        return replace(prices, per_rule=scale * ROWS_PER_RULE, proof=proof, by_class=by_class)

    @classmethod
    def at_rate(cls, candidates: Candidates, rate: float) -> "Prices":
        data, features = candidates.data, candidates.features
        sizes = np.bincount(candidates.column, minlength=len(features)).tolist()
        bits = {
            feature: _steady(math.log2(max(2, len(sizes)) * max(1, size)))
            # A cut on a raw date says little of future rows, so a calendar part wins a close call.
            + RAW_DATE_BITS * (column.kind == "date")
            for feature, column, size in zip(features, candidates.columns, sizes, strict=True)
        }
        labels = {features[place]: len(tests) for place, tests in candidates.label_tests()}
        rows = float(data.by_class(data.counts).sum())
        return cls(rows, _steady(rate), bits, labels, np.array([*bits.values()])[candidates.column])

    def times(self, factor: float) -> "Prices":
        return replace(self, rate=_steady(self.rate * factor))

    def of(self, condition: Condition) -> float:
        return self.of_all((condition,))

    def of_all(self, conditions: Sequence[Condition]) -> float:
        return self.rate * (self.bits_of(conditions) + READING_BITS * len(conditions))

    @cached_property
    def of_tests(self) -> Floats:
        """For each candidate."""
        return np.asarray(self.rate * (self.bits_of_tests + READING_BITS))

    def of_sets(self, feature: Feature) -> Floats:
        """By the number of labels named."""
        return self.rate * (self.bits[feature] + extra_bits(self.labels[feature]) + READING_BITS)

    def bits_of(self, conditions: Sequence[Condition]) -> float:
        bits = 0.0
        for condition in conditions:
            bits += self.bits[condition.feature]
            if type(condition) is InSet and condition.terms > 1:
                bits += extra_bits(self.labels[condition.feature]).item(condition.terms)
        return bits

    def evidence_needed(self, conditions: Sequence[Condition]) -> float:
        return self.proof * self.bits_of(conditions)


def _units(data: TrainingData, usual: float) -> Floats:
    """For each class, how many rows count as one: fewer if it is rare, more if it is sampled."""
    weights = data.class_weights()
    units = np.clip(weights / RARE_CLASS, 0.3 if usual > 2 else usual, usual)
    if (sampling_weights := data.table.sampling_weights) is None:
        return units
    drawn = data.by_class(np.asarray(data.counts) / sampling_weights)
    return np.maximum(units, weights / (drawn + TINY) * (data.by_class(sampling_weights - 1) > 0))


def evidence(p: Amount, n: Amount, all_p: Amount, all_n: Amount) -> Amount:
    """The bits saved on a group's labels by knowing which of its rows, p and n, are covered."""
    t, all_t = p + n, all_p + all_n
    sizes = np.array([[all_t, p, all_p - p, n, all_n - n], [t, all_t - t, all_p, all_n, 0 * t]])
    gained, lost = (sizes * np.log2(np.abs(sizes) + TINY)).sum(axis=1)
    return gained - lost


def _steady(price: float) -> float:
    """Rounded, so that the last bit of a logarithm cannot tip a decision on another machine."""
    return float(f"{price:.6g}")
