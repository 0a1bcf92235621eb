"""Join predictions to the rows of a data frame, in a frame of the same kind."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.reports.predict import PredictionWriter


def with_predictions(data: Any, reader: ModelReader, batches: Iterable[RowBatch]) -> Any:
    library = type(data).__module__.partition(".")[0]
    is_frame = library in ("pandas", "polars") or isinstance(data, pa.Table)
    lines, cells, outputs = PredictionWriter(reader, batches).arrow(with_cells=not is_frame)
    rows, columns = lines - 1, dict(zip(outputs.column_names, outputs.columns, strict=True))
    if library == "pandas":
        return data.iloc[rows].assign(**{name: own.to_numpy() for name, own in columns.items()})
    if library == "polars":
        return data[rows].hstack(type(data)(outputs))
    cells = data.take(rows) if is_frame else cells
    return pa.table([*cells.columns, *columns.values()], [*cells.column_names, *columns])
