"""Search with a diverse beam: only tests that gain, and one for each column and operator.

Otherwise a beam fills up with neighbouring thresholds on one column.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, Step

NO_GAIN = 1e-9


@dataclass(frozen=True)
class DiverseSearch(Search):
    sets: LabelSets | None = None

    def worth_specialising(self, beam: list[Cover], goal: Goal, best: Merit) -> list[Cover]:
        return [rule for rule in beam if self.can_grow(rule) and goal.may_improve(rule, best)]

    def best_specialisations(
        self, parents: list[Cover], goal: Goal, observer: Observer
    ) -> list[Cover]:
        steps = []
        for index, parent in enumerate(parents):
            scores = self.scores(parent, goal)
            observer.scored(parent, scores, goal)
            steps += self.steps(parent, index, scores, self._best_of_families(scores, parent))
        for index, parent in enumerate(
            parents if self.sets and self.sets.has_any(self.allowed) else ()
        ):
            steps += self._set_steps(parent, index, goal, steps)
        return [
            parents[step.parent].with_test(step.test, -step.minus_p, step.n)
            for step in self.distinct_best(parents, steps)
        ]

    def _set_steps(self, parent: Cover, index: int, goal: Goal, rivals: list[Step]) -> list[Step]:
        assert self.sets
        floor = -sorted(rivals)[self.beam - 1].minus_score if len(rivals) >= self.beam else NO_GAIN
        rank = partial(goal.rank, parent=parent)
        return [
            Step(-score, -p, index, parent.candidates.number_of(condition), n)
            for score, p, n, condition in self.sets.best(
                *parent.specialisations(), goal.label_order, rank, floor, self.beam, self.allowed
            )
            if not self.min_coverage
            or parent.with_conditions(condition).coverage() >= self.min_coverage
        ]

    def _best_of_families(self, scores: Floats, parent: Cover) -> list[int]:
        if not len(scores):
            return []
        bounds = parent.candidates.family_bounds
        tops = np.maximum.reduceat(scores, parent.candidates.family_starts)
        families = [
            f for f in (-tops).argsort(kind="stable")[: self.beam].tolist() if tops[f] > NO_GAIN
        ]
        return [bounds[f] + int(scores[bounds[f] : bounds[f + 1]].argmax()) for f in families]
