"""Rules that are so alike that one might do the work of two."""

from collections.abc import Iterator

from rulecover.learning.compact.working_list import Entry
from rulecover.model.conditions import Condition, Conditions, InSet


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


def copies(entries: list[Entry]) -> list[Entry]:
    """The rules that say nothing that a later one of their class would not."""
    return [
        narrow
        for at, narrow in enumerate(entries)
        if any(
            broad.code == narrow.code
            and all(any(own.implies(c) for own in narrow.conditions) for c in broad.conditions)
            for broad in entries[at + 1 :]
        )
    ]


def _either(first: Condition, second: Condition) -> Condition | None:
    """The tightest condition that holds wherever one of the two does."""
    if first.feature != second.feature:
        return None
    if first.implies(second) or second.implies(first):
        return second if first.implies(second) else first
    if not (isinstance(first, InSet) and isinstance(second, InSet) and first.labels):
        return None
    if not (first.negated or second.negated):
        return InSet(first.feature, tuple(dict.fromkeys(first.values + second.values)))
    barred, other = (first, second) if first.negated else (second, first)
    still = tuple(value for value in barred.values if (value in other.members) == other.negated)
    return InSet(first.feature, still, negated=True) if still else None
