"""Numeric models and scorecards of many classes give the same answers everywhere."""

import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

import rulecover
from tests.exports.test_scorecards import SERVED, in_pmml, predicted
from tests.strategies import as_table, tables
from tests.support import charges, cli, grades, in_memory, python_export, rules, texts

CHARGES = """# rulecover 3
target charges

START -2300
ALWAYS +265 per age
IF smoker = yes THEN +13400
IF smoker = yes AND bmi > 30 THEN +19900
IF region in [n, s] AND age is known THEN -40 per bmi
"""
SPECIES = """target species
START setosa -20, versicolor +15
IF length <= 2.5 THEN setosa +70
IF width > 1.7 THEN virginica +40, versicolor -15
"""
MODELS = {
    "card": lambda: rulecover.learn(charges(1500)),
    "segments": lambda: rulecover.learn(charges(1500), algorithm="segments"),
    "by hand": lambda: rules(CHARGES),
    "classes": lambda: rulecover.learn(grades(1500), algorithm="scorecard"),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]()


@pytest.fixture(scope="module")
def table(model):
    return (charges if model.content.is_numeric else grades)(1500, seed=7)


@pytest.fixture(scope="module")
def rows(table):
    """New rows with missing values, new labels, and numbers beyond those of training."""
    frame = table.iloc[:200, :-1]
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    frame.iloc[::17, -1], frame.iloc[::13, 0] = "new", 500
    return frame


def assert_alike(found, expected):
    for name, value in found.items():
        if isinstance(value, float | Decimal):  # PostgreSQL computes powers as decimals.
            assert float(value) == pytest.approx(float(expected[name]), abs=2e-6), name
        else:
            assert ("" if value is None else str(value)) == expected[name], name


def test_a_hand_written_numeric_card(tmp_path):
    data = "age,smoker,bmi,region\n40,yes,31,e\n20,no,,n\n,no,25,n\n"
    (path := tmp_path / "m.rules").write_text(CHARGES)
    found = cli("predict", path, "-", stdin=data).rows
    assert list(found[0])[4:] == ["prediction", "low", "high", "rule", "reasons"]
    assert [(r["prediction"], r["low"], r["rule"]) for r in found] == [
        ("41600", "", "1 2 3"), ("3000", "", "1 4"), ("-2300", "", "1"),
    ]  # fmt: skip
    reasons = "smoker = yes AND bmi > 30 (+19900); smoker = yes (+13400); age > 0 (+265 per age)"
    assert found[0]["reasons"] == reasons
    assert rules(CHARGES).terms == 8


def test_a_hand_written_card_of_many_classes():
    found = rules(SPECIES).predict_frame(in_memory("length,width\n1,0.2\n5,2\n4,1\n")).to_pydict()
    assert found["prediction"] == ["setosa", "virginica", "versicolor"]
    assert found["confidence"][1] == pytest.approx(16 / (16 + 1 + 0.25), abs=1e-6)
    assert found["reasons"] == ["length <= 2.5", "width > 1.7", ""]
    assert rules(SPECIES).terms == 2


@pytest.mark.parametrize(
    ("text", "old", "new", "problem"),
    [
        (CHARGES, "+265 per age", "+265", "ALWAYS gives"),
        (CHARGES, "+13400", "high", "expected a number"),
        (CHARGES, "-40 per bmi", "-40 per smoker", "a slope needs a numeric column"),
        (CHARGES, "per age", "per charges", "is the target"),
        (CHARGES, "START", "column age numeric range 9 1 median 5\nSTART", "the range of a slope"),
        (CHARGES, "START", "interval 5 +9\nSTART", "the interval is damaged"),
        (SPECIES, "setosa +70", "setosa", "whole points"),
        (SPECIES, "setosa +70", "setosa +7, setosa +1", "each class once"),
    ],
)
def test_mistakes_in_a_model_are_named(text, old, new, problem):
    with pytest.raises(rulecover.InputError, match=problem):
        rules(text.replace(old, new))


def test_both_forms_hold_the_whole_model(model, table, tmp_path):
    for own in (model, rulecover.recount(model, table)):
        for name in ("m.rules", "m.json"):
            own.save(tmp_path / name)
            loaded = rulecover.load(tmp_path / name)
            assert (str(loaded), loaded.to_dict(), loaded.notes) == (str(own), own.to_dict(), ())


def test_an_edited_range_makes_the_counts_stale():
    text = str(MODELS["card"]()).replace("range 18 64", "range 18 50")
    assert "was edited" in rules(text).notes[0]


def test_python_gives_what_predict_does(model, rows, tmp_path):
    details = python_export(model)["details"]
    for row, expected in zip(
        rows.to_dict("records"), predicted(model, rows, tmp_path), strict=True
    ):
        assert_alike(details(row), expected)


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", *SERVED])
def test_sql_gives_what_predict_does(server_of, dialect, typed, model, rows, tmp_path):
    engine, names = server_of(dialect), model.content.outputs
    engine.load(pa.table(rows).add_column(0, "row id", pa.array(range(len(rows)))))
    query = rulecover.export(model, "sql", dialect=dialect, details=True, typed=typed)
    expected = predicted(model, rows, tmp_path)
    for found, row in zip(engine.answers(query, len(names)), expected, strict=True):
        assert_alike(dict(zip(names, found, strict=True)), row)
    plain = engine.run(rulecover.export(model, "sql", dialect=dialect, typed=typed))
    assert len(plain[0]) == 1 + len(rows.columns) + (3 if model.content.is_numeric else 1)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_sql_for_warehouses_parses(model, dialect):
    assert sqlglot.parse_one(rulecover.export(model, "sql", dialect=dialect, details=True), dialect)


@pytest.mark.engines
def test_pmml_gives_what_predict_does(model, rows, tmp_path):
    for found, row in zip(in_pmml(model, rows), predicted(model, rows, tmp_path), strict=True):
        shared = {name: found[name] for name in model.content.outputs if name in found}
        assert "prediction" in shared
        assert_alike(shared, row)


def test_every_report(model, table, file):
    saved, data = file(str(model), "m.rules"), file(table.to_csv(index=False))
    assert model.content.target.name in cli("show", saved).out
    assert len(cli("show", saved, "--format", "csv").rows) == len(model.with_default)
    assert str(model.rules[-1].head).split()[0].lstrip("+") in rulecover.export(model, "markdown")
    page = rulecover.export(model, "html", data=table)
    assert ("Predicted against actual" in page) == model.content.is_numeric
    assert "Sample rows" in page
    first = json.loads(cli("predict", saved, data, "--format", "jsonl").out.splitlines()[0])
    why = cli("explain", saved, data, "--row", 1, "--format", "json").json
    assert all(why[name] == first[name] for name in model.content.outputs)
    assert "Row 1" in cli("explain", saved, data, "--row", 1).out
    assert "prediction" in cli("predict", saved, data, "--format", "table").out


@pytest.mark.parametrize("style", ["csv", "jsonl"])
def test_many_numbers_are_spelled_as_few_are(monkeypatch, file, style):
    saved, data = file(str(MODELS["card"]()), "m.rules"), file(charges(300).to_csv(index=False))
    few = cli("predict", saved, data, "--format", style).out
    monkeypatch.setattr("rulecover.reports.predict.MANY_NUMBERS", 2)
    many = cli("predict", saved, data, "--format", style).out
    read = json.loads if style == "jsonl" else str
    assert list(map(read, many.splitlines())) == list(map(read, few.splitlines()))


@settings(max_examples=60)
@given(tables(40), st.sampled_from(["scorecard", "segments", "classes"]), st.data())
def test_any_small_table_gives_a_model_that_works(rows, kind, data):
    if kind != "classes":
        values = st.sampled_from([0.0, 0.5, 3.25, -7.0, 1e-4, 2e6, None])
        rows = [{**row, "class": data.draw(values) if at else 1.5} for at, row in enumerate(rows)]
    table, is_numeric = as_table(rows), kind != "classes"
    model = rulecover.learn(
        table, algorithm=kind if is_numeric else "scorecard", regression=is_numeric
    )
    assert str(rules(str(model))) == str(model)
    predict = python_export(model)["predict"]
    assert list(map(predict, rows)) == pytest.approx(model.predict(table))
    assert rulecover.check(model, table, relearn=True).checks[-1].passed
    assert texts(rulecover.update(model, table)) == texts(model)
    assert rulecover.evaluate(table, model=model).to_dict()["rows"] == model.rows
    assert all(rulecover.export(model, to) for to in ("html", "markdown", "sql", "pmml"))
