"""Search as the textbook does: try every test on every rule of the beam, and keep the best."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, Step
from rulecover.model.conditions import Comparison


@dataclass(frozen=True)
class EveryTest(Search):
    def worth_specialising(self, beam: list[Cover], goal: Goal, best: Merit) -> list[Cover]:
        parents = [rule for rule in beam if self.can_grow(rule)]
        return parents if any(goal.may_improve(rule, best) for rule in parents) else []

    def best_specialisations(
        self, parents: list[Cover], goal: Goal, observer: Observer
    ) -> list[Cover]:
        steps = []
        for index, parent in enumerate(parents):
            scores, (p, n) = self.scores(parent, goal), parent.specialisations()
            _bar_idle_tests(scores, p, n, parent)
            observer.scored(parent, scores, goal)
            steps += self.steps(parent, index, scores, _best(scores, p, self.beam))
        if not steps and self.allowed is None:
            return self._cut_inside_bins(parents[0], goal)
        return [_taken(step, parents[step.parent]) for step in self.distinct_best(parents, steps)]

    def _cut_inside_bins(self, parent: Cover, goal: Goal) -> list[Cover]:
        """Split rows that share all their bins, by the best cut on their raw values."""
        found = []
        for column in sorted(parent.candidates.binned):
            feature = parent.candidates.features[column]
            for like in (Comparison(feature, "<=", 0), Comparison(feature, ">", 0)):
                cuts = parent.cuts(like)
                found.append(cuts.best(goal.rank(cuts.p, cuts.n, parent)))
        ranked = sorted(filter(None, found), key=lambda cut: (-cut.score, -cut.p))
        rules = (parent.with_conditions(cut.condition) for cut in ranked)
        return list(islice((rule for rule in rules if rule.coverage() >= self.min_coverage), 1))


def _taken(step: Step, parent: Cover) -> Cover:
    """Take a step. If the rule is then pure, widen its last cut up to the nearest negative."""
    rule = parent.with_test(step.test, -step.minus_p, step.n)
    last = rule.conditions[-1]
    if rule.n or not (isinstance(last, Comparison) and parent.candidates.is_approximate(step.test)):
        return rule
    cuts = parent.cuts(last)
    cut = cuts.best(-cuts.n)
    return (
        parent.with_conditions(cut.condition) if cut and not cut.score and cut.p > rule.p else rule
    )


def _bar_idle_tests(scores: Floats, p: Floats, n: Floats, parent: Cover) -> None:
    """Bar a test that is in the rule, or a threshold that splits nothing, so that rules end."""
    for test in parent.path:
        scores[test] = -math.inf
    if (thresholds := parent.candidates.thresholds) is not None:
        total = p + n
        scores[thresholds & ((total == parent.p + parent.n) | (total == 0))] = -math.inf


def _best(scores: Floats, p: Floats, count: int) -> list[int]:
    if not len(scores):
        return []
    if count == 1 and p.item(top := scores.argmax()) > 0:
        return [int((p * (scores == scores.item(top))).argmax())]
    able = np.flatnonzero(p)
    if len(able) > 4 * count:
        able = able[scores[able] >= np.partition(scores[able], -count)[-count]]
    best: list[int] = able[np.lexsort((-p[able], -scores[able]))[:count]].tolist()
    return best
