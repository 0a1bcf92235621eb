"""Turn a column's distinct texts into numbers or dates, settling those that read two ways."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.errors import InputError, quoted
from rulecover.reading.cells.text import TextCells
from rulecover.reading.source import Field, Source
from rulecover.table.formats.dates import (
    DAY_FIRST,
    MONTH_FIRST,
    read_date,
    read_formatted,
    read_iso,
    strptime_pattern,
)
from rulecover.table.formats.labels import tidy
from rulecover.table.formats.numbers import (
    COMMA,
    GAP_WORDS,
    POINT,
    Readings,
    is_plain,
    missing_numbers,
    plain_number,
    read_number,
    unit_of,
)
from rulecover.table.table import Kind

SPELLINGS = {"numeric": (POINT, COMMA), "date": (DAY_FIRST, MONTH_FIRST)}
_AMBIGUITY = {
    "numeric": "may use a decimal mark or a thousands separator; give --decimal . or --decimal ,",
    "date": "is ambiguous: is the day or the month first? Give --date-format, such as %d/%m/%Y",
}


@dataclass(frozen=True, eq=False)
class RawColumn:
    """Cells as text, with what it takes to say where one of them is."""

    source: Source
    field: Field
    cells: TextCells
    lines: Sequence[Ints | range]
    """The cells' line numbers, chunk by chunk."""

    def earliest(self, among: Mask) -> tuple[int, str]:
        """The line and text of the first cell that holds one of the marked texts."""
        row = int(np.argmax(among[self.cells.codes]))
        return int(np.concatenate(self.lines)[row]), self.cells.texts[self.cells.codes[row]] or ""

    def error(self, among: Mask, problem: str) -> InputError:
        line, text = self.earliest(among)
        name = quoted(self.field.name)
        return self.source.error(line, f"{quoted(text)} in column {name} {problem}")

    @cached_property
    def words(self) -> list[str | None]:
        """Each text tidied, or None if it is a gap in a numeric or date column."""
        return self._as_words(self.cells.texts)

    def sample(self) -> list[str]:
        """Up to a hundred words, evenly spread, so that a column of ids is not tidied in vain."""
        texts = self.cells.texts
        return list(filter(None, self._as_words(texts[:: len(texts) // 100 + 1])))

    def _as_words(self, texts: list[str | None]) -> list[str | None]:
        missing = self.source.options.missing
        tidied = (tidy(text or "") for text in texts)
        words = [None if word.lower() in GAP_WORDS or word in missing else word for word in tidied]
        if numbers := missing_numbers(missing):
            return [None if word and plain_number(word) in numbers else word for word in words]
        return words


class Parsed:
    """Every distinct text of a column under both spellings of its kind."""

    def __init__(self, column: RawColumn, kind: Kind, remembered: str | None = None) -> None:
        self.column, self.kind, self.remembered = column, kind, remembered
        self.words = column.words
        read = reader(column.source, column.field, kind, remembered)
        pairs = ((None, None) if word is None else read(word) for word in self.words)
        readings = np.array(list(chain.from_iterable(pairs)), float)
        self._first, self._second = readings.reshape(-1, 2).T
        no_first, no_second = np.isnan(self._first), np.isnan(self._second)
        self.readable = ~(no_first & no_second)
        self.unreadable = ~self.readable & np.array([word is not None for word in self.words], bool)
        self.ambiguous = ~no_first & ~no_second & (self._first != self._second)
        first, second = SPELLINGS[kind]
        self.proves = {first: no_second & ~no_first, second: no_first & ~no_second}
        """For each spelling, the texts that only it can read."""

    def evident_spellings(self) -> set[str]:
        return {spelling for spelling, texts in self.proves.items() if texts.any()}

    def spelled(self) -> Mask:
        """The texts that show a spelling."""
        return np.asarray(np.logical_or(*self.proves.values()))

    def plain(self) -> bool:
        """Whether the texts are what `Cells.numbers` would have accepted."""
        return all(map(is_plain, filter(None, self.words)))

    def assumed_spelling(self) -> str | None:
        """How to read ambiguous cells when no other cell may decide it."""
        remembered = self.remembered if self.remembered in SPELLINGS[self.kind] else None
        if self.kind == "date":
            return remembered
        delimiter = self.column.source.delimiter
        if not any("," in (self.words[code] or "") for code in np.flatnonzero(self.ambiguous)):
            return COMMA if remembered == COMMA and delimiter not in (",", None) else POINT
        return remembered or {";": COMMA, ",": POINT}.get(delimiter or "")

    def values(self, spelling: str | None) -> Floats:
        """The value of each text, with ambiguous ones read by `spelling`."""
        if spelling is None and self.ambiguous.any():
            raise self.column.error(self.ambiguous, _AMBIGUITY[self.kind])
        preferred, other = self._first, self._second
        if spelling == SPELLINGS[self.kind][1]:
            preferred, other = other, preferred
        return np.asarray(np.where(np.isnan(preferred), other, preferred))


def takes_shortcut(source: Source, field: Field) -> bool:
    """Whether `Cells.numbers` means for this column what reading its text would."""
    options = source.options
    if missing_numbers(options.missing):
        return False
    if field.kind is None:
        return options.decimal != "," and not options.date_format
    return field.kind == "numeric" or (field.kind == "date" and not source.verbatim)


def reader(
    source: Source, field: Field, kind: Kind, remembered: str | None = None
) -> Callable[[str], Readings]:
    """How to read one cell. A spelling that the user or the file states leaves no ambiguity."""
    options = source.options
    if kind == "numeric":
        if field.kind == "numeric":
            return lambda text: _certain(plain_number(text))
        unit = unit_of(remembered)
        if options.decimal:
            side = ".,".index(options.decimal)
            return lambda text: _certain(read_number(text.removesuffix(unit))[side])
        return lambda text: read_number(text.removesuffix(unit))

    stated = field.date_format or (options.date_format and strptime_pattern(options.date_format))
    if stated in SPELLINGS["date"]:
        side = SPELLINGS["date"].index(stated)
        return lambda text: _certain(read_date(text)[side])
    pattern = stated or remembered
    if not pattern or pattern in SPELLINGS["date"]:
        return read_date

    def by_pattern(text: str) -> Readings:
        if (seconds := read_formatted(text, pattern)) is not None:
            return _certain(seconds)
        return _certain(read_iso(text)) if field.date_format else read_date(text)

    return by_pattern


def _certain(value: float | None) -> Readings:
    return Readings(value, value)
