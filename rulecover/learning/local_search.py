"""Improve a set of rules by local search: add, revise and delete rules while the score rises.

The compact list, the risk list and the scorecard share this optimiser. Each supplies a `Draft`,
which scores an insertion, and functions that propose rules.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from rulecover.learning.observer import Observer

R = TypeVar("R")
"""A rule, in the form that a learner works with."""

LEAST_GAIN = 1e-6
"""Anything smaller is rounding noise."""


class Insertion[R](NamedTuple):
    rule: R
    position: int
    gain: float
    """The rise in the draft's score, after the rule's penalty."""


class Draft[R](ABC):
    """A set of rules that is being edited. Its score is its fit to the rows, less its penalties."""

    rules: list[R]
    runner_up_share = 0.0
    """If set, a proposal that lost is added without a new search, provided that it still gains
    this share of what the winner did."""

    @abstractmethod
    def insert(self, position: int, rule: R) -> None: ...

    @abstractmethod
    def pop(self, position: int) -> R: ...

    @abstractmethod
    def best_insertion(self, rule: R, position: int) -> Insertion[R]:
        """Find where a rule would gain most. Of equal places, it gets the given one."""

    def has_evidence(self, insertion: Insertion[R]) -> bool:
        """Tell whether the gain is more than chance, if the penalty does not ensure that."""
        return True

    @abstractmethod
    def describe(self, rule: R) -> str:
        """Return a rule as text, for the trace."""


@dataclass(frozen=True)
class Optimiser[R]:
    draft: Draft[R]
    observer: Observer
    max_rules: float = math.inf
    fixed: int = 0
    """The number of rules at the top that must stay as they are."""

    def grow(self, propose: Callable[[], Iterable[tuple[R, int]]]) -> None:
        """Add the best of the proposed rules and places, and ask again, until none gains."""
        choices: list[tuple[R, int]] = []
        floor, share = 0.0, self.draft.runner_up_share
        while len(self.draft.rules) < self.max_rules:
            if not (share and (new := self._insert_best(choices, floor))):
                choices = list(propose())
                if not (new := self._insert_best(choices)):
                    return
                floor = share * new.gain
            self._log("Add", new.rule, f"at place {new.position + 1}, for a gain of {new.gain:.1f}")

    def revise(self, variants: Callable[[R, int], Iterable[R]]) -> None:
        """Take out each rule in turn, and put back the best of its variants, or none.

        `variants` gets a rule that was just taken out, and its place.
        """
        draft, before = self.draft, list(self.draft.rules)
        for done, old in enumerate(before[self.fixed :]):
            draft.pop(position := list(map(id, draft.rules)).index(id(old)))  # Faster than ==.
            new = self._insert_best((rule, position) for rule in variants(old, position))
            if new is None:
                self._log("Delete", old)
            elif new.rule != old:
                self._log("Revise", old, f"to {draft.describe(new.rule)}")
            elif new.position != position:
                self._log("Move", old, f"to place {new.position + 1}")
            self.observer.advanced("Optimising", done, len(before))

    def merge(self, pair: tuple[R, R], variants: Callable[[int], Iterable[R]]) -> None:
        """Put one rule in the place of two, if it gains more than they do.

        The pair is in order. `variants` is called while both are out, with the first one's place.
        """
        draft = self.draft
        first, second = map(draft.rules.index, pair)
        gain = sum(draft.best_insertion(draft.pop(at), at).gain for at in (second, first))
        if new := self._insert_best(((rule, first) for rule in variants(first)), max(gain, 0)):
            self._log("Merge two rules into", new.rule)
        else:
            draft.insert(first, pair[0])
            draft.insert(second, pair[1])

    def rounds(self) -> Iterator[None]:
        """Yield until a round leaves the rules as they have been before."""
        seen = set()
        while (rules := tuple(self.draft.rules)) not in seen:
            seen.add(rules)
            yield

    def delete_weakest(self, count: int) -> None:
        """Delete the rules that would be missed least."""
        draft, gains = self.draft, {}
        for position in range(self.fixed, len(draft.rules)):
            rule = draft.pop(position)
            gains[rule] = draft.best_insertion(rule, position).gain
            draft.insert(position, rule)
        for rule in sorted(gains, key=gains.__getitem__)[:count]:
            self._log("Delete", draft.pop(draft.rules.index(rule)), "to meet the limit on rules")

    def _insert_best(
        self, choices: Iterable[tuple[R, int]], above: float = 0
    ) -> Insertion[R] | None:
        """Insert the choice that gains most. Of those that gain the same, the first wins."""
        insertions = [self.draft.best_insertion(*choice) for choice in dict.fromkeys(choices)]
        for insertion in sorted(insertions, key=lambda insertion: -round(insertion.gain, 6)):
            if insertion.gain > above + LEAST_GAIN and self.draft.has_evidence(insertion):
                self.draft.insert(insertion.position, insertion.rule)
                return insertion
        return None

    def _log(self, verb: str, rule: R, detail: str = "") -> None:
        self.observer.log(
            f"  {verb} {self.draft.describe(rule)}" + f"\n    {detail}" * bool(detail)
        )
