import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import rulecover
from rulecover.sklearn import RuleListClassifier, RuleRegressor
from tests.support import cli, noisy_csv

TEXT = noisy_csv(300)
FRAME = pd.read_csv(io.StringIO(TEXT))


@pytest.mark.parametrize(
    "data",
    [FRAME, FRAME.set_axis(FRAME.index * 3 % 7), pl.from_pandas(FRAME), pa.table(FRAME),
     FRAME.astype({"colour": "category", "depth": "Int32"}), rulecover.read(FRAME)],
    ids=["pandas", "index", "polars", "arrow", "typed", "table"],
)  # fmt: skip
def test_frames_give_what_the_command_gives(data, file):
    model = rulecover.learn(data)
    assert str(model) == cli("learn", "-", "--format", "rules", stdin=TEXT).out
    rows = cli("predict", "-", file(TEXT), stdin=str(model)).rows
    assert model.predict(data) == [row["prediction"] for row in rows]


def test_save_load_and_evaluate(tmp_path):
    model = rulecover.learn(FRAME, target="grade", max_rules=2)
    model.save(tmp_path / "model.json")
    assert rulecover.load(tmp_path / "model.json") == model
    assert rulecover.evaluate(FRAME, model=tmp_path / "model.json").accuracy == model.accuracy


def test_errors_are_input_errors():
    with pytest.raises(rulecover.InputError, match="did you mean 'max_rules'"):
        rulecover.learn(FRAME, max_rule=2)
    with pytest.raises(rulecover.InputError, match="data frame"):
        rulecover.learn([1, 2])


@parametrize_with_checks(
    [
        RuleListClassifier(),
        RuleListClassifier("scorecard"),
        RuleRegressor(),
        RuleRegressor("segments"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_frame_with_labels():
    features, grades = FRAME.drop(columns="grade"), FRAME["grade"]
    classifier = RuleListClassifier().fit(features, grades)
    assert classifier.predict(features).tolist() == rulecover.learn(FRAME).predict(FRAME)
    assert np.allclose(classifier.predict_proba(features).sum(axis=1), 1)


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(
        SimpleImputer(strategy="constant", fill_value=-1), RuleListClassifier()
    )
    search = GridSearchCV(pipeline, {"rulelistclassifier__max_rules": np.array([1, 5])}, cv=3)
    search.fit(FRAME[["width", "depth"]], FRAME["grade"])
    assert search.best_params_ == {"rulelistclassifier__max_rules": 5}


def test_the_classifier_learns_from_its_features_alone():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"x": draw.random(400)}, pd.Index(np.arange(400) * 3.5, name="when"))
    classifier = RuleListClassifier().fit(frame, np.arange(400) < 200)
    assert (list(classifier.model_.content.formats), classifier.model_.rules) == (
        ["x"],
        (),
    )


@pytest.mark.filterwarnings("ignore:X (has|does not have)")
def test_arrays_and_frames_mix():
    frame, grades = FRAME[["width", "depth"]], FRAME["grade"]
    forms = [frame, frame.to_numpy(), frame.to_numpy("float32"), frame.set_axis([0, 1], axis=1)]
    found = [RuleListClassifier().fit(a, grades).predict(b).tolist() for a in forms for b in forms]
    assert found == [found[0]] * 16


def test_each_command_has_a_function():
    model = rulecover.learn(FRAME)
    assert rulecover.check(model, FRAME, relearn=True).passed
    assert rulecover.diff(model, model, FRAME).same
    assert not rulecover.diff(model, rulecover.learn(FRAME, max_rules=1)).same
    assert rulecover.explain(model, FRAME, 5).prediction == model.predict(FRAME)[4]
    assert rulecover.export(model, "sql") == cli("export", "-", "--to", "sql", stdin=str(model)).out
    assert rulecover.describe(FRAME).classes == FRAME["grade"].value_counts().to_dict()
