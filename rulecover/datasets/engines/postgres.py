"""Connect to PostgreSQL."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote

import psycopg
import pyarrow as pa
from pyarrow import csv

from rulecover.datasets.engines.engine import HASHES, Engine, Kind
from rulecover.sql.dialects import DIALECTS

BYTES_AT_ONCE = 8 << 20
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("int2", "int4", "int8"), "exact"),
    **dict.fromkeys(("float8", "numeric"), "double"),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), "date"),
    "float4": "float32",
}
_TYPES = {"double": pa.float64(), "float32": pa.float32()}
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "client_encoding": "UTF8",
    "extra_float_digits": "3",
    "standard_conforming_strings": "on",
    "jit": "off",  # Compiling a long CASE takes longer than running it.
}


class Postgres(Engine):
    dialect, has_grouping_sets = DIALECTS["postgres"], True

    def open(self, url: str, writing: bool) -> None:
        self._link = psycopg.connect(url, fallback_application_name="rulecover")
        self._link.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        self._link.read_only = not writing
        for setting in _SETTINGS.items():
            self._link.execute("SELECT set_config(%s, %s, true)", setting)

    def hashed(self, values: Sequence[str]) -> str:
        of_row = f"hash_record_extended(ROW({', '.join(values)}), 0)"
        return f"(hashint8extended({of_row}, 0) & {HASHES - 1})"

    def _columns(self, query: str) -> tuple[pa.Schema, list[Kind]]:
        columns = self._link.execute(query.encode()).description or []
        kinds = [_KINDS.get(re.sub(r"\(.*\)", "", c.type_display), "other") for c in columns]
        fields = [
            (c.name, _TYPES.get(kind, pa.string())) for c, kind in zip(columns, kinds, strict=True)
        ]
        return pa.schema(fields), kinds

    def _batches(self, query: str, *, is_long: bool) -> Iterator[pa.RecordBatch]:
        """Fetch rows with COPY, which is many times faster than a cursor."""
        schema, lines = self._columns(f"SELECT * FROM ({query}) AS shape LIMIT 0")[0], bytearray()
        with self._link.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT csv)".encode()) as copy:
            for line in copy:
                lines += line
                if len(lines) > BYTES_AT_ONCE:
                    yield from _parsed(bytes(lines), schema)
                    lines.clear()
        yield from _parsed(bytes(lines), schema) if lines else ()

    def _execute(self, statement: str) -> None:
        self._link.execute(statement.encode())
        self._link.commit()

    def _cancel(self) -> None:
        self._link.cancel_safe(timeout=2)

    def _close(self) -> None:
        self._link.close()


def connect(url: str, writing: bool) -> Engine:
    secrets = re.findall(r"password=([^&]*)", url)
    # People type @ and / in a password as they are, and libpq would take a part for the host.
    if login := re.match(r"\w+://[^:/@]*:([^?]*|.*)@", url):
        secrets.append(login[1])
        url = url[: login.start(1)] + quote(unquote(login[1]), safe="") + url[login.end(1) :]
    name = re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
    engine = Postgres(name, [*secrets, *map(unquote, secrets)])
    engine.run_cancellably(lambda: engine.open(url, writing), "Connecting")
    return engine


def _parsed(lines: bytes, schema: pa.Schema) -> list[pa.RecordBatch]:
    names = list(map(str, range(len(schema))))
    table = csv.read_csv(
        pa.py_buffer(lines),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict(zip(names, schema.types, strict=True)),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return list(table.to_batches())
