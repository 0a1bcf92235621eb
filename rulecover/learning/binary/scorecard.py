"""Learn a scorecard, by covering with weights.

A row weighs as much as the card is wrong about it. So a rule that explains a row does not remove
it, but makes it count for less. All the points are fitted together, by logistic regression.
"""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulecover.arrays import Floats, Ints, total
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option
from rulecover.learning.binary.banding import as_steps, with_points
from rulecover.learning.binary.context import SearchContext
from rulecover.learning.cover import Cover
from rulecover.learning.decision_threshold import QUOTA_BINS, Quota
from rulecover.learning.local_search import Insertion, Optimiser
from rulecover.learning.logistic import RIDGE, Correction, fit_logistic, regression
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import Penalty
from rulecover.learning.refitted_draft import INFEASIBLE, RefittedDraft, Rules
from rulecover.learning.search import learn_one_rule
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.bands import rules_by_feature
from rulecover.model.conditions import Conditions, IsMissing
from rulecover.model.matching import patterns_of
from rulecover.model.rule import Rule
from rulecover.table.features import Feature

BINS, BEAM, PASSES = 14, 3, 2
PER_NAT, PER_TERM, SURCHARGE = 0.42, 0.0008, 1.5
MISSING_NATS = 3
"""What missing values must gain to get points of their own."""


def scorecard(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules with their points, and last the starting points."""
    context, kept = SearchContext(data, settings, BINS), len(settings.kept)
    penalty = context.penalty(PER_NAT, PER_TERM, SURCHARGE)
    card = CardDraft(context, [rule.conditions for rule in settings.kept], penalty)
    if card.fitted.score == INFEASIBLE:
        directions = f"{option('increasing')} or {option('decreasing')}"
        raise InputError(f"a rule of {option('keep')} goes against {directions}")
    if most := max_rules_beyond_noise(context, observer):
        max_rules = min(settings.max_rules or math.inf, kept + most)
        card.optimise(observer, max_rules, PASSES, kept)
        if quota := context.quota(card.fitted.probabilities):
            card = CardDraft(context, card.rules, penalty, quota=quota)
            card.optimise(observer, max_rules, passes=1, fixed=kept)
    if not card.quota:
        card.sharpen(observer, kept)
    found = [worded(rule, context.candidates) for rule in card.rules[kept:]]
    steps = [*card.rules[:kept], *as_steps(found, context)]
    return with_points(_with_missing_bands(steps, context), context, card.quota)


def _with_missing_bands(steps: list[Conditions], context: SearchContext) -> list[Conditions]:
    """Give a column's missing values a band, if they differ from the band that is worth 0."""
    columns = dict.fromkeys(Feature(own.column) for own in rules_by_feature(steps))
    tests = [(IsMissing(c),) for c in columns if context.candidates.mask(IsMissing(c)).any()]
    if not tests:
        return steps
    card = CardDraft(context, steps, Penalty(context.length, per_bit=0, per_term=MISSING_NATS))
    most = context.settings.max_rules or math.inf
    Optimiser(card, Observer(), most).grow(lambda: ((test, len(card.rules)) for test in tests))
    return card.rules


def max_rules_beyond_noise(context: SearchContext, observer: Observer) -> int:
    """Limit the number of rules by the strength of the best one.

    If its log-likelihood gain is below its description length, the data may be noise, so allow
    none. Otherwise allow one rule for each nat by which the gain is larger.
    """
    if not context.candidates.size or not context.data.class_weights().all():
        return 0
    observed, support = copy(context), context.data.support
    observed.weights = np.ones(context.data.size) if support is None else support
    card = CardDraft(observed, [], Penalty(context.length, per_bit=math.log(2)))
    before = card.fitted.score
    card.optimise(Observer(), max_rules=1, passes=0)
    if not card.rules:
        observer.log("No rule stands out from what noise would give, so none is kept.")
    return math.ceil(card.fitted.score - before)


@dataclass(frozen=True, eq=False)
class CardFit:
    log_odds: dict[Conditions, float]
    """What each rule adds. The rule with no conditions comes last, and is the intercept."""
    score: float
    by_pattern: Floats
    """The total log-odds of each pattern of matching rules."""
    pattern_of_row: Ints

    @cached_property
    def probabilities(self) -> Floats:
        return np.asarray((1 / (1 + np.exp(-self.by_pattern))).take(self.pattern_of_row))


class CardDraft(RefittedDraft[CardFit]):
    """A scorecard whose score is its log-likelihood, less the penalties."""

    def __init__(
        self,
        context: SearchContext,
        rules: Sequence[Conditions],
        penalty: Penalty,
        beam: int = BEAM,
        quota: Quota | None = None,
    ) -> None:
        self.context, self.penalty, self.beam, self.quota = context, penalty, beam, quota
        self._signs = (1, -1) if context.directions else (0,)
        super().__init__(context, rules)

    def fit(self, rules: Rules, similar: CardFit | None) -> CardFit:
        context = self.context
        masks = list(map(context.candidates.covers, rules))
        patterns, pattern_of_row = patterns_of(masks, context.data.size)
        design, p, n = regression(patterns, pattern_of_row, context.data, context.weights)
        start = np.array([similar.log_odds.get(r, 0) for r in (*rules, ())]) if similar else None
        log_odds, likelihood = fit_logistic(design, p, n, RIDGE, start)
        score = likelihood - sum(map(self.penalty.of, rules))
        if self.quota:
            points = np.rint(log_odds / abs(context.settings.scale.log_odds_per_point))
            score += self.quota.bonus_by_score(design @ points, p, n)
        signs = zip(rules if context.directions else (), np.sign(log_odds).tolist(), strict=False)
        if any(sign and sign not in context.directions.signs_allowed(rule) for rule, sign in signs):
            score = INFEASIBLE
        by_rule = dict(zip((*rules, ()), log_odds.tolist(), strict=True))
        return CardFit(by_rule, score, design @ log_odds, pattern_of_row)

    def best_position(self, rule: Conditions, position: int) -> int:
        return position  # The order of a scorecard's rules makes no difference.

    def proposals(self) -> Iterator[tuple[Conditions, int]]:
        root = self._residuals()
        gains = Correction(self.penalty, root.p + root.n, 0).gain(*root.specialisations())
        self.context.admission.admit(gains / self._design_effect())
        for sign in self._signs:
            goal = Correction(self.penalty, root.p + root.n, sign)
            for search in self.context.single_and_longer(self.beam, sign):
                yield learn_one_rule(root, goal, search, Observer()).conditions, len(self.rules)

    def variants(self, rule: Conditions, position: int) -> Iterator[Conditions]:
        yield rule
        root = self._residuals()
        for sign in self._signs:
            goal = Correction(self.penalty, root.p + root.n, sign)
            yield self.context.regrown(rule, root, goal, sign)
        if self.quota:
            yield from self.context.shifted(rule, QUOTA_BINS)

    def gains_of_rows(self, position: int) -> Floats:
        fitted, rule = self.fitted, self.rules[position]
        now, own = fitted.by_pattern.take(fitted.pattern_of_row), fitted.log_odds[rule]
        without = now - own * self.context.candidates.covers(rule)
        return self.context.gains_of_rows(without + own, without)

    def has_evidence(self, insertion: Insertion[Conditions]) -> bool:
        context = self.context
        rows = np.flatnonzero(context.candidates.covers(insertion.rule))
        return total(context.data.support, rows) >= context.least_support

    def _design_effect(self) -> float:
        """Return by how much weights and sampling inflate a gain that is only chance."""
        context, support = self.context, self.context.data.support
        squares = context.weights * (context.is_positive - self.fitted.probabilities) ** 2
        return float(
            squares
            @ (context.weights / (1 if support is None else support.clip(1)))
            / squares.sum()
        )

    def _residuals(self) -> Cover:
        """Return all the rows, each weighted by how wrong the card is about it."""
        context, is_positive = self.context, self.context.is_positive
        weights = context.weights * np.abs(is_positive - self.fitted.probabilities)
        sides = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
        return Cover.root(context.candidates.reweighted(weights), *sides)
