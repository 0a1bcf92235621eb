"""Edit the conditions of one rule, given what each row is worth to it."""

from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Array
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover
from rulecover.model.conditions import Comparison, Condition, Conditions, InSet
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import Quantity

SHARP_EDGE = 10
"""A cut that gains this many nats over a round one is a real boundary, and not luck."""
NEAR_ROWS = 2
"""A cut that gets about this many more rows wrong is nearly as good as the best."""


@dataclass(frozen=True, eq=False)
class Stakes:
    """The rows that a rule would help or harm by covering them. `candidates` weighs them."""

    candidates: Candidates
    signs: Array
    """1 for a row that it would help, -1 for one that it would harm, and 0 for any other."""

    @classmethod
    def of(cls, candidates: Candidates, gains: Array) -> Stakes:
        return cls(candidates.reweighted(np.abs(gains)), np.sign(gains))

    def cover(self, conditions: Conditions = ()) -> Cover:
        """Return a rule with the rows that it helps as positives, and the others as negatives."""
        rows = self.candidates.covers(conditions).nonzero()[0]
        signs = self.signs.take(rows)
        sides = rows.compress(signs > 0), rows.compress(signs < 0)
        return Cover.root(self.candidates, *sides, conditions=conditions)


def without_each(rule: Conditions) -> list[Conditions]:
    """Return the rule without its first condition, without its second, and so on."""
    return [rule[:at] + rule[at + 1 :] for at in range(len(rule))]


def with_best_thresholds(rule: Conditions, stakes: Stakes) -> Conditions:
    """Move each threshold from its bin's edge to the best cut on raw values, if it gains."""
    gain = None
    for at, condition in enumerate(rule):
        # Where each value has a bin, the search has tried every cut.
        if isinstance(condition, Comparison) and stakes.candidates.is_binned(condition):
            if gain is None:
                gain = (cover := stakes.cover(rule)).p - cover.n
            cuts = stakes.cover(without_each(rule)[at]).cuts(condition)
            if (cut := cuts.best(cuts.p - cuts.n)) and cut.score >= gain:
                rule, gain = (*rule[:at], cut.condition, *rule[at + 1 :]), cut.score
    return rule


def with_sharp_thresholds(
    rule: Conditions, stakes: Stakes, edges: dict[tuple[Feature, Quantity], Quantity]
) -> Conditions:
    """Move a threshold only if that gains much, and then to the roundest of the likely cuts.

    `edges` collects the moves. A later rule follows one of them unless it then loses much.
    """

    def gain_with(at: int, condition: Condition) -> float:
        cover = stakes.cover((*rule[:at], condition, *rule[at + 1 :]))
        return cover.p - cover.n

    for at, old in enumerate(rule):
        if isinstance(old, Comparison) and stakes.candidates.is_binned(old):
            new = replace(old, value=edges.get((old.feature, old.value), old.value))
            new = new if gain_with(at, new) > gain_with(at, old) - SHARP_EDGE / 3 else old
            cuts = stakes.cover(without_each(rule)[at]).cuts(old)
            gains = cuts.p - cuts.n
            if gains.max(initial=0) >= gain_with(at, new) + SHARP_EDGE and (
                cut := cuts.central(gains, 1, SHARP_EDGE / 3)
            ):
                new = cut.condition
                edges.setdefault((old.feature, old.value), new.value)
            rule = (*rule[:at], new, *rule[at + 1 :])
    return rule


def with_stable_thresholds(rule: Conditions, stakes: Stakes) -> Conditions:
    """Move each threshold to a round value amid the cuts that do nearly as well as the best.

    In a sample, move it to the roundest of them, since the real boundary may well be round.
    """
    data = stakes.candidates.data
    # A light class's rows must not count as next to nothing, or a cut would drift among them.
    row_weights = data.class_weights() / np.maximum(data.by_class(data.counts), 1e-9)
    tolerance = NEAR_ROWS * row_weights[row_weights > 0].min()
    gain = (cover := stakes.cover(rule)).p - cover.n
    for at, condition in enumerate(rule):
        if isinstance(condition, Comparison):
            cuts = stakes.cover(without_each(rule)[at]).cuts(condition)
            gains = cuts.p - cuts.n
            # A threshold may also serve to shut out missing values, which no cut can match.
            if (best := cuts.best(gains)) and best.score >= gain:
                cut = cuts.roundest(gains) if data.is_sample else cuts.central(gains, tolerance)
                gain, _, moved = cut or best
                rule = (*rule[:at], moved, *rule[at + 1 :])
    return rule


def generalisation(first: Conditions, second: Conditions) -> Conditions:
    """Return the tightest conditions that hold wherever one of two rules does."""
    return tuple(dict.fromkeys(filter(None, (_either(a, b) for a in first for b in second))))


def _either(first: Condition, second: Condition) -> Condition | None:
    """Return the tightest condition that holds wherever one of the two does."""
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
