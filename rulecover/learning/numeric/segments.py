"""Learn segments: a first-match list that gives each group of rows its mean, the highest first."""

import math
from collections.abc import Iterator

import numpy as np

from rulecover.arrays import Floats, total
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option
from rulecover.learning.falling_list import EPSILON, FallingDraft, HigherRows, pooled_to_fall
from rulecover.learning.local_search import Insertion, Optimiser
from rulecover.learning.measures import Amount
from rulecover.learning.numeric.context import (
    FINEST_STEP,
    NumericContext,
    rounded_to,
    target_fences,
)
from rulecover.learning.numeric.scorecard import AmountsDraft
from rulecover.learning.observer import Observer
from rulecover.learning.search import learn_one_rule
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.conditions import Conditions
from rulecover.model.matching import first_match
from rulecover.model.rule import Rule, ValueHead

BINS, PASSES = 14, 2
PER_NAT = 0.35
PER_TERM = 0.001
"""A share of the total sum of squares."""
TEACHER_SHARE, TEACHER_RULES = 0.75, 25
MAX_RULES = 50


def segments(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules with their values, and last the default."""
    if settings.kept and (settings.increasing or settings.decreasing):
        raise InputError(
            f"{option('keep')} fixes the top of a list, so it cannot promise a direction"
        )
    rules = [rule.conditions for rule in settings.kept]
    rest = (
        data.take(np.flatnonzero(first_match(rules, data.table) == len(rules))) if rules else data
    )
    room = (settings.max_rules or len(rules) + MAX_RULES) - len(rules)
    if room and rest.size and (context := NumericContext(rest, settings, BINS)).can_learn:
        # A value is a noisy sign of its mean, so the list learns mostly from a scorecard's.
        teacher = AmountsDraft(context, [])
        teacher.optimise(Optimiser(teacher, Observer(), TEACHER_RULES))
        labels = context.values - TEACHER_SHARE * teacher.fit.errors
        draft = SegmentsDraft(context, labels, [], context.values - context.mean)
        draft.optimise(observer, room, passes=0)
        # Chance is measured by the errors that are left, which are known only now.
        draft = SegmentsDraft(context, labels, draft.rules, draft.errors)
        draft.optimise(observer, room, PASSES)
        draft.sharpen(observer)
        Optimiser(draft, observer).revise(lambda rule, _: [rule])  # The last rule may replace one.
        rules += [worded(rule, context.candidates) for rule in draft.rules]
    return with_values(rules, data, len(settings.kept), settings.min_coverage or 0)


class SquaredError:
    """The fall in the squared error that a list brings, in nats."""

    def __init__(self, context: NumericContext, labels: Floats, variance: float) -> None:
        self.low, self.span = labels.min(), np.ptp(labels) or 1
        shares = (labels - self.low) / self.span
        self.amounts = np.array([shares, 1 - shares]) * context.weights
        self._scale, self._mean = (
            self.span**2 / (2 * variance),
            (context.mean - self.low) / self.span,
        )

    def of_group(self, p: Amount, n: Amount) -> Amount:
        return self._scale * (p - self._mean * (p + n)) ** 2 / np.maximum(p + n, EPSILON)

    def of_list(self, sums: Floats) -> float:
        p, n = np.array(pooled_to_fall(*sums.tolist())).T[:2]
        return round(float(self.of_group(p, n).sum()), 6)


class SegmentsDraft(FallingDraft):
    def __init__(
        self, context: NumericContext, labels: Floats, rules: list[Conditions], errors: Floats
    ) -> None:
        self.context, self._variance = context, context.variance(errors)
        self._squares = SquaredError(context, labels, self._variance)
        per_term = PER_TERM * context.total_squares / (2 * self._variance)
        super().__init__(context, self._squares, rules, context.priced(PER_NAT, per_term))

    @property
    def means(self) -> Floats:
        p, n = self.fitted.sums
        return np.asarray(self._squares.low + self._squares.span * p / np.maximum(p + n, EPSILON))

    @property
    def errors(self) -> Floats:
        return np.asarray(self.context.values - self.means.take(self.fitted.first))

    def proposals(self) -> Iterator[tuple[Conditions, int]]:
        self.context.admission.admit(self._gains_of_tests())
        yield from super().proposals()
        # A rule that splits a segment gains nothing until it has all of that one's conditions.
        for position, rule in enumerate(self.rules):
            goal = HigherRows(self, position)
            start = goal.root.with_conditions(*rule)
            yield (
                learn_one_rule(
                    start, goal, self.space.search(1, 1), Observer(), goal.root
                ).conditions,
                position,
            )

    def has_evidence(self, insertion: Insertion[Conditions]) -> bool:
        """Ask for enough rows, and for a gain that a few large errors cannot explain."""
        context, (rule, position, gain) = self.context, insertion
        taken = context.candidates.covers(rule) & (self.fitted.first >= position)
        if not total(context.data.support, np.flatnonzero(taken)) >= max(
            context.least_support, 1e-9
        ):
            return False
        errors = context.values - np.average(context.values[taken], weights=context.weights[taken])
        nats = (
            (gain + self.penalty.of(rule)) * self._variance / context.variance(errors, 1.0 * taken)
        )
        return nats >= PER_NAT * math.log(2) * context.length.of(rule)

    def gains_of_rows(self, position: int) -> Floats:
        inside, outside = (
            self.context.values - x for x in self.with_and_without(position, self.means)
        )
        variance = max(
            self._variance,
            self.context.variance(self.errors, 1.0 * (self.fitted.first == position)),
        )
        return np.asarray(self.context.weights * (outside**2 - inside**2) / (2 * variance))

    def _gains_of_tests(self) -> Floats:
        """Return the nats that each test would gain as a step in the errors."""
        context, errors, rows = self.context, self.errors, np.arange(self.context.data.size)
        pull = context.candidates.reweighted(context.weights * errors).count(rows)
        sizes = context.candidates.count(rows)
        sizes = np.maximum(sizes * (1 - sizes / context.weights.sum()), EPSILON)
        return np.asarray(pull**2 / sizes / (2 * context.variance(errors)))


def with_values(
    rules: list[Conditions], data: TrainingData, fixed: int, fewest: float
) -> list[Rule]:
    """Give each rule its rounded mean. Drop one that is too small, or no higher than the next."""
    first, size = first_match(rules, data.table), len(rules) + 1
    values = data.truth.clip(*target_fences(data))
    weights = np.ones(data.size) if data.weights is None else data.weights
    mean, rows = np.average(values, weights=weights), np.bincount(first, weights, size)
    means = mean + np.bincount(first, weights * (values - mean), size) / np.maximum(rows, 1e-200)
    covered = np.bincount(first, data.counts, size)
    for at in reversed(range(fixed, len(rules))):
        is_small = not rows[at] or covered[at] < fewest
        is_out_of_order = means[at] <= means[at + 1] and (
            at == len(rules) - 1 or rows[at] < rows[at + 1]
        )
        if is_small or is_out_of_order:
            return with_values(rules[:at] + rules[at + 1 :], data, fixed, fewest)
    # A larger segment that is out of order shares its mean with the next.
    lifted = (means - values.min())[fixed:] * rows[fixed:]
    pools = pooled_to_fall(lifted.tolist(), rows[fixed:].tolist())
    means[fixed:] = [values.min() + p / (n or 1) for p, n, length in pools for _ in range(length)]
    error, spread = (
        math.sqrt(np.average((values - x) ** 2, weights=weights)) for x in (means[first], mean)
    )
    step = FINEST_STEP * max(error, 0.01 * spread)
    return [
        Rule(c, ValueHead("", rounded_to(x, step)))
        for c, x in zip([*rules, ()], means.tolist(), strict=True)
    ]
