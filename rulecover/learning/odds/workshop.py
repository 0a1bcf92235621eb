"""What both objectives work with: the rows, the candidate tests, and the limits on a rule."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from rulecover.arrays import Mask
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, quoted
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.measures import entropy
from rulecover.learning.preparing.sampling import thinned
from rulecover.learning.pricing import Prices
from rulecover.learning.settings import Settings
from rulecover.learning.varied_search import VariedTests
from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    IsMissing,
    OrdinalComparison,
)
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat

LONGEST_RULE = 4
POSITIVES, NEGATIVES_EACH, FEWEST_NEGATIVES = 5000, 1.5, 6000
POSITIVE = 0


class Workshop:
    """Class 0 of the examples is the positive one.

    The common class says little that a part of it does not, so the search sees only a sample.
    """

    def __init__(
        self, data: TrainingData, settings: Settings, bins: int, *, whole: bool = False
    ) -> None:
        self.everyone, self.settings = data, settings
        self.directions = _directions(data, settings)
        sizes = np.bincount(data.actual, minlength=2)
        rare = min(int(sizes.min()), POSITIVES)
        common = max(FEWEST_NEGATIVES, int(NEGATIVES_EACH * rare))
        most = [rare, common] if sizes[0] <= sizes[1] else [common, rare]
        self.data = sample = data if whole else thinned(data, most)
        self.weights = np.ones(sample.table.size) if sample.weights is None else sample.weights
        self.is_positive: Mask = sample.actual == POSITIVE
        p, n = sample.class_weights()
        self.uncertainty = float((p + n) * entropy(p, n) * math.log(2))
        """In nats, of all the rows' classes if nothing else is known."""
        language = Language(bins, not settings.no_negation, True, frozenset(self.directions))
        self.candidates = Candidates(sample, language)
        self.naming = Prices.at_rate(self.candidates, 1)
        longest, fewest = settings.max_conditions or LONGEST_RULE, settings.min_coverage or 0
        self._search = VariedTests(1, longest, fewest, sets=LabelSets(self.candidates))

    def covers(self, rule: Conditions) -> Mask:
        return self.candidates.covers(rule)

    def as_evidence(self) -> "Workshop":
        """The same, with each row counting for no more than it proves."""
        other, support = copy(self), self.data.support
        other.weights = np.ones(len(self.weights)) if support is None else support
        return other

    def search(self, beam: int, sign: int) -> VariedTests:
        """For a rule that raises the risk if `sign` is 1, and lowers it if it is -1."""
        allowed = np.ones(self.candidates.size, bool) if self.directions else None
        for name, direction in self.directions.items():
            assert allowed is not None
            allowed[
                self.candidates.of_family(Feature(name), "<=" if direction == sign else ">")
            ] = False
        return replace(self._search, beam=beam, allowed=allowed)

    def signs_allowed(self, rule: Conditions) -> set[int]:
        """Whether the rule may raise the risk, 1, and whether it may lower it, -1."""
        signs = {1, -1}
        for condition in rule:
            if direction := self.directions.get(condition.feature.column):
                signs &= {direction * side for side in _sides(condition)}
        return signs

    def shifted(self, rule: Conditions, reach: int) -> Iterator[Conditions]:
        """The rule with one threshold moved by up to `reach` bins."""
        for at, condition in enumerate(rule):
            if isinstance(condition, Comparison):
                family = self.candidates.of_family(condition.feature, condition.operator)
                edges = list(map(self.candidates.condition, family))
                here = edges.index(condition)
                for edge in edges[max(0, here - reach) : here + reach + 1]:
                    yield (*rule[:at], edge, *rule[at + 1 :])


def _sides(condition: Condition) -> list[int]:
    """1 if it holds for the higher values, -1 for the lower; both if that is all one."""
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
                    f"the labels of {quoted(name)} have no order to follow; give --ordered"
                )
            if directions.setdefault(name, direction) != direction:
                raise InputError(f"{quoted(name)} cannot be both --increasing and --decreasing")
    return directions
