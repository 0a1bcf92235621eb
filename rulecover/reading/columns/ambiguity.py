"""Read a column's distinct texts as quantities, and settle those that read two ways."""

from itertools import chain

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.errors import InputError, counted, listed
from rulecover.reading.columns.bulk import iso_seconds
from rulecover.reading.columns.raw import RawColumn, without_gap_values
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.numbers import COMMA, POINT, plain_number
from rulecover.table.formats.quantities import DASHES, UNREADABLE, QuantityFormat, Readings

SETTLED_BY = {"numeric": "--decimal", "date": "--date-format"}
_AMBIGUITY = {
    "numeric": "may use a decimal mark or a thousands separator; give --decimal . or --decimal ,",
    "date": "is ambiguous: is the day or the month first? Give --date-format, such as %d/%m/%Y",
}


class Parsed:
    """Every distinct text of a column under both spellings of a format."""

    def __init__(self, raw: RawColumn, format: QuantityFormat) -> None:
        self.raw, self.format = raw, format
        self.words, readings, is_word = _read(raw, format)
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
        """How to read 1,234 when nothing else tells."""
        return {";": COMMA, ",": POINT}.get(self.raw.source.delimiter or "")

    def values(self, spelling: str | None) -> Floats:
        """The value of each text, with ambiguous ones read by `spelling`."""
        if spelling is None and self.ambiguous.any():
            raise self.raw.error(self.ambiguous, _AMBIGUITY[self.format.kind])
        preferred, other = self._first, self._second
        if spelling == self.format.spellings[1]:
            preferred, other = other, preferred
        values = np.asarray(np.where(np.isnan(preferred), other, preferred))
        return without_gap_values(values, self.format)

    def refusal(self, other_fixes: str = "") -> InputError:
        """It counts all such cells, so that nobody fixes them one run at a time."""
        cells = int(self.raw.rows_per_text[self.errors].sum())
        words = list(dict.fromkeys(self.words[code] or "" for code in np.flatnonzero(self.errors)))
        tally = f" ({counted(cells, 'such cell')}: {listed(words, 4)})" if cells > 1 else ""
        if self.format.kind == "date" and not self.raw.field.date_format:
            other_fixes += ", give --date-format"
        return self.raw.error(
            self.errors,
            f"is not a {self.format.noun}{tally}; correct it, name it with --missing{other_fixes}, "
            "or read them all as gaps with --unreadable gap",
        )

    def note_gaps(self) -> None:
        """Say which cells became gaps though nobody named them."""
        raw = self.raw
        if self.format.lenient and self.stray.any():
            words = [self.words[code] or "" for code in np.flatnonzero(self.stray)]
            raw.note(f"read as gaps, since they are not {self.format.noun}s: {listed(words, 4)}")
        blanks = (text for text, word in zip(raw.cells.texts, self.words, strict=True) if not word)
        if any(text and text.strip() in DASHES and text not in self.format.gaps for text in blanks):
            raw.note("read a lone '-' as a gap")


def _read(raw: RawColumn, format: QuantityFormat) -> tuple[list[str | None], Floats, Mask]:
    """Each text's word, its two readings, and whether it is a word at all and not a gap."""
    texts, is_iso = raw.cells.texts, isinstance(format, DateFormat) and not format.pattern
    if is_iso and not format.gaps and (seconds := iso_seconds(texts)) is not None:
        return [text or None for text in texts], np.array([seconds, seconds]), ~np.isnan(seconds)
    words = [format.word(text or "") for text in texts]
    read = _plainly if raw.field.kind == "numeric" else format.readings
    pairs = (UNREADABLE if word is None else read(word) for word in words)
    readings = np.array(list(chain.from_iterable(pairs)), float).reshape(-1, 2).T
    return words, readings, np.array([word is not None for word in words], bool)


def _plainly(word: str) -> Readings:
    """A file that declares numbers writes them as a program does."""
    return Readings(*[plain_number(word)] * 2)
