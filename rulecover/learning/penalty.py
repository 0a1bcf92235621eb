"""Define the complexity penalty: what a rule must gain to be worth reading.

A search among many conditions finds some that fit by chance. So a condition is charged by its
description length, which is the number of bits that it takes to name it among the candidates.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.label_sets import set_bits
from rulecover.learning.measures import TINY, Amount
from rulecover.model.conditions import Condition, InSet
from rulecover.table.column import Column

RAW_DATE_BITS = 4
"""A cut on a raw date says little of future rows, so a calendar part should win a close call."""


class DescriptionLength:
    """The bits that name a feature, then one of its tests, and then any further labels of a set."""

    def __init__(self, candidates: Candidates) -> None:
        tests = np.bincount(candidates.column, minlength=len(candidates.features))
        features = max(2, int(np.count_nonzero(tests)))
        by_feature = [
            rounded(math.log2(features * max(1, count))) + RAW_DATE_BITS * _is_finite_date(column)
            for column, count in zip(candidates.columns, tests.tolist(), strict=True)
        ]
        self._by_feature = dict(zip(candidates.features, by_feature, strict=True))
        self._labels = {candidates.features[at]: len(own) for at, own in candidates.label_tests()}
        self.of_candidates: Floats = np.array(by_feature)[candidates.column]

    def of(self, conditions: Sequence[Condition]) -> float:
        return self.with_terms(conditions)[0]

    def with_terms(self, conditions: Sequence[Condition]) -> tuple[float, float]:
        """Return the bits of some conditions, and their terms as `terms_as_read` counts them."""
        bits, terms = 0.0, float(len(conditions))
        for condition in conditions:
            bits += self._by_feature[condition.feature]
            if isinstance(condition, InSet) and (labels := len(condition.values)) > 1:
                bits += set_bits(self._labels[condition.feature]).item(labels)
                terms += terms_as_read(labels) - 1
        return bits, terms


@dataclass(frozen=True)
class Penalty:
    """A rule's penalty, in the units of a learner's objective: rows or log-likelihood."""

    length: DescriptionLength
    per_bit: float
    per_term: float = 0
    """In a large table, what is beyond chance may still not be worth reading."""
    surcharge: float = 0
    """The share by which a second condition raises the penalty. It grows with the square of the
    further conditions, since a search finds long rules by luck more often than short ones."""

    def of(self, rule: Sequence[Condition]) -> float:
        """Return the penalty of a rule with these conditions."""
        bits, terms = self.length.with_terms(rule)
        own = self.per_bit * bits + self.per_term * terms
        return own * (1 + self.surcharge * (len(rule) - 1) ** 2)

    @cached_property
    def of_candidates(self) -> Floats:
        """The penalty of each candidate test, as a rule of its own."""
        return np.asarray(self.per_bit * self.length.of_candidates + self.per_term)

    def scaled(self, factor: float) -> Penalty:
        return replace(
            self, per_bit=rounded(self.per_bit * factor), per_term=rounded(self.per_term * factor)
        )


def _is_finite_date(column: Column) -> bool:
    """Tell whether a column holds dates, none infinite. A cut below infinity never goes stale."""
    return column.kind == "date" and not np.isinf(column.cells).any()


def terms_as_read(terms: int) -> float:
    """Discount a set's labels after the fourth, since a long set is looked up and not read."""
    return terms if terms <= 4 else 4 + 4 * math.log(terms / 4)


def evidence(p: Amount, n: Amount, all_p: Amount, all_n: Amount) -> Amount:
    """Return the bits saved on the classes of some rows by knowing which p and n are covered.

    This is the information gain of the split, times the number of rows.
    """
    t, all_t = p + n, all_p + all_n
    sizes = np.array([[all_t, p, all_p - p, n, all_n - n], [t, all_t - t, all_p, all_n, 0 * t]])
    gained, lost = (sizes * np.log2(np.abs(sizes) + TINY)).sum(axis=1)
    return gained - lost


def rounded(amount: float) -> float:
    """Round to six digits, so that another machine's logarithm cannot tip a decision."""
    return float(f"{amount:.6g}")
