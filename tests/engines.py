"""Real SQL engines behind one interface. Each server is the test's own, on a local socket."""

import csv
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path

import duckdb
import pyarrow as pa
from pyarrow import parquet


class Refused(Exception):
    """The engine raised an error."""


class Engine:
    """It holds one table, `data`, whose first column numbers the rows."""

    quote, mark, errors = '"', "%s", ()
    types = {"string": "TEXT", "double": "DOUBLE", "float": "FLOAT", "bool": "BOOLEAN"}

    def __init__(self, connection, folder):
        self.connection, self.folder = connection, Path(folder)

    def run(self, query):
        cursor = self.connection.cursor()
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else []

    def answers(self, query, last=1):
        try:
            rows = sorted(self.run(query), key=lambda row: int(row[0]))
        except self.errors as error:
            raise Refused(str(error)) from None
        return [row[-1] if last == 1 else tuple(row[-last:]) for row in rows]

    def load(self, table):
        names = [
            self.quote + n.replace(self.quote, self.quote * 2) + self.quote
            for n in table.column_names
        ]
        columns = ", ".join(
            f"{n} {self.type_of(c.type)}" for n, c in zip(names, table.columns, strict=True)
        )
        self.run("DROP TABLE IF EXISTS data")
        self.run(f"CREATE TABLE data ({columns})")
        rows = [tuple(map(self.stored, row.values())) for row in table.to_pylist()]
        insert = f"INSERT INTO data VALUES ({', '.join([self.mark] * len(names))})"
        self.connection.cursor().executemany(insert, rows)

    def load_guessing(self, table):
        """Text, typed by the engine's own loader. False if it has none that guesses."""
        return False

    def type_of(self, kind):
        name = "string" if "string" in str(kind) else str(kind).partition("[")[0]
        usual = {"timestamp": "TIMESTAMP", "date32": "DATE", "duration": "TIME"}
        return (usual | self.types).get(name, "BIGINT")

    def stored(self, value):
        if isinstance(value, timedelta):
            return f"{str(value).split()[-1]:0>8}"
        return value.replace(tzinfo=None) if isinstance(value, datetime) else value

    def as_csv(self, table):
        with (self.folder / "data.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [table.column_names, *(r.values() for r in table.to_pylist())]
            )
        return str(self.folder / "data.csv")


class Sqlite(Engine):
    mark, errors = "?", sqlite3.Error

    def load_guessing(self, table):
        self.types = Engine.types | {"string": "NUMERIC"}
        self.load(table)
        del self.types
        return True

    def stored(self, value):
        value = super().stored(value)
        return value.isoformat() if isinstance(value, date) else value


class Duckdb(Engine):
    errors = duckdb.Error

    def run(self, query):
        return self.connection.execute(query).fetchall()

    def load(self, table):
        self.connection.register("given", table)
        self.run("CREATE OR REPLACE TABLE data AS FROM given")

    def load_guessing(self, table):
        self.run(f"CREATE OR REPLACE TABLE data AS FROM read_csv('{self.as_csv(table)}')")
        return True


class Postgres(Engine):
    types = Engine.types | {"double": "FLOAT8", "float": "FLOAT4"}


class Mariadb(Engine):
    quote = "`"
    types = Engine.types | {"timestamp": "DATETIME(6)"}

    def stored(self, value):
        return None if value != value else super().stored(value)  # It has no NaN.


class Spark(Engine):
    def run(self, query):
        return self.connection.sql(query).collect()

    def load(self, table):
        for at, column in enumerate(table.schema):
            if pa.types.is_duration(column.type):
                times = [time and self.stored(time) for time in table[at].to_pylist()]
                table = table.set_column(at, column.name, pa.array(times, pa.string()))
        parquet.write_table(table, self.folder / "data.parquet", coerce_timestamps="us")
        self.connection.read.parquet(str(self.folder / "data.parquet")).createOrReplaceTempView(
            "data"
        )

    def load_guessing(self, table):
        options = {"header": True, "inferSchema": True, "escape": '"', "multiLine": True}
        self.connection.read.csv(self.as_csv(table), **options).createOrReplaceTempView("data")
        return True


@contextmanager
def sqlite(folder):
    yield Sqlite(sqlite3.connect(":memory:"), folder)


@contextmanager
def duck(folder):
    yield Duckdb(duckdb.connect(), folder)


@contextmanager
def postgres(folder):
    import psycopg

    control = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    if user:
        shutil.chown(folder, user)

    def pg_ctl(*arguments):
        subprocess.run(
            [control, "-s", "-D", f"{folder}/db", *arguments], check=True, user=user, cwd=folder
        )

    pg_ctl("init", "-o", "-U test -A trust -E UTF8 --no-locale --no-sync")
    pg_ctl("start", "-l", f"{folder}/log", "-o", f"-k {folder} -h '' -F -c timezone=Asia/Tokyo")
    try:
        with psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True) as link:
            Postgres.errors = psycopg.Error
            engine = Postgres(link, folder)
            engine.url = f"postgresql://test@/postgres?host={folder}"
            yield engine
    finally:
        pg_ctl("stop", "-m", "immediate")


@contextmanager
def mariadb(folder):
    import pymysql

    common = ["--no-defaults", f"--datadir={folder}/db", *["--user=root"] * (os.geteuid() == 0)]
    subprocess.run(["mariadb-install-db", *common], check=True, capture_output=True)
    address = Path(folder) / "socket"
    program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
    private = [f"--socket={address}", "--skip-networking", "--skip-grant-tables"]
    with subprocess.Popen([program, *common, *private], stderr=subprocess.DEVNULL) as server:
        try:
            while not address.exists() and server.poll() is None:
                time.sleep(0.1)
            with pymysql.connect(unix_socket=str(address), autocommit=True) as link:
                Mariadb.errors = pymysql.Error
                engine = Mariadb(link, folder)
                engine.run("CREATE DATABASE own CHARACTER SET utf8mb4")
                engine.run("USE own")
                yield engine
        finally:
            server.kill()


@contextmanager
def spark(folder):
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": folder,
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.memory": "4g",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        session.sparkContext.setLogLevel("OFF")
        Spark.errors = PySparkException
        engine = Spark(session, folder)
        engine.url = f"sc://127.0.0.1:{port}"
        yield engine


@contextmanager
def started(dialect):
    starters = {
        "sqlite": sqlite,
        "duckdb": duck,
        "postgres": postgres,
        "mysql": mariadb,
        "spark": spark,
    }
    with tempfile.TemporaryDirectory() as folder, starters[dialect](folder) as engine:
        engine.dialect = dialect
        yield engine
