"""Choose among the old and the fresh rules of a model whose heads are numbers."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from rulecover.learning.local_search import Draft, Insertion, Optimiser
from rulecover.learning.observer import Observer
from rulecover.model.model import RuleModel
from rulecover.model.rule import Basis, Rule

CONTRADICTION = 4
"""The log-likelihood, in nats, that the number in a head must gain by moving."""
NEW_TERM, NEW_TERM_SHARE = 4, 0.001
"""What a new term must gain: so many nats, and this share of what there is to explain."""
LEAST_GAIN_AFRESH = 0.003
"""Conditions are replaced only if learning afresh would gain this much AUC or R²."""
MAX_ROUNDS = 3

type Part = tuple[Basis, ...]
"""Rules that are kept or replaced together: one rule, or all the bands of a column."""


class Limits(NamedTuple):
    max_rules: float
    fixed: int


class PartsDraft(Draft[Part]):
    """Its score is its log-likelihood, less a penalty for what the old model did not have."""

    def __init__(self, old: RuleModel, fresh: RuleModel) -> None:
        self.old, self._fresh = old, fresh
        self._per_term = NEW_TERM - NEW_TERM_SHARE * self.likelihood(())
        self._scores: dict[Part, float] = {}
        self.rules: list[Part] = []

    def parts(self, model: RuleModel) -> list[Part]:
        return [(Basis.of(rule),) for rule in model.rules]

    @abstractmethod
    def likelihood(self, bases: Part) -> float:
        """Return the log-likelihood of some rules, with the heads that suit them best."""

    @abstractmethod
    def quality(self, bases: Part) -> float:
        """Return the AUC or the R² of the same."""

    @abstractmethod
    def with_heads(self, bases: Part) -> list[Rule]:
        """Keep each old rule's head unless the data contradicts it, and fit the others."""

    def score(self, parts: Sequence[Part]) -> float:
        if (bases := sum(parts, ())) not in self._scores:
            new = {c for basis in bases for c in basis.conditions} - set(self.old.conditions)
            added = set(bases) - set(map(Basis.of, self.old.rules))
            terms = max(sum(condition.terms for condition in new), len(added))
            self._scores[bases] = self.likelihood(bases) - self._per_term * terms
        return self._scores[bases]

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

    def updated(self, limits: Limits) -> list[Rule]:
        before, proposals = self.parts(self.old), self.parts(self._fresh)
        self._fixed, self._heads = limits.fixed, self.with_heads(sum(before, ()))
        is_behind = (
            self.quality(sum(proposals, ())) > self.quality(sum(before, ())) + LEAST_GAIN_AFRESH
        )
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
        saved = {(Basis.of(rule), str(rule.head)) for rule in self.old.rules}
        is_intact = all(
            (Basis.of(r), str(r.head)) in saved for r in self._heads if Basis.of(r) in part
        )
        return -1 if is_intact and part in self.parts(self.old) else 2

    def _clashes(self, part: Part, other: Part) -> bool:
        return part == other


def freed(size: int, new: list[int], value_of: Callable[[list[int]], float]) -> list[int]:
    """Return the rules whose numbers are to be fitted again, while the others are held.

    They are the new rules, and then, one at a time, the old one that gains most if that is much.
    """
    free, value = new, value_of(new)
    while trials := {at: value_of([*free, at]) for at in range(size) if at not in free}:
        if trials[best := max(trials, key=trials.__getitem__)] < value + CONTRADICTION:
            break
        free, value = [*free, best], trials[best]
    return free
