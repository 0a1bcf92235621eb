"""The risk list's objective: the fit of a first-match list whose rates must fall."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulecover.arrays import Floats, Ints, pooled, total
from rulecover.learning.counting.prefix_cache import RowSet
from rulecover.learning.cover import Cover
from rulecover.learning.cutoff import QUOTA_BINS, Steering
from rulecover.learning.goal import Goal
from rulecover.learning.measures import Amount
from rulecover.learning.observer import Observer
from rulecover.learning.odds.optimiser import Objective, Rules, less_one
from rulecover.learning.odds.tariff import Tariff
from rulecover.learning.odds.workshop import Workshop
from rulecover.learning.search import learn_one_rule
from rulecover.model.conditions import Condition, Conditions
from rulecover.model.metrics import Ranking

_SPECK = 1e-7
BEAM = 4
SHARPNESS = 2.5
"""The weight of squared error, which minds the top of a list more than the likelihood does."""
AUC_WEIGHT, PRECISION_WEIGHT = 3, 2
"""As multiples of the table's entropy."""
NUDGE_BINS = 2


@dataclass(frozen=True, eq=False)
class Draft:
    rules: Rules
    owner: Ints
    """Each row's first matching rule."""
    sums: Floats
    """p and n of each rule, and last of the default."""
    score: float


class SharedCover(Cover):
    """Each row is partly positive and partly negative, and p and n are split by its owner."""

    def __init__(
        self, conditions: Conditions, path: tuple[int, ...], rows: RowSet, stakes: "Insertion"
    ) -> None:
        self.stakes = stakes
        self._owner = owner = stakes.owner.take(rows.rows())
        self._amounts = amounts = stakes.amounts.take(rows.rows(), axis=1)
        self.sums = np.array([np.bincount(owner, row, stakes.sums.shape[1]) for row in amounts])
        super().__init__(conditions, path, (rows, rows), tuple(self.sums.sum(axis=1)))

    @cached_property
    def _counts(self) -> Floats:
        return self.candidates.count_by_group(
            self.positives.rows(), self._amounts, self._owner, self.sums.shape[1]
        )

    def specialisations(self) -> tuple[Floats, Floats]:
        return self._counts[0], self._counts[1]

    def with_test(self, test: int, p: float, n: float) -> "SharedCover":
        condition = self.candidates.condition(test)
        rows = self.positives.narrowed(condition)
        return SharedCover((*self.conditions, condition), (*self.path, test), rows, self.stakes)

    def with_conditions(self, *conditions: Condition) -> "SharedCover":
        rows = self.positives
        for condition in conditions:
            rows = rows.narrowed(condition)
        return SharedCover(self.conditions + conditions, self.path, rows, self.stakes)

    def coverage(self) -> float:
        return total(self.candidates.data.counts, self.positives.rows())

    def coverages(self) -> Floats:
        return self.candidates.reweighted(self.candidates.data.counts).count(self.positives.rows())


class Insertion(Goal):
    """What a new rule at some place gains, by taking rows from the rules below it."""

    name = "gain"

    def __init__(self, objective: "ListObjective", draft: Draft, place: int) -> None:
        self.amounts, self.owner, self.sums = (
            objective.amounts,
            draft.owner - place,
            draft.sums[:, place:],
        )
        self._objective = objective
        self._rates = self.sums[0] / (self.sums.sum(axis=0) + _SPECK)
        self._before = objective.worth(*self.sums).sum()
        rows = RowSet(objective.workshop.candidates, None, np.flatnonzero(self.owner >= 0))
        self.root = SharedCover((), (), rows, self)

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self._gain(p, n) - self._gain_of(parent)

    def leaning(self, p: Amount, n: Amount) -> Amount:
        return pooled(p) / (self._rates @ (p + n) + _SPECK)

    def merit(self, rule: Cover) -> tuple[float, float]:
        return self._gain_of(rule) - self._objective.tariff.of(
            rule.conditions
        ) if rule.conditions else -math.inf, 0

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        return len(rule.conditions) < 2 or self.merit(rule) >= self.merit(best)

    def _gain_of(self, rule: Cover) -> float:
        assert isinstance(rule, SharedCover)
        return float(self._gain(*rule.sums[:, :, None])[0]) if rule.conditions else 0

    def _gain(self, p: Floats, n: Floats) -> Floats:
        worth, taken_p, taken_n = self._objective.worth, p.sum(axis=0), n.sum(axis=0)
        left = worth(self.sums[0][:, None] - p, self.sums[1][:, None] - n).sum(axis=0)
        gain = worth(taken_p, taken_n) + left - self._before
        # A rule must be riskier than the rules that it robs.
        return np.asarray(gain * (taken_p > self._rates @ (p + n)))


@dataclass(frozen=True, eq=False)
class ListObjective(Objective[Draft]):
    workshop: Workshop
    amounts: Floats
    """Each row's weight as a positive, and as a negative."""
    tariff: Tariff
    steering: Steering | None

    def worth(self, p: Amount, n: Amount) -> Amount:
        """How well some rows are described by their own rate."""
        p, n = np.maximum(p, _SPECK), np.maximum(n, _SPECK)
        rate = p / (p + n)
        value = p * np.log(rate) + n * np.log1p(-rate) + self._sharpness * p * rate
        return value + self.steering.saving(p, n) if self.steering else value

    @cached_property
    def _sharpness(self) -> float:
        return SHARPNESS / math.sqrt(self.amounts[0].sum() / self.amounts.sum())

    def fit(self, rules: Rules) -> Draft:
        owner = np.full(self.amounts.shape[1], len(rules))
        for position in reversed(range(len(rules))):
            np.putmask(owner, self.workshop.covers(rules[position]), position)
        sums = np.array([np.bincount(owner, row, len(rules) + 1) for row in self.amounts])
        score = self._score(sums) - sum(map(self.tariff.of, rules))
        if fewest := self.workshop.settings.min_coverage:
            covered = np.bincount(owner, self.workshop.data.counts, len(rules))
            score = score if (covered[: len(rules)] >= fewest).all() else -math.inf
        return Draft(rules, owner, sums, score)

    def _score(self, sums: Floats) -> float:
        p, n = np.array(falling(*sums.tolist())).T[:2]
        ranking = Ranking(p / (p + n + _SPECK), p, p + n + _SPECK)
        value = self.worth(p, n).sum()
        value += self.workshop.uncertainty * (
            AUC_WEIGHT * ranking.auc + PRECISION_WEIGHT * ranking.average_precision
        )
        return round(float(value) + (self.steering.bonus(p, n) if self.steering else 0), 6)

    def without(self, draft: Draft, position: int) -> Draft:
        return self.fit(draft.rules[:position] + draft.rules[position + 1 :])

    def including(self, draft: Draft, rule: Conditions) -> Draft:
        rows = np.flatnonzero(self.workshop.covers(rule))
        owner, size = draft.owner.take(rows), len(draft.rules) + 1
        taken = np.array([np.bincount(owner, row.take(rows), size) for row in self.amounts])

        def score_at(place: int) -> float:
            new, left = taken[:, place:].sum(axis=1, keepdims=True), (draft.sums - taken)[:, place:]
            return self._score(np.hstack([draft.sums[:, :place], new, left]))

        place = max(range(size), key=score_at)
        return self.fit((*draft.rules[:place], rule, *draft.rules[place:]))

    def proposals(
        self, draft: Draft, near: Conditions | None, position: int
    ) -> Iterator[Conditions]:
        workshop, size = self.workshop, len(draft.rules)
        if near is None:
            for place in dict.fromkeys([size, 0, size // 2]):
                goal = Insertion(self, draft, place)
                yield learn_one_rule(
                    goal.root, goal, workshop.search(BEAM, 1), Observer()
                ).conditions
            return
        goal = Insertion(self, draft, position)
        best: Cover = goal.root.with_conditions(*near)
        for conditions in (*less_one(near), near):
            start = goal.root.with_conditions(*conditions)
            best = learn_one_rule(
                start, goal, workshop.search(1, 1), Observer(), max(best, start, key=goal.merit)
            )
        yield from (near, best.conditions)
        yield from workshop.shifted(
            near, QUOTA_BINS if self.steering and self.steering.has_quota else NUDGE_BINS
        )


def falling(p: list[float], n: list[float]) -> list[tuple[float, float, int]]:
    """Pool neighbours until the rates fall; each pool's p, n and number of members."""
    pools: list[tuple[float, float, int]] = []
    for pool in zip(p, n, [1] * len(p), strict=True):
        while pools and pools[-1][0] * pool[1] <= pool[0] * pools[-1][1]:
            last = pools.pop()
            pool = last[0] + pool[0], last[1] + pool[1], last[2] + pool[2]
        pools.append(pool)
    return pools
