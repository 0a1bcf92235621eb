"""Read ARFF files: everything that Weka reads, except relational attributes.

The rows are parsed by liac-arff. On its own it has no weights, trailing comments or space
separators, and it hangs on some headers. So each line is first rewritten in canonical form, and a
header line is passed to it as a row whose cells are that line's words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import arff
import numpy as np

from rulecover.errors import InputError, quoted, suggestion
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.files.blocks import LineBlocks, count_lines
from rulecover.reading.files.fast_parser import FastParser
from rulecover.reading.options import ReadOptions, pattern_problem
from rulecover.reading.source import Chunk, Field, Source
from rulecover.table import limits
from rulecover.table.column import code_type
from rulecover.table.formats.numbers import plain_number

CELLS_PER_CHUNK = 20_000_000
_ORDINARY_CELL = re.compile(r""" *(?:'([^'\\]*)'|([^\x00-\x20{}%'"]+)) *""")
_NUMBER_BYTES = b"0123456789+-.eE"

_KEYWORDS = ("@relation", "@attribute", "@data", "@inputs", "@input", "@outputs", "@output")
_TYPES = ("numeric", "real", "integer", "string", "date")

_TOKEN = re.compile(
    r"""'(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+" | [{}'"] | %.* | [^\x00-\x20,{}%'"]+""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_KEPT_ESCAPES = frozenset("\\\"'tnrbf%")
_BARE = r"[^\s,{}%'\"\x00-\x20]++"
_CANONICAL_DENSE = re.compile(rf"{_BARE}(?:,{_BARE})*+")
_CANONICAL_SPARSE = re.compile(rf"\{{[0-9]{{1,9}} {_BARE}(?:, ?[0-9]{{1,9}} {_BARE})*+\}}")


def open_arff(blocks: LineBlocks, options: ReadOptions, notes: list[str]) -> Source:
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
    source.chunks = _arff_chunks(source, blocks)
    return source


def _arff_chunks(source: Source, blocks: LineBlocks) -> Iterator[Chunk]:
    width = len(source.fields)
    blocks.fit(width)
    fast = FastParser(width, ",", quote=None, null="?")
    while True:
        first_line = blocks.line
        if not (block := blocks.take()):
            return
        lines = range(first_line, blocks.line)
        if chunk := _read_fast(fast, block, lines):
            yield chunk
            continue
        texts = [] if block.isspace() else block.splitlines()
        # A short sparse line stands for a whole row of cells.
        step, sparse_rows = max(1, CELLS_PER_CHUNK // width), block.count(b"\n{")
        for start in range(0, len(texts), step):
            source.least_rows = sparse_rows
            yield from _read_general(source, texts[start : start + step], first_line + start)


def _read_fast(fast: FastParser, block: bytes, lines: range) -> Chunk | None:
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
    cells = [_without_quotes(column) for column in parsed]
    return Chunk([c for c in cells if c], lines) if all(cells) else None


def _without_quotes(cells: Cells) -> Cells | None:
    if cells.holds_only(_NUMBER_BYTES):
        return cells
    cells = cells.distinct()
    words = [_ORDINARY_CELL.fullmatch("?" if text is None else text) for text in cells.texts]
    if not all(words):
        return None
    return TextCells([None if w[2] == "?" else w[2] or w[1] for w in words if w], cells.codes)


def _read_general(source: Source, texts: list[bytes], first_line: int) -> Iterator[Chunk]:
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
    """Expand sparse rows into columns. Python visits only the cells that are written."""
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
    for column, own in zip(source.fields, by_column, strict=True):
        used, new_codes = np.unique(written.codes[own], return_inverse=True)
        codes = np.full(len(rows), len(used), code_type(len(used)))
        codes[positions[own]] = new_codes
        texts = [written.texts[code] for code in used.tolist()]
        cells.append(TextCells(texts + [_omitted(column)] * (len(own) < len(rows)), codes))
    return cells


def _omitted(field: Field) -> str | None:
    """Return the cell that a sparse row leaves out: 0, or a nominal column's first value."""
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


@dataclass
class Header:
    fields: dict[str, Field] = field(default_factory=dict)
    target: str | None = None
    complete: bool = False

    def read(self, line: str) -> None:
        if line.lstrip()[:9].lower() == "@relation" or not (tokens := tokens_of(line)):
            return
        keyword = tokens[0].lower()
        if keyword not in _KEYWORDS:
            fix = suggestion(keyword, _KEYWORDS) if keyword[0] == "@" else "is @data missing?"
            raise BadLine(f"{quoted(tokens[0])} does not start a declaration; {fix}")
        if keyword == "@attribute":
            self._declare(_field(tokens[1:]))
        elif keyword == "@data":
            if not self.fields:
                raise BadLine("@data comes before any @attribute")
            self.complete = True
        elif keyword.startswith("@output") and len(tokens) == 2:
            self.target = unquoted(tokens[1:])[0]

    def _declare(self, declared: Field) -> None:
        if declared.name in self.fields:
            raise BadLine(f"duplicate attribute name {quoted(declared.name)}; rename one")
        if len(self.fields) == limits.COLUMNS:
            raise BadLine(f"more than {limits.COLUMNS:,} columns, the limit")
        self.fields[declared.name] = declared


def _field(tokens: list[str]) -> Field:
    if len(tokens) < 2 or tokens[0] in ("{", "}"):
        raise BadLine("@attribute needs a name and a type")
    name = unquoted(tokens[:1])[0]
    if tokens[1] == "{":
        labels = tokens[2 : tokens.index("}")] if "}" in tokens else ["{"]
        if "{" in labels:
            raise BadLine(f"the values of {quoted(name)} need one closing brace, on this line")
        return Field(name, "nominal", tuple(dict.fromkeys(unquoted(labels))))
    kind = tokens[1].lower().partition("[")[0]
    if kind == "relational":
        raise BadLine("relational attributes are not supported; flatten them into columns")
    if kind not in _TYPES:
        raise BadLine(f"unknown type {quoted(tokens[1])}; {suggestion(kind, _TYPES)}")
    if kind == "date":
        pattern = unquoted(tokens[2:3])[0] if tokens[2:3] not in ([], ["{"], ["}"]) else None
        if pattern and (problem := pattern_problem(pattern)):
            raise BadLine(f"{problem}; declare {quoted(name)} as a string to read it as labels")
        return Field(name, "date", date_format=pattern or None)
    return Field(name, "nominal" if kind == "string" else "numeric")


class BadLine(Exception):
    """The line is not ARFF. The reader adds the file and line number."""


def tokens_of(line: str) -> list[str]:
    """Split a line into words, quoted strings and braces. As in Weka, a comma is a space."""
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise BadLine(
            "a quote is never closed; close it, or put it inside quotes of the other kind"
        )
    return tokens


def unquoted(tokens: list[str]) -> list[str]:
    """Return the text of each token of a header line."""
    if not any(token[0] in "'\"" for token in tokens):
        return tokens
    row = next(decode_rows([",".join(map(_canonical, tokens))], len(tokens), sparse=False))
    return ["?" if text is None else text for text in row]


def canonical_row(line: str, width: int) -> tuple[str, float | None] | None:
    """Return a data line as liac-arff wants it, with its weight; or None if it has no data."""
    if _CANONICAL_SPARSE.fullmatch(line) or (
        line.count(",") == width - 1 and len(line) < 100_000 and _CANONICAL_DENSE.fullmatch(line)
    ):
        return line, None
    if not (tokens := tokens_of(line)):
        return None
    weight = None
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight = plain_number(tokens[-2])
        if weight is None or not 0 <= weight < 1e100:
            raise BadLine("a row's weight must be a number, 0 or more")
        del tokens[-3:]
    sparse = tokens[0] == "{" and tokens[-1] == "}"
    tokens = tokens[1:-1] if sparse else tokens
    if "{" in tokens or "}" in tokens:
        raise BadLine("a brace is out of place; put quotes around a value that holds one")
    if sparse:
        indexes, values = tokens[::2], tokens[1::2]
        if len(indexes) != len(values) or not all(re.fullmatch("[0-9]{1,9}", i) for i in indexes):
            raise BadLine("a sparse row is pairs of index and value, such as {0 1.5, 3 yes}")
        pairs = (f"{i} {_canonical(value)}" for i, value in zip(indexes, values, strict=True))
        return "{" + ",".join(pairs) + "}", weight
    if len(tokens) != width:
        fix = (
            "write ? for a missing value"
            if len(tokens) < width
            else "quote values with spaces or commas"
        )
        raise BadLine(f"{len(tokens)} values, but the header declares {width} attributes; {fix}")
    return ",".join(map(_canonical, tokens)), weight


def decode_rows(rows: Iterable[str], width: int, *, sparse: bool) -> Iterator[Any]:
    """Split rows into lists of cells, or dicts of them by index. The cells stay text."""
    header = ["@relation r", *(f"@attribute a{index} string" for index in range(width)), "@data"]
    layout = arff.LOD_GEN if sparse else arff.DENSE_GEN
    yield from arff.load([*header, *rows], return_type=layout)["data"]


def _canonical(token: str) -> str:
    if token[0] in "'\"":
        return _ESCAPE.sub(_canonical_escape, token) if "\\" in token else token
    if token.isascii():
        return token
    return "'" + token.replace("\\", "\\\\") + "'"  # liac-arff splits at Unicode spaces.


def _canonical_escape(escape: re.Match[str]) -> str:
    body = escape[1]
    if body in _KEPT_ESCAPES:
        return escape[0]
    code = int(body, 8) if body[0] in "01234567" else int(body[1:], 16) if body[1:] else ord(body)
    if 0xD800 <= code <= 0xDFFF:
        raise BadLine("an escape names half of a character; write the character itself")
    return f"\\u{code:04x}" if code <= 0xFFFF else body
