"""What is learned for a numeric target."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import rulecover
from rulecover.datasets.roles import Roles, training_data
from rulecover.learning.numeric.context import NumericContext, slope_of
from rulecover.learning.numeric.least_squares import LeastSquares
from rulecover.learning.numeric.scorecard import AmountsDraft
from rulecover.learning.settings import Settings
from rulecover.model.rule import Basis
from tests.support import charges, cli, fit, in_memory, rules, texts

TRAINING, FRESH = charges(3000), charges(3000, seed=1)
both = pytest.mark.parametrize("algorithm", ["scorecard", "segments"])


def r2(model, frame=FRESH):
    return metrics.r2_score(frame.iloc[:, -1], model.predict(frame))


def test_exact_amounts_are_found_and_written_round():
    assert texts(fit(charges(2000, noise=0))) == [
        "IF smoker = yes THEN +13000",
        "ALWAYS +250 per age",
        "IF smoker = yes AND bmi > 30 THEN +20000",
        "START +0",
    ]


def test_noisy_amounts_give_a_short_card():
    model = fit(TRAINING)
    assert (model.kind, model.accuracy) == ("scorecard", None)
    assert model.terms <= 7
    assert "region" not in model.content.tested
    assert r2(model) > 0.93


def test_segments_fall():
    model = fit(TRAINING, algorithm="segments")
    values = [rule.amount for rule in model.with_default]
    assert values == sorted(values, reverse=True)
    assert all(r.amount == pytest.approx(r.counts.mean, rel=0.02) for r in model.with_default)
    assert r2(model) > 0.92


def test_a_slope_is_clipped_and_filled_and_the_total_stays_from_zero_up():
    frame = pd.DataFrame({"x": np.arange(1.5, 102), "y": np.arange(0.5, 202, 2)})
    model = fit(frame)
    assert "column x numeric range 1.5 101.5 median 51.5" in str(model)
    assert model.predict(pd.DataFrame({"x": [-50, None, 500]})) == [0.5, 100.5, 200.5]
    edited = rules(str(model).replace("START -2.5", "START -50"))
    assert edited.predict(pd.DataFrame({"x": [2.0]})) == [0]
    assert "never below" not in str(fit(frame.assign(y=frame["y"] - 1)))


@both
@pytest.mark.parametrize("noise", ["normal", "lognormal"])
def test_noise_gives_no_rules(algorithm, noise):
    def table(seed):
        draw = np.random.default_rng(seed)
        return pd.DataFrame(draw.normal(size=(600, 12)), columns=[*"abcdefghijkl"]).assign(
            y=getattr(draw, noise)(0, 1.5, 600)
        )

    assert sum(bool(fit(table(seed), algorithm=algorithm).rules) for seed in range(20)) <= 2


@both
def test_a_wild_value_does_not_wreck_the_model(algorithm):
    frame = TRAINING.copy()
    frame.loc[5, "charges"], frame.loc[6, "age"] = 1e9, 9999
    model = fit(frame, algorithm=algorithm)
    assert r2(model) > 0.92
    assert any("far outside" in note and "in 1 row" in note for note in model.notes)


def test_a_target_that_is_mostly_zero_keeps_its_mean():
    draw = np.random.default_rng(0)
    x = draw.random(8000)
    frame = pd.DataFrame({"x": x, "y": (draw.random(8000) < 0.1 * x) * draw.gamma(2, 900, 8000)})
    model = fit(frame)
    assert model.rules
    assert np.mean(model.predict(frame)) == pytest.approx(frame["y"].mean(), rel=0.03)


@both
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9), (-1, 0)])
def test_the_scale_of_the_target_does_not_matter(algorithm, factor, shift):
    def scaled(frame):
        return frame.assign(charges=frame["charges"] * factor + shift)

    model = rulecover.learn(scaled(TRAINING), algorithm=algorithm)
    assert r2(model, scaled(FRESH)) > 0.92
    assert rulecover.check(rules(str(model)), scaled(FRESH)).passed


@pytest.mark.parametrize("spelling", ["${:,.2f}", "{:.2f} kg", "{:.2f} EUR"])
def test_currency_and_units_in_the_target(spelling):
    text = TRAINING.assign(charges=TRAINING["charges"].map(spelling.format)).to_csv(index=False)
    model = fit(in_memory(text))
    assert texts(model) == texts(fit(TRAINING))
    assert rulecover.evaluate(in_memory(text), model=model).r2 == pytest.approx(r2(model, TRAINING))


@both
def test_a_count_is_that_many_rows_and_a_weight_moves_the_fit(algorithm):
    frame = TRAINING[:400].assign(n=np.arange(400) % 3 + 1)
    counted = fit(frame, target="charges", count="n", algorithm=algorithm)
    repeated = fit(
        frame.loc[frame.index.repeat(frame["n"])].drop(columns="n").reset_index(drop=True),
        algorithm=algorithm,
    )
    assert (texts(counted), counted.rows) == (texts(repeated), repeated.rows)
    halves = pd.DataFrame({"x": 1, "w": [1, 9] * 100, "y": np.tile([10.5, 20.5], 100)})
    model = fit(halves, weight="w", regression=True, algorithm=algorithm)
    assert model.predict(halves[:1]) == [19.5]


@both
def test_monotone_columns(algorithm):
    draw = np.random.default_rng(0)
    x, z = draw.uniform(-3, 5, (2, 3000)).round(2)
    frame = pd.DataFrame({"x": x, "z": z, "y": x**2 + x * z + draw.normal(size=3000)})
    grid = pd.DataFrame(
        [(a, b) for b in range(-3, 6) for a in np.arange(-4, 6, 0.25)], columns=["x", "z"]
    )

    def least_step(**options):
        values = fit(frame, algorithm=algorithm, **options).predict(grid)
        return np.diff(np.reshape(values, (9, -1))).min()

    assert least_step() < 0 <= least_step(increasing="x")


@both
def test_limits_and_kept_rules(algorithm):
    model = fit(TRAINING, algorithm=algorithm, max_rules=2, max_conditions=1, min_coverage=500)
    assert len(model.rules) == 2
    assert all(len(r.conditions) <= 1 and r.counts.covered >= 500 for r in model.rules)
    longer = fit(TRAINING, keep=model)
    assert (longer.algorithm, longer.rules[0].conditions) == (algorithm, model.rules[0].conditions)
    assert r2(longer) > r2(model)
    assert rulecover.check(longer, TRAINING, relearn=True).passed


@both
def test_a_large_table_is_sampled(algorithm):
    model = rulecover.learn(charges(20_000), algorithm=algorithm, sample=2000)
    assert model.rows == 20_000
    assert model.held_out.r2 == pytest.approx(r2(model), abs=0.02)
    assert model.content.target.interval


@both
def test_the_interval_holds_nine_rows_of_ten_at_each_end(algorithm):
    found = (
        rulecover.learn(TRAINING, algorithm=algorithm)
        .predict_frame(FRESH)
        .sort_values("prediction")
    )
    inside, widths = (
        found["charges"].between(found["low"], found["high"]),
        found["high"] - found["low"],
    )
    assert 0.87 < inside.mean() < 0.93
    assert min(inside[:600].mean(), inside[-600:].mean()) > 0.8
    assert widths[-600:].mean() > 3 * widths[:600].mean()


def test_which_targets_are_quantities():
    frame = TRAINING[:200].assign(stars=np.arange(200) % 5, id=np.arange(200) + 7000)
    frame["day"] = pd.date_range("2024-01-01", periods=200)
    assert fit(frame, target="stars").kind == "list"
    assert fit(frame, target="stars", regression=True).content.is_numeric
    assert fit(frame, target="stars", algorithm="segments").kind == "segments"
    text = frame.to_csv(index=False)
    assert cli("learn", "-", "--target", "id", stdin=text).refused("identifier", "'charges'")
    assert cli("learn", "-", "--target", "day", stdin=text).refused("holds dates", "'charges'")
    assert cli("learn", "-", "--target", "region", "--regression", stdin=text).refused("numbers")
    for option in (["-a", "prism"], ["--balance"], ["--top", 0.1]):
        assert cli("learn", "-", "--target", "charges", *option, stdin=text).refused(
            "needs classes"
        )


@settings(max_examples=15)
@given(st.integers(0, 1000), st.booleans())
def test_histograms_give_the_gain_of_a_refit(seed, with_slope):
    draw, frame = np.random.default_rng(seed), charges(150, seed)
    frame.iloc[:, :4] = frame.iloc[:, :4].mask(draw.random((150, 4)) < 0.1)
    data = training_data(rulecover.read(frame.assign(w=draw.random(150))), Roles(weight="w"), [])
    context = NumericContext(data.normalised(), Settings(), 6)
    tests = list(map(context.candidates.condition, range(context.candidates.size)))
    slope, table = slope_of(data.table["age"], None), context.data.table
    terms = [Basis((), slope), Basis((tests[seed % len(tests)],))]

    def error(terms):
        design = np.column_stack([np.ones(150), *(term.column(table) for term in terms)])
        root = np.sqrt(context.weights)
        found = np.linalg.lstsq(design * root[:, None], context.values * root)[0]
        return context.weights @ (context.values - design @ found) ** 2

    card, own = AmountsDraft(context, terms), slope if with_slope else None
    expected = [error(terms) - error([*terms, Basis((test,), own)]) for test in tests]
    assert card.gains_by_test(own) == pytest.approx(expected, abs=1e-6 * error(terms))
    fitted = LeastSquares([term.column(table) for term in terms], context.values, context.weights)
    assert fitted.squared_error == pytest.approx(error(terms))


def test_segments_learn_better_from_a_teacher(monkeypatch):
    def table(size, seed):
        draw = np.random.default_rng(seed)
        cells = draw.normal(size=(size, 6))
        y = cells[:, :3] @ [1, 0.7, 0.5] + 1.5 * draw.normal(size=size)
        return pd.DataFrame(cells, columns=[*"abcdef"]).assign(y=y)

    def score():
        return np.mean(
            [r2(fit(table(500, x), algorithm="segments"), table(3000, 99)) for x in range(8)]
        )

    with_it = score()
    monkeypatch.setattr("rulecover.learning.numeric.segments.TEACHER_SHARE", 0)
    assert with_it > score() + 0.005
