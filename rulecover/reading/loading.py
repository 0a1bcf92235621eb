"""Read a whole table into memory."""

import csv
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, TableTooLarge, option, quoted
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.columns.inferring import parse_column, quantity_column, with_flag, with_zone
from rulecover.reading.columns.labelling import in_order, nominal_column
from rulecover.reading.columns.parsing import (
    ParsedColumn,
    RawColumn,
    numbers_without_parsing,
    with_options,
    without_missing_numbers,
)
from rulecover.reading.files.in_memory import refuse_late_options
from rulecover.reading.locating import Data, rereadable
from rulecover.reading.opening import open_source
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Field, Source, chunks_with_progress
from rulecover.table import limits
from rulecover.table.column import Column, downcast
from rulecover.table.formats.numbers import COMMA, POINT, NumberFormat, is_plain
from rulecover.table.formats.quantities import QuantityFormat
from rulecover.table.table import Table


def load_table(
    data: Data,
    options: ReadOptions,
    ignored: Sequence[str] = (),
    needed: Collection[str] = (),
    most_cells: int = limits.CELLS,
) -> Table:
    """Read all the rows, and infer each column's kind.

    Columns that are `ignored` and not `needed` are read as plain labels, so they are never refused.
    """
    if isinstance(data, Table):
        refuse_late_options(data, options)
        return data
    with rereadable(data) as again:
        with open_source(again, options, limits.TABLE_BYTES) as source:
            names, orders = source.names, _orders(source)
            skipped = set(names.require_all(ignored)) - set(map(names.find, needed))
            as_text = {*names.require_all(options.nominal), *skipped}
            numeric = set(names.require_all(options.numeric)) - skipped
            if clash := sorted(numeric & {*as_text, *orders}):
                raise InputError(
                    f"{quoted(clash[0])} cannot be both {option('numeric')} and labels"
                )
            for name in source.position.keys() - skipped:
                source.readable(name)
            buffered = _TableBuffer(source, as_text | orders.keys(), most_cells)
        # Text was dropped wherever it looked like plain numbers. If other cells say otherwise, as
        # 007 does at the end of a column of zip codes, that text is needed after all.
        parsed, doubtful = buffered.parse(as_text | orders.keys(), numeric)
        if doubtful:
            del buffered, parsed
            with open_source(again, options) as source:
                buffered = _TableBuffer(source, as_text | orders.keys() | doubtful, most_cells)
            parsed, _ = buffered.parse(as_text | orders.keys(), numeric)

    spellings = {s for column in parsed.values() for s in column.evident_spellings()}
    spellings |= {POINT} if buffered.proved_point else set()
    columns = []
    for name in source.position:
        pieces = buffered.pieces.pop(name)
        if name in parsed:
            from_text = quantity_column(parsed.pop(name), spellings)
            column = with_zone(with_flag(pieces.with_numbers(from_text, buffered.size)))
        else:
            column = nominal_column(pieces.raw, merge=name not in as_text)
        columns.append(in_order(column, orders[name]) if name in orders else column)
    notes = (*source.notes, *_misnamed_missing_columns(source))
    size, counts, target = buffered.size, buffered.counts, source.declared_target
    return Table(source.name, tuple(columns), size, counts, notes, target, options.given())


def _orders(source: Source) -> dict[str, list[str]]:
    orders = {}
    for text in source.options.ordered:
        name, _, labels = text.partition("=")
        if "," not in labels:
            raise InputError(
                f"{option('ordered')} takes a form such as wear=none,mild,bad, not {quoted(text)}"
            )
        cells = next(csv.reader([labels], skipinitialspace=True))
        orders[source.names.require(name.strip())] = [cell.strip() for cell in cells]
    return orders


def _misnamed_missing_columns(source: Source) -> list[str]:
    parts = [(text, text.partition("=")) for text in source.options.missing]
    return [
        f"{option('missing')} {quoted(text)} is taken as a whole cell, as there is no column "
        f"{quoted(name)}"
        for text, (name, sign, _) in parts
        if name and sign and not source.names.find(name)
    ]


class _ColumnBuffer:
    """One column's chunks, as numbers where they needed no parsing and as text elsewhere."""

    raw: RawColumn

    def __init__(self, source: Source, field: Field, shortcut: bool) -> None:
        self.source, self.field = source, field
        self.may_be_thousands = self.proved_point = False
        self.texts: dict[int, TextCells] = {}
        """By the row on which each starts."""
        self._offsets: list[Floats] = []
        self._shortcut = shortcut
        self._numbers = bytearray()  # It grows in place; joining arrays would double the memory.

    def add(self, cells: Cells, start: int) -> None:
        numbers = (
            numbers_without_parsing(cells, self.source, self.field) if self._shortcut else None
        )
        if numbers is None:
            self.texts[start] = cells.distinct()
        else:
            self._pad_to(start)
            self._numbers += numbers.data
            if (offsets := cells.offsets()) is not None:
                self._offsets.append(offsets)
            if self.source.delimiter == ";" and not self.proved_point:
                doubtful, proofs = cells.points()
                self.may_be_thousands |= doubtful > 0
                self.proved_point = proofs > 0

    @property
    def dropped_text(self) -> bool:
        return bool(self._numbers)

    def join_text(self, lines: dict[int, Ints | range]) -> None:
        cells = TextCells.joined(list(self.texts.values()))
        self.raw = RawColumn(self.source, self.field, cells, [lines[at] for at in self.texts])

    def with_numbers(self, from_text: Column, size: int) -> Column:
        if not self.dropped_text:
            return from_text
        self._pad_to(size)
        cells, taken = np.frombuffer(self._numbers), 0
        for start, piece in self.texts.items():
            length = len(piece.codes)
            cells[start : start + length] = from_text.cells[taken : taken + length]
            taken += length
        assert isinstance(from_text.format, QuantityFormat)
        cells = without_missing_numbers(cells, from_text.format)
        cells = downcast(cells) if from_text.kind == "numeric" else cells
        offsets = np.concatenate(self._offsets) if self._offsets else None
        return replace(from_text, cells=cells, written={}, offsets=offsets)

    def _pad_to(self, rows: int) -> None:
        self._numbers += bytes(8 * rows - len(self._numbers))


def refuse_too_large(source: Source, rows: int, most_cells: int = limits.CELLS) -> None:
    if rows > limits.ROWS or rows * len(source.fields) > most_cells:
        raise TableTooLarge(
            f"{source.name}: more than {limits.ROWS:,} rows or {limits.CELLS:,} cells, the limit "
            f"for a table in memory, as prism, threshold and {option('sample', 'all')} need it; "
            "the other "
            "learners search a sample"
        )


class _TableBuffer:
    """All the cells of a source, from one pass over it."""

    def __init__(self, source: Source, as_text: Collection[str], most_cells: int) -> None:
        self.pieces = {
            field.name: _ColumnBuffer(source, field, field.name not in as_text)
            for field in source.fields
        }
        self.size = 0
        lines: dict[int, Ints | range] = {}
        counts: dict[int, Floats] = {}
        for chunk in chunks_with_progress(source, "Reading"):
            start, self.size = self.size, self.size + len(chunk.lines)
            refuse_too_large(source, max(self.size, source.least_rows), most_cells)
            lines[start] = chunk.lines
            if chunk.counts is not None:
                counts[start] = chunk.counts
            for pieces, cells in zip(self.pieces.values(), chunk.cells, strict=True):
                pieces.add(cells, start)
        if not self.size or not source.fields:
            raise InputError(f"{source.name}: no data rows below the header")
        for pieces in self.pieces.values():
            pieces.join_text(lines)
        self.proved_point = any(pieces.proved_point for pieces in self.pieces.values())
        self.counts = None
        if counts:
            self.counts = np.concatenate([counts.get(at, np.ones(len(lines[at]))) for at in lines])

    def parse(
        self, as_text: Collection[str], numeric: Collection[str]
    ) -> tuple[dict[str, ParsedColumn], set[str]]:
        """Return the columns of quantities, and the names of those to read again as text."""
        parsed, doubtful = {}, set()
        for name, pieces in self.pieces.items():
            if name in as_text:
                continue
            if not pieces.dropped_text or pieces.field.kind:
                if column := parse_column(pieces.raw, numeric=name in numeric):
                    parsed[name] = column
                continue
            column = ParsedColumn(
                pieces.raw, with_options(NumberFormat(), pieces.source, pieces.field)
            )
            if all(map(is_plain, filter(None, column.words))):
                parsed[name] = column
            else:
                doubtful.add(name)
        for name, pieces in self.pieces.items():
            if pieces.may_be_thousands and not self.proved_point:
                doubtful.add(name)
        if any(COMMA in column.evident_spellings() for column in parsed.values()):
            doubtful |= {name for name, pieces in self.pieces.items() if pieces.dropped_text}
        return parsed, doubtful
