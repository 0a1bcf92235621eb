"""pandas, polars or Arrow tables, through the Arrow stream interface."""

import sys
from typing import Any

import pyarrow as pa

from rulecover.errors import InputError
from rulecover.reading.files.arrow.batches import DAMAGE, source_of_batches
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source


def open_frame(frame: Any, options: ReadOptions) -> Source:
    try:
        reader = pa.RecordBatchReader.from_stream(_without_pandas_types(frame))
    except (*DAMAGE, ValueError, TypeError) as error:
        raise InputError(f"table: cannot be read through Arrow: {error}") from None
    return source_of_batches("table", reader.schema, reader, options)


def held_in_memory(stream: Any) -> pa.Table:
    """A stream of batches can be read only once, and a table as often as need be."""
    try:
        return pa.RecordBatchReader.from_stream(_without_pandas_types(stream)).read_all()
    except (*DAMAGE, ValueError, TypeError) as error:
        raise InputError(f"table: cannot be read through Arrow: {error}") from None


def _without_pandas_types(frame: Any) -> Any:
    """Arrow has no sparse columns, and no text for the intervals of `cut` or for periods."""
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
