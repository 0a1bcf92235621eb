"""Hold what the searches for a risk list and a scorecard share: rows, candidates and limits."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.datasets.sampling import undersampled
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option, quoted
from rulecover.learning.binary.admission import Admission
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.cover import Cover
from rulecover.learning.decision_threshold import Quota
from rulecover.learning.diverse_search import DiverseSearch
from rulecover.learning.goal import Goal
from rulecover.learning.measures import entropy
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import DescriptionLength, Penalty
from rulecover.learning.rule_edits import without_each
from rulecover.learning.search import learn_one_rule
from rulecover.learning.settings import Cutoff, Settings
from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    IsMissing,
    OrdinalComparison,
)
from rulecover.model.metrics import Ranking
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat

LONGEST_RULE = 4
MOST_OF_RARER, COMMONER_PER_RARER, FEWEST_OF_COMMONER = 5000, 1.5, 6000
QUOTA_FINENESS = 3
"""Filling a quota takes finer cuts than ranking does."""
LEAST_SUPPORT = 10
POSITIVE = 0
"""The code of the class to find."""


class SearchContext:
    """The search sees only a sample, since the common class says little that a part does not."""

    def __init__(
        self, data: TrainingData, settings: Settings, bins: int, *, undersample: bool = True
    ) -> None:
        self.all_rows, self.settings = data, settings
        self.directions = _directions(data, settings)
        """For each monotone column, 1 if the risk rises with it and -1 if it falls."""
        self.data = sample = undersampled(data, _quotas(data)) if undersample else data
        self.weights = np.ones(sample.size) if sample.weights is None else sample.weights
        self.is_positive: Mask = sample.actual == POSITIVE
        p, n = sample.class_weights()
        self.entropy = float((p + n) * entropy(p, n) * math.log(2))
        """The negative log-likelihood of the classes without any rule."""
        if settings.cutoff.given() and settings.cost is None:
            bins *= QUOTA_FINENESS
        monotone = frozenset(self.directions)
        language = Language(bins, not settings.no_negation, True, monotone, round_cuts=True)
        self.candidates = Candidates(sample, language)
        self.admission = Admission(self.candidates)
        self._is_in_vocabulary = np.ones(self.candidates.size, bool)
        self.length = DescriptionLength(self.candidates)
        longest, fewest = settings.max_conditions or LONGEST_RULE, settings.min_coverage or 0
        self._search = DiverseSearch(1, longest, fewest, sets=LabelSets(self.candidates))

    @property
    def least_support(self) -> float:
        """The fewest observations that a rule may rest on. A tiny table is asked for fewer."""
        return min(LEAST_SUPPORT, float(self.data.by_class(self.data.support).min()) / 2)

    def penalty(self, per_nat: float, per_term: float, surcharge: float = 0) -> Penalty:
        """Return a penalty in nats. `per_term` is a share of the entropy."""
        penalty = Penalty(self.length, per_nat * math.log(2), per_term * self.entropy, surcharge)
        return penalty.scaled(self.settings.price or 1)

    def search(self, beam: int, sign: int) -> DiverseSearch:
        """Return the search for a rule that raises the risk if `sign` is 1, or lowers it if -1."""
        allowed = self.admission.allowed & self._is_in_vocabulary
        for name, direction in self.directions.items():
            barred = "<=" if direction == sign else ">"
            allowed[self.candidates.of_family(Feature(name), barred)] = False
        return replace(self._search, beam=beam, allowed=allowed)

    def restrict_cuts_to(self, conditions: list[Condition]) -> None:
        """From now on, cut a column only where one of these conditions does."""
        cuts = {(c.feature, c.value) for c in conditions if isinstance(c, Comparison)}
        tests = map(self.candidates.condition, range(self.candidates.size))
        self._is_in_vocabulary = np.array(
            [not isinstance(c, Comparison) or (c.feature, c.value) in cuts for c in tests]
        )

    def regrown(self, rule: Conditions, root: Cover, goal: Goal, sign: int) -> Conditions:
        """Grow a rule again, from itself and from itself without each condition."""
        best = root.with_conditions(*rule)
        for conditions in (*without_each(rule), rule):
            start = root.with_conditions(*conditions)
            rival = max(best, start, key=goal.merit)
            best = learn_one_rule(start, goal, self.search(1, sign), Observer(), rival)
        return rule if set(best.conditions) == set(rule) else best.conditions

    def signs_allowed(self, rule: Conditions) -> set[int]:
        """Return 1 if the rule may raise the risk, and -1 if it may lower it, or both."""
        signs = {1, -1}
        for condition in rule:
            if direction := self.directions.get(condition.feature.column):
                signs &= {direction * side for side in _sides(condition)}
        return signs

    def shifted(self, rule: Conditions, reach: int) -> Iterator[Conditions]:
        """Yield the rule with one threshold moved by up to `reach` bins."""
        for at, condition in enumerate(rule):
            if isinstance(condition, Comparison):
                family = self.candidates.of_family(condition.feature, condition.operator)
                edges = list(map(self.candidates.condition, family))
                here = edges.index(condition)
                for edge in edges[max(0, here - reach) : here + reach + 1]:
                    yield (*rule[:at], edge, *rule[at + 1 :])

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


def _sides(condition: Condition) -> list[int]:
    """Return 1 if a condition holds for the higher values, -1 for the lower, or both if neither."""
    match condition:
        case IsMissing():
            return [1, -1]
        case Comparison() | OrdinalComparison() if not condition.feature.part:
            return [-1 if condition.is_upper else 1]
        case InSet(values=(0.0 | 1.0 as flag,), negated=False):
            return [1 if flag else -1]
    return []


def _directions(data: TrainingData, settings: Settings) -> dict[str, int]:
    directions: dict[str, int] = {}
    for direction, names in ((1, settings.increasing), (-1, settings.decreasing)):
        for name in data.table.names.require_all(names):
            format = data.table[name].format
            if isinstance(format, LabelFormat) and not format.ordered:
                raise InputError(
                    f"the labels of {quoted(name)} have no order to follow; "
                    f"give {option('ordered')}"
                )
            if directions.setdefault(name, direction) != direction:
                raise InputError(
                    f"{quoted(name)} cannot be both {option('increasing')} and "
                    f"{option('decreasing')}"
                )
    return directions
