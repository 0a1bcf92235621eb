"""No command changes a file that it read, and no message shows a URL's secrets."""

import gzip
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.conninfo import conninfo_to_dict

import rulecover
from rulecover.datasets.engines.postgres import as_libpq_reads
from tests.support import LOANS, churn, cli


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, frame = tmp_path_factory.mktemp("inputs"), churn(100)
    for name in ("t.csv", "t.txt", "t"):
        frame.to_csv(path / name, index=False)
    frame.to_parquet(path / "columns")
    frame.to_json(path / "t.json", orient="records", lines=True)
    (path / "packed").write_bytes(gzip.compress(LOANS.read_bytes()))
    with closing(sqlite3.connect(path / "shop")) as link:
        frame.to_sql("t", link, index=False)
    (path / "link.rules").symlink_to(path / "t.csv")
    rulecover.learn(LOANS).save(path / "m.rules")
    return path


@given(st.data())
def test_no_command_changes_a_table(folder, data):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    source = data.draw(st.sampled_from([
        [folder / "t.csv"],
        [f"sqlite+pysqlite:///{folder}/shop?mode=ro", "--table", "t"],
        ["duckdb:///:memory:", "--query", f"from read_csv('{folder}/t.tx*')"],
    ]))  # fmt: skip
    model = folder / "m.rules"
    commands = ["learn"], ["recount", model], ["export", model, "--to", "html", "--data"]
    output = data.draw(st.sampled_from(sorted(before.keys() - {model})))
    assert cli(*data.draw(st.sampled_from(commands)), *source, "-o", output).refused("cannot write")
    with pytest.raises(rulecover.InputError, match="a table or a database"):
        rulecover.load(model).save(output)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("to", ["sql", "python", "html", "markdown"])
def test_an_earlier_output_is_replaced(tmp_path, to):
    for name in ("m.csv", "m.json") * 2:
        assert cli("learn", LOANS, "-o", tmp_path / name).status == 0
        assert cli("export", tmp_path / name, "--to", to, "-o", tmp_path / "out").status == 0


@pytest.mark.parametrize(
    "query", ["key=hunter2", "a=1&pwd=hunter2", "sslmode=hunter2", "x=a hunter2"]
)
@pytest.mark.parametrize(
    "start", ["duckdb:///none.db", "sqlite://", "postgresql:///x", "odd://h/x"]
)
def test_no_message_holds_a_query(tmp_path, start, query):
    url = f"{start}?{query}&host={tmp_path}"
    for result in (cli("learn", url, "--table", "t"), cli("show", url), cli("show", "m", url)):
        assert result.status == 2
        assert "hunter2" not in result.err


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("db:5433/crm?user=ann@corp", {"user": "ann@corp"}),
        ("db:5433?dbname=crm&user=ann@corp", {"user": "ann@corp"}),
        ("ann:p%40ss@db:5433/crm", {"user": "ann", "password": "p@ss"}),
        ("ann:p@s/s@db:5433/crm", {"user": "ann", "password": "p@s/s"}),
        ("ann:12/3@db:5433/crm", {"user": "ann", "password": "12/3"}),
        ("ann:p@s@db:5433/crm?options=a@b", {"user": "ann", "password": "p@s", "options": "a@b"}),
    ],
)
def test_the_driver_gets_the_url_that_was_meant(rest, expected):
    parts = conninfo_to_dict(as_libpq_reads(f"postgresql://{rest}"))
    assert parts == {"host": "db", "port": "5433", "dbname": "crm", **expected}
