"""The compact learner: covering for noisy data, then optimisation of the list as a whole."""

from dataclasses import replace

import numpy as np

from rulecover.learning.compact.optimiser import Optimiser
from rulecover.learning.compact.prices import Prices, evidence
from rulecover.learning.compact.working_list import Draft
from rulecover.learning.counting.candidates import Language, Tests
from rulecover.learning.covering import Plan, cover_classes
from rulecover.learning.examples import Examples
from rulecover.learning.goal import Reliability
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.learning.textbook.plans import classes_to_cover, search_limits
from rulecover.rules.rulelist import Rule

BINS = 64
BEAM = 3
M = 4
PASSES = 2
CLOSE = 1.25
MODEST_EFFORT = 320
"""Below this, about a fifth of a second, it is worth starting again in other class orders."""
SURE_BITS = 6
TOO_FEW_TO_TEST = 50


def compact(examples: Examples, settings: Settings, observer: Observer) -> list[Rule]:
    order = may_have_rules = classes_to_cover(examples, settings)
    if settings.only_class is not None:
        examples, order, may_have_rules = examples.one_against_the_rest(order[0]), [0, 1], [0]
    if np.count_nonzero(examples.class_weights()) < 2:
        return []
    tests = Tests(examples.table, examples.features, Language(BINS, not settings.no_negation, True))
    prices = Prices.for_table(tests, examples.class_weights(), examples.row_unit)
    search = replace(search_limits(settings), beam=BEAM, varied=True)
    optimiser = Optimiser(tests, prices, search, may_have_rules, observer)

    drafts = [_start(examples, order, optimiser)]
    error = _expected_error(drafts[0])
    prices = Prices.for_table(tests, examples.class_weights(), examples.row_unit, error)
    optimiser = replace(optimiser, prices=prices)
    is_free = settings.class_order is None and settings.only_class is None
    if is_free and (effort := _effort(drafts[0], optimiser)) < MODEST_EFFORT:
        beam = 2 * BEAM if effort < MODEST_EFFORT / 2 else BEAM
        wide = replace(optimiser, search=replace(search, beam=beam))
        drafts += [_start(examples, o, wide) for o in _other_orders(order, drafts[0], prices)]
    for draft in _contenders(drafts, optimiser):
        observer.remark(f"\nOptimise further: {optimiser.summary(draft)}")
        optimiser.improve(draft, PASSES, places=(1, 0.5, 0))
    draft = max(drafts, key=optimiser.score)

    if (margin := _margin_over_noise(draft, prices)) < 0:
        observer.remark("No rule stands out from what noise would give, so none is kept.")
        return []
    if margin < SURE_BITS:
        observer.remark("No rule stands far out from noise, so prices rise.")
        optimiser = replace(optimiser, prices=prices.times(3 - 2 * margin / SURE_BITS))
    optimiser.settle(draft)
    optimiser.tidy(draft)
    if settings.max_rules and len(draft.entries) > settings.max_rules:
        optimiser.trim(draft, settings.max_rules)
        optimiser.tidy(draft)
    return draft.rules()


def _start(examples: Examples, order: list[int], optimiser: Optimiser) -> Draft:
    """Cover the classes in this order, with the last as the default, and optimise once."""
    weights, observer = examples.class_weights(), optimiser.observer
    priors = (weights / weights.sum()).tolist()
    plan = Plan(
        order[:-1],
        lambda code: Reliability(optimiser.prices, priors[code], M * optimiser.prices.unit),
        optimiser.search,
        restores_rows=False,
    )
    observer.remark(f"\nCover the classes, leaving {Rule((), examples.classes[order[-1]])}")
    draft = Draft(examples, cover_classes(examples, optimiser.tests, plan, observer), order[-1])
    observer.remark(f"\nOptimise: {optimiser.summary(draft)}")
    optimiser.improve(draft, passes=1, places=(1, 0))
    return draft


def _expected_error(draft: Draft) -> float:
    """Laplace's estimate from the training rows, as if each condition had fitted one by luck."""
    unit, total = draft.examples.row_unit, float(draft.examples.class_weights().sum())
    mistakes = total - draft.correct() + unit * draft.condition_count
    return min(1.0, (mistakes + unit) / (total + 2 * unit))


def _effort(draft: Draft, optimiser: Optimiser) -> float:
    """The work of one start. A count, not a time, so that every machine learns the same list."""
    cells = optimiser.prices.rows * len(optimiser.tests.columns)
    return (
        max(10, draft.condition_count) * (1 + optimiser.tests.size / 1000 + cells / 200_000)
        + cells / 2000
    )


def _contenders(drafts: list[Draft], optimiser: Optimiser) -> list[Draft]:
    """The best start, and any whose mistakes and prices come to not much more."""
    total = float(drafts[0].examples.class_weights().sum())
    losses = [total - optimiser.score(draft) for draft in drafts]
    return [d for d, loss in zip(drafts, losses, strict=True) if loss <= CLOSE * min(losses)]


def _other_orders(order: list[int], draft: Draft, prices: Prices) -> list[list[int]]:
    """A class that takes many conditions to describe makes a good default, even if it is rare."""
    cost = dict.fromkeys(order, 0.0)
    for entry in draft.entries:
        cost[entry.code] += prices.of(entry.conditions)
    cost[order[-1]] = -1
    *easy, harder, hardest = sorted(order, key=cost.__getitem__)
    return [
        other for other in ([*easy, harder, hardest], [*easy, hardest, harder]) if other != order
    ]


def _margin_over_noise(draft: Draft, prices: Prices) -> float:
    """By how many bits the most telling rule, or start of one, outdoes its own description."""
    examples, best = draft.examples, -np.inf
    if prices.rows < TOO_FEW_TO_TEST:
        return SURE_BITS
    totals = examples.class_weights()
    for entry in draft.entries:
        for length in range(1, len(entry.conditions) + 1):
            start = entry.conditions[:length]
            covered = draft.class_weights(draft.entry(start, entry.code).rows)
            p, all_p = covered[entry.code], totals[entry.code]
            bits = evidence(p, covered.sum() - p, all_p, totals.sum() - all_p) / prices.unit
            best = max(best, float(bits) - sum(prices.bits[c.attribute] for c in start))
            if best >= SURE_BITS:
                return best
    return best
