"""The compact learner: covering for noisy data, then optimisation of the list as a whole."""

from dataclasses import replace

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.compact.goals import Reliability
from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.compact.optimiser import Optimiser
from rulecover.learning.compact.working_list import WorkingList
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.covering import Plan, classes_to_cover, cover_classes
from rulecover.learning.observer import Observer
from rulecover.learning.preparing.sampling import old_hashes
from rulecover.learning.pricing import Prices, evidence
from rulecover.learning.settings import Settings
from rulecover.learning.varied_search import LONGEST_RULE, VariedTests
from rulecover.learning.wording import worded
from rulecover.model.rule import Head, Rule

BINS = 64
BEAM = 3
M_IN_TURN, M_AGAINST_ALL = 4, 16
MANY_CLASSES = 10
LONG_LIST = 30
"""Its rules are small, and neither merging two nor a new one in the middle gains much."""
CLOSE = 1.15
MODEST_EFFORT = 250
"""Below this, about a fifth of a second, it is worth starting again in other class orders."""
SURE_BITS = 6
TOO_FEW_TO_TEST = 50


def compact(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    shared = {} if settings.shared is None else settings.shared
    key = shared is settings.shared and (
        replace(settings, max_rules=None),
        old_hashes(data).sum(),
    )
    if key not in shared:
        shared[key] = _full_list(data, settings, observer)
    if shared[key] is None:
        return []
    optimiser, draft = shared[key]
    if settings.max_rules and len(draft.entries) > settings.max_rules:
        draft = WorkingList(draft.candidates, draft.rules(), draft.default)
        optimiser.trim(draft, settings.max_rules)
        optimiser.tidy(draft)
    return [r._replace(conditions=worded(r.conditions, draft.candidates)) for r in draft.rules()]


def _full_list(
    data: TrainingData, settings: Settings, observer: Observer
) -> tuple[Optimiser, WorkingList] | None:
    order = classes = classes_to_cover(data, settings)
    only_class = None if settings.only_class is None else 0
    if only_class is not None:
        data, order, classes = data.one_against_the_rest(order[0]), [0, 1], [0]
    if np.count_nonzero(data.class_weights()) < 2:
        return None
    candidates = Candidates(data, Language(BINS, not settings.no_negation, True))
    scale = settings.price or 1
    objective = PricedAccuracy(only_class, prices=Prices.for_table(candidates, scale))
    longest, fewest = settings.max_conditions or LONGEST_RULE, settings.min_coverage or 0
    search = VariedTests(BEAM, longest, fewest, sets=LabelSets(candidates))
    optimiser = Optimiser(candidates, objective, search, classes, observer)

    drafts = [_start(order, optimiser, in_turn=len(order) < MANY_CLASSES)]
    optimiser = _repriced(
        optimiser, Prices.for_table(candidates, scale, _expected_error(drafts[0]))
    )
    if settings.class_order is None and only_class is None:
        drafts += _further_starts(order, drafts[0], optimiser)
    finished = [_finish(draft, optimiser) for draft in _contenders(drafts, optimiser.objective)]
    draft = _best(finished, order, optimiser.objective)

    if (margin := _margin_over_noise(draft, optimiser.objective.prices)) < 0:
        observer.log("No rule stands out from what noise would give, so none is kept.")
        return None
    if margin < SURE_BITS:
        observer.log("No rule stands far out from noise, so prices rise.")
        optimiser = _repriced(
            optimiser, optimiser.objective.prices.times(3 - 2 * margin / SURE_BITS)
        )
    optimiser.settle(draft)
    optimiser.tidy(draft)
    return optimiser, draft


def _repriced(optimiser: Optimiser, prices: Prices) -> Optimiser:
    return replace(optimiser, objective=replace(optimiser.objective, prices=prices))


def _start(order: list[int], optimiser: Optimiser, *, in_turn: bool) -> WorkingList:
    """Cover the classes, and optimise once.

    In turn, each sees only the rows that those before it left, and the last is the default.
    Otherwise each stands against all the rest, and the surest rules go to the top.
    """
    data, observer = optimiser.candidates.data, optimiser.observer
    priors = (data.class_weights() / data.class_weights().sum()).tolist()
    m = M_IN_TURN if in_turn else M_AGAINST_ALL
    plan = Plan(
        order[:-1] if in_turn else order,
        lambda code: Reliability(optimiser.objective.by_class[code], priors[code], m),
        optimiser.search,
        restores_rows=not in_turn,
    )
    how = (
        f"leaving {Rule((), Head(data.classes[order[-1]]))}" if in_turn else "each against the rest"
    )
    observer.log(f"\nCover the classes, {how}")
    rules = list(cover_classes(optimiser.candidates, plan, observer))
    if not in_turn:
        rules.sort(key=lambda rule: -_confidence(rule, optimiser.candidates))
    draft = WorkingList(optimiser.candidates, rules, order[-1])
    observer.log(f"\nOptimise: {optimiser.summary(draft)}")
    optimiser.improve(draft, places=(1, 0))
    return draft


def _confidence(rule: Rule, candidates: Candidates) -> float:
    """Laplace's estimate, if no rule stood above this one."""
    data = candidates.data
    covered = data.class_weights(candidates.covers(rule.conditions).nonzero()[0])
    return float((covered[data.target.code_of[rule.label]] + 1) / (covered.sum() + 2))


def _finish(draft: WorkingList, optimiser: Optimiser) -> WorkingList:
    optimiser.observer.log(f"\nOptimise further: {optimiser.summary(draft)}")
    if is_short := len(draft.entries) < LONG_LIST:
        optimiser.reorder(draft)
        optimiser.merge(draft)
        while optimiser.reorder(draft):
            optimiser.merge(draft)
        optimiser.unpatch(draft)
    optimiser.improve(draft, places=(1, 0.5, 0) if is_short else (1, 0))
    return draft


def _best(drafts: list[WorkingList], order: list[int], objective: PricedAccuracy) -> WorkingList:
    """Of two classes, the rules describe the rarer, unless that costs more than a short rule."""
    best = max(drafts, key=objective.score)
    if len(order) > 2 or not best.entries:
        return best
    natural = [
        d for d in drafts if d.entries and all(entry.code == order[0] for entry in d.entries)
    ]
    choice = max(natural, key=objective.score, default=best)
    allowance = min(objective.price(entry.conditions[:1]) for entry in best.entries)
    return choice if objective.score(choice) >= objective.score(best) - allowance else best


def _expected_error(draft: WorkingList) -> float:
    """Laplace's estimate from the training rows, as if each condition had fitted one by luck."""
    total = float(draft.data.class_weights().sum())
    return min(1.0, (total - draft.correct() + draft.terms + 1) / (total + 2))


def _further_starts(
    order: list[int], first: WorkingList, optimiser: Optimiser
) -> list[WorkingList]:
    # The work of one start, as a count and not a time, so that every machine learns the same list.
    cells = optimiser.objective.prices.real_rows * len(optimiser.candidates.features)
    per_condition = 1 + optimiser.candidates.size / 1000 + cells / 200_000
    effort = max(10, first.terms) * per_condition + cells / 2000
    if effort >= MODEST_EFFORT:
        return []
    beam = 2 * BEAM if effort < MODEST_EFFORT / 2 else BEAM
    wide = replace(optimiser, search=replace(optimiser.search, beam=beam))
    return [
        _start(other, wide, in_turn=True)
        for other in _other_orders(order, first, optimiser.objective)
    ]


def _contenders(drafts: list[WorkingList], objective: PricedAccuracy) -> list[WorkingList]:
    """The best start, and any whose mistakes and prices come to not much more."""
    total = float(drafts[0].data.class_weights().sum())
    losses = [total - objective.score(draft) for draft in drafts]
    return [d for d, loss in zip(drafts, losses, strict=True) if loss <= CLOSE * min(losses)]


def _other_orders(
    order: list[int], draft: WorkingList, objective: PricedAccuracy
) -> list[list[int]]:
    """A class that takes many conditions to describe makes a good default, even if it is rare."""
    cost = dict.fromkeys(order, 0.0)
    for entry in draft.entries:
        cost[entry.code] += objective.price_of(entry)
    cost[order[-1]] = -1
    *easy, harder, hardest = sorted(order, key=cost.__getitem__)
    return [
        other for other in ([*easy, harder, hardest], [*easy, hardest, harder]) if other != order
    ]


def _margin_over_noise(draft: WorkingList, prices: Prices) -> float:
    """By how many bits the most telling rule, or start of one, outdoes its own description."""
    data, best = draft.data, -np.inf
    if prices.real_rows < TOO_FEW_TO_TEST:
        return SURE_BITS
    totals = data.by_class(data.support)
    for entry in draft.entries:
        for length in range(1, len(entry.conditions) + 1):
            start = entry.conditions[:length]
            covered = data.by_class(data.support, draft.entry(start, entry.code).rows)
            p, all_p = covered[entry.code], totals[entry.code]
            bits = evidence(p, covered.sum() - p, all_p, totals.sum() - all_p)
            best = max(best, float(bits) - prices.bits_of(start))
            if best >= SURE_BITS:
                return best
    return best
