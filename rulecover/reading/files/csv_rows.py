"""Read the rows of CSV and TSV files, as spreadsheets, databases, R and pandas save them."""

import csv
import re
from collections.abc import Iterator
lazy import _csv

import numpy as np

from rulecover.errors import plural
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.files.blocks import LineBlocks
from rulecover.reading.files.csv_layout import Layout, find_layout
from rulecover.reading.files.fast_parser import FastParser
from rulecover.reading.files.totals import without_totals
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Chunk, Source
from rulecover.table import limits

_UNCLOSED = 'a quote opens here and is never closed; close it, or write a quote in a cell as ""'


def open_csv(
    blocks: LineBlocks, options: ReadOptions, notes: list[str], quote: str | None = None
) -> Source:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    block = blocks.take()
    layout = find_layout(block.decode(), blocks.name, options, quote)
    lines = block.splitlines(keepends=True)
    blocks.give_back(b"".join(lines[layout.lines_above_data :]))
    notes += layout.notes
    source = Source(blocks.name, layout.fields, options, notes, delimiter=layout.dialect.delimiter)
    source.chunks = without_totals(_CsvRows(source, blocks, layout).chunks(), source)
    return source


class _CsvRows:
    def __init__(self, source: Source, blocks: LineBlocks, layout: Layout) -> None:
        self._source, self._blocks, self._dialect = source, blocks, layout.dialect
        self._width = len(layout.fields)
        self._names = [field.name for field in layout.fields]
        self._fast = FastParser(max(layout.stored_width, self._width), *layout.dialect[:2])
        blocks.fit(self._width)

    def chunks(self) -> Iterator[Chunk]:
        while True:
            first_line = self._blocks.line
            if not (block := self._blocks.take()):
                return
            lines = range(first_line, self._blocks.line)
            if self._dialect.quotechar == '"':
                block = with_literal_quotes_escaped(block, self._dialect.delimiter)
            if cells := self._read_fast(block, len(lines)):
                yield Chunk(cells, lines)
            elif block.strip(b"\r\n") and (chunk := self._read_general(block, first_line)):
                yield chunk

    def _read_fast(self, block: bytes, line_count: int) -> list[Cells] | None:
        last_line = block[block.rfind(b"\n", 0, -1) + 1 :]
        _, quote, is_spaced, escape = self._dialect
        if is_spaced or escape or last_line.count(quote.encode()) % 2:
            return None
        cells = self._fast.parse(block, line_count)
        if cells is None or any(any(extra.distinct().texts) for extra in cells[self._width :]):
            return None
        return None if self._may_hold_blank_or_header_rows(cells) else cells[: self._width]

    def _may_hold_blank_or_header_rows(self, cells: list[Cells]) -> bool:
        """Tell whether some row is blank in every column, or repeats the header."""
        suspects: np.ndarray | slice = slice(None)
        coded_first = sorted(range(self._width), key=lambda i: not isinstance(cells[i], TextCells))
        for index in coded_first:
            column = cells[index].distinct()
            odd = np.array([(t or "").strip() in ("", self._names[index]) for t in column.texts])
            if not odd.any():
                return False
            suspects = np.arange(len(column.codes))[suspects][odd[column.codes[suspects]]]
            if not len(suspects):
                return False
        return True

    def _read_general(self, block: bytes, first_line: int) -> Chunk | None:
        lines = [line.decode() for line in block.splitlines(keepends=True)]
        # An open quote swallows the empty line that is added here, and so gives itself away.
        reader = self._reader([*lines, "\n"])
        rows, starts = [], []
        start = 0
        try:
            for row in reader:
                if start == len(lines):
                    break
                if reader.line_num > len(lines):
                    self._carry_over(lines[start:], first_line + start)
                    break
                if reader.line_num > start + 1:
                    self._check_quotes(lines[start : reader.line_num], first_line + start)
                if self._is_data(row, first_line + start):
                    rows.append(row + [""] * (self._width - len(row)))
                    starts.append(first_line + start)
                start = reader.line_num
        except csv.Error:
            raise self._source.error(
                first_line + start,
                f"a cell is longer than {limits.CELL_CHARACTERS:,} characters, the limit; "
                "is a quote left open?",
            ) from None
        if not rows:
            return None
        columns = list(zip(*rows, strict=False))[: self._width]
        return Chunk([TextCells.of(column) for column in columns], np.array(starts))

    def _reader(self, lines: list[str], *, strict: bool = False) -> _csv.Reader:
        return csv.reader(lines, **self._dialect._asdict(), strict=strict)

    def _carry_over(self, lines: list[str], line: int) -> None:
        if self._blocks.ended:
            raise self._source.error(line, _UNCLOSED)
        self._blocks.give_back("".join(lines).encode(), with_more=True)

    def _check_quotes(self, lines: list[str], line: int) -> None:
        """Refuse an unclosed quote, which would pair with the next and hide the rows between."""
        try:
            list(self._reader([re.sub('" +', '"', text) for text in lines], strict=True))
        except csv.Error:
            raise self._source.error(line, _UNCLOSED) from None

    def _is_data(self, row: list[str], line: int) -> bool:
        if not "".join(row).strip(" \t\x1a"):
            has_cells = len(row) > 1 or (self._width == 1 and row not in ([], ["\x1a"]))
            return has_cells and self._source.options.keep_blank_rows
        if len(row) == 1 and row[0].startswith("```"):
            return False  # The table was copied with its Markdown fence.
        if len(row) < self._width or (
            len(row) > self._width and "".join(row[self._width :]).strip()
        ):
            fix = "add the missing ones, empty if unknown"
            if len(row) > self._width:
                fix = f"put quotes around a cell that holds {self._dialect.delimiter!r}"
            raise self._source.error(
                line, f"{plural(len(row), 'cell')}, but the table has {self._width} columns; {fix}"
            )
        if self._width > 2 and row == self._names:
            self._source.notes.append(f"skipped line {line}, which repeats the header")
            return False
        return True


def with_literal_quotes_escaped(block: bytes, delimiter: str) -> bytes:
    """Escape quotes that are part of a cell's text, since the cell goes on after they close."""
    if b'"' not in block or not delimiter.isascii() or _has_only_enclosing_quotes(block, delimiter):
        return block
    end = re.escape(delimiter) + r"\r\n"
    enclosed = rf'"(?:[^"]++|"")*+(?:" *+(?![^{end}])|\Z)'
    literal = rf'"[^"\r\n]*+"[^{end}]*+'
    cell = re.compile(rf"(?<![^{end}])(?: *+{enclosed}|({literal}))".encode())
    return cell.sub(lambda c: b'"%s"' % c[1].replace(b'"', b'""') if c[1] else c[0], block)


def _has_only_enclosing_quotes(block: bytes, delimiter: str) -> bool:
    """Check quickly that every second quote ends a cell or is doubled, as it usually does."""
    characters = np.frombuffer(block + b"\n", np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    ends_cell = np.zeros(256, bool)
    ends_cell[list(f'{delimiter}\r\n"'.encode())] = True
    opens, closes = characters[quotes[::2] - 1], characters[quotes[1::2] + 1]
    return bool(ends_cell[opens].all() and ends_cell[closes].all())
