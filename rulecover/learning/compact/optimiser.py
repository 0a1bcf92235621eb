"""Improve a whole rule list by local search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.compact.goals import Profit
from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.compact.rule_edits import affirmed, retuned, shortened
from rulecover.learning.compact.working_list import Entry, WorkingList
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, learn_one_rule
from rulecover.rules.conditions import Conditions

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

    def improve(self, draft: WorkingList, passes: int, places: Sequence[float]) -> None:
        """Revise each rule, then try new ones at `places`: 0 is the top of the list, 1 its end."""
        for _ in range(passes):
            before, entries = self.objective.score(draft), list(draft.entries)
            for done, entry in enumerate(entries):
                self._revise(draft, entry)
                self.observer.advanced("Optimising", done, len(entries))
            self._choose_default(draft)
            for code in self.classes:
                for place in places:
                    while self._add(draft, code, int(place * len(draft.entries))):
                        pass
            self.observer.remark(f"After a pass: {self.summary(draft)}")
            if self.objective.score(draft) <= before + 1e-9:
                return

    def settle(self, draft: WorkingList) -> None:
        """Of the wordings that fit the training rows about as well, take the safest."""
        for position in range(len(draft.entries)):
            entry = draft.pop(position)
            root = self._stakes(draft, entry.code, position)
            rule = root.with_conditions(*affirmed(root.with_conditions(*entry.conditions)))
            conditions = retuned(rule, root, self.objective, SOFTNESS_ROWS)
            draft.insert(position, self._changed(draft, entry, conditions, "Settle"))

    def tidy(self, draft: WorkingList) -> None:
        """Drop conditions and rules until each one that is left pays its way."""
        size = -1
        while size != (size := draft.condition_count):
            self._choose_default(draft)
            for position in reversed(range(len(draft.entries))):
                entry = draft.pop(position)
                root = self._stakes(draft, entry.code, position)
                conditions = shortened(entry.conditions, root, self.objective)
                entry = self._changed(draft, entry, conditions, "Shorten")
                if self._gains(draft, entry)[position] > self.objective.price(conditions):
                    draft.insert(position, entry)
                else:
                    self._tell(f"Delete {draft.rule(entry)}")

    def trim(self, draft: WorkingList, most: int) -> None:
        """Delete the rules that are missed least, a few at a time, until few enough are left."""
        while (excess := len(draft.entries) - most) > 0:
            worth = {}
            for position in range(len(draft.entries)):
                entry = draft.pop(position)
                worth[entry] = draft.gains(entry)[position] - self.objective.price(entry.conditions)
                draft.insert(position, entry)
            for entry in sorted(worth, key=worth.__getitem__)[: 1 + excess // 6]:
                self._tell(f"Delete, to meet --max-rules, {draft.rule(entry)}")
                draft.pop(draft.entries.index(entry))
            self._choose_default(draft)
            if excess <= 3:  # The rules that stay can now take over some of the lost rows.
                self.improve(draft, passes=1, places=())

    def _revise(self, draft: WorkingList, entry: Entry) -> None:
        """Take a rule out; put back the best of it, its extension and a regrown rule, if any."""
        position = draft.entries.index(entry)
        draft.pop(position)
        goal, root = Profit(self.objective), self._stakes(draft, entry.code, position)
        best = own = self._pruned(entry.conditions, root)
        for start in (own, root):
            found = learn_one_rule(start, goal, self.search, _UNSEEN, rival=best)
            if found is not best:
                best = max(best, self._pruned(found.conditions, root), key=goal.merit)
        for conditions in dict.fromkeys([retuned(best, root, self.objective), own.conditions]):
            new = self._changed(draft, entry, conditions, "Revise")
            if (placed := self._place(draft, new, position)) is not None:
                if placed != position:
                    self._tell(f"Move to place {placed + 1}: {draft.rule(new)}")
                return
        self._tell(f"Delete {draft.rule(new)}")

    def _add(self, draft: WorkingList, code: int, position: int) -> bool:
        root = self._stakes(draft, code, position)
        goal = Profit(self.objective)
        rule = learn_one_rule(root, goal, self.search, _UNSEEN)
        if goal.merit(rule)[0] <= 0:
            return False
        entry = draft.entry(
            retuned(self._pruned(rule.conditions, root), root, self.objective), code
        )
        if (placed := self._place(draft, entry, position)) is not None:
            self._tell(f"Insert at place {placed + 1}: {draft.rule(entry)}")
        return placed is not None

    def _place(self, draft: WorkingList, entry: Entry, position: int) -> int | None:
        """Insert a rule where it gains most, if it is worth having there."""
        gains = self._gains(draft, entry)
        if gains.max() > gains[position]:
            position = int(gains.argmax())
        if gains[position] <= self.objective.price(entry.conditions):
            return None
        if draft.evidence(entry, position) < self.objective.prices.evidence_needed(
            entry.conditions
        ):
            return None
        draft.insert(position, entry)
        return position

    def _gains(self, draft: WorkingList, entry: Entry) -> Floats:
        gains = draft.gains(entry)
        if self.search.min_coverage:
            gains[draft.coverages(entry) < self.search.min_coverage] = -np.inf
        return gains

    def _stakes(self, draft: WorkingList, code: int, position: int) -> Cover:
        return Cover.root(self.candidates, *draft.stakes(code, position))

    def _pruned(self, conditions: Conditions, root: Cover) -> Cover:
        return root.with_conditions(*shortened(conditions, root, self.objective))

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
            draft.set_default(self.objective.default(draft.examples, uncovered))

    def _tell(self, edit: str) -> None:
        self.observer.remark(f"  {edit}")
