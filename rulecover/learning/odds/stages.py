"""Learn a risk list or a scorecard. Class 0 of the examples is the positive one."""

import math
from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError
from rulecover.learning.cutoff import QUOTA_BINS, Steering
from rulecover.learning.observer import Observer
from rulecover.learning.odds.card import Card, CardObjective
from rulecover.learning.odds.falling_list import ListObjective
from rulecover.learning.odds.finishing import sharpened, whole_points, with_rates
from rulecover.learning.odds.optimiser import Optimiser, Rules
from rulecover.learning.odds.tariff import Tariff
from rulecover.learning.odds.workshop import Workshop
from rulecover.learning.settings import Cutoff, Settings
from rulecover.learning.wording import worded
from rulecover.model.matching import first_match
from rulecover.model.metrics import Ranking
from rulecover.model.rule import Rule

# The figures of a `Tariff`, with the price of a term as a share of the table's entropy.
CARD_PRICE = (0.42, 0.0011, 0.4, 1)
TEACHER_PRICE = (0.5, 0.0005, 0, 1)
LIST_PRICE = (0.1, 0.0125)
CARD_BINS, LIST_BINS = 20, 32
TEACHER_RULES, TEACHER_RIDGE = 25, 0.7
TRUST = 0.75
"""The teacher's share in the labels that a risk list learns from."""
DISCOUNT = 0.25
CARD_PASSES = 2


def scorecard(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """The rules with their points, and last the start."""
    workshop, kept = (
        Workshop(data, settings, CARD_BINS),
        tuple(rule.conditions for rule in settings.kept),
    )
    card = CardObjective(workshop, _tariff(workshop, *CARD_PRICE))
    draft = card.fit(kept)
    if draft.score == -math.inf:
        raise InputError("a rule of --keep goes against --increasing or --decreasing")
    if most := _rules_beyond_noise(workshop, observer):
        room = min(settings.max_rules or math.inf, len(kept) + most)
        optimiser = Optimiser(card, observer, room, len(kept))
        draft = optimiser.optimise(draft, CARD_PASSES)
        if (quota := _steering(workshop, draft.probabilities)) and quota.has_quota:
            card = replace(card, quota=quota)
            draft = replace(optimiser, objective=card).optimise(card.fit(draft.rules), passes=1)
    rules = (
        draft.rules if card.quota else sharpened(draft.rules, len(kept), workshop, draft.log_odds)
    )
    return whole_points(kept + _worded(rules[len(kept) :], workshop), len(kept), card)


def risk_list(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """The rules with their probabilities, and last the default."""
    kept, rest = settings.kept, data
    if kept and (settings.increasing or settings.decreasing):
        raise InputError("--keep fixes the top of a risk list, so it cannot promise a direction")
    if kept:
        rest = data.take(
            np.flatnonzero(first_match([rule.conditions for rule in kept], data.table) == len(kept))
        )
    rules: Rules = ()
    room = (settings.max_rules or math.inf) - len(kept)
    if room and rest.class_weights().all():
        workshop = Workshop(rest, settings, LIST_BINS)
        if most := _rules_beyond_noise(workshop, observer):
            rules = _worded(_falling_rules(workshop, min(room, most), observer), workshop)
    return with_rates((*(rule.conditions for rule in kept), *rules), len(kept), data, settings)


def _falling_rules(workshop: Workshop, room: float, observer: Observer) -> Rules:
    """A row's class is a noisy sign of its risk, so the list also learns from a smoother model."""
    teacher = _teacher(workshop).probabilities
    observer.log("Blend each row's class with its probability under a long scorecard.")
    blend, weights = TRUST * teacher + (1 - TRUST) * workshop.is_positive, workshop.weights
    amounts = np.array([blend * weights, (1 - blend) * weights])
    steering = _steering(workshop, teacher)
    tariff = _tariff(workshop, *LIST_PRICE)
    objective = ListObjective(workshop, amounts, tariff, steering)
    # Some rules pay only together, so the list first grows at a discount.
    eager = replace(objective, tariff=replace(tariff, per_term=DISCOUNT * tariff.per_term))
    rules = Optimiser(eager, observer, room).grow(eager.fit(())).rules
    observer.log("Revise each rule, at the full price.")
    rules = Optimiser(objective, observer, room).optimise(objective.fit(rules), passes=2).rules
    if not (steering and steering.has_quota):
        return sharpened(rules, 0, workshop)
    return _fitted_to_the_quota(rules, objective)


def _fitted_to_the_quota(rules: Rules, objective: ListObjective) -> Rules:
    """A quota is of real classes and of all the rows, which a blend in a sample may just miss."""
    workshop = objective.workshop
    whole = Workshop(workshop.everyone, workshop.settings, bins=2, whole=True)
    amounts = np.array([whole.is_positive, ~whole.is_positive]) * whole.weights
    assert objective.steering
    steering = replace(objective.steering, cutoff=_with_margin(whole))
    real = replace(objective, workshop=whole, amounts=amounts, steering=steering)
    for at in range(len(rules)):
        shifted = workshop.shifted(rules[at], QUOTA_BINS if at < 4 else 1)
        trials = [rules, *((*rules[:at], new, *rules[at + 1 :]) for new in shifted)]
        rules = max(trials, key=lambda trial: real.fit(trial).score)
    return rules


def _steering(workshop: Workshop, probabilities: Floats) -> Steering | None:
    weights = workshop.weights
    likely = Ranking.of(np.column_stack([probabilities, workshop.is_positive * weights, weights]))
    return Steering.towards(_with_margin(workshop), likely)


def _with_margin(workshop: Workshop) -> Cutoff:
    """A rule that just meets a quota in a sample may just miss it in all the rows, and be lost."""
    cutoff, actual = workshop.settings.cutoff, workshop.data.actual
    drawn, whole = (
        np.bincount(actual),
        workshop.everyone.by_class(workshop.everyone.table.sampling_weights),
    )
    if (top := cutoff.top) and drawn.sum() < whole.sum():
        return Cutoff(top=max(top / 2, top - 2 * math.sqrt(top * (1 - top) / drawn.sum())))
    if (recall := cutoff.min_recall) and drawn[0] < whole[0]:
        return Cutoff(min_recall=min(1, recall + 2 * math.sqrt(recall * (1 - recall) / drawn[0])))
    return cutoff


def _teacher(workshop: Workshop) -> Card:
    card = CardObjective(workshop, _tariff(workshop, *TEACHER_PRICE), 1, TEACHER_RIDGE)
    return Optimiser(card, Observer(), TEACHER_RULES).grow(card.fit(()))


def _rules_beyond_noise(workshop: Workshop, observer: Observer) -> int:
    """Some rule must gain all that it takes to name it. Each nat to spare allows one more."""
    if not workshop.candidates.size or not workshop.data.class_weights().all():
        return 0
    card = CardObjective(workshop.as_evidence(), Tariff(workshop.naming, 1, 0), ridge=0.3)
    if not (found := Optimiser(card, Observer(), 1).grow(empty := card.fit(()))).rules:
        observer.log("No rule stands out from what noise would give, so none is kept.")
    return math.ceil(found.score - empty.score)


def _tariff(workshop: Workshop, per_nat: float, share: float, *surcharges: float) -> Tariff:
    scale = workshop.settings.price or 1
    return Tariff(
        workshop.naming, scale * per_nat, scale * share * workshop.uncertainty, *surcharges
    )


def _worded(rules: Rules, workshop: Workshop) -> Rules:
    return tuple(worded(rule, workshop.candidates) for rule in rules)
