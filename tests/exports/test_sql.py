import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import pytest
import sqlglot

from rulecover.exports.sql import DIALECTS
from tests.support import HOSTILE, TENNIS, cli


def query(case, dialect, *options):
    result = cli("export", case.path, "--to", "sql", "--dialect", dialect, *options)
    assert result.status == 0, result.err
    return result.out


def answers(rows):
    return [row[-1] for row in sorted(rows, key=lambda row: row[0])]


def create(case, types):
    names = ['"' + name.replace('"', '""') + '"' for name in case.table.column_names]
    return f"CREATE TABLE data ({', '.join(map(' '.join, zip(names, types, strict=True)))})"


def rows_of(case):
    return [list(row.values()) for row in case.table.to_pylist()]


@pytest.mark.parametrize("imported", [False, True])
def test_sqlite(case, imported):
    """An imported CSV file has text in every column, and '' for a gap."""
    database = sqlite3.connect(":memory:")
    database.execute(
        create(case, ["INTEGER", "TEXT", "TEXT" if imported else "REAL", "TEXT", "INTEGER"])
    )
    for number, label, size, day, code in rows_of(case):
        row = [number, label, size, day and day.isoformat(), code]
        if imported:
            row = ["" if cell is None else str(cell) for cell in row]
        database.execute("INSERT INTO data VALUES (?, ?, ?, ?, ?)", row)
    assert answers(database.execute(query(case, "sqlite"))) == case.expected


def test_sqlite_does_not_take_a_missing_column_for_a_string(case):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (other)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(query(case, "sqlite"))


@pytest.mark.parametrize("name", ["data", "order", 'my "table"; --'])
def test_duckdb(case, name):
    database = duckdb.connect()
    database.register(name, case.table)
    assert (
        answers(database.execute(query(case, "duckdb", "--table", name)).fetchall())
        == case.expected
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_back_to_the_same_text(case, dialect):
    (statement,) = sqlglot.parse(query(case, dialect), dialect=dialect)
    names = {column.name for column in statement.find_all(sqlglot.exp.Column)}
    strings = {literal.this for literal in statement.find_all(sqlglot.exp.Literal)}
    assert names == set(case.model.tested)
    assert strings >= set(HOSTILE) - {"${HOME}"}


def test_a_list_with_no_rules():
    text = cli("export", "-", "--to", "sql", stdin="target c\nELSE yes\n").out
    assert sqlite3.connect(":memory:").execute(f"WITH data AS (SELECT 1) {text}").fetchall() == [
        (1, "yes")
    ]


def test_an_option_of_another_form_is_an_error(case):
    assert cli("export", case.path, "--to", "python", "--dialect", "duckdb").refused("--dialect")
    assert cli("export", case.path, "--to", "sql", "--data", TENNIS).refused("--data")
    assert cli("export", case.path, "--to", "sql", "--dialect", "postgress").refused("'postgres'")


@pytest.fixture
def postgres():
    """A server of its own, in a temporary folder, reached only through a socket there."""
    import psycopg

    control = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            command = [control, "-s", "-D", f"{folder}/db", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder)

        pg_ctl("init", "-o", "-U test -A trust -E UTF8 --no-locale --no-sync")
        pg_ctl("start", "-l", f"{folder}/log", "-o", f"-k {folder} -h ''")
        try:
            with psycopg.connect(host=folder, user="test", dbname="postgres") as connection:
                yield connection
        finally:
            pg_ctl("stop", "-m", "immediate")


@pytest.mark.engines
def test_postgres(case, postgres):
    postgres.execute(create(case, ["int", "text", "float8", "timestamp", "int"]))
    postgres.cursor().executemany("INSERT INTO data VALUES (%s, %s, %s, %s, %s)", rows_of(case))
    assert answers(postgres.execute(query(case, "postgres")).fetchall()) == case.expected


@pytest.mark.engines
def test_spark(case, tmp_path, monkeypatch):
    from pyarrow import parquet
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    parquet.write_table(case.table, tmp_path / "data.parquet")
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path),
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        spark.read.parquet(str(tmp_path / "data.parquet")).createOrReplaceTempView("data")
        assert answers(spark.sql(query(case, "spark")).collect()) == case.expected
