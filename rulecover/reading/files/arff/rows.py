"""ARFF: all that Weka reads, short of relational attributes."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from rulecover.errors import InputError
from rulecover.reading.cells.text import Cells, TextCells
from rulecover.reading.files.arff.header import Header
from rulecover.reading.files.arff.syntax import BadLine, canonical_row, decode_rows
from rulecover.reading.files.blocks import Blocks, count_lines
from rulecover.reading.files.fast_parser import FastParser
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Chunk, Field, Source
from rulecover.table import limits
from rulecover.table.column import code_type

CELLS_PER_CHUNK = 20_000_000
_ORDINARY_CELL = re.compile(r""" *(?:'([^'\\]*)'|([^\x00-\x20{}%'"]+)) *""")
_NUMBER_BYTES = b"0123456789+-.eE"


def open_arff(blocks: Blocks, options: ReadOptions, notes: list[str]) -> Source:
    header = Header()
    while not header.complete:
        number = blocks.line
        lines = blocks.take().splitlines(keepends=True)
        if not lines:
            raise InputError(f"{blocks.name}: no @data line; is the file cut short?")
        for index, line in enumerate(lines):
            try:
                header.read(line.decode())
            except BadLine as problem:
                raise InputError(f"{blocks.name}, line {number + index}: {problem}") from None
            if header.complete:
                first_row = line.lstrip()[len("@data") :]  # Weka reads on from the keyword.
                blocks.give_back(b"".join([first_row, *lines[index + 1 :]]))
                break
    source = Source(blocks.name, list(header.fields.values()), options, notes, verbatim=True)
    source.declared_target = header.target if header.target in header.fields else None
    source.chunks = _chunks(source, blocks)
    return source


def _chunks(source: Source, blocks: Blocks) -> Iterator[Chunk]:
    width = len(source.fields)
    blocks.fit(width)
    fast = FastParser(width, ",", quote=None, null="?")
    while True:
        first_line = blocks.line
        if not (block := blocks.take()):
            return
        lines = range(first_line, blocks.line)
        if chunk := _quickly(fast, block, lines):
            yield chunk
            continue
        texts = [] if block.isspace() else block.splitlines()
        # A short sparse line stands for a whole row of cells.
        step, sparse_rows = max(1, CELLS_PER_CHUNK // width), block.count(b"\n{")
        for start in range(0, len(texts), step):
            source.least_rows = sparse_rows
            yield from _carefully(source, texts[start : start + step], first_line + start)


def _quickly(fast: FastParser, block: bytes, lines: range) -> Chunk | None:
    """Split at commas, and accept that if every cell is then one bare or quoted word."""
    if not fast.suits(block):
        return None
    start, end = 0, len(block)
    while block[start : start + 1] in (b"%", b"\r", b"\n"):
        start = block.find(b"\n", start) + 1 or end
    while end > start and block[(last := block.rfind(b"\n", 0, end - 1) + 1)] in b"%\r\n":
        end = last
    lines = lines[count_lines(block[:start]) : len(lines) - count_lines(block[end:])]
    parsed = None if block.startswith(b"{", start) else fast.parse(block[start:end], len(lines))
    if parsed is None:
        return None
    cells = [_unwrapped(column) for column in parsed]
    return Chunk([c for c in cells if c], lines) if all(cells) else None


def _unwrapped(cells: Cells) -> Cells | None:
    if cells.holds_only(_NUMBER_BYTES):
        return cells
    cells = cells.distinct()
    words = [_ORDINARY_CELL.fullmatch("?" if text is None else text) for text in cells.texts]
    if not all(words):
        return None
    return TextCells([None if w[2] == "?" else w[2] or w[1] for w in words if w], cells.codes)


def _carefully(source: Source, texts: list[bytes], first_line: int) -> Iterator[Chunk]:
    width = len(source.fields)
    rows, lines, weights = [], [], []
    for line, text in enumerate(texts, first_line):
        try:
            row = canonical_row(text.decode(), width)
        except BadLine as problem:
            raise source.error(line, str(problem)) from None
        if row:
            rows.append(row[0])
            lines.append(line)
            weights.append(1.0 if row[1] is None else row[1])
    if not rows:
        return
    if any(row.startswith("{") for row in rows):
        cells = _sparse_cells(source, rows, lines)
    else:
        decoded = decode_rows(rows, width, sparse=False)
        cells = [TextCells.of(column) for column in zip(*decoded, strict=True)]
    if max(map(len, rows)) > limits.CELL_CHARACTERS:
        _refuse_long_cells(source, cells, lines)
    weighted = any(weight != 1 for weight in weights)
    yield Chunk(cells, np.array(lines), np.array(weights) if weighted else None)


def _sparse_cells(source: Source, rows: list[str], lines: list[int]) -> list[TextCells]:
    """Python visits only the cells that are written; NumPy fills in the rest."""
    import arff

    width = len(source.fields)
    dense = decode_rows([row for row in rows if row[0] != "{"], width, sparse=False)
    sparse = decode_rows([row for row in rows if row[0] == "{"], width, sparse=True)
    entries: list[dict[int, str | None]] = []
    for row, line in zip(rows, lines, strict=True):
        try:
            entries.append(next(sparse) if row[0] == "{" else dict(enumerate(next(dense))))
        except arff.ArffException:
            raise source.error(line, f"an index is past the last attribute, {width - 1}") from None
    columns = np.fromiter(chain.from_iterable(entries), np.intp)
    positions = np.repeat(np.arange(len(rows)), [len(entry) for entry in entries])
    written = TextCells.of([text for entry in entries for text in entry.values()])
    by_column = np.split(columns.argsort(), np.cumsum(np.bincount(columns, minlength=width))[:-1])
    cells = []
    for field, own in zip(source.fields, by_column, strict=True):
        used, new_codes = np.unique(written.codes[own], return_inverse=True)
        codes = np.full(len(rows), len(used), code_type(len(used)))
        codes[positions[own]] = new_codes
        texts = [written.texts[code] for code in used.tolist()]
        cells.append(TextCells(texts + [_omitted(field)] * (len(own) < len(rows)), codes))
    return cells


def _omitted(field: Field) -> str | None:
    """Weka stores 0 for a cell that a sparse row leaves out: a nominal's first value."""
    if field.kind == "nominal":
        return field.labels[0] if field.labels else None
    return "0" if field.kind == "numeric" else "1970-01-01"


def _refuse_long_cells(source: Source, cells: Sequence[TextCells], lines: list[int]) -> None:
    for column in cells:
        for code, text in enumerate(column.texts):
            if text and len(text) > limits.CELL_CHARACTERS:
                raise source.error(
                    lines[column.first_row(code)],
                    f"a cell is longer than {limits.CELL_CHARACTERS:,} characters, the limit",
                )
