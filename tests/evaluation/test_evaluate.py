import numpy as np
import pytest
from sklearn import metrics

import rulecover
from rulecover.datasets.folds import stratified_folds
from rulecover.datasets.roles import Roles, training_data
from rulecover.evaluation.importance import ColumnImportance
from rulecover.model.metrics import Confusion, wilson_interval
from tests.support import LENSES, as_csv, cells, churn, cli, fit, noisy_csv, read


def test_statistics_agree_with_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 200))
    weights = np.arange(200) % 4 + 0.5
    confusion = Confusion(
        ("a", "b", "c"), metrics.confusion_matrix(truth, predicted, sample_weight=weights)
    )
    arguments = {"y_true": truth, "y_pred": predicted, "sample_weight": weights}
    assert confusion.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(**arguments)
    )
    assert confusion.kappa == pytest.approx(
        metrics.cohen_kappa_score(truth, predicted, sample_weight=weights)
    )
    expected = np.transpose(metrics.precision_recall_fscore_support(**arguments, average=None)[:3])
    assert np.allclose([score[2:] for score in confusion.per_class], expected)


def test_the_interval_is_wilsons():
    confusion = Confusion(("a", "b"), np.array([[75.0, 25], [0, 0]]))
    assert wilson_interval(confusion.accuracy, confusion.rows) == pytest.approx(
        (0.657, 0.825), abs=1e-3
    )


def test_folds():
    truth = np.array([0, 1, 0, 0, 1, 0, 2])
    assert stratified_folds(truth, 3, None).fold_of_piece.tolist() == [0, 0, 1, 2, 1, 0, 0]
    truth = np.arange(300) % 3
    shuffled = stratified_folds(truth, 10, 1).fold_of_piece
    assert (np.bincount(shuffled * 3 + truth) == 10).all()
    assert (shuffled != stratified_folds(truth, 10, 2).fold_of_piece).any()


def test_each_fold_is_learned_from_its_training_rows_alone():
    table = read(noisy_csv(300, noise=0.3))
    folds, right = stratified_folds(table["grade"].cells, 3, None).fold_of_piece, 0
    for fold in range(3):
        model = rulecover.learn(table.take(np.flatnonzero(folds != fold)))
        test = table.take(np.flatnonzero(folds == fold))
        right += sum(a == b for a, b in zip(model.predict(test), cells(test["grade"]), strict=True))
    assert rulecover.evaluate(table, folds=3, shuffle=False).accuracy == right / 300


def test_the_number_of_processes_changes_nothing(file):
    table = file(noisy_csv(1200))
    serial, parallel = (cli("evaluate", table, "--folds", 3, "--jobs", n) for n in (1, 2))
    assert serial == parallel
    assert "Majority baseline" in serial.out


def test_a_saved_model_and_a_test_file_agree(model, data, file):
    fresh = file(noisy_csv(200, seed=9), "fresh.csv")
    saved = cli("evaluate", fresh, "--model", model, "--format", "json").json
    assert saved == cli("evaluate", data, "--test", fresh, "--format", "json").json
    assert np.trace(saved["confusion"]) / 200 == saved["accuracy"]


def test_compare_and_tradeoff(data):
    compared = cli("evaluate", data, "--compare", "--folds", 2, "--format", "json").json["compare"]
    assert [entry["algorithm"] for entry in compared] == [
        "prism",
        "threshold",
        "compact",
        "scorecard",
    ]
    points = cli("evaluate", data, "--tradeoff", "--format", "json").json["tradeoff"]
    assert points[0] == cli("evaluate", data, "--max-rules", 1, "--format", "json").json
    assert points[0]["accuracy"] < points[-1]["accuracy"]
    assert [point["price"] for point in points[-3:]] == [None, 0.6, 0.35]
    assert points[-1] == cli("evaluate", data, "--price", 0.35, "--format", "json").json
    assert "█" in cli("evaluate", data, "--tradeoff").out


@pytest.mark.parametrize(
    "options", ["--folds 1", "--folds 99", "--compare -a prism", "--no-shuffle --seed 2"]
)
def test_bad_options(options):
    assert cli("evaluate", LENSES, *options.split()).refused("--")


def test_describe():
    rows = [["a", 1, "2024-01-02", "y"], ["a", 1, "2024-01-02", "n"], ["b", "", "2024-03-01", "y"]]
    text = as_csv(["x", "size", "day", "class"], rows)
    found = cli("describe", "-", "--format", "json", stdin=text).json
    assert (found["rows"], found["contradictory_rows"], found["classes"]) == (
        3,
        2,
        {"n": 1, "y": 2},
    )
    assert all(column.pop("information_value") > 0 for column in found["columns"][:3])
    assert found["columns"][:3] == [
        {
            "name": "x",
            "kind": "nominal",
            "missing": 0,
            "identifier": False,
            "values": {"a": 2, "b": 1},
        },
        {"name": "size", "kind": "numeric", "missing": 1, "identifier": False, "min": 1, "max": 1},
        {
            "name": "day",
            "kind": "date",
            "missing": 0,
            "identifier": False,
            "min": "2024-01-02",
            "max": "2024-03-01",
        },
    ]
    assert "█" in cli("describe", "-", stdin=text).out


def test_importance_does_not_depend_on_the_order_or_the_batches_of_rows():
    model, frame = fit(churn(3000), algorithm="scorecard"), churn(4000, seed=1)
    expected = rulecover.evaluate(frame, model=model).importance
    importance = ColumnImportance(model.content)
    data = training_data(
        rulecover.read(frame.sort_values("tenure", ignore_index=True)), Roles(), []
    )
    for rows in np.array_split(np.arange(4000), 20):  # Within each, tenure hardly varies.
        part = data.take(rows)
        importance.add(part.table, part.labels_for(model.content))
    assert importance.losses() == pytest.approx(expected, abs=1e-9)
