"""The scorecard's objective: covering with weights.

A row weighs as much as the card is wrong about it, so a rule that explains a row does not remove
it but makes it count for less. All points are then fitted together, by logistic regression.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulecover.arrays import Array, Floats, Ints
from rulecover.learning.cover import Cover
from rulecover.learning.cutoff import QUOTA_BINS, Steering
from rulecover.learning.goal import Goal
from rulecover.learning.measures import TINY, Amount
from rulecover.learning.observer import Observer
from rulecover.learning.odds.logistic import NATS_PER_POINT, fit_logistic
from rulecover.learning.odds.optimiser import Objective, Rules, less_one
from rulecover.learning.odds.tariff import Tariff
from rulecover.learning.odds.workshop import Workshop
from rulecover.learning.search import learn_one_rule
from rulecover.model.conditions import Conditions
from rulecover.model.matching import patterns_of

BEAM = 3
RIDGE = 0.7
DAMPING = 6
"""In rows. It keeps a rule that covers nearly everything from looking infinitely good."""


@dataclass(frozen=True, eq=False)
class Card:
    rules: Rules
    log_odds: Floats
    """Of each rule, and last of the start."""
    score: float
    design: Array
    """For each pattern of matching rules, a 1 for each that matches and for the start."""
    pattern_of_row: Ints

    @cached_property
    def probabilities(self) -> Floats:
        return np.asarray(1 / (1 + np.exp(-self.design @ self.log_odds))).take(self.pattern_of_row)


@dataclass(frozen=True)
class Correction(Goal):
    """A rule whose rows the card gets wrong in one direction: p too low, and n too high."""

    tariff: Tariff
    total: float
    sign: int
    """1 or -1 to look in just that direction, else 0."""
    name = "gain"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self._gain(p, n) - self._gain(parent.p, parent.n)

    def leaning(self, p: Amount, n: Amount) -> Amount:
        return (p - n) / (p + n + TINY)

    def merit(self, rule: Cover) -> tuple[float, float]:
        return self._gain(rule.p, rule.n) - self.tariff.of(
            rule.conditions
        ) if rule.conditions else -math.inf, 0

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        return len(rule.conditions) < 2 or self.merit(rule)[0] >= 0

    def _gain(self, p: Amount, n: Amount) -> Amount:
        """About the log-likelihood that points for these rows would add."""
        gain = (p + 1) * np.log((p + 1) / (n + 1)) - (p - n)
        # The start is fitted again too, which matters the more, the more rows the rule covers.
        gain *= self.total / (self.total - p - n + DAMPING)
        return gain * (self.sign * (p - n) > 0) if self.sign else gain


@dataclass(frozen=True)
class CardObjective(Objective[Card]):
    workshop: Workshop
    tariff: Tariff
    beam: int = BEAM
    ridge: float = RIDGE
    quota: Steering | None = None
    """If a share or a floor sets the flag line, a score should end near it."""

    def fit(self, rules: Rules, start: Floats | None = None) -> Card:
        workshop = self.workshop
        patterns, pattern_of_row = patterns_of(
            list(map(workshop.covers, rules)), len(workshop.weights)
        )
        design = np.column_stack([patterns, np.ones(len(patterns))])
        sums = np.bincount(
            2 * pattern_of_row + workshop.data.actual, workshop.weights, 2 * len(design)
        )
        log_odds, likelihood = fit_logistic(design, sums[::2], sums[1::2], self.ridge, start)
        score = likelihood - sum(map(self.tariff.of, rules))
        if self.quota:
            score += self.bonus(design @ np.rint(log_odds / NATS_PER_POINT), sums[::2], sums[1::2])
        if workshop.directions:
            signs = zip(rules, np.sign(log_odds).tolist(), strict=False)
            score = (
                score
                if all(not s or s in workshop.signs_allowed(r) for r, s in signs)
                else -math.inf
            )
        return Card(rules, log_odds, score, design, pattern_of_row)

    def bonus(self, scores: Floats, p: Floats, n: Floats) -> float:
        """For how well rows with these whole scores can fill the quota, if there is one."""
        if not self.quota:
            return 0
        _, which = np.unique(-scores, return_inverse=True)
        return self.quota.bonus(np.bincount(which, p), np.bincount(which, n))

    def without(self, draft: Card, position: int) -> Card:
        rules = draft.rules[:position] + draft.rules[position + 1 :]
        return self.fit(rules, np.delete(draft.log_odds, position))

    def including(self, draft: Card, rule: Conditions) -> Card:
        return self.fit((*draft.rules, rule), np.insert(draft.log_odds, -1, 0))

    def proposals(
        self, draft: Card, near: Conditions | None, position: int
    ) -> Iterator[Conditions]:
        workshop = self.workshop
        weights = workshop.weights * np.abs(workshop.is_positive - draft.probabilities)
        sides = np.flatnonzero(workshop.is_positive), np.flatnonzero(~workshop.is_positive)
        root = Cover.root(workshop.candidates.reweighted(weights), *sides)
        for sign in (1, -1) if workshop.directions else (0,):
            goal = Correction(self.tariff, root.p + root.n, sign)
            if near is None:
                # The gain is a guess, and it flatters long rules, so the best short one competes.
                single = replace(workshop.search(1, sign), max_conditions=1)
                for search in (single, workshop.search(self.beam, sign)):
                    yield learn_one_rule(root, goal, search, Observer()).conditions
                continue
            best = own = root.with_conditions(*near)
            starts = [root.with_conditions(*shorter) for shorter in less_one(near)]
            for start in (*starts, own):
                rival = max(best, start, key=goal.merit)
                best = learn_one_rule(start, goal, workshop.search(1, sign), Observer(), rival)
            if set(best.conditions) != set(near):
                yield best.conditions
        if near and self.quota:
            yield from workshop.shifted(near, QUOTA_BINS)
