import sqlite3
from contextlib import closing

import duckdb
import pytest
from pyarrow import csv, parquet

from tests import engines

SERVERS = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "spark")]


class Store:
    """An engine that the command can reach by `url`."""

    def __init__(self, name, folder, server=None):
        self.name, self.server, self.path = name, server, folder / f"store.{name}"
        self.url = server.url if server else f"{name}:///{self.path}"
        self.is_fetched = name == "sqlite"  # Its rows are always fetched, and read as a file's.

    def put(self, table, name="t"):
        """The arguments that name the table."""
        getattr(self, f"_put_in_{self.name}")(table, name)
        return [self.url, "--table", name]

    def _put_in_duckdb(self, table, name):
        with duckdb.connect(self.path) as link:
            link.register("given", table).execute(f'CREATE OR REPLACE TABLE "{name}" AS FROM given')

    def _put_in_sqlite(self, table, name):
        with closing(sqlite3.connect(self.path)) as link, link:
            if "share" in table.column_names:  # It has no float32.
                shortest = table["share"].cast("string").cast("double")
                table = table.set_column(table.column_names.index("share"), "share", shortest)
            engines.Sqlite(link, self.path.parent).load(table)
            link.execute(f'DROP TABLE IF EXISTS "{name}"')
            link.execute(f'ALTER TABLE data RENAME TO "{name}"')

    def _put_in_postgres(self, table, name):
        self.server.load(table.slice(0, 0))
        csv.write_csv(table, self.path)
        with self.server.connection.cursor().copy(
            "COPY data FROM STDIN (FORMAT csv, HEADER)"
        ) as copy:
            copy.write(self.path.read_bytes())
        self.server.run(f'DROP TABLE IF EXISTS "{name}"; ALTER TABLE data RENAME TO "{name}"')

    def _put_in_spark(self, table, name):
        parquet.write_table(table, self.path, coerce_timestamps="us")
        frame = self.server.connection.read.parquet(str(self.path))
        frame.repartition(3).write.saveAsTable(name, mode="overwrite")


@pytest.fixture(params=["duckdb", "sqlite", *SERVERS])
def store(request, tmp_path, server_of):
    is_embedded = request.param in ("duckdb", "sqlite")
    return Store(request.param, tmp_path, None if is_embedded else server_of(request.param))


@pytest.fixture
def fetched(monkeypatch):
    """How many rows each connection has taken from its engine, if that could have spared it."""
    from rulecover.datasets.engines.engine import Engine

    def close(engine, close=Engine.close):
        rows.append(engine.rows_fetched * engine.computes_quickly)
        close(engine)

    rows = []
    monkeypatch.setattr(Engine, "close", close)
    return rows
