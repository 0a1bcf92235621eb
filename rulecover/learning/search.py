"""LEARN-ONE-RULE: a general-to-specific beam search. A beam of one is the greedy search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rulecover.arrays import Floats, Mask, pooled
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.observer import Observer


def learn_one_rule(
    start: Cover, goal: Goal, search: Search, observer: Observer, rival: Cover | None = None
) -> Cover:
    """Return the best rule that the search sees, or the `rival` if none beats it."""
    best, beam = rival or start, [start]
    best_merit = goal.merit(best)
    while parents := search.worth_specialising(beam, goal, best_merit):
        beam = search.best_specialisations(parents, goal, observer)
        observer.chose(beam)
        for rule in beam:
            if (merit := goal.merit(rule)) > best_merit:
                best, best_merit = rule, merit
    return best


class Step(NamedTuple):
    """A parent with one more test. It sorts best first: by score, p, parent and then test."""

    minus_score: float
    minus_p: float
    parent: int
    test: int
    n: float


@dataclass(frozen=True)
class Search(ABC):
    """The limits of a search, and its way to the next beam."""

    beam: int = 1
    max_conditions: float = math.inf
    min_coverage: float = 0
    allowed: Mask | None = field(default=None, compare=False)
    """The candidates that may be used, if not all."""

    @abstractmethod
    def worth_specialising(self, beam: list[Cover], goal: Goal, best: Merit) -> list[Cover]: ...

    @abstractmethod
    def best_specialisations(
        self, parents: list[Cover], goal: Goal, observer: Observer
    ) -> list[Cover]: ...

    def can_grow(self, rule: Cover) -> bool:
        return bool(rule.p and rule.n) and len(rule.conditions) < self.max_conditions

    def scores(self, parent: Cover, goal: Goal) -> Floats:
        """Score each candidate test, with -inf for one that is not allowed."""
        scores: Floats = goal.rank(*parent.specialisations(), parent)
        if self.allowed is not None:
            scores[~self.allowed] = -math.inf
        if self.min_coverage:
            scores[parent.coverages() < self.min_coverage] = -math.inf
        return scores

    def steps(self, parent: Cover, index: int, scores: Floats, tests: Iterable[int]) -> list[Step]:
        p, n = map(pooled, parent.specialisations())
        return [
            Step(-scores.item(test), -p.item(test), index, test, n.item(test))
            for test in tests
            if scores.item(test) > -math.inf
        ]

    def distinct_best(self, parents: list[Cover], steps: list[Step]) -> list[Step]:
        """Choose the steps for the next beam, without two that reach the same rule."""
        best: dict[frozenset[int], Step] = {}
        for step in sorted(steps):
            best.setdefault(frozenset([*parents[step.parent].path, step.test]), step)
            if len(best) == self.beam:
                break
        return list(best.values())
