"""Local search over a set of rules: add, revise and delete, while an objective's score rises."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, Protocol, TypeVar

from rulecover.learning.observer import Observer
from rulecover.model.conditions import Conditions, InSet, phrases

Rules = tuple[Conditions, ...]


class Scored(Protocol):
    @property
    def rules(self) -> Rules: ...

    @property
    def score(self) -> float:
        """The log-likelihood, less the prices."""


D = TypeVar("D", bound=Scored)


class Objective(ABC, Generic[D]):
    """D is a draft: some rules with the best probabilities or points for them."""

    @abstractmethod
    def without(self, draft: D, position: int) -> D: ...

    @abstractmethod
    def including(self, draft: D, rule: Conditions) -> D:
        """With one more rule, wherever it does best."""

    @abstractmethod
    def proposals(self, draft: D, near: Conditions | None, position: int) -> Iterable[Conditions]:
        """Promising rules to add. `near` is one that was just taken out, from `position`."""


@dataclass(frozen=True)
class Optimiser(Generic[D]):
    objective: Objective[D]
    observer: Observer
    most_rules: float
    fixed: int = 0
    """The first so many rules are not the optimiser's to touch."""

    def optimise(self, draft: D, passes: int) -> D:
        draft = self.grow(draft)
        for _ in range(passes):
            before = draft.score
            if (draft := self.merge(self.revise(draft))).score <= before + 1e-6:
                break
            draft = self.grow(draft)
        return draft

    def grow(self, draft: D) -> D:
        while len(draft.rules) < self.most_rules:
            better = self._best(draft, self.objective.proposals(draft, None, 0))
            if better.score <= draft.score + 1e-6:
                break
            draft = self._told(draft, better)
        return draft

    def revise(self, draft: D) -> D:
        """Take each rule out; put back the best of it, a shorter or a new one, or nothing."""
        for done, rule in enumerate(rules := draft.rules[self.fixed :]):
            if rule not in draft.rules:
                continue
            position = draft.rules.index(rule)
            rest = self.objective.without(draft, position)
            better = self._best(rest, [*self.objective.proposals(rest, rule, position)])
            if better.score > draft.score + 1e-6:
                draft = self._told(draft, better)
            self.observer.advanced("Optimising", done, len(rules))
        return draft

    def merge(self, draft: D) -> D:
        """Two tests of one column's labels may be a long way to say a third."""
        lone = [r for r in draft.rules[self.fixed :] if len(r) == 1 and isinstance(r[0], InSet)]
        for pair in combinations(lone, 2):
            if pair[0][0].feature == pair[1][0].feature and set(pair) <= set(draft.rules):
                rest = draft
                for rule in pair:
                    rest = self.objective.without(rest, rest.rules.index(rule))
                better = self._best(rest, self.objective.proposals(rest, None, 0))
                draft = self._told(draft, better) if better.score > draft.score + 1e-6 else draft
        return draft

    def _best(self, draft: D, rules: Iterable[Conditions]) -> D:
        distinct = {frozenset(rule): rule for rule in rules if rule}
        return max(
            [draft, *(self.objective.including(draft, r) for r in distinct.values())],
            key=lambda d: d.score,
        )

    def _told(self, old: D, new: D) -> D:
        lines = [
            f"  {verb} IF {' AND '.join(phrases(rule))}"
            for verb, rule in _edits(old.rules, new.rules)
        ]
        self.observer.log(
            "\n".join([*lines, f"    The score rises by {new.score - old.score:.1f}."])
        )
        return new


def _edits(old: Rules, new: Rules) -> Iterator[tuple[str, Conditions]]:
    yield from (("Drop", rule) for rule in old if rule not in new)
    yield from (("Add", rule) for rule in new if rule not in old)


def less_one(rule: Conditions) -> list[Conditions]:
    return [rule[:at] + rule[at + 1 :] for at in range(len(rule))]
