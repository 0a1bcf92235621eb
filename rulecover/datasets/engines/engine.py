"""Define what every engine offers. Its work runs on another thread, so it can be cancelled."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import pyarrow as pa

from rulecover import progress
from rulecover.errors import InputError
from rulecover.reading.locating import database_file
from rulecover.sql.dialects import Dialect

T = TypeVar("T")
type Kind = Literal["exact", "double", "float32", "date", "text", "other"]
"""What a column holds. "text" may be anything in SQLite, and "other" is read by way of its text."""
HASHES = 1 << 31
CANCEL_SECONDS = 10


class ColumnType(NamedTuple):
    kind: Kind
    is_instant: bool = False
    """It is a timestamp with a time zone, of which an engine keeps only the moment in UTC."""
    order: Sequence[str] = ()
    """The labels of an enum, from low to high."""


class Engine(ABC):
    dialect: Dialect
    has_grouping_sets = False
    """It has them, and they are faster than a scan for each column."""
    computes_quickly = True
    """It counts and samples rows in less time than it takes to fetch them."""
    own_table: str | None = None

    def __init__(self, name: str, secrets: Sequence[str] = ()) -> None:
        self.name = name.partition("?")[0]
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)
        self.queries = self.rows_fetched = 0
        self._thread = ThreadPoolExecutor(1)

    @abstractmethod
    def hashed(self, values: Sequence[str]) -> str:
        """Return SQL for a whole number below HASHES that depends only on these values."""

    def sampling_clause(self, rows: int) -> str:
        """Return what follows FROM to read only a part of so many rows, if that saves much time."""
        return ""

    @abstractmethod
    def _columns(self, query: str) -> tuple[pa.Schema, list[ColumnType]]: ...

    @abstractmethod
    def _batches(self, query: str, *, is_long: bool) -> Iterator[pa.RecordBatch]: ...

    @abstractmethod
    def _execute(self, statement: str) -> None:
        """Run a statement and commit it, or leave the database as it was."""

    @abstractmethod
    def _cancel(self) -> None: ...

    @abstractmethod
    def _close(self) -> None: ...

    def columns(self, query: str) -> tuple[pa.Schema, list[ColumnType]]:
        return self.run_cancellably(lambda: self._columns(f"{query} LIMIT 0"), "Connecting")

    def batches(
        self, query: str, activity: str, *, is_long: bool = False
    ) -> Iterator[pa.RecordBatch]:
        """Yield a query's result. If it `is_long`, the rows may be more than memory holds."""
        self.queries += 1
        batches = self._batches(query, is_long=is_long)
        while (batch := self.run_cancellably(lambda: next(batches, None), activity)) is not None:
            self.rows_fetched += batch.num_rows
            yield batch

    def rows(self, query: str, activity: str) -> list[tuple[Any, ...]]:
        """Return a query's result as tuples. A number may come as its text."""
        parts = (
            zip(*(c.to_pylist() for c in b.columns), strict=True)
            for b in self.batches(query, activity)
        )
        return [row for part in parts for row in part]

    def execute(self, statement: str, activity: str) -> None:
        self.run_cancellably(lambda: self._execute(statement), activity)

    def close(self) -> None:
        with suppress(Exception):
            self._close()
        self._thread.shutdown(wait=False)

    def run_cancellably(self, work: Callable[[], T], activity: str) -> T:
        result = self._thread.submit(work)
        try:
            while not wait([result], 0.1).done:
                progress.report(activity)
        except BaseException:
            for _ in range(CANCEL_SECONDS * 4):  # The query may not have started yet.
                with suppress(Exception):
                    self._cancel()
                if wait([result], 0.25).done:
                    break
            raise
        try:
            return result.result()
        except InputError, ImportError, MemoryError:
            raise
        except Exception as error:  # Each driver has its own, and lets its libraries' through.
            raise InputError(f"{self.name}: {self._explained(error)}") from None

    def _explained(self, error: Exception) -> str:
        """Return the first lines of an error, which name the cause, without any secret."""
        text = str(error).strip().split("\n\n")[0].split("\nLINE ")[0].split("; line ")[0]
        for secret in self._secrets:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return " ".join(text.split())[:400] or type(error).__name__


def existing_file(url: str) -> str:
    url = url.partition("?")[0]
    if (path := database_file(url)) is None:
        raise InputError(
            f"{url}: a file's name follows three slashes, as in {url.partition(':')[0]}:///loans.db"
        )
    if path != ":memory:" and not Path(path).is_file():
        raise InputError(f"{url}: no such file, {path}; an absolute path has four slashes")
    return path


def types_of(schema: pa.Schema) -> list[ColumnType]:
    def type_of(own: pa.DataType) -> ColumnType:
        if pa.types.is_integer(own) or pa.types.is_decimal(own):
            return ColumnType("exact")
        if pa.types.is_floating(own):
            return ColumnType("double" if own == pa.float64() else "float32")
        if pa.types.is_timestamp(own):
            return ColumnType("date", is_instant=own.tz is not None)
        return ColumnType("date" if pa.types.is_date(own) else "other")

    return [type_of(column.type) for column in schema]
