"""Learn one rule: a general-to-specific beam search. A beam of one is the greedy search."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.learning.counting.prefix_cache import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer

NO_GAIN = 1e-9


@dataclass(frozen=True)
class Search:
    beam: int = 1
    max_conditions: float = math.inf
    min_coverage: float = 0
    varied: bool = False
    """Take only tests that gain, one per column and operator, and leave cuts to the bins."""


class _Candidate(NamedTuple):
    """Sorts best first: by score, then the larger p, the earlier parent and the earlier test."""

    minus_score: float
    minus_p: float
    parent: int
    test: int
    n: float


def general_to_specific(
    start: Cover,
    goal: Goal,
    search: Search,
    observer: Observer,
    allowed: Mask | None = None,
    rival: Cover | None = None,
) -> Cover:
    """The best rule seen, using only the `allowed` tests; or the `rival` if none beats it."""
    best, beam = rival or start, [start]
    while True:
        parents = [r for r in beam if r.p and r.n and len(r.conditions) < search.max_conditions]
        hopeful = [rule for rule in parents if goal.may_improve(rule, best)]
        if not hopeful:
            return best
        beam = _specialise(hopeful if search.varied else parents, goal, search, observer, allowed)
        observer.chose(beam)
        best = max([best, *beam], key=goal.merit)


def _specialise(
    parents: list[Cover], goal: Goal, search: Search, observer: Observer, allowed: Mask | None
) -> list[Cover]:
    candidates = []
    for index, parent in enumerate(parents):
        p, n = parent.positives.counts(), parent.negatives.counts()
        scores = goal.rank(p, n, parent)
        if allowed is not None:
            scores[~allowed] = -math.inf
        if search.min_coverage:
            scores[p + n < search.min_coverage] = -math.inf
        if search.varied:
            chosen = _best_of_families(scores, parent, search.beam)
        else:
            _bar_idle_tests(scores, p, n, parent)
            chosen = _best(scores, p, search.beam)
        observer.scored(parent, scores, goal)
        candidates += [
            _Candidate(-scores.item(test), -p.item(test), index, test, n.item(test))
            for test in chosen
            if p.item(test) > 0 and scores.item(test) > -math.inf
        ]
    if not candidates and parents[0].tests.binned and not search.varied:
        return _cut_inside_bins(parents[0], goal, search) if allowed is None else []

    beam: dict[frozenset[int], Cover] = {}
    for _, minus_p, index, test, wrong in sorted(candidates):
        parent = parents[index]
        if (key := frozenset([*parent.path, test])) not in beam:
            rule = parent.with_test(test, -minus_p, wrong)
            if not wrong and not search.varied and parent.tests.is_approximate(test):
                rule = _widened(rule, parent)
            beam[key] = rule
            if len(beam) == search.beam:
                break
    return list(beam.values())


def _bar_idle_tests(scores: Floats, p: Floats, n: Floats, parent: Cover) -> None:
    """A nominal test is used once; a threshold must split the rows, or a rule could never end."""
    for test in parent.path:
        scores[test] = -math.inf
    if (thresholds := parent.tests.thresholds) is not None:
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


def _best_of_families(scores: Floats, parent: Cover, count: int) -> list[int]:
    """Otherwise a beam fills up with neighbouring thresholds on one column."""
    if not len(scores):
        return []
    bounds = parent.tests.family_bounds
    tops = np.maximum.reduceat(scores, parent.tests.family_starts)
    families = [f for f in (-tops).argsort(kind="stable")[:count].tolist() if tops[f] > NO_GAIN]
    return [bounds[f] + int(scores[bounds[f] : bounds[f + 1]].argmax()) for f in families]


def _widened(rule: Cover, parent: Cover) -> Cover:
    """Move a pure rule's last threshold from its bin's edge up to the nearest negative."""
    attribute, operator, _ = rule.conditions[-1]
    cuts = parent.cuts(attribute, operator)
    cut = cuts.best(-cuts.n)
    if cut is None or cut.score < 0 or cut.p <= rule.p:
        return rule
    return parent.with_conditions((cut.condition,))


def _cut_inside_bins(parent: Cover, goal: Goal, search: Search) -> list[Cover]:
    """Rows that share all their bins may still differ in their values."""
    found = []
    for column in sorted(parent.tests.binned):
        for operator in ("<=", ">"):
            cuts = parent.cuts(parent.tests.columns[column].name, operator)
            scores = goal.rank(cuts.p, cuts.n, parent)
            found.append(
                cuts.best(np.where(cuts.p + cuts.n < search.min_coverage, -np.inf, scores))
            )
    best = max(filter(None, found), key=lambda cut: (cut.score, cut.p), default=None)
    return [parent.with_conditions((best.condition,))] if best else []
