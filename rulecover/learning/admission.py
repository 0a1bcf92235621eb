"""Admit a column to the search only once it has shown a signal that noise would not.

The bar is high for the first columns, and falls as more of them prove real. This controls the false
discovery rate, by the step-down procedure of Gavrilov, Benjamini and Sarkar (2009).
"""

import math
from collections.abc import Mapping

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.learning.counting.candidates import Candidates
from rulecover.model.metrics import chi_square_tail
from rulecover.table.features import Feature

FALSE_DISCOVERY_RATE = 0.015


class Admission:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._tests = np.bincount(candidates.column, minlength=len(candidates.features))
        self._is_admitted = np.zeros(len(self._tests), bool)

    @property
    def allowed(self) -> Mask:
        """The candidate tests whose feature is admitted."""
        return np.asarray(self._is_admitted[self._candidates.column])

    def admit_all(self) -> None:
        self._is_admitted[:] = True

    def admits(self, feature: Feature) -> bool:
        return bool(self._is_admitted[self._candidates.features.index(feature)])

    def admit(self, gains: Floats, of_slopes: Mapping[Feature, float] = {}) -> None:
        """Admit more features, given the log-likelihood that each test or slope would add."""
        best = np.zeros(len(self._tests))
        np.maximum.at(best, self._candidates.column, gains)
        # A test and its opposite are one try, and neighbouring cuts are nearly one.
        tries = np.maximum(self._tests / 2, 1) ** 0.8
        p_values = tries * [math.erfc(math.sqrt(gain)) for gain in best.tolist()]
        for at, labels in self._candidates.label_tests():
            if len(labels) > 3:  # A signal may be spread thinly over many labels.
                statistic = 2 * gains[labels].sum() * (1 - 1 / len(labels))
                p_values[at] = min(p_values[at], chi_square_tail(statistic, len(labels) - 1))
        for feature, gain in of_slopes.items():
            at = self._candidates.features.index(feature)
            p_values[at] = min(p_values[at], 2 * math.erfc(math.sqrt(gain)))
        features = np.count_nonzero(self._tests)
        for at in p_values.argsort(kind="stable").tolist():
            if self._tests[at] and not self._is_admitted[at]:
                rank = self._is_admitted.sum() + 1
                bar = (
                    rank * FALSE_DISCOVERY_RATE / (features + 1 - rank * (1 - FALSE_DISCOVERY_RATE))
                )
                if p_values[at] > bar:
                    break
                self._is_admitted[at] = True
