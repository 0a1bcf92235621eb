"""Change a model as little as the data justifies.

A model is learned afresh, but only as a source of proposals. The old rules are then edited by the
usual optimiser, under a penalty that falls on new conditions alone.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from rulecover.arrays import Floats, total
from rulecover.datasets.training import TrainingData
from rulecover.learning.binary.rates import rounded_rate, smoothed
from rulecover.learning.compact.decision_list import DecisionList, ListRule
from rulecover.learning.compact.objective import Objective
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.local_search import Draft, Insertion, Optimiser
from rulecover.learning.logistic import RIDGE, fit_logistic, log_likelihood
from rulecover.learning.observer import Observer
from rulecover.model.bands import rules_by_feature
from rulecover.model.conditions import Conditions
from rulecover.model.matching import all_matches
from rulecover.model.metrics import Ranking
from rulecover.model.model import RuleModel
from rulecover.model.rule import Head, PointsHead, ProbabilityHead, Rule
from rulecover.model.scorecards import BinaryCard

CONTRADICTION = 4
"""The log-likelihood, in nats, that a risk or points must gain by moving."""
NEW_TERM, NEW_TERM_SHARE = 4, 0.001
"""What a new term must gain: so many nats, and this share of the table's entropy."""
LEAST_AUC_GAIN = 0.003
"""Conditions are replaced only if learning afresh would gain this much."""
MAX_ROUNDS = 3
DEAD_ROWS = 4
"""A rule that covers no row is dead only if it should have covered at least so many."""

Part: TypeAlias = tuple[Conditions, ...]
"""Rules that are kept or replaced together: one rule, or all the bands of a column."""


def updated_rules(old: RuleModel, fresh: RuleModel, data: TrainingData, fixed: int) -> list[Rule]:
    """Return the new rules with the default last. The first `fixed` keep their conditions."""
    counts = data.count(old)
    expected = data.by_class(data.counts).sum() / (old.rows or np.inf)
    alive = [
        rule
        for at, (rule, rows) in enumerate(zip(old.rules, counts.fired(), strict=False))
        if rows or at < fixed or (rule.counts and rule.counts.covered * expected < DEAD_ROWS)
    ]
    old = replace(old, rules=tuple(alive))
    most = old.settings.get("max-rules")
    limits = _Limits(most if isinstance(most, int) else np.inf, fixed)
    if "probability" not in old.outputs:
        return _updated_list(old, fresh, data.normalised(balance="balance" in old.settings), limits)
    data = data.one_against_the_rest(data.class_code(str(old.positive))).normalised()
    draft = (_Risks if old.aggregation.order_matters else _Points)(old, fresh, data)
    return draft.updated(limits)


class _Limits(NamedTuple):
    max_rules: float
    fixed: int


class _Classes(DecisionList, Draft[ListRule]):
    """A list of classes, in which an old rule costs nothing to keep."""

    def __init__(self, old: RuleModel, start: RuleModel, candidates: Candidates) -> None:
        super().__init__(candidates, candidates.data.class_code(start.default.label))
        self._old = {(frozenset(rule.conditions), rule.label) for rule in old.rules}
        self._objective = Objective.of(candidates, 1)
        for rule in start.rules:
            self.insert(len(self.rules), self.of(rule))

    def of(self, rule: Rule) -> ListRule:
        return self.rule(rule.conditions, self.data.class_code(rule.label))

    def is_old(self, rule: ListRule) -> bool:
        return (frozenset(rule.conditions), self.data.classes[rule.code]) in self._old

    def penalty(self, rule: ListRule) -> float:
        return 2 * self._objective.penalties[rule.code].of(rule.conditions)

    def score(self) -> float:
        return self.correct() - sum(self.penalty(r) for r in self.rules if not self.is_old(r))

    def best_insertion(self, rule: ListRule, position: int) -> Insertion[ListRule]:
        gains, penalty = self.gains(rule), self.penalty(rule)
        if self.is_old(rule):  # It stays where it is, unless it does real harm there.
            return Insertion(rule, position, gains.item(position) + penalty / 2)
        position = len(gains) - 1 - int(gains[::-1].argmax())
        return Insertion(rule, position, gains.item(position) - penalty)

    def describe(self, rule: ListRule) -> str:
        return ""


def _updated_list(
    old: RuleModel, fresh: RuleModel, data: TrainingData, limits: _Limits
) -> list[Rule]:
    candidates = Candidates(data, Language(bins=16))
    draft, rival = (_Classes(old, start, candidates) for start in (old, fresh))
    optimiser = Optimiser(draft, Observer(), *limits)
    optimiser.revise(lambda rule, _: [rule])
    proposals = [rule for rule in rival.rules if not draft.is_old(rule)]
    for rule in proposals:
        optimiser.grow([(rule, 0)].copy)
    optimiser.revise(lambda rule, _: [rule])
    left = data.class_weights(draft.uncovered())
    if left.max() - left[draft.default] > 2 * np.sqrt(left.sum()):
        draft.set_default(int(left.argmax()))
    best = max((draft, rival), key=_Classes.score)
    rules = [Rule(rule.conditions, Head(data.classes[rule.code])) for rule in best.rules]
    return [*rules, Rule((), Head(data.classes[best.default]))]


class _Binary(Draft[Part]):
    """A risk list or a scorecard, counted once by the patterns of all old and fresh rules."""

    def __init__(self, old: RuleModel, fresh: RuleModel, data: TrainingData) -> None:
        self.old, self._fresh = old, fresh
        premises = list(dict.fromkeys(r.conditions for r in (*old.rules, *fresh.rules)))
        patterns, pattern_of_row = all_matches(premises, data.table)
        self._holds = dict(zip(premises, patterns.T, strict=True))
        # In a sample, the evidence is that of its own rows.
        scale = min(1, total(data.support, np.arange(data.size)) / data.class_weights().sum())
        sums = np.bincount(2 * pattern_of_row + data.actual, data.weights, 2 * len(patterns))
        self.p, self.n = sums.reshape(-1, 2).T * (scale if data.is_sample else 1)
        self._per_term = NEW_TERM - NEW_TERM_SHARE * self._fit(())[0]
        self._fits: dict[Part, float] = {}
        self.rules: list[Part] = []

    def holds(self, premises: Part) -> Floats:
        """Return which rules hold for each pattern. The default always does."""
        return np.column_stack([*(self._holds[x] for x in premises), np.ones(len(self.p))])

    @abstractmethod
    def parts(self, model: RuleModel) -> list[Part]: ...

    @abstractmethod
    def _fit(self, premises: Part) -> tuple[float, Floats]:
        """Return the log-likelihood of some rules, and each pattern's log-odds."""

    @abstractmethod
    def with_heads(self, premises: Part) -> list[Rule]:
        """Keep each old rule's head unless the data contradicts it, and fit the others."""

    def score(self, parts: Sequence[Part]) -> float:
        premises = tuple(premise for part in parts for premise in part)
        if premises not in self._fits:
            new = {c for premise in premises for c in premise} - set(self.old.conditions)
            added = set(premises) - {rule.conditions for rule in self.old.rules}
            terms = max(sum(condition.terms for condition in new), len(added))
            self._fits[premises] = self._fit(premises)[0] - self._per_term * terms
        return self._fits[premises]

    def insert(self, position: int, rule: Part) -> None:
        self.rules.insert(position, rule)

    def pop(self, position: int) -> Part:
        return self.rules.pop(position)

    def describe(self, rule: Part) -> str:
        return ""

    def best_insertion(self, rule: Part, position: int) -> Insertion[Part]:
        parts = self.rules
        if any(self._clashes(rule, other) for other in parts):
            return Insertion(rule, position, 0)
        is_free = self.old.aggregation.order_matters and rule not in self.parts(self.old)
        places = range(self._fixed, len(parts) + 1) if is_free else [position]
        gains = [self.score([*parts[:at], rule, *parts[at:]]) - self.score(parts) for at in places]
        return Insertion(rule, places[int(np.argmax(gains))], max(gains) - self._least_gain(rule))

    def updated(self, limits: _Limits) -> list[Rule]:
        before, proposals = self.parts(self.old), self.parts(self._fresh)
        self._fixed, self._heads = limits.fixed, self.with_heads(sum(before, ()))
        is_behind = self._auc(proposals) > self._auc(before) + LEAST_AUC_GAIN
        offered, results = before + proposals if is_behind else [], []
        for start in [before, proposals] if is_behind else [before]:
            self.rules = list(start)
            optimiser = Optimiser(self, Observer(), limits.max_rules, limits.fixed)
            for _ in islice(optimiser.rounds(), MAX_ROUNDS):
                optimiser.revise(lambda part, _: [part, *offered])
                optimiser.grow(lambda: ((part, len(self.rules)) for part in offered))
            results += [self.rules] * (
                sum(map(len, self.rules)) <= max(limits.max_rules, len(self.old.rules))
            )
        return self.with_heads(sum(max(results, key=self.score, default=before), ()))

    def _least_gain(self, part: Part) -> float:
        """Return what a part must gain. An old one whose heads still fit need gain nothing."""
        saved = {(rule.conditions, str(rule.head)) for rule in self.old.rules}
        is_intact = all(
            (r.conditions, str(r.head)) in saved for r in self._heads if r.conditions in part
        )
        return -1 if is_intact and part in self.parts(self.old) else 2

    def _clashes(self, part: Part, other: Part) -> bool:
        return part == other

    def _auc(self, parts: Sequence[Part]) -> float:
        log_odds = self._fit(sum(parts, ()))[1]
        ranking = Ranking.of(np.column_stack([log_odds.round(6), self.p, self.p + self.n]))
        return ranking.auc if ranking.has_both_classes else 0.5


class _Risks(_Binary):
    def parts(self, model: RuleModel) -> list[Part]:
        return [(rule.conditions,) for rule in model.rules]

    def _sums(self, premises: Part) -> tuple[Floats, Floats, Floats]:
        """Return each pattern's first rule, and each rule's p and n."""
        first, size = self.holds(premises).argmax(axis=1), len(premises) + 1
        return first, np.bincount(first, self.p, size), np.bincount(first, self.n, size)

    def _fit(self, premises: Part) -> tuple[float, Floats]:
        first, p, n = self._sums(premises)
        log_odds = np.log(np.divide(*smoothed(p, n)))
        return round(float(log_likelihood(log_odds, p, n)), 6), log_odds[first]

    def with_heads(self, premises: Part) -> list[Rule]:
        _, p, n = self._sums(premises)
        saved, rules = {rule.conditions: rule.probability for rule in self.old.with_default}, []
        for premise, hits, misses, odds in zip(
            (*premises, ()), p, n, np.divide(*smoothed(p, n)), strict=True
        ):
            risk, fitted = saved.get(premise), odds / (1 + odds)
            old, new = (np.clip(x or 0, 1e-9, 1 - 1e-9) for x in (risk, fitted))
            gain = hits * np.log(new / old) + misses * np.log((1 - new) / (1 - old))
            if risk is None or gain > CONTRADICTION:
                risk = rounded_rate(fitted, 2)
            rules.append(Rule(premise, ProbabilityHead(str(self.old.positive), risk)))
        return rules


class _Points(_Binary):
    def parts(self, model: RuleModel) -> list[Part]:
        premises = [rule.conditions for rule in model.rules]
        kept = model.settings.get("keep", 0)
        start = kept if isinstance(kept, int) else 0
        groups = {at: own for own in rules_by_feature(premises[start:]).values() for at in own}
        positions = dict.fromkeys(
            tuple(groups.get(at, [at])) for at in range(len(premises) - start)
        )
        return [(x,) for x in premises[:start]] + [
            tuple(premises[start + at] for at in own) for own in positions
        ]

    def _clashes(self, part: Part, other: Part) -> bool:
        """Tell whether two parts are bands of one column, unless the old model had both."""
        shared = rules_by_feature(part).keys() & rules_by_feature(other).keys()
        return part == other or (bool(shared) and not {part, other} <= set(self.parts(self.old)))

    def _fit(self, premises: Part) -> tuple[float, Floats]:
        design = self.holds(premises)
        coefficients, likelihood = fit_logistic(design, self.p, self.n, RIDGE)
        return likelihood, design @ coefficients

    def with_heads(self, premises: Part) -> list[Rule]:
        """Free the points that gain most by moving, one at a time, while that gain is large."""
        assert isinstance(self.old.aggregation, BinaryCard)
        scale, design = self.old.aggregation.scale, self.holds(premises)
        saved = {rule.conditions: rule.points or 0 for rule in self.old.with_default}
        points = np.array([saved.get(premise, 0) for premise in (*premises, ())], float)
        origin = np.append(np.zeros(len(premises)), scale.even_score)
        before = (points - origin) * scale.log_odds_per_point

        def fitted(free: list[int]) -> tuple[Floats, float]:
            """Fit these rules and the start, with the others held at their old points."""
            held, own = before.copy(), [*free, len(premises)]
            held[own] = 0
            held[own], _ = fit_logistic(
                design[:, own], self.p, self.n, RIDGE, before[own], design @ held
            )
            return held, float(log_likelihood(design @ held, self.p, self.n))

        free = [at for at, premise in enumerate(premises) if premise not in saved]
        after, value = fitted(free)
        while others := [at for at in range(len(premises)) if at not in free]:
            best = max(others, key=lambda at: fitted([*free, at])[1])
            if (trial := fitted([*free, best]))[1] < value + CONTRADICTION:
                break
            free, (after, value) = [*free, best], trial
        if value > log_likelihood(design @ before, self.p, self.n) + CONTRADICTION or free:
            points = np.rint(after / scale.log_odds_per_point + origin)
        heads = (PointsHead(str(self.old.positive), int(x), scale.direction) for x in points)
        return list(map(Rule, (*premises, ()), heads))
