"""The query gives the class that `predict` gives, or the engine raises. Never another class."""

import csv
import io
import re
import sqlite3
import unicodedata
from contextlib import nullcontext, suppress

import duckdb
import pyarrow as pa
import pytest
import sqlglot
from pyarrow import parquet

import rulecover
from rulecover.sql.dialects import DIALECTS
from rulecover.sql.labels import ORDINARY
from tests.engines import Refused, started
from tests.spellings import every_kind
from tests.support import FAULTS, HOSTILE, LOANS, TENNIS, churn, cli, in_memory, rules

SERVED = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "mysql", "spark")]


@pytest.fixture(scope="module", params=["sqlite", "duckdb", *SERVED])
def engine(request, server_of):
    return server_of(request.param)


def numbered(table):
    table = pa.table(table)
    return table.add_column(0, "row id", pa.array(range(table.num_rows)))


def answers(engine, model, **options):
    query = rulecover.export(model, "sql", dialect=engine.dialect, **options)
    return engine.answers(query, 3 if options else 1)


def as_text(path, delimiter, skip=0):
    header, *rows = [*csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=delimiter)][
        skip:
    ]
    return numbered(dict(zip(header, zip(*rows, strict=True), strict=True)))


def test_every_operator_with_hostile_text(engine, case):
    engine.load(case.table)
    assert answers(engine, case.model) == case.expected


def test_every_spelling_and_type(engine):
    answered = 0
    for sample in (tried := every_kind()[:: 3 if engine.dialect == "spark" else 1]):
        model = rulecover.learn(in_memory(sample.csv()))
        expected = model.predict(in_memory(sample.csv()))
        assert len(set(expected)) > 1
        engine.load(numbered(sample.arrow(narrow=False)))
        assert answers(engine, model) == expected
        engine.load(numbered(sample.texts()))
        with suppress(Refused):
            assert answers(engine, model) == expected
            answered += 1
        if engine.load_guessing(numbered(sample.texts())):
            with suppress(Refused):
                assert answers(engine, model) == expected
    assert answered > len(tried) / 2


@pytest.mark.parametrize(
    ("path", "delimiter", "skip"),
    [
        (LOANS, ";", 2),
        (FAULTS / "de3.csv", ";", 0),
        *(
            (FAULTS / f"{name}.csv", ",", 0)
            for name in ("thou", "boolyes", "chars", "de_commafile")
        ),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_training_file_imported_as_text(engine, path, delimiter, skip):
    model = rulecover.learn(path)
    engine.load(as_text(path, delimiter, skip))
    assert answers(engine, model) == model.predict(path)


def test_truth_values_in_any_type(engine):
    model = rulecover.learn(FAULTS / "boolyes.csv")
    if engine.load_guessing(as_text(FAULTS / "boolyes.csv", ",")):
        assert answers(engine, model) == model.predict(FAULTS / "boolyes.csv")
    model = rulecover.learn(table := parquet.read_table(FAULTS / "bool.parquet"))
    engine.load(numbered(table))
    assert answers(engine, model) == model.predict(table)


# A model; cells that the query must read; and cells that it may refuse.
ODD_CELLS = [
    ("IF x > 5 THEN a\nIF x is missing THEN b\noption missing [ refused, -9, 1.2.3 ]",
     ["refused", "?", "-9.0", " 7 ", "1e1", "1.2.3", "NA", "+6", ".5"],
     ["inf", "-inf", "1,234", "$7", "(7)", "7%", "1 000", "−7", "\t7"]),
    ("IF x > 6 THEN a\nIF x is missing THEN b\noption unreadable gap", ["soon", "7"], ["$7", "7x"]),
    ("IF x > 500 THEN a\ncolumn x numeric decimal-comma dotted",
     ["1.234", "1.234,5", "499,5", "-1.000"],
     ["0.600", "600.5", "60.50", "1,234.5", "1234.567"]),
    ("IF x > 2024-01-31T12:00 THEN a\nIF x is missing THEN b\noption missing [ 9999-12-31 ]",
     ["9999-12-31", "2024-01-31 12:00", "2024-01-31T12:00:01", "?", "2024-01-31 12:00:00.000000"],
     ["2024-01-31T12:30+01", "2024-01-31T12:30+0100", "2024-01-31T12:30:00+01:00", "31.01.2024",
      "2024-01-31 12:00:00.0001", "2024/02/01", "1 Feb 2024", "2024-01-31T11:30:00-01:00"]),
    ('IF x > 2024-03 THEN a\ncolumn x date "%Y-%m"', ["2024-04", "2024-03"], []),
    ('IF x in [İz, ΟΔΟΣ, "two words", no, École] THEN a\nIF x is missing THEN b',
     ["İz", "ΟΔΟΣ", "οδος", "iz", "NO", " Two Words.", "ÉCOLE", "München", "Москва", "?"],
     ["\tno", "İZ", "two  words", "ｎｏ", "E\u0301cole", "éCOLE", "ΟΔΟς", "\xa0", "two\xa0words"]),
    ("IF x = iz THEN a\ncolumn x nominal: iz, İz", ["iz"], ["İz"]),
    ("IF x = 1.5 THEN a\nIF x != 2 THEN b\ncolumn x nominal: 1.5, 2",
     ["1.50", "+2", "2.0", "NA", "02", "z"], ["2_0"]),
    ("IF x = 007 THEN a\nIF x = yes THEN b", ["007", "7", "YES", "true"], []),
]  # fmt: skip


@pytest.mark.parametrize(("text", "ordinary", "odd"), ODD_CELLS, ids=lambda x: str(x)[:18])
def test_odd_cells(engine, text, ordinary, odd):
    model = rules(f"target y\n{text}\nELSE z\n")
    engine.load(table := numbered({"x": ordinary}))
    assert answers(engine, model) == model.predict(table)
    for cell in odd + ordinary[:3]:
        table = numbered({"x": [cell] * 2})
        for load in (engine.load, engine.load_guessing):
            if load(table) is not False:
                with suppress(Refused):
                    assert answers(engine, model) == model.predict(table), cell


def test_a_java_suffix_is_no_number(engine):
    engine.load(numbered({"x": ["7d"]}))
    with pytest.raises(Refused):
        answers(engine, rules("target y\nIF x > 6 THEN a\nELSE z\noption unreadable gap"))


def test_text_that_only_looks_like_iso(engine):
    engine.load(numbered({"x": ["2024-01-04"]}))
    with pytest.raises(Refused):
        answers(
            engine, rules('target y\nIF x > 2024-03-01 THEN a\nELSE z\ncolumn x date "%Y-%d-%m"')
        )


def test_float32(engine):
    model = rulecover.learn(table := parquet.read_table(FAULTS / "float32.parquet"))
    engine.load(numbered(table))
    # SQLite has only doubles, so there the value has changed on its way in.
    with pytest.raises(Refused) if engine.dialect == "sqlite" else nullcontext():
        assert answers(engine, model) == table["y"].to_pylist()


def test_an_error_names_the_column(engine):
    engine.load(numbered({"x": ["7", "seven"]}))
    with pytest.raises(Refused, match="cannot read this cell of x"):
        answers(engine, rules("target y\nIF x > 5 THEN a\nELSE b\n"))


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
def test_probabilities(engine, algorithm):
    model = rulecover.learn(frame := churn(1500), algorithm=algorithm, cost=4)
    engine.load(numbered(frame))
    model.save(engine.folder / "model")
    rows = cli("predict", engine.folder / "model", "-", stdin=frame.to_csv(index=False)).rows
    outputs = model.content.outputs
    names = [name for name in outputs if name != "reasons"]
    query = rulecover.export(model, "sql", dialect=engine.dialect, details=True)
    for row, found in zip(rows, engine.answers(query, len(outputs)), strict=True):
        assert found[:2] == (row["prediction"], row["rule"])
        assert [*map(float, found[2 : len(names)])] == pytest.approx(
            [float(row[n]) for n in names[2:]], abs=1e-6
        )


def test_details(engine):
    model = rulecover.learn(TENNIS)
    engine.load(as_text(TENNIS, ","))
    found = [
        (label, rule, float(sure)) for label, rule, sure in answers(engine, model, details=True)
    ]
    rows = cli("predict", "-", TENNIS, stdin=str(model)).rows
    assert found == [(row["prediction"], row["rule"], float(row["confidence"])) for row in rows]


@pytest.mark.parametrize("name", ["transaction", "window", "references", "Loans"])
def test_any_table_name(engine, name):
    engine.load(numbered({"x": [1, 9]}))
    view = DIALECTS[engine.dialect].identifier(name)
    engine.run(
        f"CREATE {'TEMPORARY ' * (engine.dialect == 'spark')}VIEW {view} AS SELECT * FROM data"
    )
    query = rulecover.export(FAULTS / "x.rules", "sql", dialect=engine.dialect, table=name)
    assert engine.answers(query) == ["lo", "hi"]
    engine.run(f"DROP VIEW {view}")


@pytest.mark.engines
@pytest.mark.parametrize("charset", ["latin1", "utf8mb3"])
def test_mariadb_over_a_narrow_connection(charset):
    model = rulecover.learn(FAULTS / "chars.csv")
    with started("mysql") as engine:
        engine.load(as_text(FAULTS / "chars.csv", ","))
        engine.run(f"SET character_set_client = {charset}, character_set_connection = {charset}")
        assert answers(engine, model) == model.predict(FAULTS / "chars.csv")


def test_no_ordinary_character_stands_for_a_latin_one():
    every = "".join(map(chr, range(0x80, 0xD800)))
    for char in re.findall(f"[{ORDINARY}]", every):
        folded = unicodedata.normalize("NFKC", char).lower()
        assert not any(part.isascii() or part.isspace() for part in folded), char


def test_sqlite_does_not_take_a_missing_column_for_a_string(case):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (other)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(rulecover.export(case.model, "sql"))


def test_a_hostile_table_name():
    database = duckdb.connect()
    database.register(name := 'my "table"; --', pa.table({"x": [9]}))
    query = rulecover.export(FAULTS / "x.rules", "sql", dialect="duckdb", table=name)
    assert database.execute(query).fetchall() == [(9, "hi")]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_back_to_the_same_text(case, dialect):
    (statement,) = sqlglot.parse(
        rulecover.export(case.path, "sql", dialect=dialect), dialect=dialect
    )
    names = {column.name for column in statement.find_all(sqlglot.exp.Column)}
    strings = {literal.this for literal in statement.find_all(sqlglot.exp.Literal)}
    strings |= {bytes.fromhex(h.this).decode() for h in statement.find_all(sqlglot.exp.HexString)}
    own = {name.lower() for name in names - {"*"} if not name.startswith("rc_")}
    assert own == set(case.model.content.tested)
    assert ("CODE" in names) == (dialect == "snowflake")
    assert strings >= set(HOSTILE) - {"${HOME}"}


def test_a_list_with_no_rules():
    text = cli("export", "-", "--to", "sql", stdin="target c\nELSE yes\n").out
    found = sqlite3.connect(":memory:").execute(f"WITH data AS (SELECT 1) {text}").fetchall()
    assert found == [(1, "yes")]


def test_an_option_of_another_form_is_an_error(case):
    assert cli("export", case.path, "--to", "python", "--dialect", "duckdb").refused("--dialect")
    assert cli("export", case.path, "--to", "sql", "--data", TENNIS).refused("--data")
    assert cli("export", case.path, "--to", "sql", "--dialect", "postgress").refused("'postgres'")
