"""Edit a first-match list whose predictions fall from each rule to the next.

Each row is partly positive and partly negative, and a rule predicts its rows' positive share. That
is a risk in a risk list. In segments, it is a value, scaled to lie from 0 to 1.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rulecover.arrays import Floats, Ints, pooled
from rulecover.learning.counting.prefix_cache import RowSet
from rulecover.learning.cover import Cover, GroupedCover, Groups
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.measures import Amount
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import Penalty
from rulecover.learning.refitted_draft import INFEASIBLE, RefittedDraft, Rules
from rulecover.learning.search import learn_one_rule
from rulecover.learning.search_space import SearchSpace
from rulecover.model.conditions import Conditions

BEAM = 4
EPSILON = 1e-7


class Objective(Protocol):
    """How well a list describes the rows, before penalties."""

    amounts: Floats
    """Each row's weight as a positive, and as a negative."""

    def of_group(self, p: Amount, n: Amount) -> Amount:
        """Score how well some rows are described by their own positive share."""

    def of_list(self, sums: Floats) -> float:
        """Score a list, given p and n of each rule."""


class ListFit(NamedTuple):
    first: Ints
    """The position of each row's first matching rule."""
    sums: Floats
    """p and n of each rule, and last of the default."""
    score: float


class FallingDraft(RefittedDraft[ListFit]):
    runner_up_share = 0.3  # Proposals for different places seldom compete for the same rows.

    def __init__(
        self,
        space: SearchSpace,
        objective: Objective,
        rules: Sequence[Conditions],
        penalty: Penalty,
    ) -> None:
        self.objective, self.penalty = objective, penalty
        super().__init__(space, rules)

    def fit(self, rules: Rules, similar: ListFit | None) -> ListFit:
        space, first = self.space, self._first(rules)
        sums = np.array([np.bincount(first, own, len(rules) + 1) for own in self.objective.amounts])
        score = self.objective.of_list(sums) - sum(map(self.penalty.of, rules))
        if (fewest := space.settings.min_coverage) and (
            np.bincount(first, space.data.counts, len(rules))[: len(rules)] < fewest
        ).any():
            score = INFEASIBLE
        return ListFit(first, sums, score)

    def best_position(self, rule: Conditions, position: int) -> int:
        rows, sums = np.flatnonzero(self.space.candidates.covers(rule)), self.fitted.sums
        first, size = self.fitted.first.take(rows), len(self.rules) + 1
        taken = np.array([np.bincount(first, a.take(rows), size) for a in self.objective.amounts])

        if fewest := self.space.settings.min_coverage:
            counts = self.space.data.counts
            covered = np.bincount(self.fitted.first, counts, size)
            stolen = np.bincount(first, None if counts is None else counts.take(rows), size)

        def score_at(place: int) -> float:
            if fewest and min(stolen[place:].sum(), *(covered - stolen)[place:-1], fewest) < fewest:
                return INFEASIBLE
            new, left = taken[:, place:].sum(axis=1, keepdims=True), (sums - taken)[:, place:]
            return self.objective.of_list(np.hstack([sums[:, :place], new, left]))

        # The one other place worth trying is above the first rule whose share is lower.
        p, n = taken[:, ::-1].cumsum(axis=1)[:, ::-1]
        left = sums - taken
        is_higher = p * left[1] > left[0] * n
        places = [int(is_higher.argmax())] if is_higher.any() else []
        places = list(dict.fromkeys([position, *(range(size) if fewest else places)]))
        return max(places, key=score_at) if len(places) > 1 else position

    def proposals(self) -> Iterator[tuple[Conditions, int]]:
        size, search = len(self.rules), self.space.search(BEAM, 1)
        for position in dict.fromkeys([size, 0, size // 2]):
            goal = HigherRows(self, position)
            yield learn_one_rule(goal.root, goal, search, Observer()).conditions, position

    def variants(self, rule: Conditions, position: int) -> Iterator[Conditions]:
        goal = HigherRows(self, position)
        yield from (rule, self.space.regrown(rule, goal.root, goal, 1))

    def _first(self, rules: Rules) -> Ints:
        # Each rule has a height, which falls down the list, and a row takes the greatest.
        heights = np.zeros(self.space.data.size, np.min_scalar_type(len(rules)))
        for height, rule in enumerate(reversed(rules), 1):
            np.maximum(
                heights,
                self.space.candidates.covers(rule) * heights.dtype.type(height),
                out=heights,
            )
        return len(rules) - heights.astype(np.intp)

    def with_and_without(self, position: int, by_rule: Floats) -> tuple[Floats, Floats]:
        """Return each row's entry of `by_rule` if a rule matched it, and if the rule did not."""
        others = self._first((*self.rules[:position], *self.rules[position + 1 :]))
        without = np.delete(by_rule, position).take(others)
        return np.where(self.fitted.first < position, without, by_rule[position]), without


class HigherRows(Goal):
    """Seek a rule for one place in the list, which takes the higher rows of those below it."""

    name = "gain"

    def __init__(self, draft: FallingDraft, position: int) -> None:
        self._objective, self._penalty = draft.objective, draft.penalty
        self._sums = sums = draft.fitted.sums[:, position:]
        self._rates = sums[0] / (sums.sum(axis=0) + EPSILON)
        self._before = draft.objective.of_group(*sums).sum()
        groups = Groups(draft.objective.amounts, draft.fitted.first - position, sums.shape[1])
        rows = RowSet(draft.space.candidates, None, np.flatnonzero(groups.of_row >= 0))
        self.root = GroupedCover((), (), rows, groups)
        self._gains: dict[Cover, float] = {self.root: 0}
        self._gains_of_tests: dict[Cover, Floats] = {}

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        gains = self._gain(p, n)
        self._gains_of_tests.setdefault(parent, gains)  # Sets of labels are ranked afterwards.
        return gains - self._gain_of(parent)

    def label_order(self, p: Amount, n: Amount) -> Amount:
        return pooled(p) / (self._rates @ (p + n) + EPSILON)

    def merit(self, rule: Cover) -> Merit:
        if not rule.conditions:
            return -math.inf, 0
        return self._gain_of(rule) - self._penalty.of(rule.conditions), 0

    def may_improve(self, rule: Cover, best: Merit) -> bool:
        return len(rule.conditions) < 2 or self.merit(rule) >= best

    def _gain_of(self, rule: Cover) -> float:
        assert isinstance(rule, GroupedCover)
        if rule.parent in self._gains_of_tests:
            return float(self._gains_of_tests[rule.parent][rule.path[-1]])
        if rule not in self._gains:
            self._gains[rule] = self._gain(*rule.sums[:, :, None]).item()
        return self._gains[rule]

    def _gain(self, p: Floats, n: Floats) -> Floats:
        """Return the gain of each candidate, given its p and n from each rule below."""
        score, taken_p, taken_n = self._objective.of_group, p.sum(axis=0), n.sum(axis=0)
        left = score(self._sums[0][:, None] - p, self._sums[1][:, None] - n).sum(axis=0)
        gain = score(taken_p, taken_n) + left - self._before
        return np.asarray(gain * (taken_p > self._rates @ (p + n)))


def pooled_to_fall(p: list[float], n: list[float]) -> list[tuple[float, float, int]]:
    """Pool neighbours until the rates fall, and return each pool's p, n and size.

    This is the pool-adjacent-violators algorithm of isotonic regression.
    """
    pools: list[tuple[float, float, int]] = []
    for pool in zip(p, n, [1] * len(p), strict=True):
        while pools and pools[-1][0] * pool[1] <= pool[0] * pools[-1][1]:
            last = pools.pop()
            pool = last[0] + pool[0], last[1] + pool[1], last[2] + pool[2]
        pools.append(pool)
    return pools
