"""Learn a risk list: a first-match list whose probabilities fall from each rule to the next."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option
from rulecover.learning.binary.context import POSITIVE, SearchContext
from rulecover.learning.binary.rates import falling_rates, smoothed
from rulecover.learning.binary.scorecard import CardDraft, max_rules_beyond_noise
from rulecover.learning.covering import left_by
from rulecover.learning.decision_threshold import QUOTA_BINS, Quota
from rulecover.learning.falling_list import EPSILON, FallingDraft, pooled_to_fall
from rulecover.learning.local_search import Insertion
from rulecover.learning.measures import Amount, accuracy, entropy
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import Penalty
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.conditions import Conditions
from rulecover.model.matching import first_match
from rulecover.model.metrics import Ranking
from rulecover.model.rule import ProbabilityHead, Rule

BINS, PASSES = 9, 2
PER_NAT, PER_TERM, SURCHARGE = 0.1, 0.004, 0.15
FIRST_PASS_DISCOUNT = 0.25
TEACHER_PER_NAT, TEACHER_PER_TERM, TEACHER_SURCHARGE, TEACHER_RULES = 0.5, 0.0012, 3, 25
TEACHER_SHARE = 0.75
"""The teacher's share in the soft labels that the list learns from."""
BRIER_WEIGHT = 2.5
"""The weight of squared error, which minds the top of a list more than the likelihood does."""
AUC_WEIGHT = 3.5
"""The weight of the AUC, as a multiple of the table's entropy."""
NATS_PER_CONDITION = 1
"""What a rule must gain on the real classes."""


def risk_list(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules with their probabilities, and last the default."""
    if settings.kept and (settings.increasing or settings.decreasing):
        raise InputError(
            f"{option('keep')} fixes the top of a risk list, so it cannot promise a direction"
        )
    rules, rest = [rule.conditions for rule in settings.kept], left_by(settings.kept, data)
    room = (settings.max_rules or math.inf) - len(rules)
    if room and rest.class_weights().all():
        context = SearchContext(rest, settings, BINS)
        if most := max_rules_beyond_noise(context, observer):
            found = _search(context, min(room, most), observer)
            rules += [worded(rule, context.candidates) for rule in found]
    return _with_probabilities(rules, data, settings)


def _search(context: SearchContext, max_rules: float, observer: Observer) -> list[Conditions]:
    """Learn from soft labels, since a row's class is a noisy sign of its risk.

    The labels are mostly the probabilities of a long scorecard, the teacher. This is distillation.
    """
    penalty = context.penalty(TEACHER_PER_NAT, TEACHER_PER_TERM, TEACHER_SURCHARGE)
    teacher = CardDraft(context, [], penalty, beam=1)
    teacher.optimise(Observer(), TEACHER_RULES, passes=0)
    if not (quota := context.quota(estimates := teacher.fitted.probabilities)):
        # The teacher's cuts change less from sample to sample than a list's own would.
        context.restrict_to([condition for rule in teacher.rules for condition in rule])
    observer.log("Blend each row's class with its probability under a long scorecard.")
    labels = TEACHER_SHARE * estimates + (1 - TEACHER_SHARE) * context.is_positive
    objective = ListObjective(context, labels, quota)

    # Some rules gain enough only together, so the list first grows at a discount.
    draft = RiskDraft(
        objective, [], context.penalty(PER_NAT, FIRST_PASS_DISCOUNT * PER_TERM, SURCHARGE)
    )
    draft.optimise(observer, max_rules, passes=0)
    observer.log("Revise each rule, at the full penalty.")
    draft = RiskDraft(objective, draft.rules, context.penalty(PER_NAT, PER_TERM, SURCHARGE))
    draft.revise(observer, max_rules, PASSES)
    if objective.quota:
        return _fitted_to_quota(draft)
    draft.sharpen(observer)
    return draft.rules


def _fitted_to_quota(draft: RiskDraft) -> list[Conditions]:
    """Move thresholds to fill the quota with the real classes of all the rows."""
    context, quota, rules = draft.context, draft.quota, draft.rules
    assert quota
    whole = SearchContext(context.all_rows, context.settings, bins=2, undersample=False)
    quota = quota._replace(cutoff=whole.cutoff_with_margin())
    real = RiskDraft(ListObjective(whole, 1.0 * whole.is_positive, quota), [], draft.penalty)
    for at in range(len(rules)):
        shifted = context.shifted(rules[at], QUOTA_BINS if at < 4 else 1)
        trials = [rules, *([*rules[:at], new, *rules[at + 1 :]] for new in shifted)]
        rules = max(trials, key=lambda trial: real.fit(tuple(trial), None).score)
    return rules


class ListObjective:
    """How well a list describes the rows, before penalties."""

    def __init__(self, context: SearchContext, labels: Floats, quota: Quota | None) -> None:
        self.context, self.quota = context, quota
        self.amounts = np.array([labels, 1 - labels]) * context.weights
        """Each row's weight as a positive, and as a negative."""
        self._brier_weight = BRIER_WEIGHT / math.sqrt(self.amounts[0].sum() / self.amounts.sum())

    def of_group(self, p: Amount, n: Amount) -> Amount:
        """Score how well some rows are described by their own rate."""
        p, n = np.maximum(p, EPSILON), np.maximum(n, EPSILON)
        rows = p + n
        rate = p / rows
        return p * (np.log(rate) + self._brier_weight * rate) + n * np.log(n / rows)

    def of_list(self, sums: Floats) -> float:
        """Score a list, given p and n of each rule."""
        p, n = np.array(pooled_to_fall(*sums.tolist())).T[:2]
        ranking = Ranking(p / (p + n + EPSILON), p, p + n + EPSILON)
        value = float(self.of_group(p, n).sum()) + AUC_WEIGHT * self.context.entropy * ranking.auc
        return round(value + (self.quota.bonus(p, n) if self.quota else 0), 6)


class RiskDraft(FallingDraft):
    def __init__(
        self, objective: ListObjective, rules: Sequence[Conditions], penalty: Penalty
    ) -> None:
        self.context, self.quota = objective.context, objective.quota
        super().__init__(objective.context, objective, rules, penalty)

    def variants(self, rule: Conditions, position: int) -> Iterator[Conditions]:
        yield from super().variants(rule, position)
        if self.quota:
            yield from self.context.shifted(rule, QUOTA_BINS)

    def has_evidence(self, insertion: Insertion[Conditions]) -> bool:
        """Test the rule on the real classes, since the teacher passes its own luck on."""
        context, (rule, position, _) = self.context, insertion
        data, first, size = context.data, self.fitted.first, 2 * len(self.rules) + 2
        cells = 2 * first + data.actual
        rows = np.flatnonzero(context.candidates.covers(rule) & (first >= position))
        before = np.bincount(cells, data.support, size).reshape(-1, 2)
        support = None if data.support is None else data.support[rows]
        taken = np.bincount(cells[rows], support, size).reshape(-1, 2)
        after = np.vstack([before - taken, taken.sum(axis=0)])
        gain = _log_likelihood(after) - _log_likelihood(before)
        return bool(taken.sum() >= context.least_support and gain >= NATS_PER_CONDITION * len(rule))

    def gains_of_rows(self, position: int) -> Floats:
        context, first = self.context, self.fitted.first
        sums = 0.5 + np.bincount(
            2 * first + context.data.actual, context.weights, 2 * len(self.rules) + 2
        )
        log_odds = np.log(sums[::2] / sums[1::2])
        return context.gains_of_rows(*self.with_and_without(position, log_odds))


def _log_likelihood(groups: Floats) -> float:
    """Return the log-likelihood of groups, each given as p and n, under their own rates."""
    return -math.log(2) * float(groups.sum(axis=1) @ entropy(*groups.clip(0).T))


def _with_probabilities(
    rules: list[Conditions], data: TrainingData, settings: Settings
) -> list[Rule]:
    """Count on all the rows, and drop a rule that is too small or no riskier than the rest."""
    fixed = len(settings.kept)
    first = first_match(rules, data.table)
    sums = np.bincount(2 * first + data.actual, data.weights, 2 * len(rules) + 2)
    p, n = sums[::2], sums[1::2]
    rates, covered = accuracy(*smoothed(p, n)), np.bincount(first, data.counts, len(rules) + 1)
    for at in reversed(range(fixed, len(rules))):
        is_idle = not p[at] or (at == len(rules) - 1 and rates[at] <= rates[-1])
        if is_idle or covered[at] < (settings.min_coverage or 0):
            return _with_probabilities(rules[:at] + rules[at + 1 :], data, settings)
    heads = (ProbabilityHead(data.classes[POSITIVE], rate) for rate in falling_rates(p, n, fixed))
    return list(map(Rule, [*rules, ()], heads, strict=False))
