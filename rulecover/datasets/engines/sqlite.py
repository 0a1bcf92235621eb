"""Connect to SQLite."""

import marshal
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from rulecover.datasets.engines.engine import HASHES, ColumnType, Engine, existing_file
from rulecover.sql.dialects import DIALECTS

CELLS_AT_ONCE = 500_000
MAX_ARGUMENTS = 100


class Sqlite(Engine):
    dialect = DIALECTS["sqlite"]
    computes_quickly = False

    def open(self, path: str, writing: bool) -> None:
        address = f"{Path(path).resolve().as_uri()}?mode={'rw' if writing else 'ro'}"
        self._link = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._link.create_function("rulecover_hash", -1, _hash, deterministic=True)
        self._link.execute("BEGIN")  # Every query sees the same rows.

    def hashed(self, values: Sequence[str]) -> str:
        if len(values) > MAX_ARGUMENTS:
            values = [self.hashed(values[at::MAX_ARGUMENTS]) for at in range(MAX_ARGUMENTS)]
        return f"rulecover_hash({', '.join(values)})"

    def _columns(self, query: str) -> tuple[pa.Schema, list[ColumnType]]:
        names = [name for name, *_ in self._link.execute(query).description]
        return pa.schema([(name, pa.string()) for name in names]), [ColumnType("text")] * len(names)

    def _batches(self, query: str, *, is_long: bool) -> Iterator[pa.RecordBatch]:
        cursor = self._link.execute(query)
        names = [name for name, *_ in cursor.description]
        while rows := cursor.fetchmany(1 + CELLS_AT_ONCE // len(names)):
            yield pa.record_batch(list(map(_array, zip(*rows, strict=True))), names)

    def _execute(self, statement: str) -> None:
        self._link.execute(statement)
        self._link.commit()

    def _cancel(self) -> None:
        self._link.interrupt()

    def _close(self) -> None:
        self._link.close()


def connect(url: str, writing: bool) -> Engine:
    engine = Sqlite(url)
    engine.run_cancellably(lambda: engine.open(existing_file(url), writing), "Connecting")
    return engine


def _hash(*cells: Any) -> int:
    # From version 3 on, marshal's bytes depend on which objects are shared.
    return (zlib.crc32(marshal.dumps(cells, 2)) * 0x9E3779B97F4A7C15 >> 33) % HASHES


def _array(cells: tuple[Any, ...]) -> pa.Array:
    """Convert a column of cells, which in SQLite may each have another type."""
    try:
        return pa.array(cells)
    except pa.ArrowException:
        return pa.array([cell if cell is None else str(cell) for cell in cells])
