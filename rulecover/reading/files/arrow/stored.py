"""Parquet, Arrow and Feather files, and folders of Parquet files."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa

from rulecover.errors import InputError, quoted
from rulecover.reading.cells.arrow import strings
from rulecover.reading.files.arrow.batches import DAMAGE, rows_per_chunk, source_of_batches
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def open_parquet(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    stored = _parquet_file(file, name)
    batches = stored.iter_batches(rows_per_chunk(stored.schema_arrow), use_threads=False)
    source = source_of_batches(name, stored.schema_arrow, batches, options)
    source.least_rows = stored.metadata.num_rows
    return source


def open_ipc(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    from pyarrow import ipc

    file.seek(0)
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    serial = ipc.IpcReadOptions(use_threads=False)
    try:
        reader = (ipc.open_stream if is_stream else ipc.open_file)(file, options=serial)
    except DAMAGE:
        raise InputError(f"{name}: the Arrow file is truncated or damaged") from None

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in (
            reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        ):
            batch.validate(full=True)  # Its offsets are used as they stand in the file.
            yield batch

    return source_of_batches(name, reader.schema, batches(), options)


def open_parts(paths: list[Path], name: str, options: ReadOptions) -> Source:
    """One table from many files. Folders named key=value give columns, which come first."""
    schemas, rows = [], 0
    for path in paths:
        with _parquet_file(path, str(path)) as stored:
            schemas.append(stored.schema_arrow)
            rows += stored.metadata.num_rows
    try:
        own = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{name}: its files do not fit together: {quoted(str(error))}") from None
    keys = dict.fromkeys(key for path in paths for key in _partition(path) if key not in own.names)
    schema = pa.schema([*((key, pa.string()) for key in keys), *own], own.metadata)

    def batches() -> Iterator[pa.RecordBatch]:
        for path in paths:
            with _parquet_file(path, str(path)) as stored:
                for batch in stored.iter_batches(rows_per_chunk(schema), use_threads=False):
                    columns = [_filled(column, batch, _partition(path)) for column in schema]
                    yield pa.record_batch(columns, schema)

    source = source_of_batches(name, schema, batches(), options)
    source.least_rows = rows
    return source


def _parquet_file(file: BinaryIO | Path, name: str) -> Any:
    from pyarrow import parquet

    try:
        # In nanoseconds, Arrow's default, the year 9999 would wrap around to 1816.
        stored = parquet.ParquetFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us")
        stored.schema_arrow  # noqa: B018
    except DAMAGE:
        raise InputError(
            f"{name}: not a Parquet file, or one that is truncated or damaged"
        ) from None
    return stored


def _partition(path: Path) -> dict[str, str | None]:
    pairs = [folder.partition("=") for folder in path.parent.parts]
    # Only the folders just above the file: a key=value further up is none of the table's.
    own = list(takewhile(lambda pair: pair[1], reversed(pairs)))[::-1]
    return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, _, v in own}


def _filled(column: pa.Field, batch: pa.RecordBatch, partition: dict[str, str | None]) -> pa.Array:
    if column.name in batch.schema.names:
        return batch[column.name].cast(column.type)
    if (value := partition.get(column.name)) is None:
        return pa.nulls(batch.num_rows, column.type)
    return pa.repeat(strings([value])[0], batch.num_rows).cast(column.type)
