"""A step for noisy tables: only tests that gain, and one for each column and operator.

Otherwise a beam fills up with neighbouring thresholds on one column.
"""

from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search

NO_GAIN = 1e-9


@dataclass(frozen=True)
class VariedTests(Search):
    def worth_specialising(self, beam: list[Cover], goal: Goal, best: Cover) -> list[Cover]:
        return [rule for rule in beam if self.can_grow(rule) and goal.may_improve(rule, best)]

    def best_specialisations(
        self, parents: list[Cover], goal: Goal, observer: Observer
    ) -> list[Cover]:
        steps = []
        for index, parent in enumerate(parents):
            scores = self.scores(parent, goal)
            observer.scored(parent, scores, goal)
            steps += self.steps(parent, index, scores, self._best_of_families(scores, parent))
        return [
            parents[step.parent].with_test(step.test, -step.minus_p, step.n)
            for step in self.distinct_best(parents, steps)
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
