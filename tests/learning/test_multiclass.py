"""What is learned as a scorecard of many classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rulecover
from tests.support import cli, fit, grades, in_memory, noisy_csv, texts

TRAINING, FRESH = grades(2000), grades(5000, seed=1)


def card(frame=TRAINING, **options):
    return fit(frame, algorithm="scorecard", **options)


def accuracy(model, frame=FRESH):
    return metrics.accuracy_score(frame.iloc[:, -1], model.predict(frame))


def test_it_beats_a_list_where_columns_add_up():
    model, as_list = card(), fit(TRAINING)
    assert (model.kind, as_list.kind) == ("scorecard", "list")
    assert accuracy(model) > accuracy(as_list) + 0.02
    assert model.accuracy == pytest.approx(accuracy(model, TRAINING))
    assert {len(rule.head.by_class) for rule in model.rules} == {1, 2, 3}
    assert len({frozenset(rule.conditions) for rule in model.rules}) == len(model.rules)


def test_its_confidence_is_about_right():
    found = card().predict_frame(FRESH)
    is_right = found["prediction"] == found["grade"]
    assert found["confidence"].mean() == pytest.approx(is_right.mean(), abs=0.03)


def test_crisp_classes_are_learned_exactly_even_off_a_round_cut():
    def table(seed):
        x = np.random.default_rng(seed).uniform(0, 100, (4000, 2)).round(1)
        y = np.where(x[:, 0] > 93.7, "rare", np.where((x > 41.3).all(axis=1), "both", "rest"))
        return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y})

    assert accuracy(card(table(0)), table(1)) > 0.997


def test_a_class_of_a_few_rows_is_found():
    frame = TRAINING.copy()
    frame.loc[:5, ["kind", "grade"]] = "star", "few"
    assert card(frame).predict(frame[:6]) == ["few"] * 6


def test_noise_gives_no_rules():
    def shuffled(seed):
        return TRAINING.assign(grade=np.random.default_rng(seed).permutation(TRAINING["grade"]))

    assert sum(bool(card(shuffled(seed)).rules) for seed in range(20)) <= 2


def test_the_order_of_the_rows_does_not_matter():
    assert texts(card(TRAINING[::-1].reset_index(drop=True))) == texts(card())


def test_limits_and_kept_rules():
    model = card(max_rules=4, max_conditions=1, min_coverage=300)
    assert 2 < len(model.rules) <= 4
    assert all(len(r.conditions) == 1 and r.counts.covered >= 300 for r in model.rules)
    longer = fit(TRAINING, keep=model)
    assert [r.conditions for r in longer.rules[: len(model.rules)]] == [
        r.conditions for r in model.rules
    ]
    assert accuracy(longer) > accuracy(model)
    assert rulecover.check(longer, TRAINING, relearn=True).passed


def test_options_of_two_classes_ask_for_the_positive_one():
    text = noisy_csv(300)
    assert cli("learn", "-", "-a", "scorecard", "--top", 0.1, stdin=text).refused("--positive")
    assert card(in_memory(text), positive="high").positive == "high"


@pytest.mark.parametrize(
    ("constant", "without"),
    [("MAX_CLASSES_PER_RULE", 1), ("SHRINKAGE", 0.01), ("SURCHARGE", 0)],
)
def test_it_lowers_the_loss_or_the_size(monkeypatch, constant, without):
    def figures():
        models = [card(grades(1500, seed)) for seed in range(2, 5)]
        return np.mean([(accuracy(model), model.terms) for model in models], axis=0)

    right, terms = figures()
    monkeypatch.setattr(f"rulecover.learning.multiclass.card.{constant}", without)
    other_right, other_terms = figures()
    assert right > other_right + 0.002 or terms < 0.85 * other_terms


def test_no_class_has_a_rule_and_its_opposite():
    frame = pd.DataFrame({"x": [*"abc"] * 60, "noise": [*"pq"] * 90, "y": [*"rst"] * 60})
    assert card(frame).terms <= 3
