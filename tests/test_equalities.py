"""What must make no difference: where rows are stored, counts, copies and useless columns."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier

import rulecover
from rulecover.sklearn import RuleListClassifier
from tests.support import FAULTS, churn, cli, fit, texts

seeds, algorithms = st.integers(0, 1000), st.sampled_from(["auto", "compact", "risk", "scorecard"])
few = settings(max_examples=8)


def noise(rows, seed=0, levels=None, columns=4):
    draw = np.random.default_rng(seed)
    cells = draw.integers(levels, size=(rows, columns)) if levels else draw.random((rows, columns))
    return pd.DataFrame(cells).add_prefix("x").assign(y=draw.choice(["no", "yes"], rows))


@few
@given(seeds, algorithms)
def test_the_same_rows_give_the_same_answer_wherever_they_are(tmp_path_factory, seed, algorithm):
    folder, frame = tmp_path_factory.mktemp("stores"), churn(600, seed)
    hours = pd.to_timedelta(np.random.default_rng(seed).integers(9000, size=600), "h")
    frame.insert(0, "joined", (pd.Timestamp("2023-01-01") + hours).where(frame["tenure"] != 5))
    frame.loc[frame["tenure"] == 7, "contract"] = None
    frame.assign(tenure=frame["tenure"].astype(str) + "%").to_csv(folder / "t.csv", index=False)
    frame.to_parquet(folder / "t.parquet")
    with pd.ExcelWriter(folder / "t.xlsx") as book:
        frame.assign(tenure=frame["tenure"] / 100).to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["C"]:
            cell.number_format = "0%"
    with closing(sqlite3.connect(folder / "t.sqlite")) as link:
        frame.to_sql("t", link, index=False, dtype={"contract": "TEXT COLLATE NOCASE"})
    with duckdb.connect(folder / "t.duckdb") as link:
        link.execute(
            "CREATE TABLE t AS SELECT * REPLACE (region COLLATE NOCASE AS region) FROM frame"
        )
    stores = [(folder / f"t.{suffix}", {}) for suffix in ("csv", "parquet", "xlsx")]
    stores += [(f"{name}:///{folder}/t.{name}", {"table": "t"}) for name in ("sqlite", "duckdb")]
    model = fit(frame, algorithm=algorithm)
    for data, options in stores:
        assert str(fit(data, algorithm=algorithm, **options)) == str(model)
        assert str(rulecover.recount(model, data, **options)) == str(
            rulecover.recount(model, frame)
        )


@few
@given(seeds, algorithms)
def test_a_count_is_that_many_rows(seed, algorithm):
    rows = churn(2000, seed).drop(columns="tenure")
    lines = rows.value_counts(dropna=False).reset_index(name="n")
    options = {"algorithm": algorithm, "target": "churn"}
    model, counted = fit(rows, **options), fit(lines, count="n", **options)
    assert model.with_default == counted.with_default
    assert rulecover.check(model, rows).checks == rulecover.check(counted, lines).checks
    written = rulecover.evaluate(rows, folds=3, jobs=1, **options)
    result = rulecover.evaluate(lines, count="n", folds=3, jobs=1, **options)
    assert result.auc == pytest.approx(written.auc, abs=0.01)
    assert result.confusion.rows == pytest.approx(2000)
    sampled = fit(lines, count="n", sample=100, **options)
    assert sampled.rows == 2000


@few
@given(seeds, algorithms, st.sampled_from([1e-3, 1, 100]))
def test_equal_weights_are_no_weights(seed, algorithm, weight):
    frame = churn(800, seed)
    plain = fit(frame, algorithm=algorithm)
    weighted = fit(frame.assign(w=weight), weight="w", algorithm=algorithm)
    assert texts(weighted) == texts(plain)
    features, classes = frame.iloc[:, :-1], frame["churn"]
    fitted = RuleListClassifier(algorithm).fit(features, classes, np.full(800, weight))
    assert texts(fitted.model_) == texts(plain)


def test_boosting_and_class_weights_work():
    draw = np.random.default_rng(0)
    cells = draw.random((1200, 3))
    classes = cells.sum(axis=1) > 1.5
    stump = RuleListClassifier("compact", max_rules=1, max_conditions=1)
    boosted = AdaBoostClassifier(stump, n_estimators=25).fit(cells[:600], classes[:600])
    assert boosted.score(cells[600:], classes[600:]) > 0.84
    frame = churn(3000)
    features, is_positive = frame.iloc[:, :-1], frame["churn"] == "yes"
    fitted = RuleListClassifier().fit(features, is_positive, np.where(is_positive, 8, 1))
    assert fitted.predict(features)[is_positive].mean() > 0.6


@pytest.mark.parametrize("shape", [{}, {"levels": 2, "columns": 12}, {"levels": 4, "columns": 6}])
@pytest.mark.parametrize("kind", ["join", "uneven", "oversampled", "counted"])
def test_copies_are_one_piece_of_evidence(shape, kind):
    rows, options = noise(200, **shape), {"jobs": 1, "folds": 5}
    copies = {"uneven": 1 + np.arange(200) % 20, "oversampled": np.where(rows["y"] == "no", 1, 8)}
    table = rows.loc[rows.index.repeat(copies.get(kind, 10))].reset_index(drop=True)
    if kind == "counted":
        table, options = rows.assign(n=10), options | {"count": "n"}
    result = rulecover.evaluate(table, **options)
    assert "copies" in result.method
    assert result.mean_rules < 0.5
    assert abs(result.auc - 0.5) < 0.05


def test_rows_that_agree_by_chance_are_no_copies():
    coarse = churn(3000).drop(columns="tenure")
    one_hot = pd.get_dummies(coarse.iloc[:, :-1].astype(str)).assign(y=coarse["fibre"] == 1)
    for table in (FAULTS / "churn.csv", coarse, one_hot, FAULTS / "many-classes.csv"):
        assert "copies" not in rulecover.evaluate(table, folds=2, max_rules=1, jobs=1).method


@few
@given(seeds, algorithms, st.sampled_from([100, 1000, 3000]), st.sampled_from([None, 4000]))
def test_a_useless_column_changes_nothing(seed, algorithm, labels, sample):
    draw = np.random.default_rng(seed)
    member = draw.choice(["a", "b"], 12_000)
    is_positive = draw.random(12_000) < np.where(member == "b", 0.6, 0.05)
    frame = pd.DataFrame({"member": member, "y": np.where(is_positive, "yes", "no")})
    useless = {
        "postcode": draw.integers(labels, size=12_000),
        "same": "k",
        "random": draw.random(12_000),
    }
    wider = frame.assign(**useless).assign(postcode=lambda own: "z" + own["postcode"].astype(str))
    model = fit(wider, target="y", algorithm=algorithm, sample=sample)
    assert [condition.attribute for condition in model.conditions] == ["member"]


def test_constant_columns_change_nothing():
    frame = pd.read_csv(FAULTS / "constants.csv")
    varying = frame.loc[:, frame.nunique() > 1]
    for algorithm in ("auto", "compact", "scorecard"):
        models = [fit(table, algorithm=algorithm) for table in (frame, varying)]
        assert texts(models[0]) == texts(models[1])


def test_noise_gives_no_second_rule():
    assert len(fit(FAULTS / "one-signal.csv").rules) == 1


def test_one_number_can_tell_hundreds_of_classes():
    model = fit(FAULTS / "many-classes.csv")
    assert (model.accuracy, {c.attribute for c in model.conditions}) == (1, {"code"})


def test_a_risk_that_its_count_contradicts_fails_the_check(tmp_path):
    model, later = tmp_path / "m.rules", FAULTS / "churn-later.csv"
    for algorithm in ("risk", "scorecard"):
        cli("learn", FAULTS / "churn.csv", "-a", algorithm, "-o", model)
        assert cli("check", model, FAULTS / "churn.csv").status == 0
        assert "gives a risk of" in cli("recount", model, later, "-o", model).err
        assert cli("check", model, later).status == 1


@pytest.mark.parametrize("suffix", ["rules", "json"])
def test_a_floor_holds_for_the_weighted_rows(tmp_path, suffix):
    table, model = FAULTS / "churn-weighted.csv", tmp_path / f"m.{suffix}"
    learned = cli("learn", table, "--weight", "w", "--min-precision", 0.3, "-o", model)
    assert "cannot be met" in learned.err
    assert "weighted by w" in learned.out
    assert cli("show", model).out == learned.out
    assert "yes" not in rulecover.load(model).predict(table)


def test_a_constraint_that_the_data_opposes_is_named():
    arguments = ["learn", FAULTS / "churn.csv", "-a", "scorecard"]
    assert "runs against --decreasing calls" in cli(*arguments, "--decreasing", "calls").err
    assert "runs against" not in cli(*arguments, "--increasing", "calls").err
