"""Connect to DuckDB."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any, cast

import duckdb
import pyarrow as pa

from rulecover.datasets.engines.engine import ColumnType, Engine, existing_file, types_of
from rulecover.sql.dialects import DIALECTS

ROWS_AT_ONCE = 100_000
ENOUGH_ROWS = 2_000_000
"""It samples whole blocks of rows, so it needs many."""
MEGABYTES_PER_CORE = 400


class Duckdb(Engine):
    dialect = DIALECTS["duckdb"]

    def open(self, path: str, writing: bool) -> None:
        self._readers: list[Any] = []
        # Left to itself it would fill most of memory with its cache, and spill beside the file.
        self._scratch = tempfile.TemporaryDirectory()
        memory = MEGABYTES_PER_CORE * max(2, os.cpu_count() or 1)
        self._link = duckdb.connect(
            path,
            read_only=not writing and path != ":memory:",
            config={"memory_limit": f"{memory}MB", "temp_directory": self._scratch.name},
        )
        self._link.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")

    def hashed(self, values: Sequence[str]) -> str:
        return f"CAST(HASH(HASH({', '.join(values)})) >> 33 AS BIGINT)"

    def sampling_clause(self, rows: int) -> str:
        if rows < 2 * ENOUGH_ROWS:
            return ""
        return f"USING SAMPLE {100 * ENOUGH_ROWS / rows:.6f} PERCENT (system, 1)"

    def _columns(self, query: str) -> tuple[pa.Schema, list[ColumnType]]:
        with self._reader(query) as reader:
            schema = reader.schema
        types = types_of(schema)
        for at, own in enumerate(self._link.sql(query).types):
            if own.id == "enum":
                types[at] = ColumnType("other", order=cast(list[str], dict(own.children)["values"]))
        return schema, types

    def _batches(self, query: str, *, is_long: bool) -> Iterator[pa.RecordBatch]:
        with self._reader(query) as reader:
            yield from reader

    def _reader(self, query: str) -> Any:
        self._readers = [self._link.sql(query).to_arrow_reader(ROWS_AT_ONCE)]
        return self._readers[0]

    def _execute(self, statement: str) -> None:
        self._link.execute(statement)

    def _cancel(self) -> None:
        self._link.interrupt()

    def _close(self) -> None:
        with self._scratch:
            for reader in self._readers:  # One that was left unfinished would keep the file open.
                reader.close()
            self._link.close()


def connect(url: str, writing: bool) -> Engine:
    engine = Duckdb(url)
    engine.run_cancellably(lambda: engine.open(existing_file(url), writing), "Connecting")
    return engine
