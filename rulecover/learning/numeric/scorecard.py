"""Learn a scorecard for a numeric target, by stepwise regression on rules and slopes.

Each round searches the errors of the card so far for rules that would reduce them. All the amounts
are fitted together, by least squares.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce

import numpy as np

from rulecover.arrays import Floats, total
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option
from rulecover.learning.counting.prefix_cache import RowSet
from rulecover.learning.cover import Cover, GroupedCover
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.local_search import Draft, Insertion, Optimiser
from rulecover.learning.measures import Amount
from rulecover.learning.numeric.context import FINEST_STEP, NumericContext, rounded_to, slope_of
from rulecover.learning.numeric.least_squares import LeastSquares
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import Penalty
from rulecover.learning.rule_edits import Stakes, with_sharp_thresholds, without_each
from rulecover.learning.search_space import Directions
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.conditions import Comparison, Condition, Conditions, phrases, simplified
from rulecover.model.rule import AmountHead, Basis, Rule, Slope
from rulecover.model.words import word
from rulecover.table.column import as_cell
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import Quantity

BINS, BEAM, LONGEST = 20, 3, 3
PER_NAT, SURCHARGE = 0.6, 0.1
PER_TERM = 0.0008
"""A share of the total sum of squares."""
SLOPE_NATS = 3
MAX_RULES = 100


def numeric_scorecard(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules with their amounts, and last the starting amount."""
    context = NumericContext(
        data, replace(settings, max_conditions=settings.max_conditions or LONGEST), BINS
    )
    kept = list(map(Basis.of, settings.kept))
    card = AmountsDraft(context, kept)
    if context.can_learn:
        card.optimise(Optimiser(card, observer, settings.max_rules or MAX_RULES, len(kept)))
    terms = (_as_exception(term, context) for term in card.rules[len(kept) :])
    found = [
        term._replace(conditions=worded(term.conditions, context.candidates)) for term in terms
    ]
    return _with_amounts([*kept, *_in_reading_order(found, card)], context)


class AmountsDraft(Draft[Basis]):
    """A numeric scorecard, whose score is the fall in its squared errors, less the penalties."""

    def __init__(self, context: NumericContext, rules: Sequence[Basis]) -> None:
        self.context, self.rules = context, list(rules)
        data, fixed = context.data, {term.slope.column: term.slope for term in rules if term.slope}
        slopes = (fixed.get(n) or slope_of(data.table[n], data.counts) for n in data.features)
        self._slopes = [slope for slope in slopes if slope]
        self._penalty = context.priced(PER_NAT, 0, SURCHARGE)
        self._per_term = PER_TERM * context.total_squares * (context.settings.price or 1)
        self._every_row = np.arange(data.size)
        self._slope_values = cache(lambda slope: slope.values(data.table))
        self._of_slopes = np.array([self.column(Basis((), slope)) for slope in self._slopes])
        self._sums_by_test = cache(self._sum_by_test)
        self._sizes: dict[frozenset[Condition], Floats] = {}
        self._refit()

    def column(self, term: Basis) -> Floats:
        """Return a term's column. A slope for all rows is centred, which keeps the fit accurate."""
        covers = self.context.candidates.covers(term.conditions)
        if not term.slope:
            return covers.astype(float)
        values = self._slope_values(term.slope)
        return np.asarray(values * covers if term.conditions else values - term.slope.median)

    def insert(self, position: int, rule: Basis) -> None:
        self.rules.insert(position, rule)
        self._refit()

    def pop(self, position: int) -> Basis:
        rule = self.rules.pop(position)
        self._refit()
        return rule

    def describe(self, rule: Basis) -> str:
        premise = f"IF {' AND '.join(phrases(rule.conditions))}" if rule.conditions else "ALWAYS"
        return premise + (f" per {word(rule.slope.column)}" if rule.slope else "")

    def best_insertion(self, rule: Basis, position: int) -> Insertion[Basis]:
        """Return the gain in nats, as if the errors of all rows had the same variance."""
        context = self.context
        if not (self._is_large_enough(rule) and (added := self.fit.with_column(self.column(rule)))):
            return Insertion(rule, position, 0)
        signs = zip([*self.rules, rule], added.coefficients[1:], strict=True)
        if context.directions and not all(
            keeps_directions(*pair, context.directions) for pair in signs
        ):
            return Insertion(rule, position, 0)
        # A rule that rests on a few large errors must allow for their size.
        variance = max(context.variance(added.errors, x) for x in (None, added.influence))
        nats = self._penalty.of(rule.conditions) + SLOPE_NATS * bool(rule.slope) * (
            context.settings.price or 1
        )
        terms = context.length.with_terms(rule.conditions)[1] + bool(rule.slope)
        gain = added.gain - 2 * variance * nats - self._per_term * terms
        return Insertion(rule, position, gain / (2 * self._variance))

    def optimise(self, optimiser: Optimiser[Basis]) -> None:
        """Add rules, revise them, add more, and last delete those that the later ones replace."""
        optimiser.grow(self.proposals)
        optimiser.revise(self.variants)
        optimiser.grow(self.proposals)
        self._sharpen(optimiser.fixed)
        optimiser.revise(lambda term, _: [term])

    def proposals(self) -> Iterator[tuple[Basis, int]]:
        in_card = {frozenset(term.conditions) for term in self.rules if not term.slope}
        terms, beam = self._best_simple_terms(), [self._cover(())]
        for length in range(
            1, min(LONGEST + 1, int(self.context.settings.max_conditions or 0)) + 1
        ):
            beam = self._specialised(beam, BEAM)
            terms += [Basis(cover.conditions) for cover in beam]
            # A rule of the card is a good start for a longer one, though it has no gain left.
            seen = {frozenset(cover.conditions) for cover in beam}
            beam += [
                self._cover(t.conditions)
                for t in self.rules
                if len(t.conditions) == length and frozenset(t.conditions) in in_card - seen
            ]
        return ((_simplified(term), len(self.rules)) for term in terms)

    def variants(self, term: Basis, position: int) -> Iterator[Basis]:
        yield term
        shorter = without_each(term.conditions)
        yield from (
            Basis(own, term.slope) for own in [*shorter, *self.context.shifted(term.conditions, 1)]
        )
        yield Basis(term.conditions)
        starts = [self._cover(own) for own in (*shorter, term.conditions)]
        yield from (_simplified(Basis(cover.conditions)) for cover in self._specialised(starts, 2))

    def _sharpen(self, fixed: int) -> None:
        """Move a threshold off its round value where the raw values show a clear boundary."""
        before, edges = list(self.rules), dict[tuple[Feature, Quantity], Quantity]()
        for at, term in list(enumerate(before))[fixed:]:
            if any(isinstance(condition, Comparison) for condition in term.conditions):
                effect = self.fit.coefficients[at + 1] * (
                    self._slope_values(term.slope) if term.slope else 1
                )
                errors = self.fit.errors + self.fit.coefficients[at + 1] * self.column(term)
                variance = self.context.variance(self.fit.errors, self.column(term))
                gains = (
                    self.context.weights
                    * effect
                    * (errors - effect / 2)
                    / max(variance, self._variance)
                )
                moved = with_sharp_thresholds(
                    term.conditions, Stakes.of(self.context.candidates, gains), edges
                )
                if (term := term._replace(conditions=moved)) not in self.rules:
                    self.rules[at] = term
                    self._refit()

    def _refit(self) -> None:
        context = self.context
        self.fit = LeastSquares(list(map(self.column, self.rules)), context.values, context.weights)
        self._variance = context.variance(self.fit.errors)
        self._pull = context.weights * self.fit.errors

    def _is_large_enough(self, term: Basis) -> bool:
        """Tell whether enough rows lie on each side of a rule's conditions."""
        if not term.conditions:
            return bool(term.slope)
        context, rows = (
            self.context,
            np.flatnonzero(self.context.candidates.covers(term.conditions)),
        )
        support = total(context.data.support, rows)
        is_covering = total(context.data.counts, rows) >= (context.settings.min_coverage or 0)
        rest = context.support.sum() - support
        return (
            is_covering
            and min(support, rest if not term.slope else support) >= context.least_support
        )

    def _best_simple_terms(self) -> list[Basis]:
        """Return the best single tests, slopes and slopes under one test, by their exact gains."""
        context, fit, terms = self.context, self.fit, list[Basis]()
        by_slope = np.zeros(0)
        if self._slopes:
            weighted = self._of_slopes * context.weights
            sizes = (weighted * self._of_slopes).sum(axis=1)
            by_slope = fit.gains(weighted @ fit.errors, fit.design @ weighted.T, sizes)
        steps, scale = self.gains_by_test(None), 2 * self._variance
        features = [Feature(slope.column) for slope in self._slopes]
        context.admission.admit(steps / scale, dict(zip(features, by_slope / scale, strict=True)))
        ranked = [
            at
            for at in (-by_slope).argsort(kind="stable")
            if context.admission.admits(features[at])
        ]
        terms += [Basis((), self._slopes[at]) for at in ranked[:2]]
        in_card = [term.slope for term in self.rules if term.slope]
        slopes = [None, *dict.fromkeys([*in_card, *(self._slopes[at] for at in ranked[:1])])]
        gains = (
            np.array([self.gains_by_test(slope) if slope else steps for slope in slopes]) / scale
        )
        gains = np.where(context.admission.allowed, gains - self._penalty.of_candidates, -np.inf)
        for own, offset in ((gains[:1], 0), (gains[1:], 1)):
            best = np.maximum.reduceat(own, context.candidates.family_starts, axis=1)
            for place in (-best).argsort(axis=None, kind="stable")[:3].tolist():
                at, family = divmod(place, best.shape[1])
                start, stop = context.candidates.family_bounds[family : family + 2]
                if best[at, family] > 0:
                    test = context.candidates.condition(start + int(own[at, start:stop].argmax()))
                    terms.append(Basis((test,), slopes[at + offset]))
        return terms

    def gains_by_test(self, slope: Slope | None) -> Floats:
        """Return the gain of each candidate test, as a step or as the condition of a slope."""
        pull = self._pull * self._slope_values(slope) if slope else self._pull
        with_errors = self.context.candidates.reweighted(pull).count(self._every_row)
        with_design = np.array(
            [self._sums_by_test(slope, term) for term in (Basis(()), *self.rules)]
        )
        return self.fit.gains(with_errors, with_design, self._sums_by_test(slope, None))

    def _sum_by_test(self, slope: Slope | None, term: Basis | None) -> Floats:
        """Sum a slope times a term's column, or else times itself, over the rows of each test."""
        values = self._slope_values(slope) if slope else 1
        amounts = self.context.weights * values * (values if term is None else self.column(term))
        return self.context.candidates.reweighted(amounts).count(np.flatnonzero(amounts))

    def _cover(self, conditions: Conditions) -> Cover:
        rows = np.flatnonzero(self.context.candidates.covers(conditions))
        return ErrorCover(
            conditions, RowSet(self.context.candidates, None, rows), self._pull, self._sizes
        )

    def _specialised(self, parents: Sequence[Cover], beam: int) -> list[Cover]:
        context, search = self.context, self.context.search(beam, 0)
        in_card = {frozenset(term.conditions) for term in self.rules if not term.slope}
        least = context.least_support * context.weights.sum() / context.support.sum()
        goal = Errors(
            in_card, float(context.weights.sum()), least, 2 * self._variance, self._penalty
        )
        parents = [cover for cover in parents if len(cover.conditions) < search.max_conditions]
        return search.best_specialisations(parents, goal, Observer())


class ErrorCover(Cover):
    """A rule whose p is the sum of its rows' weighted errors, and whose n is their weight."""

    def __init__(
        self,
        conditions: Conditions,
        rows: RowSet,
        errors: Floats,
        sizes: dict[frozenset[Condition], Floats],
    ) -> None:
        """`sizes` keeps the n of each rule's specialisations, which no fit changes."""
        self._errors, self._sizes = errors, sizes
        sums = total(errors, rows.rows()), rows.candidates.weigh(rows.rows())
        path = tuple(map(rows.candidates.number_of, conditions))
        super().__init__(conditions, path, (rows, rows), sums)

    @cached_property
    def _counts(self) -> tuple[Floats, Floats]:
        if (key := frozenset(self.conditions)) not in self._sizes:
            self._sizes[key] = self.positives.counts()
        return self.candidates.reweighted(self._errors).count(self.positives.rows()), self._sizes[
            key
        ]

    def specialisations(self) -> tuple[Floats, Floats]:
        return self._counts

    def with_test(self, test: int, p: float, n: float) -> ErrorCover:
        return self.with_conditions(self.candidates.condition(test))

    def with_conditions(self, *conditions: Condition) -> ErrorCover:
        rows = reduce(RowSet.narrowed, conditions, self.positives)
        return ErrorCover(self.conditions + conditions, rows, self._errors, self._sizes)

    coverage, coverages = GroupedCover.coverage, GroupedCover.coverages


@dataclass(frozen=True)
class Errors(Goal):
    """Seek a rule whose rows the card gets wrong in one direction, by an estimate of its gain."""

    in_card: set[frozenset[Condition]]
    weight: float
    least_weight: float
    scale: float
    penalty: Penalty

    name = "gain"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        # The amount of a parent in the card is fitted again too, as the start always is.
        among = parent.n if frozenset(parent.conditions) in self.in_card else self.weight
        gain = p**2 / self.scale / np.maximum(n * (1 - n / among), self.least_weight / 2)
        is_split = (n >= self.least_weight) & (n <= parent.n - self.least_weight)
        return np.where(is_split, gain - self.penalty.of(parent.conditions), -math.inf)

    def label_order(self, p: Amount, n: Amount) -> Amount:
        return p / (n + self.least_weight)

    def merit(self, rule: Cover) -> Merit:
        return rule.p**2 / rule.n / self.scale, 0


def keeps_directions(term: Basis, amount: float, directions: Directions) -> bool:
    """Tell whether a term with this amount never moves against a monotone column."""
    allowed = directions.signs_allowed(term.conditions)
    if slope := term.slope:
        # Where its conditions begin to hold, a slope adds its amount times the column.
        sides = {int(np.sign(end)) for end in (slope.low, slope.high)} - {0}
        allowed = {sign for sign in (1, -1) if all(sign * side in allowed for side in sides)}
        allowed &= {directions.get(slope.column) or int(np.sign(amount))}
    return not amount or np.sign(amount) in allowed


def _simplified(term: Basis) -> Basis:
    return term._replace(conditions=simplified(term.conditions))


def _as_exception(term: Basis, context: NumericContext) -> Basis:
    """Turn a step that most rows take into its opposite, so that a usual row gets nothing."""
    if (
        term.slope
        or len(term.conditions) > 1
        or not isinstance(old := term.conditions[0], Comparison)
    ):
        return term
    new, covers = replace(old, operator=">" if old.is_upper else "<="), context.candidates.mask
    is_opposite = (old.holds(table := context.all_rows.table) != new.holds(table)).all()
    return (
        Basis((new,))
        if is_opposite and context.weights @ covers(old) > context.weights @ covers(new)
        else term
    )


def _in_reading_order(terms: list[Basis], card: AmountsDraft) -> list[Basis]:
    """Put the terms of one column together, the weightiest column first and the simplest term."""
    effects: dict[str, float] = {}
    for term, amount in zip(card.rules, card.fit.coefficients[1:], strict=True):
        for name in Rule(term.conditions, AmountHead("", 0, term.slope)).columns:
            effects[name] = effects.get(name, 0) + abs(amount) * card.column(term).std()
    order = sorted(effects, key=lambda name: -float(f"{effects[name]:.6g}"))

    def place(condition: Condition) -> tuple[int, float]:
        cell = as_cell(condition.value) if isinstance(condition, Comparison) else 0
        return order.index(condition.feature.column), cell

    def key(term: Basis) -> tuple[bool, list[tuple[int, float]]]:
        places = [*map(place, term.conditions)]
        places += [(order.index(term.slope.column), -math.inf)] if term.slope else []
        return len({column for column, _ in places}) > 1, places

    led = [
        t._replace(conditions=tuple(sorted(t.conditions, key=lambda c: place(c)[0]))) for t in terms
    ]
    return sorted(led, key=key)


def _with_amounts(terms: list[Basis], context: NumericContext) -> list[Rule]:
    """Fit round amounts on all the rows. A term that then breaks a limit goes."""
    data, fixed = context.all_rows, len(context.settings.kept)
    rules = fitted_rules(terms, data, context.values_of(data))
    for at, (term, rule) in reversed(list(enumerate(zip(terms, rules, strict=False)))):
        rows = np.flatnonzero(Basis(term.conditions).column(data.table))
        is_small = total(data.counts, rows) < (context.settings.min_coverage or 0)
        is_against = not keeps_directions(term, rule.amount, context.directions)
        if at >= fixed and (is_small or is_against or not rule.amount):
            return _with_amounts(terms[:at] + terms[at + 1 :], context)
        if is_against:
            directions = f"{option('increasing')} or {option('decreasing')}"
            raise InputError(f"a rule of {option('keep')} goes against {directions}")
    return rules


def fitted_rules(terms: Sequence[Basis], data: TrainingData, values: Floats) -> list[Rule]:
    """Return the terms as rules, and last the start. Each rounding is made up for by the rest."""
    weights = np.ones(data.size) if data.weights is None else data.weights
    columns = [term.column(data.table) for term in terms]
    means = np.array([np.average(column, weights=weights) for column in columns])
    fit = LeastSquares(
        [own - mean for own, mean in zip(columns, means, strict=True)], values, weights
    )
    spread = math.sqrt(np.average((values - fit.coefficients[0]) ** 2, weights=weights))
    step = FINEST_STEP * max(math.sqrt(fit.squared_error / weights.sum()), 0.01 * spread)
    amounts, covariance = fit.coefficients[1:].copy(), fit.inverse[1:, 1:].copy()
    for at, term in enumerate(terms):
        reach = np.abs(fit.design[at + 1]).mean() * 3 if term.slope else 1
        amount = rounded_to(float(amounts[at]), step / (reach or 1))
        pull = covariance[at] / covariance[at, at]
        amounts[at + 1 :] += (amount - amounts[at]) * pull[at + 1 :]
        amounts[at], covariance = amount, covariance - np.outer(pull, covariance[at])
    start = rounded_to(float(fit.coefficients[0] - amounts @ means), step)
    pairs = zip([*terms, Basis(())], [*amounts.tolist(), start], strict=True)
    return [Rule(term.conditions, AmountHead("", amount, term.slope)) for term, amount in pairs]
