"""Parse a column's distinct texts as quantities, and report those that are ambiguous or wrong."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import TypeVar

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.errors import InputError, listed, option, plural, quoted
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.options import missing_markers_of
from rulecover.reading.source import Field, Source
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.numbers import COMMA, CURRENCY, POINT, plain_number
from rulecover.table.formats.quantities import DASHES, UNREADABLE, QuantityFormat, Readings

Q = TypeVar("Q", bound=QuantityFormat)

SETTLED_BY = {"numeric": "decimal", "date": "date_format"}
"""For each kind of column, the option that settles an ambiguous spelling."""

MANY_TEXTS = 200
_ISO_LINES = re.compile(
    r"(?:(?:(?:19|20)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?)?\n)*+", re.ASCII
)


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column's texts, with what it takes to name one of them in a message."""

    source: Source
    field: Field
    cells: TextCells
    lines: Sequence[Ints | range]
    """The cells' line numbers, chunk by chunk."""

    @cached_property
    def rows_per_text(self) -> Ints:
        return np.bincount(self.cells.codes, minlength=len(self.cells.texts))

    def earliest(self, among: Mask) -> tuple[int, str]:
        """Return the line and text of the first cell that holds one of the marked texts."""
        row = int(np.argmax(among[self.cells.codes]))
        return int(np.concatenate(self.lines)[row]), self.cells.texts[self.cells.codes[row]] or ""

    def error(self, among: Mask, problem: str) -> InputError:
        line, text = self.earliest(among)
        name = quoted(self.field.name)
        return self.source.error(line, f"{quoted(text)} in column {name} {problem}")

    def note(self, text: str) -> None:
        self.source.notes.append(f"column {quoted(self.field.name)}: {text}")


def with_options[Q: QuantityFormat](format: Q, source: Source, field: Field) -> Q:
    """Add to a format what the user and the file's own header say about the column."""
    options = source.options
    missing = tuple(
        dict.fromkeys(format.missing_markers + missing_markers_of(field.name, options.missing))
    )
    lenient = options.unreadable == "gap" if options.unreadable else format.lenient
    format = replace(format, missing_markers=missing, lenient=lenient)
    if not isinstance(format, DateFormat):
        return format
    pattern = field.date_format or options.date_pattern or format.pattern
    # strptime puts a time with no year in 1900, and Java in 1970; thresholds fit only one.
    if format.pattern and "%" in format.pattern and "%y" not in format.pattern.lower():
        pattern = format.pattern if field.date_format else pattern
    return replace(format, pattern=pattern, first_year=options.first_year or format.first_year)


def numbers_without_parsing(cells: Cells, source: Source, field: Field) -> Floats | None:
    """Return the cells' values without visiting their texts, if that gives the same result."""
    if field.kind is None:
        suits = source.options.decimal != "," and not source.options.date_format
    else:
        suits = field.kind == "numeric" or (field.kind != "nominal" and not source.verbatim)
    return cells.numbers() if suits else None


def without_missing_numbers(values: Floats, format: QuantityFormat) -> Floats:
    return (
        np.where(np.isin(values, format.missing_numbers), np.nan, values)
        if format.missing_numbers
        else values
    )


class ParsedColumn:
    """Every distinct text of a column under both spellings of a format."""

    def __init__(self, raw: RawColumn, format: QuantityFormat) -> None:
        self.raw, self.format = raw, format
        in_utc = _read_iso(raw, format)
        self._is_in_utc = in_utc is not None
        self.words, readings, is_word = in_utc or _read(raw, format)
        self.stray: Mask = is_word & np.isnan(readings).all(axis=0)
        """The texts that neither spelling can read."""
        self.stated = self._stated_spelling()
        if self.stated:
            readings[:] = readings[format.spellings.index(self.stated)]
        self._first, self._second = readings
        no_first, no_second = np.isnan(readings)
        self.readable = ~(no_first & no_second)
        self.unreadable: Mask = is_word & ~self.readable
        self.ambiguous = ~no_first & ~no_second & (self._first != self._second)
        first, second = format.spellings
        self.proves = {first: no_second & ~no_first, second: no_first & ~no_second}
        """For each spelling, the texts that only it can read."""

    def _stated_spelling(self) -> str | None:
        options = self.raw.source.options
        if self.format.kind == "numeric" and self.raw.field.kind is None and options.decimal:
            return COMMA if options.decimal == "," else POINT
        return options.date_format if options.date_format in self.format.spellings else None

    @property
    def errors(self) -> Mask:
        return self.unreadable & ~self.stray if self.format.lenient else self.unreadable

    def evident_spellings(self) -> set[str]:
        return {spelling for spelling, texts in self.proves.items() if texts.any()}

    def has_ambiguous_comma(self) -> bool:
        return any("," in (self.words[code] or "") for code in np.flatnonzero(self.ambiguous))

    def separators_spelling(self) -> str | None:
        """Return the spelling of 1,234 that the file's separator suggests."""
        return {";": COMMA, ",": POINT}.get(self.raw.source.delimiter or "")

    def values(self, spelling: str | None) -> Floats:
        """Return the value of each text, with ambiguous ones read by `spelling`."""
        if spelling is None and self.ambiguous.any():
            raise self.raw.error(self.ambiguous, _ambiguity(self.format.kind))
        preferred, other = self._first, self._second
        if spelling == self.format.spellings[1]:
            preferred, other = other, preferred
        values = np.asarray(np.where(np.isnan(preferred), other, preferred))
        return without_missing_numbers(values, self.format)

    def offsets(self) -> Floats | None:
        """Return, for each text of a date, by how many seconds its clock is ahead of UTC."""
        format = self.format
        if not isinstance(format, DateFormat) or self._is_in_utc:
            return None
        offsets = np.array([format.offset(word) if word else 0 for word in self.words])
        return offsets if offsets.any() else None

    def currencies(self) -> set[str]:
        if self.format.kind != "numeric" or self.raw.field.kind == "numeric":
            return set()
        return set(CURRENCY.findall("\n".join(compress(map(str, self.words), self.readable))))

    def refuse_mixed(self, currencies: set[str]) -> None:
        if len(currencies) > 1:
            raise InputError(
                f"{self.raw.source.name}: column {quoted(self.raw.field.name)} mixes the "
                f"currencies {listed(sorted(currencies))}; convert them to one, or leave the "
                f"column out with {option('ignore')}"
            )

    def unreadable_error(self, other_fixes: str = "") -> InputError:
        """Report all the unreadable cells at once, so that nobody fixes them one run at a time."""
        cells = int(self.raw.rows_per_text[self.errors].sum())
        words = list(dict.fromkeys(self.words[code] or "" for code in np.flatnonzero(self.errors)))
        tally = f" ({plural(cells, 'such cell')}: {listed(words, 4)})" if cells > 1 else ""
        if self.format.kind == "date" and not self.raw.field.date_format:
            other_fixes += f", give {option('date_format')}"
        return self.raw.error(
            self.errors,
            f"is not a {self.format.noun}{tally}; correct it, name it with "
            f"{option('missing')}{other_fixes}, "
            f"or read them all as missing with {option('unreadable', 'gap')}",
        )

    def note_missing(self) -> None:
        """Say which cells were read as missing though nobody named them."""
        raw = self.raw
        if self.format.lenient and self.stray.any():
            words = [self.words[code] or "" for code in np.flatnonzero(self.stray)]
            raw.note(f"read as missing, since they are not {self.format.noun}s: {listed(words, 4)}")
        blanks = (text for text, word in zip(raw.cells.texts, self.words, strict=True) if not word)
        if any(
            text and text.strip() in DASHES and text not in self.format.missing_markers
            for text in blanks
        ):
            raw.note("read a lone '-' as missing")


def _read(raw: RawColumn, format: QuantityFormat) -> tuple[list[str | None], Floats, Mask]:
    """Return each text tidied, its two readings, and whether it has a value at all."""
    words = [format.word(text or "") for text in raw.cells.texts]
    read = _plainly if raw.field.kind == "numeric" else format.readings
    pairs = (UNREADABLE if word is None else read(word) for word in words)
    readings = np.array(list(chain.from_iterable(pairs)), float).reshape(-1, 2).T
    return words, readings, np.array([word is not None for word in words], bool)


def _read_iso(
    raw: RawColumn, format: QuantityFormat
) -> tuple[list[str | None], Floats, Mask] | None:
    """Return the same as `_read` but faster, if all the texts are ISO 8601 in UTC."""
    texts, is_iso = raw.cells.texts, isinstance(format, DateFormat) and not format.pattern
    if is_iso and not format.missing_markers and (seconds := iso_seconds(texts)) is not None:
        return [text or None for text in texts], np.array([seconds, seconds]), ~np.isnan(seconds)
    return None


def _plainly(word: str) -> Readings:
    """Read a number as a program writes it, which is how a file that declares numbers does."""
    return Readings(*[plain_number(word)] * 2)


def iso_seconds(texts: Sequence[str | None]) -> Floats | None:
    """Parse many texts at once, if each is empty or a moment in ISO 8601 and UTC."""
    lines = "\n".join([text or "" for text in texts]) + "\n" if len(texts) >= MANY_TEXTS else "-"
    if _ISO_LINES.fullmatch(lines) and len(cells := lines.replace("Z", "").splitlines()) == len(
        texts
    ):
        with suppress(ValueError):
            moments = np.array(cells, "datetime64[us]")
            return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / 1e6)
    return None


def _ambiguity(kind: str) -> str:
    if kind == "date":
        return (
            f"is ambiguous: is the day or the month first? Give {option('date_format')}, such "
            "as %d/%m/%Y"
        )
    return (
        "may use a decimal mark or a thousands separator; "
        f"give {option('decimal', '.')} or {option('decimal', ',')}"
    )
