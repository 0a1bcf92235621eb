"""Read JSON Lines. A first pass finds every key, since one may turn up late."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import json as arrow_json

from rulecover.errors import InputError
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.files import fast_parser
from rulecover.reading.files.blocks import LineBlocks
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Chunk, Field, Source
from rulecover.table import limits
lazy from rulecover.reading.arrow_cells import ArrowCells

Types = dict[str, set[type]]
_SCALARS = (str, int, float, bool)


def open_json_lines(
    reopen: Callable[[], LineBlocks], options: ReadOptions, notes: list[str]
) -> Source:
    types: Types = {}
    blocks = reopen()
    for block, lines in _numbered(blocks):
        if _read_fast(block, len(lines), types) is None:
            for record in _records(block, lines, blocks.name)[0]:
                for key, value in record.items():
                    types.setdefault(key, set()).add(type(value))
        if len(types) > limits.COLUMNS:
            break
    numbers = {key for key, seen in types.items() if float in seen <= {int, float, type(None)}}
    fields = [Field(_valid_unicode(key), "numeric" if key in numbers else None) for key in types]
    source = Source(blocks.name, fields, options, notes)
    source.chunks = _chunks(reopen(), types)
    return source


def _numbered(blocks: LineBlocks) -> Iterator[tuple[bytes, range]]:
    while (first := blocks.line) and (block := blocks.take()):
        yield block, range(first, blocks.line)


def _chunks(blocks: LineBlocks, types: Types) -> Iterator[Chunk]:
    for block, lines in _numbered(blocks):
        if (cells := _read_fast(block, len(lines), types)) is not None:
            yield Chunk(cells, lines)
            continue
        records, numbers = _records(block, lines, blocks.name)
        # A short line may stand for a wide row, so the rows are taken a few at a time.
        step = max(1, 4_000_000 // max(1, len(types)))
        for at in range(0, len(records), step):
            columns = ([_text(r.get(key)) for r in records[at : at + step]] for key in types)
            yield Chunk(list(map(TextCells.of, columns)), np.array(numbers[at : at + step]))


def _records(block: bytes, lines: range, name: str) -> tuple[list[dict[str, Any]], list[int]]:
    records, numbers = [], []
    for number, line in zip(lines, block.splitlines(), strict=True):
        if line.strip():
            try:
                record = json.loads(line)
            except ValueError, RecursionError:
                record = None
            if not isinstance(record, dict):
                raise InputError(
                    f"{name}, line {number}: not one whole JSON object; is it cut short?"
                )
            records.append(record)
            numbers.append(number)
    return records, numbers


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value and _valid_unicode(value)
    return _valid_unicode(json.dumps(value, ensure_ascii=False))


def _valid_unicode(text: str) -> str:
    """Replace half of a surrogate pair, which JSON can spell and no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _read_fast(block: bytes, line_count: int, types: Types) -> list[Cells] | None:
    """Parse a block with Arrow, if it holds only the keys and types that are already known."""
    kinds = {key: seen - {type(None)} for key, seen in types.items()}
    kinds = {key: {float} if seen == {int, float} else seen or {str} for key, seen in kinds.items()}
    if len(block) < fast_parser.MIN_BYTES_FOR_ARROW or not kinds:
        return None
    if any(len(seen) > 1 or not seen <= set(_SCALARS) for seen in kinds.values()):
        return None
    arrow_type = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema([(_valid_unicode(key), arrow_type[kind]) for key, (kind,) in kinds.items()])
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = arrow_json.read_json(fast_parser.arrow_file(block), parse_options=parsing)
        table.validate(full=True)
    except pa.ArrowException:
        return None
    arrays = [column.combine_chunks() for column in table.columns]
    arrays = [array.cast(pa.string()) if array.type == pa.bool_() else array for array in arrays]
    return list(map(ArrowCells, arrays)) if table.num_rows == line_count else None
