"""A scorecard in bands, on either scale, gives the same answers everywhere."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rulecover
from rulecover.model.points_table import points_table
from tests.support import (
    FAULTS,
    HOSTILE,
    LENSES,
    LOANS,
    cells,
    churn,
    cli,
    python_export,
    rules,
    texts,
)

TABLE = churn(4000)
STEPS = """target churn
risk of yes
START -20
IF tenure <= 24 THEN +8
IF tenure <= 6 THEN +11
IF 2 < calls <= 4 THEN +9
IF contract != year THEN +3
IF contract = month THEN +12
IF fibre = 1 AND region in [n, s] THEN -7
column fibre numeric flag
"""
SERVED = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "mysql", "spark")]


@pytest.fixture(scope="module", params=["points", "lender", "steps", "counted steps"])
def card(request):
    if "steps" in request.param:
        return rulecover.recount(rules(STEPS), TABLE) if " " in request.param else rules(STEPS)
    scale = {"pdo": 20} if request.param == "lender" else {}
    return rulecover.learn(TABLE, algorithm="scorecard", validate=False, **scale)


@pytest.fixture(scope="module")
def rows():
    """New rows, with a missing value and a new label in each column."""
    frame = churn(300, seed=5).drop(columns="churn").astype({"tenure": float, "fibre": float})
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    frame.loc[::17, ["contract", "region"]] = "new"
    return frame


def predicted(model, frame, tmp_path):
    model.save(path := tmp_path / "m.rules")
    return cli("predict", path, "-", "--raw", stdin=frame.to_csv(index=False)).rows


def test_a_row_is_in_at_most_one_band_of_a_column():
    model, table = rulecover.learn(TABLE, algorithm="scorecard"), rulecover.read(TABLE)
    on_tenure = [r for r in model.rules if {c.attribute for c in r.conditions} == {"tenure"}]
    holds = [np.all([c.holds(table) for c in rule.conditions], axis=0) for rule in on_tenure]
    assert len(on_tenure) > 2
    assert np.sum(holds, axis=0).max() == 1
    assert rules(STEPS.replace("IF tenure <= 24", "IF 6 < tenure <= 24")).terms == 9


def test_the_points_table_counts_every_band(card):
    table, is_positive = rulecover.read(TABLE), (TABLE["churn"] == "yes").to_numpy()
    for line in points_table(card.content):
        inside = np.all([c.holds(table) for c in line.band.conditions], axis=0)
        if line.rows is not None:
            assert (line.rows, line.positives) == (inside.sum(), is_positive[inside].sum())
        if line.rows and line.positives:
            shares = [(inside & own).sum() / own.sum() for own in (~is_positive, is_positive)]
            assert line.weight_of_evidence == pytest.approx(math.log(shares[0] / shares[1]))
        assert line.rows is not None or not card.algorithm
    assert "tenure is missing" in rulecover.export(card, "markdown")


def test_missing_values_get_points_if_the_data_can_tell():
    frame = TABLE.assign(
        tenure=TABLE["tenure"].where((TABLE["churn"] == "no") | (TABLE.index % 4 > 0))
    )
    model = rulecover.learn(frame, algorithm="scorecard", validate=False)
    assert any(text.startswith("IF tenure is missing THEN +") for text in texts(model))


def test_the_lenders_scale(tmp_path, rows):
    model = rulecover.learn(TABLE, base_score=500, base_odds=20, decreasing="tenure")
    for row in predicted(model, rows, tmp_path):
        risk = 1 / (1 + 20 * 2 ** ((int(row["score"]) - 500) / 20))
        assert float(row["probability"]) == pytest.approx(risk, abs=1e-6)
    points = [x.points for x in points_table(model.content) if x.feature == ("tenure", None)][:-1]
    assert points == sorted(points)
    model.save(tmp_path / "m.json")
    assert str(rulecover.load(tmp_path / "m.json")) == str(model)
    assert "scale 500 at odds 20 pdo 20" in str(rulecover.learn(TABLE, keep=model, validate=False))
    assert rulecover.check(model, TABLE, relearn=True).passed


def test_reasons_are_ranked_against_the_average(tmp_path):
    frame = pd.DataFrame({
        "tenure": [3, 70, None], "calls": [3, 0, 0], "contract": ["month", "year", "year"],
        "fibre": [0, 1, 1], "region": ["n"] * 3,
    })  # fmt: skip
    counted = predicted(rulecover.recount(rules(STEPS), TABLE), frame, tmp_path)
    first = "tenure <= 6; contract = month; 2 < calls <= 4; not (fibre = 1 AND region in [n, s])"
    assert [row["reasons"] for row in counted] == [first, "", ""]
    card = rules("target y\nrisk of a\nSTART 0\nIF tenure > 60 THEN -5")
    reasons = [row["reasons"] for row in predicted(card, frame, tmp_path)]
    assert reasons == ["tenure <= 60", "", "tenure is missing"]


def test_python_gives_what_predict_does(card, rows, tmp_path):
    details = python_export(card)["details"]
    for row, expected in zip(rows.to_dict("records"), predicted(card, rows, tmp_path), strict=True):
        assert all(str(value) == expected[name] for name, value in details(row).items())


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", *SERVED])
def test_sql_gives_what_predict_does(server_of, dialect, typed, card, rows, tmp_path):
    engine = server_of(dialect)
    engine.load(pa.table(rows).add_column(0, "row id", pa.array(range(len(rows)))))
    query = rulecover.export(card, "sql", dialect=dialect, details=True, typed=typed)
    found = sorted(engine.run(query), key=lambda row: row[0])
    assert len(found[0]) == 1 + len(rows.columns) + 6
    for (*_, label, _, _, risk, score, reasons), row in zip(
        found, predicted(card, rows, tmp_path), strict=True
    ):
        assert (label, str(score), reasons) == (row["prediction"], row["score"], row["reasons"])
        assert float(risk) == pytest.approx(float(row["probability"]), abs=1e-6)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres", "spark"])
def test_sql_can_be_read(dialect):
    lines = "".join(f"IF {n} < monthly_income <= {n + 1} THEN +{n}\n" for n in range(1, 15))
    card = rules(f"target y\nrisk of a\nSTART 0\n{lines}")
    assert card.terms == 15
    assert len(rulecover.export(card, "sql", dialect=dialect, typed=True)) < 3000
    assert rulecover.export(card, "sql", dialect=dialect).count("WHEN rc_monthly_income > ") == 14


def test_information_value_gini_and_ks():
    frame = pd.DataFrame({"x": [*"aaab", *"abbb"] * 10, "y": [*"nnnn", *"yyyy"] * 10})
    assert rulecover.describe(frame).columns[0].information_value == pytest.approx(math.log(3))
    card = "target y\nrisk of y\nSTART 0\nIF x = b THEN +9"
    result = rulecover.evaluate(frame, model=rules(card))
    assert (result.gini, result.ks) == pytest.approx((0.5, 0.5))


def in_pmml(model, frame):
    import pypmml

    evaluator = pypmml.Model.fromString(str(rulecover.export(model, "pmml")))
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [dict(evaluator.predict(record)) for record in records]


@pytest.mark.engines
def test_pmml_scorecards(card, rows, tmp_path):
    for found, row in zip(in_pmml(card, rows), predicted(card, rows, tmp_path), strict=True):
        assert (found["prediction"], found["score"]) == (row["prediction"], int(row["score"]))
        assert found["probability"] == pytest.approx(float(row["probability"]), abs=1e-6)
        reasons = list(filter(None, row["reasons"].split("; ")))
        assert [found[f"reason_{n + 1}"] for n in range(len(reasons))] == reasons


@pytest.mark.engines
@pytest.mark.parametrize("algorithm", ["compact", "prism", "risk"])
def test_pmml_lists(algorithm, rows):
    model = rulecover.learn(TABLE[:600], algorithm=algorithm, validate=False)
    assert [found["prediction"] for found in in_pmml(model, rows)] == model.predict(rows)


@pytest.mark.engines
@pytest.mark.parametrize("path", [LENSES, LOANS])
def test_pmml_on_the_sample_tables(path):
    table = rulecover.read(path)
    frame, model = pd.DataFrame({c.name: cells(c) for c in table.columns}), rulecover.learn(table)
    assert [found["prediction"] for found in in_pmml(model, frame)] == model.predict(table)


@pytest.mark.engines
def test_pmml_keeps_text_as_text():
    labels = [x for x in HOSTILE if "\x1b" not in x]
    frame = pd.DataFrame({"<a&b>": labels * 4})
    frame["y"] = np.where(frame["<a&b>"].isin(labels[::2]), "</x>", "&")
    model = rulecover.learn(frame, algorithm="compact", price=0.01, validate=False)
    assert [found["prediction"] for found in in_pmml(model, frame)] == model.predict(frame)


def test_what_pmml_lacks_is_named(card):
    assert re.search("Scorecard$", ElementTree.fromstring(rulecover.export(card, "pmml"))[-1].tag)
    with pytest.raises(rulecover.InputError, match=r"hour\(placed\) >= 18.*calendar parts"):
        rulecover.export(rulecover.learn(FAULTS / "local-time.csv"), "pmml")
    with pytest.raises(rulecover.InputError, match="control characters"):
        rulecover.export(rules('target y\nIF x = "\\u001b" THEN a\nELSE b'), "pmml")
