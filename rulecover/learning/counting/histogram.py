"""Count how often each slot occurs in some rows: the inner loop of every search."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

from rulecover.arrays import Array, Floats, Ints

CELLS_AT_ONCE = 1 << 16  # Small enough to stay in the processor's cache.
LARGEST_PACK = 700


class Histogram:
    """The slots of every cell. Those of column c run from bounds[c] up to bounds[c + 1].

    Counting costs time per cell. So for many rows, a few small columns are packed into one whose
    values are their combinations, and the combinations' counts are then shared out.
    """

    def __init__(self, slots_by_column: Array, bounds: Sequence[int]) -> None:
        self._slots = np.ascontiguousarray(slots_by_column.T)
        self._bounds = bounds
        self._sizes = [stop - start for start, stop in pairwise(bounds)]
        self._packs: list[list[int]] = []
        for column, size in enumerate(self._sizes):
            # A constant column counts as two values, or a pack could have any number of them.
            if (
                self._packs
                and prod(max(2, self._sizes[c]) for c in self._packs[-1]) * max(2, size)
                <= LARGEST_PACK
            ):
                self._packs[-1].append(column)
            else:
                self._packs.append([column])
        cells_saved = len(self._sizes) - len(self._packs)
        cost_of_sharing = sum(self._combinations(pack) * len(pack) for pack in self._packs)
        self._worth_packing = 3 * cost_of_sharing / cells_saved if cells_saved else np.inf
        if len(self._slots) < 4 * self._worth_packing:
            self._worth_packing = np.inf

    def only(self, columns: list[int]) -> Histogram:
        """Return a histogram of the same slots, in which the other columns' stay empty."""
        other = copy(self)
        other._slots, other._worth_packing = self._slots.take(columns, axis=1), np.inf
        return other

    def of(self, rows: Ints, weights: Floats | None) -> Array:
        if len(rows) < self._worth_packing:
            return self._count(self._slots, rows, weights, self._bounds[-1])
        codes, combinations, slots = self._packed
        counts = self._count(codes, rows, weights, combinations[-1] + 1)
        return np.bincount(slots, counts.take(combinations), self._bounds[-1])

    def by_group(self, rows: Ints, amounts: Floats, groups: Ints, size: int) -> Array:
        """Sum by amount, group and slot. `amounts` and `groups` are those of these rows."""
        slots, width = self._bounds[-1], self._slots.shape[1]
        cells = (self._slots.take(rows, axis=0) + (groups * slots)[:, None]).ravel()
        sums = [np.bincount(cells, row.repeat(width), size * slots) for row in amounts]
        return np.array(sums).reshape(len(amounts), size, slots)

    def _count(self, matrix: Array, rows: Ints, weights: Floats | None, size: int) -> Array:
        width = matrix.shape[1]
        if len(rows) > 16 and len(rows) * width > max(CELLS_AT_ONCE, 8 * size):
            half = len(rows) // 2
            counts: Array = self._count(matrix, rows[:half], weights, size)
            counts += self._count(matrix, rows[half:], weights, size)
            return counts
        per_cell = None if weights is None else weights.take(rows).repeat(width)
        return np.bincount(matrix.take(rows, axis=0).ravel(), per_cell, size)

    def _combinations(self, pack: list[int]) -> int:
        return prod(self._sizes[column] for column in pack)

    @cached_property
    def _packed(self) -> tuple[Array, Ints, Ints]:
        """Each row's combinations; and, pair by pair, each combination with each of its slots."""
        total = sum(map(self._combinations, self._packs))
        codes = np.empty((len(self._slots), len(self._packs)), np.min_scalar_type(total))
        combinations, slots, first = [], [], 0
        for index, pack in enumerate(self._packs):
            shape = [self._sizes[column] for column in pack]
            digits = [self._slots[:, column] - self._bounds[column] for column in pack]
            codes[:, index] = first + np.ravel_multi_index(digits, shape)
            own = np.arange(prod(shape))
            for column, digit in zip(pack, np.unravel_index(own, shape), strict=True):
                combinations.append(first + own)
                slots.append(self._bounds[column] + digit)
            first += len(own)
        return codes, np.concatenate(combinations), np.concatenate(slots)
