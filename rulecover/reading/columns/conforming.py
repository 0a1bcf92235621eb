"""Read a stream of rows in a model's formats, whatever this file alone would suggest.

A cell's value depends only on its own text, the file's layout and the model, never on other
rows. Where other cells show that an ambiguous one was misread, that is an error.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.errors import InputError, option, quoted
from rulecover.reading.columns.parsing import (
    SETTLED_BY,
    ParsedColumn,
    RawColumn,
    numbers_without_parsing,
    with_options,
    without_missing_numbers,
)
from rulecover.reading.options import missing_markers_of
from rulecover.reading.source import Chunk, Source
from rulecover.table.column import MISSING, Column, Format, code_type
from rulecover.table.formats.dates import VARIES, offset_of
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import COMMA, POINT, NumberFormat
from rulecover.table.formats.quantities import QuantityFormat

REMEMBERED_NEW_VALUES = 1000


class LabelReader:
    """It reads one column of each chunk as a model's labels, and notes any new ones."""

    def __init__(self, source: Source, name: str, format: LabelFormat) -> None:
        self.name = name
        self.format = replace(
            format,
            missing_markers=format.missing_markers
            + missing_markers_of(name, source.options.missing),
        )
        self.new_values: Counter[str] = Counter()
        """Rows per label that the model has not seen, for the first such labels."""
        self.seen = np.zeros(len(format.labels), bool)
        """Which of the model's labels have turned up."""
        self._position = source.readable(name)
        self._stored = source.fields[self._position].stored

    def read(self, chunk: Chunk) -> Column:
        """Encode a chunk's cells. The model's labels keep their codes, and new ones follow them."""
        distinct, known = chunk.cells[self._position].distinct(), self.format.code_of
        new: dict[str, int] = {}
        codes = []
        for text in distinct.texts:
            label = None if text is None else self.format.read(text)
            if self._stored and text in self._stored and label not in known:
                # The model may know the cell by the number behind it, as those of format 2 do.
                label = x if (x := self.format.read(self._stored[text])) in known else label
            if label is None:
                codes.append(MISSING)
            elif label in known:
                codes.append(known[label])
            else:
                codes.append(new.setdefault(label, len(known) + len(new)))
        self.seen[[code for code in codes if 0 <= code < len(known)]] = True
        format = replace(self.format, labels=(*known, *new)) if new else self.format
        cells = np.array(codes, code_type(len(format.labels))).take(distinct.codes)
        column = Column(self.name, format, cells)
        counts = column.label_counts(chunk.counts).tolist() if new else []
        for label, code in new.items():
            if label in self.new_values or len(self.new_values) < REMEMBERED_NEW_VALUES:
                self.new_values[label] += counts[code]
        return column

    def is_new(self, column: Column) -> Mask:
        return np.asarray(column.cells >= len(self.format.labels))


class QuantityReader:
    """It reads one column of each chunk as a model's numbers, dates or times.

    If it is `forgiving`, an unreadable cell is missing, and the first one is kept in `problem`.
    """

    def __init__(
        self, source: Source, name: str, format: QuantityFormat, *, forgiving: bool = False
    ) -> None:
        self.name = name
        self.problem: str | None = None
        self.assumed: set[str] = set()
        self.evident: set[str] = set()
        self._currencies: set[str] = set()
        self._source, self._forgiving = source, forgiving
        self._position = source.readable(name)
        self._field = source.fields[self._position]
        self.format = with_options(format, source, self._field)
        if self._field.kind not in (None, "nominal", format.kind):
            raise InputError(
                f"{source.name}: column {quoted(self._field.name)} is {self._field.kind}, "
                f"but the model needs a {format.noun}"
            )

    def read(self, chunk: Chunk) -> Column:
        if (values := self._read_fast(chunk)) is None:
            values, offsets = self._read_general(chunk)
        else:
            offsets = chunk.cells[self._position].offsets()
        if self.format.as_format_2:
            offsets = None
        elif self._field.has_lost_zone and (zone := getattr(self.format, "zone", None)):
            offsets = None if zone == VARIES else np.full(len(values), offset_of(zone))
        return Column(self.name, self.format, values, offsets=offsets)

    def refuse_lost_clocks(self) -> None:
        """Refuse to take calendar parts of moments whose local clocks cannot be known."""
        if self._field.has_lost_zone and getattr(self.format, "zone", None) == VARIES:
            raise InputError(
                f"{self._source.name}: column {quoted(self.name)} holds only UTC, but the rules "
                f"test its local clock; convert it with AT TIME ZONE in {option('query')}"
            )

    def _read_fast(self, chunk: Chunk) -> Floats | None:
        cells, is_text = chunk.cells[self._position], self._field.kind != self.format.kind
        if is_text and (self.format.kind != "numeric" or COMMA in self.evident | self.assumed):
            return None
        if (values := numbers_without_parsing(cells, self._source, self._field)) is None:
            return None
        if is_text and not self._source.options.decimal:
            doubtful, proofs = cells.points()
            if doubtful and self._point_or_thousands() == COMMA:
                return None
            self.assumed |= {POINT} if doubtful else set()
            self.evident |= {POINT} if proofs else set()
        return without_missing_numbers(values, self.format)

    def _read_general(self, chunk: Chunk) -> tuple[Floats, Floats | None]:
        cells = chunk.cells[self._position].distinct()
        if self.format.as_format_2 and self.format.kind == "numeric" and self._field.stored:
            stored = self._field.stored
            cells = cells.mapped(lambda text: stored.get(text or "", text))
        parsed = ParsedColumn(
            RawColumn(self._source, self._field, cells, [chunk.lines]), self.format
        )
        if parsed.errors.any():
            if not self._forgiving:
                raise parsed.unreadable_error()
            self.problem = self.problem or str(parsed.unreadable_error())
        parsed.note_missing()
        self._currencies |= parsed.currencies()
        parsed.refuse_mixed(self._currencies)
        values, offsets = parsed.values(self._spelling(parsed)), parsed.offsets()
        return values.take(cells.codes), None if offsets is None else offsets.take(cells.codes)

    def _spelling(self, parsed: ParsedColumn) -> str | None:
        spelling = self.format.spelling or self.format.usual_spelling
        if self.format.kind == "numeric":
            spelling = self._point_or_thousands()
            if parsed.has_ambiguous_comma():
                spelling = self.format.spelling or parsed.separators_spelling()
        self.evident |= parsed.evident_spellings()
        if spelling and parsed.ambiguous.any():
            self.assumed.add(spelling)
        if self.assumed and len(self.assumed | self.evident) > 1:
            telling = np.logical_or(*parsed.proves.values())
            raise parsed.raw.error(
                parsed.ambiguous if parsed.ambiguous.any() else telling,
                f"leaves it unclear whether the column is {' or '.join(parsed.proves)}; "
                f"give {option(SETTLED_BY[self.format.kind])}",
            )
        return spelling

    def _point_or_thousands(self) -> str:
        """Choose how to read 1.234: as in training, unless the file is now comma-separated."""
        assert isinstance(self.format, NumberFormat)
        changed = self._source.delimiter == "," and not self.format.comma_separated
        return COMMA if self.format.spelling == COMMA and not changed else POINT


ColumnReader = LabelReader | QuantityReader


def column_reader(
    source: Source, name: str, format: Format, *, forgiving: bool = False
) -> ColumnReader:
    if isinstance(format, LabelFormat):
        return LabelReader(source, name, format)
    return QuantityReader(source, name, format, forgiving=forgiving)


def refuse_mixed_marks(source: Source, readers: list[ColumnReader]) -> None:
    """Refuse to read 45.000 as 45 in a file that also says 0,1, unless the model says so."""
    numbers = [r for r in readers if isinstance(r, QuantityReader) and r.format.kind == "numeric"]
    if any(COMMA in reader.evident for reader in numbers):
        for reader in numbers:
            if POINT in reader.assumed - reader.evident and not reader.format.spelling:
                raise InputError(
                    f"{source.name}: other columns have decimal commas, so it is unclear whether "
                    f"the points in {quoted(reader.name)} mark thousands; give {option('decimal')}"
                )
