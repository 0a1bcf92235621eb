"""Read Parquet, Arrow and Feather files, and folders of Parquet files."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
lazy from pyarrow import ipc, parquet

from rulecover.errors import InputError, quoted
from rulecover.reading.arrow_cells import strings
from rulecover.reading.files.arrow import ARROW_ERRORS, rows_per_chunk, source_of_batches
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source

Partition = dict[str, str | None]
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def open_parquet(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    stored = _parquet_file(file, name)

    def batches() -> Iterator[pa.RecordBatch]:
        yield from _batches(file, name, stored.schema_arrow, source.needed, {})

    source = source_of_batches(name, stored.schema_arrow, batches(), options)
    source.least_rows = stored.metadata.num_rows
    return source


def open_ipc(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    file.seek(0)
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    serial = ipc.IpcReadOptions(use_threads=False)
    try:
        reader = (ipc.open_stream if is_stream else ipc.open_file)(file, options=serial)
    except ARROW_ERRORS:
        raise InputError(f"{name}: the Arrow file is truncated or damaged") from None

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in (
            reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        ):
            batch.validate(full=True)  # Its offsets are used as they stand in the file.
            yield batch

    return source_of_batches(name, reader.schema, batches(), options)


def open_parts(paths: list[Path], name: str, options: ReadOptions) -> Source:
    """Open many files as one table. Folders named key=value give columns, which come first."""
    schemas, rows = [], 0
    for path in paths:
        with _parquet_file(path, str(path)) as stored:
            schemas.append(stored.schema_arrow)
            rows += stored.metadata.num_rows
    try:
        own = pa.unify_schemas(schemas, promote_options="permissive")
        # pandas saves a part's row index as a column only if it is not 0, 1, 2 and so on.
        indexes = [x for s in schemas for x in (s.pandas_metadata or {}).get("index_columns", [])]
    except (pa.ArrowException, ValueError, AttributeError, TypeError) as error:
        raise InputError(f"{name}: its files do not fit together: {quoted(str(error))}") from None
    keys = dict.fromkeys(key for path in paths for key in _partition(path) if key not in own.names)
    columns = [*((key, pa.string()) for key in keys), *own]
    schema = pa.schema(columns, {"pandas": json.dumps({"index_columns": indexes})})

    def batches() -> Iterator[pa.RecordBatch]:
        for path in paths:
            yield from _batches(path, str(path), schema, source.needed, _partition(path))

    source = source_of_batches(name, schema, batches(), options)
    source.least_rows = rows
    return source


def _batches(
    file: BinaryIO | Path,
    name: str,
    schema: pa.Schema,
    needed: set[str] | None,
    partition: Partition,
) -> Iterator[pa.RecordBatch]:
    stored, wanted, coded = _parquet_file(file, name), None, []
    if needed is not None:
        wanted = [column for column in stored.schema_arrow.names if column in needed]
        # A dotted name would be taken for a part of a nested column.
        wanted = wanted if wanted and "." not in "".join(wanted) else None
        stored = _parquet_file(file, name, coded := _columns_of_few_labels(stored, schema))
    for batch in stored.iter_batches(rows_per_chunk(schema), columns=wanted, use_threads=False):
        columns = [
            batch[c.name]
            if c.name in coded and c.name in (wanted or coded)
            else _filled(c, batch, partition)
            for c in schema
        ]
        yield pa.record_batch(columns, schema.names)


def _columns_of_few_labels(stored: Any, schema: pa.Schema) -> list[str]:
    """List the columns whose stored codes can be used without spelling out each cell."""
    if not stored.metadata.num_row_groups:
        return []
    group, strings = stored.metadata.row_group(0), {c.name for c in schema if c.type == pa.string()}
    return [
        column.path_in_schema
        for column in map(group.column, range(group.num_columns))
        if column.path_in_schema in strings
        and column.physical_type == "BYTE_ARRAY"
        and column.total_uncompressed_size < 2 * column.num_values
    ]


def _parquet_file(file: BinaryIO | Path, name: str, coded: Sequence[str] = ()) -> Any:
    try:
        # In nanoseconds, Arrow's default, the year 9999 would wrap around to 1816.
        stored = parquet.ParquetFile(
            file, pre_buffer=False, coerce_int96_timestamp_unit="us", read_dictionary=coded
        )
        stored.schema_arrow  # noqa: B018
    except ARROW_ERRORS:
        raise InputError(
            f"{name}: not a Parquet file, or one that is truncated or damaged"
        ) from None
    return stored


def _partition(path: Path) -> Partition:
    pairs = [folder.partition("=") for folder in path.parent.parts]
    # Only the folders just above the file: a key=value further up is none of the table's.
    own = list(takewhile(lambda pair: pair[1], reversed(pairs)))[::-1]
    return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, _, v in own}


def _filled(column: pa.Field, batch: pa.RecordBatch, partition: Partition) -> pa.Array:
    if column.name in batch.schema.names:
        array = batch[column.name]
        if array.type == pa.float32() != column.type:
            array = array.cast(pa.string())  # So that its 0.1 is the 0.1 of the other parts.
        return array if array.type == column.type else array.cast(column.type)
    if (value := partition.get(column.name)) is None:
        return pa.nulls(batch.num_rows, column.type)
    return pa.repeat(strings([value])[0], batch.num_rows).cast(column.type)
