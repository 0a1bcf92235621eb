"""Hold one column: its format, and its cells as an array."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask, distinct
from rulecover.table.formats.dates import DateFormat, format_date, to_seconds
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat, format_number
from rulecover.table.formats.quantities import Quantity, QuantityFormat
from rulecover.table.formats.times import TimeFormat, format_time

type Format = LabelFormat | QuantityFormat
FORMATS: dict[str, type[Format]] = {
    kind.kind: kind for kind in (LabelFormat, NumberFormat, DateFormat, TimeFormat)
}
MISSING = -1


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells. A label is its position in the format's list, or MISSING.

    Numbers are themselves, and dates and times are seconds. A missing one is NaN.
    """

    name: str
    format: Format
    cells: Array
    written: Mapping[float, str] = field(default_factory=dict)
    """How the file spelled each quantity, if there are few: they may turn out to be classes."""
    unnamed: bool = False
    offsets: Array | None = None
    """For dates, the seconds by which each cell's local clock is ahead of UTC. None if none is."""

    @classmethod
    def all_missing(cls, name: str, format: Format, size: int) -> Column:
        return cls(name, format, np.full(size, MISSING if format.kind == "nominal" else np.nan))

    @property
    def kind(self) -> str:
        return self.format.kind

    @property
    def labels(self) -> tuple[str, ...]:
        return self.format.labels if isinstance(self.format, LabelFormat) else ()

    @property
    def code_of(self) -> Mapping[str, int]:
        return self.format.code_of if isinstance(self.format, LabelFormat) else {}

    @property
    def varies(self) -> bool:
        cells = self.cells
        if cells[0] != cells[0]:  # NaN, which equals nothing.
            return not np.isnan(cells).all()
        return bool((cells[:100] != cells[0]).any() or (cells != cells[0]).any())

    def at(self, rows: Ints | None) -> Array:
        return self.cells if rows is None else self.cells.take(rows)

    def is_missing(self, rows: Ints | None = None) -> Mask:
        cells = self.at(rows)
        return np.asarray(cells == MISSING if self.kind == "nominal" else np.isnan(cells))

    def label_counts(self, weights: Floats | None = None) -> Array:
        return np.bincount(self.cells.astype(np.intp) + 1, weights, len(self.labels) + 1)[1:]

    def as_nominal(self) -> Column:
        """Return a column of quantities with each distinct value as a label, in their order."""
        if isinstance(format := self.format, LabelFormat):
            return self
        if self.cells.dtype == np.int16:
            numbers, codes = distinct(self.cells.astype(np.intp) + 2**15, 2**16)
            known = (numbers - 2**15).tolist()
        else:
            numbers, codes = np.unique(self.cells, return_inverse=True)
            known, codes = (
                numbers[~np.isnan(numbers)].tolist(),
                np.where(self.is_missing(), MISSING, codes),
            )
        labels = tuple(self.written.get(n) or format_quantity(format.value(n)) for n in known)
        return Column(self.name, LabelFormat(labels, format.missing_markers), codes)

    def with_labels(self, labels: tuple[str, ...], *, ordered: bool = False) -> Column:
        """Encode the same cells for another list, which must hold every label in use."""
        format = LabelFormat(labels, self.format.missing_markers, ordered)
        codes = [*(format.code_of.get(label, MISSING) for label in self.labels), MISSING]
        return Column(self.name, format, np.array(codes, code_type(len(labels))).take(self.cells))

    def without_unused_labels(self) -> Column:
        if not isinstance(self.format, LabelFormat) or self.format.ordered:
            return self
        used = np.flatnonzero(self.label_counts()).tolist()
        if len(used) == len(self.labels):
            return self
        return self.with_labels(tuple(self.labels[code] for code in used))

    def take(self, rows: Ints | slice) -> Column:
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(self, cells=self.cells[rows], offsets=offsets)


def format_quantity(value: Quantity) -> str:
    if isinstance(value, datetime):
        return format_date(value)
    return format_time(value) if isinstance(value, timedelta) else format_number(value)


def as_cell(value: Quantity) -> float:
    if isinstance(value, datetime):
        return to_seconds(value)
    return value.total_seconds() if isinstance(value, timedelta) else value


def code_type(label_count: int) -> np.dtype[np.generic]:
    """Return the smallest integer type that holds every code and MISSING."""
    return np.min_scalar_type(-label_count - 1)


def downcast(numbers: Floats) -> Array:
    """Store small whole numbers in a quarter of the memory, which sparse tables need."""
    first = numbers[:8]
    if len(numbers) and (first == np.trunc(first)).all() and np.abs(numbers).max() < 2**15:
        whole = numbers.astype(np.int16)
        if (whole == numbers).all():
            return whole
    return numbers
