"""Edits that change several rules at once, which no revision of one rule would find."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.compact.working_list import Entry, WorkingList
from rulecover.learning.wording import opposite
from rulecover.rules.conditions import Among, Condition, Conditions
from rulecover.rules.rule import Rule

MOST_FACTORS = 6


def factored(draft: WorkingList, objective: PricedAccuracy) -> tuple[Rule, WorkingList] | None:
    """Where many rules repeat a condition, one rule above them can deal with its opposite."""
    candidates, examples, entries = draft.candidates, draft.examples, draft.entries
    uses = Counter(condition for entry in entries for condition in entry.conditions)
    for shared, count in uses.most_common(MOST_FACTORS):
        if count < 2 or (other := opposite(shared, candidates)) is None:
            continue
        rows = np.flatnonzero(other.holds(examples.table))
        savings = [
            sum(objective.prices.of(c) for c in e.conditions if shared.implies(c)) for e in entries
        ]
        for code in (-examples.class_weights(rows)).argsort(kind="stable")[:2].tolist():
            profits = draft.gains(draft.entry((other,), code))[:-1] + np.cumsum(savings[::-1])[::-1]
            place = int(profits.argmax())
            if profits[place] <= objective.prices.of(other):
                continue
            guard = Rule((other,), examples.classes[code])
            rules, default = [*draft.rules()[:place], guard], draft.default
            for entry in entries[place:]:
                if not (left := tuple(c for c in entry.conditions if not shared.implies(c))):
                    default = entry.code
                    break
                rules.append(Rule(left, examples.classes[entry.code]))
            # Rows with a gap there pass neither condition, so only a count can tell.
            if objective.score(new := WorkingList(candidates, rules, default)) > objective.score(
                draft
            ):
                return guard, new
    return None


def similar_pairs(entries: list[Entry]) -> Iterator[tuple[Entry, Entry, Conditions]]:
    """Each rule with the later one of its class that is most like it, and what covers them both."""
    by_class: dict[int, list[Entry]] = {}
    for entry in entries:
        by_class.setdefault(entry.code, []).append(entry)
    for group in by_class.values():
        features = [{c.feature for c in entry.conditions} for entry in group]
        for at, entry in enumerate(group[:-1]):
            near = max(
                range(at + 1, len(group)), key=lambda other: len(features[at] & features[other])
            )
            joined = (_either(a, b) for a in entry.conditions for b in group[near].conditions)
            if 2 * len(both := tuple(dict.fromkeys(filter(None, joined)))) >= len(entry.conditions):
                yield entry, group[near], both


def _either(first: Condition, second: Condition) -> Condition | None:
    """The tightest condition that holds wherever one of the two does."""
    if first.feature != second.feature:
        return None
    if first.implies(second) or second.implies(first):
        return second if first.implies(second) else first
    if not (isinstance(first, Among) and isinstance(second, Among) and first.labels):
        return None
    if not (first.negated or second.negated):
        return Among(first.feature, tuple(dict.fromkeys(first.values + second.values)))
    barred, other = (first, second) if first.negated else (second, first)
    still = tuple(value for value in barred.values if (value in other.members) == other.negated)
    return Among(first.feature, still, negated=True) if still else None
