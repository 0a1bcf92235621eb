"""Improve a whole rule list by local search."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.compact.goals import Profit
from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.compact.pairing import copies, similar_pairs
from rulecover.learning.compact.place import Place
from rulecover.learning.compact.rule_edits import Revision, affirmed, regrouped, retuned
from rulecover.learning.compact.working_list import Entry, WorkingList
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, learn_one_rule
from rulecover.model.conditions import Conditions

SOFTNESS_ROWS = 2
_UNSEEN = Observer()  # A trace shows the optimiser's edits, not each of its many searches.


@dataclass(frozen=True)
class Optimiser:
    candidates: Candidates
    objective: PricedAccuracy
    search: Search
    classes: Sequence[int]
    """The classes that may have rules."""
    observer: Observer

    def summary(self, draft: WorkingList) -> str:
        rules, right = len(draft.entries), draft.correct()
        return f"{rules} rules, {right:g} rows right, score {self.objective.score(draft):.1f}."

    def improve(self, draft: WorkingList, places: Sequence[float]) -> None:
        """Revise each rule, then try new ones at `places`: 0 is the top of the list, 1 its end."""
        for done, entry in enumerate(entries := list(draft.entries)):
            self._revise(draft, entry)
            self.observer.advanced("Optimising", done, len(entries))
        self._choose_default(draft)
        for code, place in product(self.classes, places):
            while self._add(draft, code, int(place * len(draft.entries))):
                pass
        self.observer.log(f"After a pass: {self.summary(draft)}")

    def merge(self, draft: WorkingList) -> None:
        """Put one rule in the place of two that are alike, where that raises the score."""
        for first, second, both in similar_pairs(list(draft.entries)):
            is_gone = first not in draft.entries or second not in draft.entries
            if is_gone or len(both) > self.search.max_conditions:
                continue
            places = [draft.entries.index(entry) for entry in (first, second)]
            worth = 0.0
            for at, entry in sorted(zip(places, (first, second), strict=True), reverse=True):
                draft.pop(at)
                worth += draft.gains(entry)[at] - self.objective.price_of(entry)
            place = self._place(draft, first.code, min(places))
            start = place.cover(both)
            if self.objective.gain(start.p, 0) - place.objective.price(both[:1]) > worth:
                conditions = self._polished(self._climbed(both, place).conditions, place)
                new = draft.entry(conditions, first.code)
                if self._put(draft, new, min(places), above=worth) is not None:
                    self._tell(f"Merge two rules into {draft.rule(new)}")
                    continue
                if self._put_with_guard(draft, start, first.code, min(places), worth):
                    continue
            for at, entry in sorted(zip(places, (first, second), strict=True)):
                draft.insert(at, entry)

    def reorder(self, draft: WorkingList) -> bool:
        """A condition may only leave rows to a later rule. Drop it, and move below that one."""
        before = self.objective.score(draft)
        for entry in list(draft.entries):
            position = draft.entries.index(entry)
            draft.pop(position)
            worth = draft.gains(entry)[position] - self.objective.price_of(entry)
            own = entry.conditions
            shorter = [draft.entry(own[:at] + own[at + 1 :], entry.code) for at in range(len(own))]
            best = max(shorter, key=lambda e: draft.gains(e).max() - self.objective.price_of(e))
            if best.conditions and self._put(draft, best, position, above=worth) is not None:
                self._tell(f"Shorten and move: {draft.rule(best)}")
            elif worth > 0:
                draft.insert(position, entry)
            else:
                self._tell(f"Delete {draft.rule(entry)}")
        return self.objective.score(draft) > before + 1e-9

    def unpatch(self, draft: WorkingList) -> None:
        """A narrow copy of a rule may only make up for a wrong order. Drop it, and sort again."""
        for narrow in copies(list(draft.entries)):
            before, entries = self.objective.score(draft), list(draft.entries)
            draft.pop(entries.index(narrow))
            for entry in 2 * draft.entries:
                draft.pop(position := draft.entries.index(entry))
                gains = draft.gains(entry)
                draft.insert(
                    int(gains.argmax()) if gains.max() > gains[position] else position, entry
                )
            if self.objective.score(draft) > before:
                self._tell(f"Delete, and sort the others: {draft.rule(narrow)}")
            else:
                draft.become(entries)

    def settle(self, draft: WorkingList) -> None:
        """Of the wordings that fit the training rows about as well, take the safest."""
        data = draft.data
        # A light class's rows must not count as next to nothing, or a cut would drift among them.
        real = np.maximum(data.by_class(data.counts), 1e-9)
        softness = SOFTNESS_ROWS * min(w for w in data.class_weights() / real if w)
        for position in range(len(draft.entries)):
            entry = draft.pop(position)
            place = self._place(draft, entry.code, position)
            conditions = retuned(affirmed(place.cover(entry.conditions)), place, softness)
            draft.insert(position, self._changed(draft, entry, conditions, "Settle"))

    def tidy(self, draft: WorkingList) -> None:
        """Drop conditions and rules until each one that is left pays its way."""
        size = -1
        while size != (size := draft.terms):
            self._choose_default(draft)
            for position in reversed(range(len(draft.entries))):
                entry = draft.pop(position)
                place = self._place(draft, entry.code, position)
                conditions = Revision(entry.conditions, place).shortened()
                entry = self._changed(draft, entry, conditions, "Shorten")
                if self._gains(draft, entry)[position] > self.objective.price_of(entry):
                    draft.insert(position, entry)
                else:
                    self._tell(f"Delete {draft.rule(entry)}")

    def trim(self, draft: WorkingList, most: int) -> None:
        """Delete the rules that are missed least, a few at a time, until few enough are left."""
        while (excess := len(draft.entries) - most) > 0:
            worth = {}
            for position in range(len(draft.entries)):
                entry = draft.pop(position)
                worth[entry] = draft.gains(entry)[position] - self.objective.price_of(entry)
                draft.insert(position, entry)
            for entry in sorted(worth, key=worth.__getitem__)[: 1 + excess // 6]:
                self._tell(f"Delete, to meet --max-rules, {draft.rule(entry)}")
                draft.pop(draft.entries.index(entry))
            self._choose_default(draft)
            if excess <= 3:  # The rules that stay can now take over some of the lost rows.
                self.improve(draft, places=())

    def _revise(self, draft: WorkingList, entry: Entry) -> None:
        """Take a rule out, and put back its best neighbour, if that is worth having."""
        position = draft.entries.index(entry)
        draft.pop(position)
        place = self._place(draft, entry.code, position)
        revision = Revision(entry.conditions, place)
        own, profit = revision.shortened(), revision.profit
        climbed = revision.climbed(self.search.max_conditions)
        best = climbed if revision.profit > profit else own
        for conditions in dict.fromkeys([self._polished(best, place), own]):
            new = self._changed(draft, entry, conditions, "Revise")
            if (placed := self._put(draft, new, position)) is not None:
                if placed != position:
                    self._tell(f"Move to place {placed + 1}: {draft.rule(new)}")
                return
        self._tell(f"Delete {draft.rule(new)}")

    def _add(self, draft: WorkingList, code: int, position: int, *, quietly: bool = False) -> bool:
        place = self._place(draft, code, position)
        rule = learn_one_rule(place.cover(), Profit(place.objective), self.search, _UNSEEN)
        if not rule.conditions or (found := self._climbed(rule.conditions, place)).profit <= 0:
            return False
        entry = draft.entry(self._polished(found.conditions, place), code)
        if (placed := self._put(draft, entry, position)) is not None and not quietly:
            self._tell(f"Insert at place {placed + 1}: {draft.rule(entry)}")
        return placed is not None

    def _put_with_guard(
        self, draft: WorkingList, rule: Cover, code: int, position: int, above: float
    ) -> bool:
        """Insert a broad rule, if a new one above it can save the rows that it would break."""
        victim = int(draft.data.class_weights(rule.negatives.rows()).argmax())
        if not (rule.n and victim in self.classes):
            return False
        before, broad = self.objective.score(draft), draft.entry(rule.conditions, code)
        old = set(draft.entries)
        draft.insert(position, broad)
        is_guarded = self._add(draft, victim, position, quietly=True)
        if is_guarded and self.objective.score(draft) > before + max(above, 0):
            (guard,) = set(draft.entries) - old - {broad}
            self._tell(f"Merge two rules into {draft.rule(broad)}\n    below {draft.rule(guard)}")
            return True
        for entry in [entry for entry in draft.entries if entry not in old]:
            draft.pop(draft.entries.index(entry))
        return False

    def _put(self, draft: WorkingList, entry: Entry, position: int, above: float = 0) -> int | None:
        """Insert a rule where it gains most, if it is worth having there."""
        gains = self._gains(draft, entry)
        if gains.max() > gains[position]:
            position = int(gains.argmax())
        if gains[position] <= self.objective.price_of(entry) + max(above, 0):
            return None
        needed = self.objective.prices.evidence_needed(entry.conditions)
        if draft.evidence(entry, position) < needed:
            return None
        draft.insert(position, entry)
        return position

    def _gains(self, draft: WorkingList, entry: Entry) -> Floats:
        gains = draft.gains(entry)
        if self.search.min_coverage:
            gains[draft.coverages(entry) < self.search.min_coverage] = -np.inf
        return gains

    def _place(self, draft: WorkingList, code: int, position: int) -> Place:
        return Place(self.candidates, draft.stakes(code, position), self.objective.by_class[code])

    def _climbed(self, conditions: Conditions, place: Place) -> Revision:
        revision = Revision(conditions, place)
        revision.climbed(self.search.max_conditions)
        return revision

    def _polished(self, conditions: Conditions, place: Place) -> Conditions:
        return retuned(regrouped(conditions, place), place)

    def _changed(
        self, draft: WorkingList, entry: Entry, conditions: Conditions, verb: str
    ) -> Entry:
        if conditions == entry.conditions:
            return entry
        new = draft.entry(conditions, entry.code)
        self._tell(f"{verb} {draft.rule(entry)}\n  {'to':>{len(verb)}} {draft.rule(new)}")
        return new

    def _choose_default(self, draft: WorkingList) -> None:
        if len(uncovered := draft.uncovered()):
            draft.set_default(self.objective.default(draft.data, uncovered))

    def _tell(self, edit: str) -> None:
        self.observer.log(f"  {edit}")
