"""A model in service: call lists, checks without labels, differences and updates."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import rulecover
from tests.support import LOANS, churn, cli, fit, rules, texts

TRAINING, LATER = churn(4000), churn(3000, seed=7)
ALGORITHMS = ["compact", "risk", "scorecard"]
every = pytest.mark.parametrize("algorithm", ALGORITHMS)


@pytest.fixture(scope="module")
def models():
    return {
        name: rulecover.learn(TRAINING, algorithm=name, balance=name == "compact")
        for name in ALGORITHMS
    }


@pytest.fixture(params=["frame", "duckdb"])
def stored(request, tmp_path):
    def store(frame):
        if request.param == "frame":
            return frame, {}
        with duckdb.connect(tmp_path / "t.duckdb") as link:
            link.execute("CREATE OR REPLACE TABLE t AS FROM frame")
        return f"duckdb:///{tmp_path}/t.duckdb", {"table": "t"}

    return store


def failures(verdict):
    return {check.name: check.causes for check in verdict.checks if not check.passed}


@every
@pytest.mark.parametrize("top", [1, 130, 0.1, 9000])
def test_top_is_the_head_of_a_stable_sort(models, stored, algorithm, top):
    model, frame = models[algorithm], LATER.assign(row=range(3000))
    every_row = model.predict_frame(frame)
    rank = every_row["confidence"] * np.where(every_row["prediction"] == "yes", 1, -1)
    rank = every_row.get("probability", rank)
    expected = (-rank).sort_values(kind="stable").index[: 300 if top < 1 else top].tolist()
    data, options = stored(frame)
    found = model.predict_frame(data, top=top, positive="yes", **options)
    assert np.array(found["row"]).astype(int).tolist() == expected
    if options:
        model.predict_into(data, "calls", top=top, positive="yes", **options)
        assert sorted(rulecover.read(data, table="calls")["row"].cells) == sorted(expected)


def test_top_and_flagged_from_a_stream(models, tmp_path, small_blocks):
    models["risk"].save(path := tmp_path / "m.rules")
    text = LATER.to_csv()
    every_row = cli("predict", path, "-", stdin=text).rows
    top = cli("predict", path, "-", "--top", 0.05, stdin=text)
    assert top.rows == sorted(every_row, key=lambda row: -float(row["probability"]))[:150]
    assert "inside a tie" in top.err
    flagged = cli("predict", path, "-", "--flagged", stdin=text).rows
    assert flagged == [row for row in every_row if row["prediction"] == "yes"]
    models["compact"].save(path)
    assert cli("predict", path, "-", "--top", 5, stdin=text).refused("needs --positive")


def test_a_frame_keeps_its_kind_and_index(models):
    frame = LATER[:5].set_axis([*"abcde"])
    scored = models["scorecard"].predict_frame(frame)
    assert (list(scored.index), list(scored.columns[-2:])) == ([*"abcde"], ["score", "reasons"])
    assert models["risk"].predict_frame(pl.DataFrame(frame))["prediction"].len() == 5


@every
def test_drift_is_caught_without_labels(models, stored, algorithm):
    def check(frame, **options):
        data, table = stored(frame.drop(columns="churn"))
        return rulecover.check(models[algorithm], data, no_labels=True, **table, **options)

    fresh = check(LATER)
    assert fresh.passed
    assert {"max-drop", "recall"} < {check.name for check in fresh.checks if check.value is None}
    assert "drift" in failures(check(LATER, max_drift=0))
    assert (
        "calls: median 100, was 1"
        in failures(check(LATER.assign(calls=100 * LATER["calls"])))["drift"][0]
    )
    assert (
        "contract: 'month' in 0.0%"
        in failures(check(LATER.replace("month", "monthly")))["drift"][0]
    )
    with pytest.raises(rulecover.InputError, match="no column 'churn'"):
        rulecover.check(models[algorithm], LATER.drop(columns="churn"))


def test_an_older_model_skips_drift_until_it_is_recounted(models):
    lines = str(models["risk"]).splitlines()
    old = rules("\n".join(line for line in lines if " spread " not in line))
    shifted = LATER.assign(tenure=100 * LATER["tenure"])
    assert "drift" not in failures(rulecover.check(old, shifted))
    assert {"drift", "scores"} <= failures(
        rulecover.check(rulecover.recount(old, TRAINING), shifted)
    ).keys()


def test_an_exact_list_is_held_to_its_held_out_accuracy():
    model = rulecover.learn(TRAINING[:800], algorithm="prism")
    assert model.accuracy > model.held_out.accuracy + 0.1
    assert rulecover.check(model, LATER).passed


def test_each_month_is_shown(models, stored):
    days = pd.date_range("2025-01-01", "2025-03-31", periods=3000)
    data, options = stored(
        LATER.assign(day=days, tenure=LATER["tenure"] * np.where(days.month == 3, 9, 1))
    )
    groups = rulecover.check(models["risk"], data, by="day", **options).groups
    assert [group["group"] for group in groups] == ["2025-01", "2025-02", "2025-03"]
    assert groups[0]["scores"] < 0.1 < groups[2]["scores"]


def test_diff_leads_with_conditions_and_sums_up_small_moves(file):
    text = "target churn\nrisk of yes\nIF calls > 3 THEN {}%\nIF tenure <= {} THEN 30%\nELSE {}%"
    old, new = file(text.format(45, 6, 12), "old"), file(text.format(70, 9, 11), "new")
    out = cli("diff", old, new, "--data", file(LATER.to_csv())).out
    assert out.index("tenure <= 9") < out.index("70%") < out.index("default: 12% to 11%")
    assert "rows cross the threshold" in out
    assert "AUC: old 0." in out


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "prism"])
def test_update_leaves_a_model_that_still_fits(algorithm):
    model = fit(TRAINING[:2000], algorithm=algorithm)
    assert texts(rulecover.update(model, TRAINING[:2000])) == texts(model)
    later = rulecover.update(model, TRAINING[:2100])
    assert set(later.conditions) == set(model.conditions)
    assert {rule.conditions for rule in later.rules} >= {rule.conditions for rule in model.rules}


@every
def test_update_follows_a_planted_change_and_keeps_comments(models, stored, algorithm):
    def changed(frame):
        is_hit = (frame["region"] == "w") & (frame.index % 4 > 0)
        return frame.assign(churn=frame["churn"].mask(is_hit, "yes"))

    old = rules(str(models[algorithm]).replace("\nIF", "\n# Agreed with sales.\nIF", 1))
    data, options = stored(changed(LATER))
    new, test = rulecover.update(old, data, **options), changed(churn(20_000, seed=9))
    fresh = fit(changed(LATER), algorithm=algorithm, balance=algorithm == "compact")
    scores = [rulecover.evaluate(test, model=model).headline.value for model in (new, fresh)]
    assert scores[0] > scores[1] - 0.005
    assert "# Agreed with sales." in str(new)
    assert all(change.why for change in new.difference.changes)
    assert new.held_out.edited
    assert rulecover.check(new, data, **options).passed


@pytest.mark.parametrize("algorithm", ["risk", "scorecard"])
def test_update_drops_dead_rules_and_renews_stale_risks(models, algorithm):
    later = LATER[LATER["calls"].fillna(0) <= 3]
    later = later[(later["churn"] == "no") | (later.index % 3 == 0)]
    new = rulecover.update(models[algorithm], later)
    assert not any("calls > 3" in text for text in texts(new))
    assert rulecover.check(rules(str(new)), later).passed


def test_update_saves_only_when_asked_and_says_what_is_held_out(models, file):
    path, later = (
        file(str(models["risk"]), "m.rules"),
        file(LATER.assign(day=range(3000, 6000)).to_csv(index=False)),
    )
    plain = cli("update", path, later)
    assert (plain.status, path.read_text(), "On new rows" in plain.out) == (
        0,
        str(models["risk"]),
        False,
    )
    assert "On new rows" in cli("update", path, later, "--test", file(TRAINING.to_csv(), "b")).out
    assert cli("update", path, later, "--split-by", "day", "-o", path).status == 0
    assert rulecover.load(path).held_out[:2] == ("tested on day from 5250", 750)


def test_update_takes_a_hand_written_model():
    new = rulecover.update(rules('target approved\nIF "debt ratio" > 0.5 THEN no\nELSE yes'), LOANS)
    assert 'IF "debt ratio" > 0.5 THEN no' in texts(new)
    assert new.accuracy > 0.95
