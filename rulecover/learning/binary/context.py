"""Add to a search space what a target of two classes needs: a balanced sample, and quotas."""

import math

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.datasets.sampling import undersampled
from rulecover.datasets.training import TrainingData
from rulecover.learning.decision_threshold import Quota
from rulecover.learning.measures import Amount, entropy
from rulecover.learning.penalty import Penalty
from rulecover.learning.search_space import LEAST_SUPPORT, SearchSpace
from rulecover.learning.settings import Cutoff, Settings
from rulecover.model.metrics import Ranking

MOST_OF_RARER, COMMONER_PER_RARER, FEWEST_OF_COMMONER = 5000, 1.5, 6000
QUOTA_FINENESS = 3
"""Filling a quota takes finer cuts than ranking does."""
POSITIVE = 0
"""The code of the class to find."""


class SearchContext(SearchSpace):
    """The search sees only a sample, since the common class says little that a part does not."""

    def __init__(
        self, data: TrainingData, settings: Settings, bins: int, *, undersample: bool = True
    ) -> None:
        sample = undersampled(data, _quotas(data)) if undersample else data
        if settings.cutoff.given() and settings.cost is None:
            bins *= QUOTA_FINENESS
        super().__init__(data, sample, settings, bins)
        self.is_positive: Mask = sample.actual == POSITIVE
        p, n = sample.class_weights()
        self.entropy = float((p + n) * entropy(p, n) * math.log(2))
        """The negative log-likelihood of the classes without any rule."""

    @property
    def least_support(self) -> float:
        """The fewest observations that a rule may rest on. A tiny table is asked for fewer."""
        return min(LEAST_SUPPORT, float(self.data.by_class(self.data.support).min()) / 2)

    def penalty(self, per_nat: float, per_term: float, surcharge: float = 0) -> Penalty:
        """Return a penalty in nats. `per_term` is a share of the entropy."""
        return self.priced(per_nat, per_term * self.entropy, surcharge)

    def gains_of_rows(self, inside: Amount, outside: Floats) -> Floats:
        """Return the nats that each row gains from having one log-odds and not the other."""
        signs = np.where(self.is_positive, -1, 1)
        gains = np.logaddexp(0, signs * outside) - np.logaddexp(0, signs * inside)
        return np.asarray(self.weights * gains)

    def quota(self, probabilities: Floats) -> Quota | None:
        """Return the options' quota, if any, given a fine estimate of each row's risk."""
        entries = np.column_stack([probabilities, self.is_positive * self.weights, self.weights])
        return Quota.of(self.cutoff_with_margin(), Ranking.of(entries))

    def cutoff_with_margin(self) -> Cutoff:
        """Tighten a quota, since a rule that just meets it in a sample may miss it overall."""
        cutoff, drawn = self.settings.cutoff, np.bincount(self.data.actual)
        whole = self.all_rows.by_class(self.all_rows.table.sampling_weights)
        if (top := cutoff.top) and drawn.sum() < whole.sum():
            return Cutoff(top=max(top / 2, top - 2 * math.sqrt(top * (1 - top) / drawn.sum())))
        if recall := cutoff.min_recall:  # New rows will show less than these do.
            margin = 2 * math.sqrt(recall * (1 - recall) / drawn[POSITIVE])
            return Cutoff(min_recall=min(1, recall + margin))
        return cutoff


def _quotas(data: TrainingData) -> list[int]:
    """Return how many rows of each class to search."""
    sizes = np.bincount(data.actual, minlength=2)
    rarer = min(int(sizes.min()), MOST_OF_RARER)
    commoner = max(FEWEST_OF_COMMONER, int(COMMONER_PER_RARER * rarer))
    return [rarer, commoner] if sizes[0] <= sizes[1] else [commoner, rarer]
