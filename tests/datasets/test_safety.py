"""It only reads, keeps secrets, and stops cleanly."""

import signal
import subprocess
import sys
import time

import pytest

import rulecover
from tests.datasets.tables import PLANTED, orders
from tests.support import LOANS, PROGRAM, cli, rules

TABLE = orders(300)


def test_mistakes_are_named_and_change_nothing(store, file):
    table, model = store.put(TABLE), file(PLANTED, "m.rules")
    assert cli("learn", store.url).refused("--table", "--query")
    assert cli("learn", store.url, "--table", "absent").refused("absent")
    assert cli("learn", store.url, "--table", 't"; DROP TABLE t; --').refused()
    for query in (
        "DELETE FROM t",
        "SELECT 1) AS x; DROP TABLE t; SELECT (1",
        "WITH x AS (DELETE FROM t RETURNING *) SELECT * FROM x",
    ):
        assert cli("learn", store.url, "--query", query).refused()
    assert cli("predict", model, *table, "--into", "t").refused("already exists")
    for command in (["learn"], ["check", model]):
        assert cli(*command, store.url, "--query", "SELECT * FROM t WHERE 1 = 0").refused(
            "no data rows"
        )
    assert cli("describe", *table, "--format", "json").json["rows"] == 300


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_a_file_is_neither_made_nor_overwritten(scheme, tmp_path, file):
    assert cli("learn", f"{scheme}:///{tmp_path}/new.db", "--table", "t").refused("no such file")
    assert not list(tmp_path.iterdir())
    junk = file("x" * 5000, "junk.db")
    assert cli("learn", f"{scheme}:///{junk}", "--table", "t").refused("database")
    assert cli("learn", f"{scheme}:///{junk}", "--table", "t", "-o", junk).refused("also an input")


def test_options_for_a_database_are_refused_for_a_file():
    assert cli("learn", LOANS, "--table", "t").refused("--table", "URL")
    assert cli("predict", LOANS.with_suffix(".rules"), LOANS, "--into", "t").refused("database")


@pytest.mark.parametrize(
    "password", ["hunter2", "hun@ter/2", "hunter%402", "hunter 2%zz", "hun?ter2"]
)
def test_no_message_holds_a_password(password, tmp_path):
    nowhere = f"?host={tmp_path}"
    for url in (
        f"postgresql://me:{password}@/db{nowhere}",
        f"mysql://me:{password}@localhost/db",
        f"postgresql:///db{nowhere}&password=hunter2",
    ):
        for arguments in (
            ["learn", url, "--table", "t"],
            ["show", url],
            ["learn", LOANS, url],
            [url],
            ["learn", LOANS, "-o", url],
        ):
            failed = cli(*arguments)
            assert failed.status == 2
            assert "hun" not in failed.err and "ter" not in failed.err.replace("arameter", "")


@pytest.mark.engines
def test_no_result_holds_a_password(server_of, file):
    server_of("postgres").load(TABLE)
    table = [server_of("postgres").url.replace("test@", "test:hunter2@"), "--table", "data"]
    model = file(PLANTED, "m.rules")
    for command in (
        ["learn"],
        ["describe"],
        ["check", model],
        ["evaluate", "--model", model],
        ["explain", "--row", 1, model],
        ["export", model, "--to", "html", "--data"],
    ):
        status, out, err = cli(*command, *table)
        assert status == 0 and "hunter2" not in out + err


@pytest.mark.parametrize(
    ("url", "driver", "extra"),
    [("duckdb:///x", "duckdb", "duckdb"), ("postgresql:///x", "psycopg", "postgres")],
)
def test_a_missing_driver_names_its_extra(url, driver, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.delitem(sys.modules, f"rulecover.datasets.engines.{extra}", raising=False)
    assert cli("learn", url, "--table", "t").refused(f'".[{extra}]"')


ENDLESS = """SELECT a.kg + e.kg AS kg, a.items + b.items + c.items + d.items AS items, a.speed
FROM t a, t b, t c, t d, t e"""


def running(store, file):
    model = file("target speed\nIF kg > 1 AND items > 5 THEN slow\nELSE fast\n", "m.rules")
    command = [
        *PROGRAM,
        "predict",
        model,
        store.put(TABLE)[0],
        "--query",
        ENDLESS,
        "--into",
        "partial",
    ]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    for _ in range(300):
        time.sleep(0.1 if store.server else 2)
        if not store.server or busy(store):
            return process
    pytest.fail("the query never started")


def busy(store):
    if store.name == "spark":
        return store.server.connection.sparkContext.statusTracker().getActiveJobsIds()
    return store.server.run(
        "SELECT pid FROM pg_stat_activity WHERE state = 'active' "
        "AND query LIKE '%MIN(given%' AND pid <> pg_backend_pid()"
    )


def test_a_mistake_is_one_line_from_a_real_process(store):
    done = subprocess.run(
        [*PROGRAM, "learn", store.put(TABLE)[0], "--query", "SELECT nil FROM t"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_an_interrupt_cancels_the_query_and_leaves_nothing(store, file):
    process = running(store, file)
    process.send_signal(signal.SIGINT)
    assert (process.wait(8), process.stderr.read().strip()) == (130, "")
    if store.server:
        assert any(time.sleep(0.2) or not busy(store) for _ in range(50))
    assert cli("describe", store.url, "--table", "partial").refused("partial")


@pytest.mark.engines
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_a_lost_connection_is_an_error(store, file):
    process = running(store, file)
    store.server.run(f"SELECT pg_terminate_backend({min(busy(store))[0]})")
    assert process.wait(8) == 2
    assert process.stderr.read().count("\n") == 1


@pytest.mark.engines
def test_a_spark_data_frame_is_left_as_it_was(server_of):
    engine = server_of("spark")
    engine.load(table := orders(3000))
    session = engine.connection
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        views, frame = session.catalog.listTables(), session.table("data")
        assert rulecover.recount(rules(PLANTED), frame) == rulecover.recount(rules(PLANTED), table)
        assert rulecover.learn(frame, sample=1000).rows == 3000 - table["speed"].null_count
        assert session.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"
        assert session.catalog.listTables() == views
    finally:
        session.conf.set("spark.sql.session.timeZone", "UTC")
