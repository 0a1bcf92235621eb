"""Propose sets of labels. With a column's labels sorted, its best set is a prefix."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats, Mask, pooled
from rulecover.learning.counting.candidates import Candidates
from rulecover.model.conditions import InSet

FEWEST_LABELS = 4
"""With fewer, = and != say every set."""
MANY_LABELS = 6
"""With fewer, the search finds a set one label at a time, and regrouping completes it."""
SECOND_LABEL_BITS, LAST_LABEL_BITS = 5, 0.5
"""For reading. A long set is a lookup table, which nobody reads label by label."""


Scorer = Callable[[Floats, Floats], Floats]


class Proposal(NamedTuple):
    score: float
    p: float
    n: float
    condition: InSet


@lru_cache(maxsize=1000)
def set_bits(labels: int) -> Floats:
    """Return, for each size of set, how many more bits it takes to name than one label does."""
    sizes = np.arange(2, labels + 1)
    steps = np.log2(np.maximum((labels - sizes + 1) / sizes, 1))
    steps += np.maximum(SECOND_LABEL_BITS * 2 / sizes, LAST_LABEL_BITS)
    return np.concatenate([[0, 0], steps.cumsum()]).round(6)


class LabelSets:
    """It scans the prefixes of all the nominal columns at once."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._columns = [(c, t) for c, t in candidates.label_tests() if len(t) >= MANY_LABELS]
        if not self._columns:
            return
        sizes = [len(tests) for _, tests in self._columns]
        self._tests = np.concatenate([np.arange(t.start, t.stop) for _, t in self._columns])
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._column = np.repeat(np.arange(len(sizes)), sizes)
        self._start = self._starts[self._column]
        self._size = np.arange(len(self._tests)) - self._start + 1
        bits = np.concatenate([set_bits(size)[:-1] for size in sizes])
        self._cost = np.where(self._size > 2, bits * math.log(2), np.inf)
        """At a column's start plus a number of terms; sets have two or more."""

    def __bool__(self) -> bool:
        return bool(self._columns)

    def has_any(self, allowed: Mask | None) -> bool:
        return allowed is None or bool(allowed[self._tests].any())

    def best(
        self,
        p: Floats,
        n: Floats,
        label_order: Scorer,
        rank: Scorer,
        floor: float,
        most: int,
        allowed: Mask | None,
    ) -> list[Proposal]:
        """Return the best set of each of a few columns.

        Labels are sorted by `label_order`. A set's `rank` is in nats, and must exceed `floor`.
        """
        p, n = p.take(self._tests, -1), n.take(self._tests, -1)
        rows = pooled(p + n)
        # Labels that no covered row has go last, and are named by neither wording.
        order = np.lexsort((-rows, np.where(rows > 1e-9, -label_order(p, n), np.inf), self._column))
        sums = np.zeros((2, *p.shape[:-1], len(order) + 1))
        np.cumsum([p.take(order, -1), n.take(order, -1)], axis=-1, out=sums[..., 1:])
        p, n = sums[..., 1:] - sums.take(self._start, -1)
        left_out = np.add.reduceat(rows > 1e-9, self._starts).take(self._column) - self._size
        terms = np.minimum(self._size, left_out.clip(0))
        if not self._candidates.language.not_equal:
            terms = self._size * (left_out > 0)
        scores = rank(p, n) - self._cost.take(self._start + terms)
        if allowed is not None:
            scores[~allowed[self._tests]] = -np.inf
        tops = np.maximum.reduceat(scores, self._starts)
        proposals = []
        for column in (-tops).argsort(kind="stable")[:most].tolist():
            if tops[column] <= floor:
                break
            place, tests = self._columns[column]
            start = self._starts[column]
            at = start + int(scores[start : start + len(tests)].argmax())
            negated = bool(terms[at] < self._size[at])
            named = order[at + 1 : at + 1 + terms[at]] if negated else order[start : at + 1]
            labels = [
                self._candidates.condition(t).labels[0] for t in sorted(self._tests[named].tolist())
            ]
            condition = InSet(self._candidates.features[place], tuple(labels), negated)
            proposals.append(
                Proposal(scores.item(at), pooled(p).item(at), pooled(n).item(at), condition)
            )
        return proposals
