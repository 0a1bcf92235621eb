"""Connect to PostgreSQL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote, unquote

import psycopg
import pyarrow as pa
from psycopg.conninfo import conninfo_to_dict
from pyarrow import csv

from rulecover.datasets.engines.engine import HASHES, ColumnType, Engine, Kind
from rulecover.sql.dialects import DIALECTS

BYTES_AT_ONCE = 8 << 20
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("int2", "int4", "int8"), "exact"),
    **dict.fromkeys(("float8", "numeric"), "double"),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), "date"),
    "float4": "float32",
}
_TYPES = {"double": pa.float64(), "float32": pa.float32()}
_PUBLIC_PARAMETERS = ("host", "port", "dbname", "user")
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
        # PgBouncer may hand each transaction to a server that lacks a prepared statement.
        self._link = psycopg.connect(
            url, fallback_application_name="rulecover", prepare_threshold=None
        )
        self._link.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        self._link.read_only = not writing
        for setting in _SETTINGS.items():
            self._link.execute("SELECT set_config(%s, %s, true)", setting)

    def hashed(self, values: Sequence[str]) -> str:
        of_row = f"hash_record_extended(ROW({', '.join(values)}), 0)"
        return f"(hashint8extended({of_row}, 0) & {HASHES - 1})"

    def _columns(self, query: str) -> tuple[pa.Schema, list[ColumnType]]:
        columns = self._link.execute(query.encode()).description or []
        types = list(map(self._type_of, columns))
        # A whole `numeric` comes as text, since a long one is a code that a float would spoil.
        is_whole = [c.type_display.startswith("numeric") and not c.scale for c in columns]
        fields = [
            (column.name, pa.string() if whole else _TYPES.get(own.kind, pa.string()))
            for column, own, whole in zip(columns, types, is_whole, strict=True)
        ]
        return pa.schema(fields), types

    def _type_of(self, column: psycopg.Column) -> ColumnType:
        name = re.sub(r"\(.*\)", "", column.type_display)
        if name.isdecimal():  # The driver knows a type of the user's own only by its number.
            query = "SELECT enumlabel FROM pg_enum WHERE enumtypid = %s ORDER BY enumsortorder"
            labels = self._link.execute(query, [column.type_code])
            return ColumnType("other", order=[label for (label,) in labels])
        return ColumnType(_KINDS.get(name, "other"), is_instant=name == "timestamptz")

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
    url = as_libpq_reads(url)
    address, _, query = url.partition("?")
    parameters = [part.partition("=") for part in query.split("&")]
    secrets = [value or key for key, _, value in parameters if key not in _PUBLIC_PARAMETERS]
    secrets += re.findall(r"//[^:/@]*:([^@]*)@", address)
    engine = Postgres(re.sub(r"(?<=//)[^/]*@", "", address), [*secrets, *map(unquote, secrets)])
    engine.run_cancellably(lambda: engine.open(url, writing), "Connecting")
    return engine


def as_libpq_reads(url: str) -> str:
    """Escape a password that was typed with its @, / or ? as they are. Change no other URL."""
    # libpq ends the user's name at the first @ before a slash, even if that is in the query.
    plain = re.sub(r"^(\w+://[^/?]*)\?(?=\w+=)", r"\1/?", url)
    with suppress(psycopg.Error):
        parts = conninfo_to_dict(plain)
        names = f"{parts.get('host', '')}{parts.get('dbname', '')}"
        is_cut = re.match(r"[^@]*\?(?!\w+=)[^@]*@", url)  # Its ? belongs to the password.
        if not is_cut and "@" not in names and re.fullmatch(r"[\d,]*", str(parts.get("port", ""))):
            return plain
    login = re.match(r"\w+://[^:/@]*:(?!\d+[/?])((?:(?!\?\w+=).)*|.*)@", url)
    if login := login or re.match(r"\w+://[^:/@]*:([^?]*)@", url):
        return url[: login.start(1)] + quote(unquote(login[1]), safe="") + url[login.end(1) :]
    return plain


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
