"""The encoded table that every reader produces and every learner consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask
from rulecover.table.formats.numbers import format_number

Kind: TypeAlias = Literal["nominal", "numeric", "date"]
MISSING = -1


@dataclass(frozen=True)
class Attribute:
    """What a model remembers of a column."""

    name: str
    kind: Kind
    labels: tuple[str, ...] | None = None
    """A nominal column's values, or None if nobody has listed them."""
    spelling: str | None = None
    """How cells with two readings were settled, such as "day-first" or "decimal-comma"."""


@dataclass(frozen=True, eq=False)
class Column:
    """Nominal cells are indexes into `labels`, with MISSING for a gap.

    Numeric cells are numbers and dates are seconds since 1970 (UTC), with NaN for a gap.
    """

    name: str
    kind: Kind
    cells: Array
    labels: tuple[str, ...] = ()
    spelling: str | None = None
    written: Mapping[float, str] = field(default_factory=dict)
    """How the file spelled each number, if there are few: they may turn out to be classes."""
    unnamed: bool = False

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.labels)}

    def gaps(self, rows: Ints | None = None) -> Mask:
        cells = self.cells if rows is None else self.cells.take(rows)
        return np.asarray(cells == MISSING if self.kind == "nominal" else np.isnan(cells))

    def label_counts(self, weights: Floats | None = None) -> Array:
        return np.bincount(self.cells.astype(np.intp) + 1, weights, len(self.labels) + 1)[1:]

    def attribute(self) -> Attribute:
        if self.kind != "nominal":
            return Attribute(self.name, self.kind, spelling=self.spelling)
        seen = np.flatnonzero(self.label_counts()).tolist()
        return Attribute(self.name, self.kind, tuple(self.labels[code] for code in seen))

    def as_nominal(self) -> "Column":
        """A numeric column with each number as a label, in numeric order."""
        numbers, codes = np.unique(self.cells, return_inverse=True)
        known = numbers[~np.isnan(numbers)].tolist()
        labels = tuple(self.written.get(number) or format_number(number) for number in known)
        return Column(self.name, "nominal", np.where(self.gaps(), MISSING, codes), labels)

    def take(self, rows: Ints | slice) -> "Column":
        return replace(self, cells=self.cells[rows])


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    size: int
    weights: Floats | None = None
    notes: tuple[str, ...] = ()
    """What the reader decided or skipped, for the user to see."""
    declared_target: str | None = None

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def __getitem__(self, name: str) -> Column:
        return self.by_name[name]

    def take(self, rows: Ints | slice) -> "Table":
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            size=len(range(self.size)[rows] if isinstance(rows, slice) else rows),
            weights=None if self.weights is None else self.weights[rows],
        )


def code_type(label_count: int) -> np.dtype[np.generic]:
    """The smallest integer type that holds every code and MISSING."""
    return np.min_scalar_type(-label_count - 1)


def shrunk(numbers: Floats) -> Array:
    """Small whole numbers take a quarter of the memory, which sparse tables need."""
    first = numbers[:8]
    if len(numbers) and (first == np.trunc(first)).all() and np.abs(numbers).max() < 2**15:
        whole = numbers.astype(np.int16)
        if (whole == numbers).all():
            return whole
    return numbers
