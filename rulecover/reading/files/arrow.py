"""Read Arrow record batches, which is how data frames, Parquet files and databases arrive."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from rulecover.errors import InputError, quoted
from rulecover.reading.arrow_cells import ArrowCells
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.files.periods import period_frequency, period_text
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Chunk, Field, Source

CELLS_PER_CHUNK = 4_000_000
_UNREAD = TextCells.of([])
ARROW_ERRORS = (pa.ArrowException, OSError, UnicodeError)


def source_of_batches(
    name: str, schema: pa.Schema, batches: Iterable[Any], options: ReadOptions
) -> Source:
    # pandas stores its row index as columns, which are not part of the table.
    try:
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        kept = [i for i, column in enumerate(schema) if column.name not in index]
    except (*ARROW_ERRORS, ValueError, AttributeError, TypeError):
        raise InputError(f"{name}: the description of its columns is damaged") from None
    named = [i for i in range(len(schema)) if i not in kept and schema[i].name[:2] != "__"]
    order = named + kept
    source = Source(name, [_field(schema[i]) for i in order], options, [], line_word="row")
    source.chunks = _chunks(source, batches, order, schema)
    return source


def rows_per_chunk(schema: pa.Schema) -> int:
    return max(1000, CELLS_PER_CHUNK // max(len(schema), 20))


def _field(column: pa.Field) -> Field:
    types, kind = pa.types, column.type
    if period_frequency(column):
        return Field(column.name, stored={})
    if types.is_floating(kind) or (types.is_decimal(kind) and kind.scale):
        return Field(column.name, "numeric", float32=types.is_float32(kind))
    if types.is_timestamp(kind) or types.is_date(kind):
        return Field(column.name, "date")
    if types.is_duration(kind):
        return Field(column.name, "time")
    if types.is_dictionary(kind):
        return Field(column.name, "nominal", order=[] if kind.ordered else None)
    # Strings may spell dates, and long integers are codes, as in the CSV file that they came from.
    return Field(column.name)


def _chunks(
    source: Source, batches: Iterable[Any], order: list[int], schema: pa.Schema
) -> Iterator[Chunk]:
    row, step = 1, rows_per_chunk(schema)
    frequencies = dict(enumerate(map(period_frequency, schema)))
    try:
        for batch in batches:
            batch.validate()
            for start in range(0, batch.num_rows, step):
                part = batch.slice(start, step)
                cells = [
                    _cells(part.column(index), field, frequencies.get(index), source)
                    if source.needed is None or field.name in source.needed
                    else _UNREAD
                    for index, field in zip(order, source.fields, strict=True)
                ]
                yield Chunk(cells, range(row, row + part.num_rows))
                row += part.num_rows
    except ARROW_ERRORS as error:
        raise source.error(row, f"the data is damaged: {str(error).strip()[:100]!r}") from None


def _cells(array: pa.Array, field: Field, frequency: str | None, source: Source) -> Cells:
    if frequency is None or field.stored is None:
        return ArrowCells(_simplified(array, field, source))
    ordinals = ArrowCells(getattr(array, "storage", array)).distinct()
    periods = ordinals.mapped(lambda text: text and period_text(int(text), frequency))
    field.stored.update(
        (a, b) for a, b in zip(periods.texts, ordinals.texts, strict=True) if a and b
    )
    return periods


def _simplified(array: pa.Array, field: Field, source: Source) -> pa.Array:
    """Convert an array to numbers, dates, durations or strings, which are all that readers know."""
    is_number = pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
    if field.kind not in (None, "nominal") or is_number:
        return array.cast(pa.float32()) if array.type == pa.float16() else array
    if pa.types.is_dictionary(array.type) and field.kind is None:  # Strings, as they were stored.
        array.dictionary.validate(full=True)
        return array
    if pa.types.is_dictionary(array.type):
        labels = _as_text(array.dictionary, field, source)
        if field.order is not None:
            field.order[:] = dict.fromkeys([*field.order, *labels.drop_null().to_pylist()])
        return labels.take(array.indices)
    return _as_text(array, field, source)


def _as_text(array: pa.Array, field: Field, source: Source) -> pa.Array:
    if isinstance(array, pa.ExtensionArray):
        if array.type.extension_name == "arrow.uuid":
            return pa.array([cell and str(cell) for cell in array.to_pylist()], "string")
        array = array.storage
    if pa.types.is_struct(array.type) and [part.name for part in array.type] == ["left", "right"]:
        spans = [span and "{left} to {right}".format(**span) for span in array.to_pylist()]
        return pa.array(spans, "string")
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


def open_frame(frame: Any, options: ReadOptions) -> Source:
    try:
        reader = pa.RecordBatchReader.from_stream(_without_pandas_types(frame))
    except (*ARROW_ERRORS, ValueError, TypeError) as error:
        raise InputError(f"table: cannot be read through Arrow: {error}") from None
    return source_of_batches("table", reader.schema, reader, options)


def to_arrow_table(stream: Any) -> pa.Table:
    """Collect a stream of batches into a table, which can be read more than once."""
    try:
        return pa.RecordBatchReader.from_stream(_without_pandas_types(stream)).read_all()
    except (*ARROW_ERRORS, ValueError, TypeError) as error:
        raise InputError(f"table: cannot be read through Arrow: {error}") from None


def _without_pandas_types(frame: Any) -> Any:
    """Convert the pandas types that Arrow lacks: sparse columns, intervals and periods."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        return frame
    frame = frame.copy(deep=False)
    for at, kind in enumerate(frame.dtypes):
        if isinstance(kind, pandas.SparseDtype):
            frame.isetitem(at, frame.iloc[:, at].sparse.to_dense())
        elif isinstance(kind, pandas.IntervalDtype | pandas.PeriodDtype):
            frame.isetitem(at, frame.iloc[:, at].astype("string"))
        elif isinstance(kind, pandas.CategoricalDtype) and kind.categories.dtype.kind == "O":
            frame.isetitem(at, frame.iloc[:, at].cat.rename_categories(str))
    return frame
