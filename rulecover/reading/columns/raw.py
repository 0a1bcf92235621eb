"""A column's cells as text, with what it takes to say where one of them is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.errors import InputError, quoted
from rulecover.reading.cells.text import Cells, TextCells
from rulecover.reading.options import gaps_in
from rulecover.reading.source import Field, Source
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.quantities import QuantityFormat

Q = TypeVar("Q", bound=QuantityFormat)


@dataclass(frozen=True, eq=False)
class RawColumn:
    source: Source
    field: Field
    cells: TextCells
    lines: Sequence[Ints | range]
    """The cells' line numbers, chunk by chunk."""

    @cached_property
    def rows_per_text(self) -> Ints:
        return np.bincount(self.cells.codes, minlength=len(self.cells.texts))

    def earliest(self, among: Mask) -> tuple[int, str]:
        """The line and text of the first cell that holds one of the marked texts."""
        row = int(np.argmax(among[self.cells.codes]))
        return int(np.concatenate(self.lines)[row]), self.cells.texts[self.cells.codes[row]] or ""

    def error(self, among: Mask, problem: str) -> InputError:
        line, text = self.earliest(among)
        name = quoted(self.field.name)
        return self.source.error(line, f"{quoted(text)} in column {name} {problem}")

    def note(self, text: str) -> None:
        self.source.notes.append(f"column {quoted(self.field.name)}: {text}")


def with_options(format: Q, source: Source, field: Field) -> Q:
    """The format, with what the user and the file's own header say about this column."""
    options = source.options
    gaps = tuple(dict.fromkeys(format.gaps + gaps_in(field.name, options.missing)))
    lenient = options.unreadable == "gap" if options.unreadable else format.lenient
    format = replace(format, gaps=gaps, lenient=lenient)
    if not isinstance(format, DateFormat):
        return format
    pattern = field.date_format or options.date_pattern or format.pattern
    # strptime puts a time with no year in 1900, and Java in 1970; thresholds fit only one.
    if format.pattern and "%" in format.pattern and "%y" not in format.pattern.lower():
        pattern = format.pattern if field.date_format else pattern
    return replace(format, pattern=pattern, first_year=options.first_year or format.first_year)


def quick_numbers(cells: Cells, source: Source, field: Field) -> Floats | None:
    """The cells' values without visiting their texts, if that means what reading them would."""
    if field.kind is None:
        suits = source.options.decimal != "," and not source.options.date_format
    else:
        suits = field.kind == "numeric" or (field.kind != "nominal" and not source.verbatim)
    return cells.numbers() if suits else None


def without_gap_values(values: Floats, format: QuantityFormat) -> Floats:
    return (
        np.where(np.isin(values, format.gap_values), np.nan, values)
        if format.gap_values
        else values
    )
