"""Connect to Spark, by a Spark Connect URL or through a data frame's own session."""

import re
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any

import pyarrow as pa
from pyspark.logger import PySparkLogger
from pyspark.sql.pandas.types import to_arrow_schema
lazy from pyspark.sql.connect.client.retries import DefaultPolicy
lazy from pyspark.sql.connect.session import SparkSession

from rulecover.datasets.engines.engine import HASHES, ColumnType, Engine, types_of
from rulecover.sql.dialects import DIALECTS

# Nothing here uses pandas, and running out of retries is reported as an error.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas|.RETRIES_EXCEEDED")
ROWS_AT_ONCE = 20_000
_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
}


class Spark(Engine):
    dialect, has_grouping_sets = DIALECTS["spark"], True

    def open(self, data: Any) -> None:
        """Start a session, or borrow that of a data frame, which is left as it was found."""
        self._undo, self._tag = ExitStack(), f"rulecover_{uuid.uuid4().hex}"
        self._session = session = _remote(data) if isinstance(data, str) else data.sparkSession
        for key, value in _SETTINGS.items():
            self._undo.callback(session.conf.set, key, session.conf.get(key))
            session.conf.set(key, value)
        session.addTag(self._tag)
        if isinstance(data, str):
            self._undo.pop_all()
            self._undo.callback(session.stop)
        else:
            data.createTempView(self._tag)
            self._undo.callback(session.catalog.dropTempView, self._tag)
            self.own_table = self._tag

    def hashed(self, values: Sequence[str]) -> str:
        return f"PMOD(XXHASH64({', '.join(values)}), {HASHES})"

    def _columns(self, query: str) -> tuple[pa.Schema, list[ColumnType]]:
        schema = to_arrow_schema(self._session.sql(query).schema)
        return schema, types_of(schema)

    def _batches(self, query: str, *, is_long: bool) -> Iterator[pa.RecordBatch]:
        frame = self._session.sql(query)
        if not is_long:
            yield from frame.toArrow().to_batches()
            return
        # Row by row, a timestamp would come in this machine's zone.
        schema = to_arrow_schema(frame.schema)
        stamps = [c.name for c in schema if pa.types.is_timestamp(c.type) and c.type.tz]
        if stamps:
            quoted = map(self.dialect.identifier, stamps)
            frame = frame.withColumns(
                {n: frame[q].cast("timestamp_ntz") for n, q in zip(stamps, quoted, strict=True)}
            )
        rows = frame.toLocalIterator()
        while some := list(islice(rows, ROWS_AT_ONCE)):
            columns = zip(*some, strict=True)
            yield pa.record_batch(list(map(pa.array, columns, schema.types, strict=False)), schema)

    def _execute(self, statement: str) -> None:
        self._session.sql(statement).collect()

    def _cancel(self) -> None:
        self._session.interruptTag(self._tag)

    def _explained(self, error: Exception) -> str:
        details = getattr(error, "details", None)  # gRPC's, without its debugging text.
        return super()._explained(Exception(details()) if callable(details) else error)

    def _close(self) -> None:
        self._undo.close()


def connect(data: Any, writing: bool) -> Engine:
    url = data if isinstance(data, str) else "Spark data frame"
    engine = Spark(re.sub(r"/?;.*", "", url), re.findall(r"[;?&][^;&=]*=([^;&]*)", url))
    engine.run_cancellably(lambda: engine.open(data), "Connecting")
    return engine


def _remote(url: str) -> Any:
    PySparkLogger.getLogger("SQLQueryContextLogger").disabled = True  # It repeats each error.
    session = SparkSession(url)
    # By default it would try a server that is gone for ten minutes.
    session.client.set_retry_policies([DefaultPolicy(max_retries=3)])
    return session
