"""Hold what the searches for scorecards and falling lists share: rows, candidates and limits."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option, quoted
from rulecover.learning.admission import Admission
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.cover import Cover
from rulecover.learning.diverse_search import DiverseSearch
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import DescriptionLength, Penalty
from rulecover.learning.rule_edits import without_each
from rulecover.learning.search import learn_one_rule
from rulecover.learning.settings import Settings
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
LEAST_SUPPORT = 10


class Directions(dict[str, int]):
    """For each monotone column, 1 if the prediction rises with it and -1 if it falls."""

    @classmethod
    def of(cls, data: TrainingData, settings: Settings) -> Self:
        directions = cls()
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

    def signs_allowed(self, rule: Conditions) -> set[int]:
        """Return 1 if the rule may raise the prediction, and -1 if it may lower it, or both."""
        signs = {1, -1}
        for condition in rule:
            if direction := self.get(condition.feature.column):
                signs &= {direction * side for side in _sides(condition)}
        return signs


class SearchSpace:
    """The search sees `data`, which may be a sample of `all_rows`."""

    def __init__(
        self, all_rows: TrainingData, data: TrainingData, settings: Settings, bins: int
    ) -> None:
        self.all_rows, self.data, self.settings = all_rows, data, settings
        self.weights = np.ones(data.size) if data.weights is None else data.weights
        self.directions = Directions.of(data, settings)
        monotone = frozenset(self.directions)
        language = Language(bins, not settings.no_negation, True, monotone, round_cuts=True)
        self.candidates = Candidates(data, language)
        self.admission = Admission(self.candidates)
        self.length = DescriptionLength(self.candidates)
        longest, fewest = settings.max_conditions or LONGEST_RULE, settings.min_coverage or 0
        self._search = DiverseSearch(1, longest, fewest, sets=LabelSets(self.candidates))

    def priced(self, per_nat: float, per_term: float, surcharge: float = 0) -> Penalty:
        """Return a penalty in nats, scaled as the options ask."""
        penalty = Penalty(self.length, per_nat * math.log(2), per_term, surcharge)
        return penalty.scaled(self.settings.price or 1)

    def search(self, beam: int, sign: int) -> DiverseSearch:
        """Return the search for a rule that raises predictions (1), lowers them (-1) or either."""
        allowed = self.admission.allowed
        for name, direction in self.directions.items():
            if sign:
                barred = "<=" if direction == sign else ">"
                allowed[self.candidates.of_family(Feature(name), barred)] = False
        return replace(self._search, beam=beam, allowed=allowed)

    def single_and_longer(self, beam: int, sign: int) -> tuple[DiverseSearch, DiverseSearch]:
        """Return a search for the best single condition, and one for the best rule.

        An estimated gain flatters long rules, so a scorecard lets both results compete.
        """
        search = self.search(beam, sign)
        return replace(search, beam=1, max_conditions=1, sets=None), search

    def restrict_to(self, conditions: list[Condition]) -> None:
        """From now on, test only admitted columns, and cut them only where these conditions do."""
        cuts = {(c.feature, c.value) for c in conditions if isinstance(c, Comparison)}
        is_kept = self.admission.allowed
        for test in np.flatnonzero(is_kept).tolist():
            own = self.candidates.condition(test)
            is_kept[test] = not isinstance(own, Comparison) or (own.feature, own.value) in cuts
        self.candidates = self.candidates.only(is_kept)
        self.admission = Admission(self.candidates)
        self.admission.admit_all()
        self._search = replace(self._search, sets=LabelSets(self.candidates))

    def regrown(self, rule: Conditions, root: Cover, goal: Goal, sign: int) -> Conditions:
        """Grow a rule again, from itself and from itself without each condition."""
        best = root.with_conditions(*rule)
        for conditions in (*without_each(rule), rule):
            start = root.with_conditions(*conditions)
            rival = max(best, start, key=goal.merit)
            best = learn_one_rule(start, goal, self.search(1, sign), Observer(), rival)
        return rule if set(best.conditions) == set(rule) else best.conditions

    def shifted(self, rule: Conditions, reach: int) -> Iterator[Conditions]:
        """Yield the rule with one threshold moved by up to `reach` bins."""
        for at, condition in enumerate(rule):
            if isinstance(condition, Comparison):
                family = self.candidates.of_family(condition.feature, condition.operator)
                edges = list(map(self.candidates.condition, family))
                here = edges.index(condition)
                for edge in edges[max(0, here - reach) : here + reach + 1]:
                    yield (*rule[:at], edge, *rule[at + 1 :])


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
