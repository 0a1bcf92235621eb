"""Read a whole table into memory."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError
from rulecover.reading.ambiguity import Parsed, RawColumn, takes_shortcut
from rulecover.reading.cells.text import Cells, TextCells
from rulecover.reading.inferring import nominal_column, ordered_column, parse_column
from rulecover.reading.opening import Data, open_source, replayable
from rulecover.reading.source import Chunk, Field, ReadOptions, Source
from rulecover.table import limits
from rulecover.table.formats.numbers import COMMA
from rulecover.table.table import Column, Table, shrunk

_TOTALS = re.compile(r"(?:grand )?totals?:?|sum", re.I)


def load_table(data: Data, options: ReadOptions, skip: Sequence[str] = ()) -> Table:
    """Columns named in `skip` are read as plain labels, so nothing in them is an error."""
    if isinstance(data, Table):
        return data
    with replayable(data) as again:
        with open_source(again, options, limits.TABLE_BYTES) as source:
            as_text = set(source.names.require_all([*options.nominal, *skip]))
            gathered = _Gathered(source, as_text)
        # Text was dropped wherever it looked like plain numbers. If other cells say otherwise, as
        # 007 does at the end of a column of zip codes, that text is needed after all.
        parsed, doubtful = gathered.parse(as_text)
        if doubtful:
            del gathered, parsed
            with open_source(again, options) as source:
                gathered = _Gathered(source, as_text | doubtful)
            parsed, _ = gathered.parse(as_text)

    spellings = {s for column in parsed.values() for s in column.evident_spellings()}
    columns = []
    for field in source.fields:
        pieces = gathered.pieces.pop(field.name)
        if field.name in parsed:
            from_text = ordered_column(parsed.pop(field.name), spellings)
            columns.append(pieces.with_numbers(from_text, gathered.size))
        else:
            columns.append(nominal_column(pieces.raw, merge=field.name not in as_text))
    notes, target = tuple(source.notes), source.declared_target
    return Table(source.name, tuple(columns), gathered.size, gathered.weights, notes, target)


class _Pieces:
    """One column's chunks: numbers where the shortcut worked, text elsewhere."""

    raw: RawColumn

    def __init__(self, field: Field, shortcut: bool) -> None:
        self.field = field
        self.texts: dict[int, TextCells] = {}
        """By the row on which each starts."""
        self._shortcut = shortcut
        self._numbers = bytearray()  # It grows in place; joining arrays would double the memory.

    def add(self, cells: Cells, start: int) -> None:
        numbers = cells.numbers() if self._shortcut else None
        if numbers is None:
            self.texts[start] = cells.distinct()
        else:
            self._pad_to(start)
            self._numbers += numbers.data

    @property
    def dropped_text(self) -> bool:
        return bool(self._numbers)

    def join_text(self, source: Source, lines: dict[int, Ints | range]) -> None:
        cells = TextCells.joined(list(self.texts.values()))
        self.raw = RawColumn(source, self.field, cells, [lines[start] for start in self.texts])

    def with_numbers(self, from_text: Column, size: int) -> Column:
        if not self.dropped_text:
            return from_text
        self._pad_to(size)
        cells, taken = np.frombuffer(self._numbers), 0
        for start, piece in self.texts.items():
            length = len(piece.codes)
            cells[start : start + length] = from_text.cells[taken : taken + length]
            taken += length
        cells = shrunk(cells) if from_text.kind == "numeric" else cells
        return replace(from_text, cells=cells, written={})

    def _pad_to(self, rows: int) -> None:
        self._numbers += bytes(8 * rows - len(self._numbers))


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """In a long file, parse the next chunk while this one is converted."""
    yield from islice(chunks, 2)
    if (chunk := next(chunks, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as reader:
        while chunk is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk
            chunk = coming.result()


class _Gathered:
    """One pass over a source."""

    def __init__(self, source: Source, as_text: Collection[str]) -> None:
        self.pieces = {
            field.name: _Pieces(field, field.name not in as_text and takes_shortcut(source, field))
            for field in source.fields
        }
        self.size = 0
        lines: dict[int, Ints | range] = {}
        weights: dict[int, Floats] = {}
        for chunk in _read_ahead(source.chunks):
            start, self.size = self.size, self.size + len(chunk.lines)
            rows = max(self.size, start + source.rows_ahead)
            if rows > limits.ROWS or rows * len(source.fields) > limits.CELLS:
                raise InputError(
                    f"{source.name}: more than {limits.ROWS:,} rows or {limits.CELLS:,} cells, "
                    "the limit for a table in memory; learn from a sample"
                )
            lines[start] = chunk.lines
            if chunk.weights is not None:
                weights[start] = chunk.weights
            for pieces, cells in zip(self.pieces.values(), chunk.cells, strict=True):
                pieces.add(cells, start)
        if not self.size or not source.fields:
            raise InputError(f"{source.name}: no data rows below the header")
        for pieces in self.pieces.values():
            pieces.join_text(source, lines)
        self.weights = None
        if weights:
            self.weights = np.concatenate(
                [weights.get(at, np.ones(len(lines[at]))) for at in lines]
            )
        if source.delimiter:
            self._refuse_totals(source, int(chunk.lines[-1]))

    def _refuse_totals(self, source: Source, last_line: int) -> None:
        first = next(iter(self.pieces.values())).raw.cells
        if len(first.codes) > 2:
            label = (first.texts[first.codes[-1]] or "").strip()
            if _TOTALS.fullmatch(label) and (first.codes == first.codes[-1]).sum() == 1:
                raise source.error(last_line, f"{label!r} starts a totals row, not data; delete it")

    def parse(self, as_text: Collection[str]) -> tuple[dict[str, Parsed], set[str]]:
        """The numeric and date columns, and the names of those whose dropped text is needed."""
        parsed, doubtful = {}, set()
        for name, pieces in self.pieces.items():
            if name in as_text:
                continue
            if not pieces.dropped_text or pieces.field.kind:
                if column := parse_column(pieces.raw):
                    parsed[name] = column
            elif (column := Parsed(pieces.raw, "numeric")).plain():
                parsed[name] = column
            else:
                doubtful.add(name)
        if any(COMMA in column.evident_spellings() for column in parsed.values()):
            doubtful |= {name for name, pieces in self.pieces.items() if pieces.dropped_text}
        return parsed, doubtful
