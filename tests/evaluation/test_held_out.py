"""What `learn` prints and promises holds on new rows."""

import numpy as np
import pandas as pd
import pytest

import rulecover
from tests.support import FAULTS, LENSES, LOANS, churn, cli, rules, texts

FRESH = rulecover.read(churn(30_000, seed=99))


def one_real_column(seed, rows=2500):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(draw.integers(100, size=(rows, 20))).add_prefix("noise")
    frame["real"] = draw.normal(size=rows).round(2)
    return frame.assign(y=np.where(draw.logistic(size=rows) < 1.3 * frame["real"] - 2, "yes", "no"))


def test_the_textbook_list_comes_with_its_score_on_new_rows():
    out = cli("learn", LENSES, "-a", "prism").out
    assert out.index("On new rows, expect accuracy") < out.index("training rows: accuracy 100.0%")
    held_out = cli("learn", LENSES, "-a", "prism", "--format", "json").json["held_out"]
    assert held_out["accuracy"] == round(rulecover.evaluate(LENSES, algorithm="prism").accuracy, 6)
    assert "On new rows" not in cli("learn", LENSES, "--no-validate").out


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
@pytest.mark.parametrize("sample", [None, 2000])
def test_the_interval_holds_the_auc_of_fresh_rows(algorithm, sample):
    table = churn(40_000 if sample else 3000)
    model = rulecover.learn(table, algorithm=algorithm, sample=sample)
    low, high = model.held_out.auc_interval
    assert low - 0.005 < rulecover.evaluate(FRESH, model=model).auc < high < low + 0.1
    assert ("outside the sample" in model.held_out.method) == bool(sample)
    assert texts(model) == texts(
        rulecover.learn(table, algorithm=algorithm, sample=sample, validate=False)
    )


def test_a_sample_that_holds_a_whole_class_is_split():
    frame = churn(20_000)
    frame = frame[(frame["churn"] == "no") | (frame.index % 8 == 0)]
    assert "fifth" in rulecover.learn(frame, sample=3000).held_out.method


def test_the_order_of_the_rows_makes_no_difference():
    frame = churn(1500)
    assert str(rulecover.learn(frame)) == str(rulecover.learn(frame.sample(frac=1, random_state=0)))


def test_groups_and_time_are_respected(file):
    draw = np.random.default_rng(0)
    people = pd.DataFrame(
        {"person": range(80), "x": draw.random(80), "y": draw.choice([*"ab"], 80)}
    )
    visits = pd.concat([people.assign(x=people["x"] + day * 1e-9, day=day) for day in range(8)])
    options = {"algorithm": "prism", "target": "y"}
    assert rulecover.learn(visits, split_by="day", **options).held_out.rows == 160
    grouped = rulecover.learn(visits, group="person", **options)
    assert grouped.held_out.accuracy < 0.7 < rulecover.learn(visits, **options).held_out.accuracy
    assert rulecover.check(grouped, visits, relearn=True).checks[-1].passed


def test_a_model_that_is_no_better_than_the_baseline_says_so_first():
    assert cli("learn", FAULTS / "copied-noise.csv").out.startswith("This model is no better")


@pytest.mark.parametrize("suffix", ["rules", "json"])
def test_the_figures_are_saved_and_an_edit_marks_them(tmp_path, suffix):
    model = rulecover.learn(frame := churn(1500))
    model.save(path := tmp_path / f"m.{suffix}")
    assert rulecover.load(path).held_out == model.held_out
    assert rulecover.recount(path, FRESH).held_out == model.held_out
    assert rulecover.recount(path, frame, top=0.02).held_out.edited
    edited = rules(str(model).replace(str(model.rules[0]), "IF tenure <= 1 THEN 99%"))
    rulecover.recount(edited, frame).save(path)
    assert "Before its last edit" in cli("show", path).out
    assert "Before its last edit" in rulecover.export(path, "html")
    assert "rows last counted" in rulecover.export(rulecover.recount(model, FRESH), "markdown")


def test_damaged_figures_are_refused():
    text = str(rulecover.learn(LOANS)).replace("held-out rows", "held-out rows many")
    assert cli("show", "-", stdin=text).refused("held-out figures are damaged")


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
def test_by_default_about_as_many_rows_are_flagged_as_are_positive(algorithm):
    frame = churn(8000).query("churn == 'no' or index % 4 == 0")
    model = rulecover.learn(frame, algorithm=algorithm)
    assert 0.4 < model.predict(frame).count("yes") / (frame["churn"] == "yes").sum() < 1.4
    assert any("decision threshold is" in note for note in model.notes)
    assert rulecover.learn(FAULTS / "copied-noise.csv", algorithm=algorithm).predict(
        FAULTS / "copied-noise.csv"
    ).count("yes") == 0  # fmt: skip


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
@pytest.mark.parametrize(("floor", "least"), [("recall", 0.8), ("precision", 0.25)])
def test_a_floor_holds_on_fresh_rows(algorithm, floor, least):
    def is_met(seed):
        options = {"algorithm": algorithm, f"min_{floor}": least, "validate": False}
        model = rulecover.learn(churn(2000, seed), **options)
        figure = getattr(rulecover.evaluate(FRESH, model=model).confusion.per_class[1], floor)
        return figure is None or figure >= least

    assert sum(map(is_met, range(8))) >= 7


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
def test_noise_columns_stay_out(algorithm):
    models = (
        rulecover.learn(one_real_column(s), algorithm=algorithm, validate=False) for s in range(10)
    )
    assert sum({c.attribute for c in model.conditions} == {"real"} for model in models) >= 9


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
def test_cuts_are_round_unless_the_data_can_tell(algorithm):
    draw = np.random.default_rng(0)
    income, hours = draw.lognormal(10.4, 0.5, 6000).round(), draw.uniform(0, 80, 6000).round(1)
    log_odds = 3 * (hours > 37.5) - 2 * np.log(income / 30_000) - 3
    frame = pd.DataFrame(
        {"income": income, "hours": hours, "y": draw.logistic(size=6000) < log_odds}
    )
    conditions = rulecover.learn(frame, algorithm=algorithm, validate=False).conditions
    assert all(c.value % 1000 == 0 for c in conditions if c.attribute == "income")
    assert {round(c.value / 1.5) for c in conditions if c.attribute == "hours"} == {25}


def test_a_small_group_is_shrunk_toward_its_neighbours_and_has_enough_rows():
    frame = pd.DataFrame({"x": ["a"] * 12 + ["b"] * 4 + ["c"] * 400, "y": [1] * 46 + [0] * 370})
    (rule,) = rulecover.learn(frame, algorithm="risk", validate=False).rules
    assert rule.counts.covered >= 10
    assert 0.75 < rule.probability < 0.9


def test_auto_keeps_the_shorter_model_if_the_longer_is_no_better():
    draw = np.random.default_rng(3)
    frame = pd.DataFrame(draw.random((500, 3)).round(2)).add_prefix("x")
    log_odds = 2 * (frame["x0"] > 0.7) + frame["x1"] + frame["x2"] - 2.4
    frame["y"] = draw.logistic(size=500) < log_odds
    model, risks = (rulecover.learn(frame, algorithm=a, validate=False) for a in ("auto", "risk"))
    assert (model.kind, model.terms < risks.terms) == ("list", True)


def test_a_column_wins_a_tie_with_a_calendar_part():
    moments = pd.date_range("2024-01-01", periods=600, freq="7h")
    frame = pd.DataFrame({"placed": moments, "clock": moments.hour, "y": moments.hour > 17})
    assert texts(rulecover.learn(frame))[0] == "IF clock > 17 THEN true"
