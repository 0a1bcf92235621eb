"""Evaluating, checking, comparing and updating numeric models and scorecards of many classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rulecover
from tests.support import charges, cli, fit, grades, rules, texts

TRAINING, FRESH = charges(2000), charges(2000, seed=1)


@pytest.fixture(scope="module", params=["scorecard", "segments"])
def model(request):
    return rulecover.learn(TRAINING, algorithm=request.param)


def failed(model, data, **limits):
    return {c.name: c.causes for c in rulecover.check(model, data, **limits).checks if not c.passed}


def test_the_figures_are_means_over_folds_that_are_dealt_in_turn():
    found = cli(
        "evaluate",
        "-",
        "--folds",
        3,
        "--no-shuffle",
        "--format",
        "json",
        stdin=TRAINING.to_csv(index=False),
    ).json
    figures = []
    for fold in range(3):
        training, test = (
            TRAINING[(TRAINING.index % 3 == fold) == x].reset_index(drop=True)
            for x in (False, True)
        )
        pair = test["charges"], fit(training).predict(test)
        baseline = (test["charges"] - training["charges"].mean()).abs().mean()
        errors = metrics.mean_absolute_error(*pair), metrics.root_mean_squared_error(*pair)
        figures.append([metrics.r2_score(*pair), *errors, baseline])
    names = "r2", "mae", "rmse", "baseline_mae"
    assert [found[name] for name in names] == pytest.approx(np.mean(figures, axis=0), rel=1e-5)
    assert -0.01 < found["baseline_r2"] <= 0
    assert next(iter(found["importance"])) == "smoker"


def test_a_saved_model_is_scored_by_group_and_with_its_interval(model):
    result, found = rulecover.evaluate(FRESH, model=model, by="region"), model.predict_frame(FRESH)
    inside = found["charges"].between(found["low"], found["high"])
    assert result.to_dict()["coverage"] == pytest.approx(inside.mean())
    north = found[found["region"] == "n"]
    assert result.groups["n"].r2 == pytest.approx(
        metrics.r2_score(north["charges"], north["prediction"])
    )
    assert model.held_out.r2 == pytest.approx(result.r2, abs=0.015)
    assert "From low to high" in str(result)


def test_comparisons_include_the_new_models():
    def compared(frame):
        return [
            run.algorithm for run in rulecover.evaluate(frame[:300], compare=True, folds=2).compare
        ]

    assert compared(TRAINING) == ["scorecard", "segments"]
    assert compared(grades(300)) == ["prism", "threshold", "compact", "scorecard"]
    assert "R² against size" in str(rulecover.evaluate(TRAINING[:300], tradeoff=True, folds=2))


def test_check_passes_fresh_rows_and_names_what_changed(model):
    assert not any(
        failed(model, charges(size, seed)) for size in (50, 1000) for seed in range(2, 8)
    )
    dearer = failed(model, FRESH.assign(charges=FRESH["charges"] * 1.3))
    assert set(dearer) == {"errors", "bias"}
    assert "the mean true value is" in dearer["bias"][0]
    assert "the rows of rule" in dearer["bias"][1]
    in_months = FRESH.drop(columns="charges").assign(age=FRESH["age"] * 12)
    assert set(failed(model, in_months, no_labels=True)) == {"drift", "scores"}
    assert set(failed(model, FRESH, min_r2=0.99, max_mae=10, max_drop=0.5)) == {"min-r2", "max-mae"}
    with pytest.raises(rulecover.InputError, match="a numeric target"):
        rulecover.check(model, FRESH, min_accuracy=0.5)


def test_a_call_list_holds_the_highest_predictions(model):
    top = model.predict_frame(FRESH, top=20)["prediction"].tolist()
    assert top == sorted(model.predict(FRESH), reverse=True)[:20]


def test_diff_measures_how_far_predictions_move():
    text = "target charges\nSTART 0\nALWAYS +250 per age\nIF smoker = yes THEN +20000\n"
    new = rules(text.replace("+20000", "+20500").replace("+250", "+250"))
    found = rulecover.diff(rules(text), new, FRESH).to_dict()
    smokers = (FRESH["smoker"] == "yes").sum()
    assert [change["is_small"] for change in found["changes"]] == [True]
    assert (found["changed"], found["moves"]["largest"]) == (smokers, 500)
    assert found["new_r2"] == pytest.approx(metrics.r2_score(FRESH["charges"], new.predict(FRESH)))
    assert "by 500 at most" in str(rulecover.diff(rules(text), new, FRESH))


def test_update_changes_little_unless_the_data_did(model):
    assert str(rulecover.update(model, TRAINING)) == str(model)
    more = rulecover.update(model, pd.concat([TRAINING, FRESH[:100]], ignore_index=True))
    assert texts(more) == texts(model)

    def changed(frame):
        return frame.assign(charges=frame["charges"] + 15_000 * (frame["region"] == "n"))

    new, test = rulecover.update(model, changed(FRESH)), changed(charges(3000, seed=2))
    afresh = fit(changed(FRESH), algorithm=model.algorithm)
    own, best = (rulecover.evaluate(test, model=x) for x in (new, afresh))
    assert own.r2 > best.r2 - 0.01
    assert 0.85 < own.errors.coverage < 0.95
    assert all(change.why for change in new.difference.changes)


def test_a_card_of_many_classes_in_service():
    training, fresh = grades(2000), grades(2000, seed=1)
    model = rulecover.learn(training, algorithm="scorecard")
    assert not failed(model, fresh)
    swapped = fresh.assign(grade=fresh["grade"].replace({"a": "b", "b": "a"}))
    assert {"max-drop", "recall"} <= set(failed(model, swapped))
    more = rulecover.update(model, pd.concat([training, fresh[:100]], ignore_index=True))
    assert texts(more) == texts(model)
    new = rulecover.update(model, swapped)
    assert new.accuracy > model.accuracy - 0.03
    moved = np.not_equal(model.predict(fresh), new.predict(fresh)).sum()
    assert rulecover.diff(model, new, fresh).impact.changed == moved
    assert set(model.predict_frame(fresh, top=50, positive="e")["prediction"]) == {"e"}
