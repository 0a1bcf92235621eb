"""Parquet files, and pandas, polars or Arrow tables through the Arrow stream interface."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from rulecover.errors import InputError, quoted
from rulecover.reading.cells.arrow import ArrowCells
from rulecover.reading.source import Chunk, Field, ReadOptions, Source

CELLS_PER_CHUNK = 4_000_000
_DAMAGE = (pa.ArrowException, OSError, UnicodeError)


def open_parquet(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(file, pre_buffer=False)
        schema = stored.schema_arrow
    except _DAMAGE:
        raise InputError(f"{name}: the Parquet file is truncated or damaged") from None
    batches = stored.iter_batches(_rows_per_chunk(schema), use_threads=False)
    return _source(name, schema, batches, options)


def open_frame(frame: Any, options: ReadOptions) -> Source:
    try:
        reader = pa.RecordBatchReader.from_stream(frame)
    except (*_DAMAGE, ValueError) as error:
        raise InputError(f"table: cannot be read through Arrow: {error}") from None
    return _source("table", reader.schema, reader, options)


def _source(name: str, schema: pa.Schema, batches: Iterable[Any], options: ReadOptions) -> Source:
    # pandas stores its row index as columns, which are not part of the table.
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    kept = [i for i, column in enumerate(schema) if column.name not in index]
    named = [i for i in range(len(schema)) if i not in kept and schema[i].name[:2] != "__"]
    order = named + kept
    source = Source(name, [_field(schema[i]) for i in order], options, [], line_word="row")
    source.chunks = _chunks(source, batches, order, _rows_per_chunk(schema))
    return source


def _rows_per_chunk(schema: pa.Schema) -> int:
    return max(1000, CELLS_PER_CHUNK // max(len(schema), 20))


def _field(column: pa.Field) -> Field:
    types, kind = pa.types, column.type
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return Field(column.name, "numeric")
    if types.is_timestamp(kind) or types.is_date(kind):
        return Field(column.name, "date")
    # Plain strings may spell dates or numbers, as in the CSV file that they came from.
    return Field(column.name, "nominal" if types.is_dictionary(kind) else None)


def _chunks(source: Source, batches: Iterable[Any], order: list[int], step: int) -> Iterator[Chunk]:
    row = 1
    try:
        for batch in batches:
            for start in range(0, batch.num_rows, step):
                part = batch.slice(start, step)
                cells = [
                    ArrowCells(_simplified(part.column(index), field, source))
                    for index, field in zip(order, source.fields, strict=True)
                ]
                yield Chunk(cells, range(row, row + part.num_rows))
                row += part.num_rows
    except _DAMAGE as error:
        raise source.error(row, f"the data is damaged: {str(error).strip()[:100]!r}") from None


def _simplified(array: pa.Array, field: Field, source: Source) -> pa.Array:
    """Numbers, dates and strings are all that the rest of the reader knows."""
    if field.kind in ("numeric", "date"):
        return array.cast(pa.float32()) if array.type == pa.float16() else array
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.cast(pa.string()).take(array.indices)
    try:
        array = array.cast(pa.string())
    except pa.ArrowException:
        note = f"column {quoted(field.name)} holds {array.type}; read its cells as text"
        if note not in source.notes:
            source.notes.append(note)
        return pa.array(
            [None if cell is None else str(cell) for cell in array.to_pylist()], "string"
        )
    array.validate(full=True)
    return array
