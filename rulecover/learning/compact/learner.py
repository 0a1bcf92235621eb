"""Learn a compact list: cover the classes, and then optimise the list as a whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from rulecover.datasets.sampling import training_hashes
from rulecover.datasets.training import TrainingData
from rulecover.learning.compact.decision_list import ListRule
from rulecover.learning.compact.draft import ListDraft
from rulecover.learning.compact.objective import BestMEstimate, Objective
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.covering import Plan, classes_to_cover, cover_classes, default_class
from rulecover.learning.diverse_search import DiverseSearch
from rulecover.learning.local_search import Optimiser
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import evidence
from rulecover.learning.rule_edits import with_stable_thresholds
from rulecover.learning.search import Search
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.rule import Head, Rule

BINS, BINS_PER_CLASS, MOST_BINS = 64, 2, 2000
BEAM, ROUGH_BINS = 3, 24
CLOSE = 1.15
"""A start is optimised further only if its loss is within this factor of the best."""
LONGEST_RULE = 24
"""Without a limit, a search could shut out thousands of labels one by one."""
MANY_CLASSES = 10
LONG_LIST = 30
"""Such a list has small rules, which gain little from being moved, added to or recut."""
MODEST_WORK = 250
"""Other class orders are tried only if the first took less work than this (about 0.2 s)."""
ENOUGH_FOR_ONE_ORDER = 3000
"""With so many rows, other class orders find no better list."""
VERY_MANY_ROWS = 50_000
"""With so many rows, even a tiny rule gains its penalty, and so can patch a wrong order."""
TOO_FEW_TO_TEST = 50
MANY_ROWS = 5000
"""With so many rows, and many classes, a narrower beam and one pass of growth do as well."""


def compact(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules of a compact list, without the default."""
    if settings.cache is None:
        return CompactLearner(data, settings, observer).rules(settings.max_rules)
    key = replace(settings, max_rules=None), training_hashes(data).sum()
    if key not in settings.cache:
        settings.cache[key] = CompactLearner(data, settings, observer)
    learner: CompactLearner = settings.cache[key]
    return learner.rules(settings.max_rules)


def rough_f1(data: TrainingData, code: int) -> float:
    """Return the F1 that a class gets from greedy covering alone, which takes little time."""
    candidates = Candidates(data, Language(ROUGH_BINS, not_equal=True, natural=True))
    weights, search = (
        data.class_weights(),
        DiverseSearch(1, LONGEST_RULE, sets=LabelSets(candidates)),
    )
    goal = BestMEstimate(Objective.of(candidates, 1), code, weights[code] / weights.sum())
    plan = Plan([code], lambda _: goal, search)
    counts = [rule.counts for rule in cover_classes(candidates, plan, Observer()) if rule.counts]
    return float(
        2 * sum(c.correct for c in counts) / (sum(c.covered for c in counts) + weights[code])
    )


class CompactLearner:
    """It learns the full list once, and can then cut it down to any number of rules."""

    def __init__(self, data: TrainingData, settings: Settings, observer: Observer) -> None:
        self._observer, self._price = observer, settings.price or 1
        self._order = self._with_rules = classes_to_cover(data, settings)
        self._only_class = None
        if settings.only_class is not None:
            data = data.one_against_the_rest(self._order[0])
            self._order, self._with_rules, self._only_class = [0, 1], [0], 0
        self._data, self._list = data, None
        if np.count_nonzero(data.class_weights()) < 2:
            return
        # One column may have to tell all the classes apart.
        bins = max(BINS, min(BINS_PER_CLASS * len(data.classes), MOST_BINS))
        self._candidates = Candidates(data, Language(bins, not settings.no_negation, natural=True))
        self._objective = Objective.of(self._candidates, self._price)
        self._rows = data.by_class(data.counts).sum()
        self._is_large = len(self._order) >= MANY_CLASSES and self._rows >= MANY_ROWS
        longest, fewest = settings.max_conditions or LONGEST_RULE, settings.min_coverage or 0
        self._search = DiverseSearch(
            BEAM - int(self._is_large), longest, fewest, sets=LabelSets(self._candidates)
        )
        self._list = self._learn(may_reorder=not (settings.class_order or settings.only_class))

    def rules(self, max_rules: int | None) -> list[Rule]:
        if (draft := self._list) is None:
            return []
        if max_rules and len(draft.rules) > max_rules:
            draft = self._draft(draft.rules, draft.default, self._search)
            self._trim(draft, max_rules)
        return [
            Rule(worded(rule.conditions, self._candidates), Head(self._data.classes[rule.code]))
            for rule in draft.rules
        ]

    def _learn(self, *, may_reorder: bool) -> ListDraft | None:
        first = self._cover(self._order, self._search, in_turn=len(self._order) < MANY_CLASSES)
        # The first list shows how noisy the table is, and so how much a rule should have to gain.
        self._objective = Objective.of(self._candidates, self._price, _expected_error(first))
        first.objective = self._objective
        starts = [first, *(self._restarts(first) if may_reorder else ())]
        draft = self._best([self._finished(start) for start in _contenders(starts)])
        if self._rows >= VERY_MANY_ROWS:
            while (other := self._with_exception_first(draft)) and other.score() > draft.score():
                draft = other
        if not _stands_out_from_noise(draft):
            self._observer.log("No rule stands out from what noise would give, so none is kept.")
            return None
        if len(draft.rules) < LONG_LIST:
            _stabilise_thresholds(draft)
        self._prune(draft)
        return draft

    def _cover(self, order: list[int], search: Search, *, in_turn: bool = True) -> ListDraft:
        """Cover the classes, and optimise the list once.

        In turn, each class sees only the rows that those before it left, and the last is the
        default. Otherwise each stands against all the rest, and the surest rules go to the top.
        """
        data = self._data
        priors = (data.class_weights() / data.class_weights().sum()).tolist()
        plan = Plan(
            order[:-1] if in_turn else order,
            lambda code: BestMEstimate(self._objective, code, priors[code]),
            search,
            restores_rows=not in_turn,
        )
        default = Rule((), Head(data.classes[order[-1]]))
        how = f"leaving {default}" if in_turn else "each against the rest"
        self._observer.log(f"\nCover the classes, {how}")
        draft = self._draft((), order[-1], search)
        rules = [
            draft.rule(rule.conditions, data.target.code_of[rule.label])
            for rule in cover_classes(self._candidates, plan, self._observer)
        ]
        for rule in rules if in_turn else sorted(rules, key=lambda r: -_confidence(r, data)):
            draft.insert(len(draft.rules), rule)
        self._observer.log(f"\nOptimise: {_summary(draft)}")
        self._improve(draft, depths=() if self._is_large else (1, 0))
        return draft

    def _restarts(self, first: ListDraft) -> list[ListDraft]:
        """Cover again in other class orders, if that is cheap."""
        # Work is counted and not timed, so that every machine learns the same list.
        if self._rows >= ENOUGH_FOR_ONE_ORDER:
            return []
        cells = self._rows * len(self._candidates.features)
        per_term = 1 + self._candidates.size / 1000 + cells / 200_000
        if (work := max(10, _terms(first)) * per_term + cells / 2000) >= MODEST_WORK:
            return []
        search = replace(self._search, beam=2 * BEAM if work < MODEST_WORK / 2 else BEAM)
        return [self._cover(order, search) for order in _other_orders(self._order, first)]

    def _finished(self, draft: ListDraft) -> ListDraft:
        self._observer.log(f"\nOptimise further: {_summary(draft)}")
        draft.search = self._search
        if is_short := len(draft.rules) < LONG_LIST:
            self._rearrange(draft)
        self._improve(draft, depths=(1, 0.5, 0) if is_short else (1, 0))
        return draft

    def _with_exception_first(self, draft: ListDraft) -> ListDraft | None:
        """Try a rule at the top in the place of a `!=` that many rules share, if there is one.

        No single step finds such a rule. While the others avoid its rows, it gains nothing.
        """
        uses = Counter(c for rule in draft.rules for c in rule.conditions if c.operator == "!=")
        shared = max(uses, key=uses.__getitem__, default=None)
        if not shared or uses[shared] < 2 or len(draft.rules) >= LONG_LIST:
            return None
        rules = [
            draft.rule(tuple(c for c in rule.conditions if c != shared) or (shared,), rule.code)
            for rule in draft.rules
        ]
        self._observer.log(f"\nTry the list without {shared}, and with an exception at the top.")
        other = self._draft(rules, draft.default, self._search)
        optimiser = Optimiser(other, self._observer)
        optimiser.revise(lambda rule, _: [rule])  # The exception may be a rule further down.
        for code in self._with_rules:
            optimiser.grow(partial(other.proposals, code, 0))
        self._improve(other, depths=())
        return self._finished(other)

    def _best(self, drafts: list[ListDraft]) -> ListDraft:
        """Choose by score. Of two classes, describe the rarer, unless that costs a short rule."""
        best = max(drafts, key=ListDraft.score)
        if len(self._order) > 2 or not best.rules:
            return best
        for_rarer = [d for d in drafts if {rule.code for rule in d.rules} == {self._order[0]}]
        choice = max(for_rarer, key=ListDraft.score, default=best)
        allowance = min(best.penalty(replace(r, conditions=r.conditions[:1])) for r in best.rules)
        return choice if choice.score() >= best.score() - allowance else best

    def _improve(self, draft: ListDraft, depths: Sequence[float]) -> None:
        """Revise each rule, and then add rules of each class at each depth of the list."""
        optimiser = Optimiser(draft, self._observer)
        optimiser.revise(draft.improved)
        self._choose_default(draft)
        for code, depth in product(self._with_rules, depths):
            optimiser.grow(partial(draft.proposals, code, depth))
        self._observer.log(f"After a pass: {_summary(draft)}")

    def _rearrange(self, draft: ListDraft) -> None:
        """Shorten rules by moving them, and merge those that are alike, until neither gains."""
        optimiser, tried = Optimiser(draft, self._observer), set()
        for _ in optimiser.rounds():
            optimiser.revise(draft.shortened)
            for pair in draft.similar_pairs():
                if pair not in tried:
                    tried.add(pair)
                    optimiser.merge(pair, partial(draft.merged, pair))

    def _prune(self, draft: ListDraft) -> None:
        """Drop conditions and rules until each one that is left gains its penalty."""
        optimiser = Optimiser(draft, self._observer)
        for _ in optimiser.rounds():
            self._choose_default(draft)
            optimiser.revise(draft.pruned)

    def _trim(self, draft: ListDraft, max_rules: int) -> None:
        """Delete the rules that are missed least, a few at a time, until few enough are left."""
        while (excess := len(draft.rules) - max_rules) > 0:
            Optimiser(draft, self._observer).delete_weakest(1 + excess // 6)
            self._choose_default(draft)
            if excess <= 3:  # The rules that stay can now take over some of the lost rows.
                self._improve(draft, depths=())
        self._prune(draft)

    def _choose_default(self, draft: ListDraft) -> None:
        if len(uncovered := draft.uncovered()):
            draft.set_default(default_class(self._data, uncovered, self._only_class))

    def _draft(self, rules: Sequence[ListRule], default: int, search: Search) -> ListDraft:
        draft = ListDraft(self._candidates, default, self._objective, search)
        for position, rule in enumerate(rules):
            draft.insert(position, rule)
        return draft


def _summary(draft: ListDraft) -> str:
    return f"{len(draft.rules)} rules, {draft.correct():g} rows right, score {draft.score():z.1f}."


def _terms(draft: ListDraft) -> int:
    return sum(condition.terms for rule in draft.rules for condition in rule.conditions)


def _confidence(rule: ListRule, data: TrainingData) -> float:
    """Return Laplace's estimate of a rule's accuracy, if no rule stood above it."""
    covered = data.class_weights(rule.rows)
    return float((covered[rule.code] + 1) / (covered.sum() + 2))


def _expected_error(draft: ListDraft) -> float:
    """Estimate the error on new rows, as if each term had fitted one training row by luck."""
    total = float(draft.data.class_weights().sum())
    return min(1.0, (total - draft.correct() + _terms(draft) + 1) / (total + 2))


def _contenders(drafts: list[ListDraft]) -> list[ListDraft]:
    """Return the best list, and any whose mistakes and penalties come to not much more."""
    total = float(drafts[0].data.class_weights().sum())
    losses = [total - draft.score() for draft in drafts]
    return [d for d, loss in zip(drafts, losses, strict=True) if loss <= CLOSE * min(losses)]


def _other_orders(order: list[int], draft: ListDraft) -> list[list[int]]:
    """Put last the classes that took the most conditions, since one may be the best default."""
    cost = dict.fromkeys(order, 0.0)
    for rule in draft.rules:
        cost[rule.code] += draft.penalty(rule)
    cost[order[-1]] = -1
    *easy, harder, hardest = sorted(order, key=cost.__getitem__)
    others = [*easy, harder, hardest], [*easy, hardest, harder]
    return [other for other in others if other != order]


def _stands_out_from_noise(draft: ListDraft) -> bool:
    """Tell whether some rule, or start of a rule, saves its whole description length."""
    data = draft.data
    if (totals := data.by_class(data.support)).sum() < TOO_FEW_TO_TEST:
        return True
    for rule in draft.rules:
        for length in range(1, len(rule.conditions) + 1):
            start = draft.rule(rule.conditions[:length], rule.code)
            covered = data.by_class(data.support, start.rows)
            p, all_p = covered[rule.code], totals[rule.code]
            bits = evidence(p, covered.sum() - p, all_p, totals.sum() - all_p)
            if bits >= draft.objective.length.of(start.conditions):
                return True
    return False


def _stabilise_thresholds(draft: ListDraft) -> None:
    for position in range(len(draft.rules)):
        rule = draft.pop(position)
        conditions = with_stable_thresholds(rule.conditions, draft.stakes(rule.code, position))
        draft.insert(position, draft.rule(conditions, rule.code))
