"""Risk lists and scorecards: what is learned."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import isotonic_regression
from sklearn.linear_model import LogisticRegression

import rulecover
from rulecover.datasets.roles import Roles, training_data
from rulecover.learning.binary.context import SearchContext
from rulecover.learning.binary.rates import pooled_to_fall
from rulecover.learning.binary.risk_list import ListObjective, RiskDraft
from rulecover.learning.falling_list import HigherRows
from rulecover.learning.logistic import fit_logistic
from rulecover.learning.settings import Settings
from rulecover.model.conditions import phrases
from rulecover.model.matching import patterns_of
from tests.support import FAULTS, LOANS, ROOT, churn, cli, fit, rules, texts

TRAINING, FRESH = churn(5000), churn(30_000, seed=1)
both = pytest.mark.parametrize("algorithm", ["risk", "scorecard"])


def flags(model, frame):
    return np.array(model.predict(frame)) == "yes", frame["churn"].to_numpy() == "yes"


@both
def test_it_ranks_and_is_calibrated_with_few_terms(algorithm):
    model = fit(TRAINING, algorithm=algorithm)
    result = rulecover.evaluate(FRESH, model=model)
    assert result.auc > {"risk": 0.76, "scorecard": 0.79}[algorithm]
    assert model.terms <= 20
    assert "region" not in model.content.tested
    predicted, observed = result.ranking.deciles()
    assert np.abs(predicted - observed).mean() < 0.012


def test_risks_fall_down_the_list():
    risks = [rule.probability for rule in fit(TRAINING).with_default]
    assert risks == sorted(risks, reverse=True)


def test_auto_chooses_by_whether_the_rarer_class_can_be_separated():
    model = fit(TRAINING)
    assert (model.algorithm, model.positive, "algorithm='compact'" in model.notes[0]) == (
        "risk",
        "yes",
        True,
    )
    assert fit(FRESH).algorithm == "risk"
    crisp = FRESH.assign(churn=(FRESH["tenure"] < 3) & (FRESH["fibre"] == 1))
    assert fit(crisp).algorithm == fit(LOANS, max_rules=1).algorithm == "compact"
    assert fit(TRAINING, balance=True).algorithm == "compact"
    assert fit(LOANS, cost=2).algorithm == fit(LOANS, positive="yes").algorithm == "risk"


@both
def test_the_planted_fraud_rule_and_little_else(algorithm):
    model = fit(FAULTS / "fraud.csv", algorithm=algorithm)
    assert {c.attribute for c in model.rules[0].conditions} == {"amount", "channel"}
    assert model.terms <= 4


@both
@pytest.mark.parametrize("options", [{}, {"cost": 20}, {"weight": "w"}], ids=str)
def test_noise_gives_no_rules(algorithm, options):
    found = 0
    for seed, rate in enumerate([0.01, 0.03, 0.1, 0.2, 0.3] * 2):
        draw, size = np.random.default_rng(seed), [600, 9000][seed % 2]
        frame = churn(size, seed + 9).assign(churn=draw.random(size) < rate)
        frame.insert(0, "w", draw.lognormal(size=size))
        found += bool(fit(frame, algorithm=algorithm, **options).rules)
    assert found <= 1


@both
def test_the_order_of_rows_does_not_matter(algorithm):
    shuffled = FRESH.sample(frac=1, random_state=0)
    assert fit(shuffled, algorithm=algorithm) == fit(FRESH, algorithm=algorithm)


@both
def test_cutoffs_hold_on_fresh_rows(algorithm):
    def learn(**cutoff):
        return fit(TRAINING, algorithm=algorithm, **cutoff)

    assert learn(cost=9).content.target.threshold == 0.1
    flagged, _ = flags(learn(top=0.1), TRAINING)
    assert 0.075 < flagged.mean() <= 0.1
    flagged, actual = flags(learn(min_recall=0.7), TRAINING)
    assert 0.7 <= flagged[actual].mean() < 0.82
    flagged, actual = flags(learn(min_precision=0.3), FRESH)
    assert 0.3 <= actual[flagged].mean() < 0.4
    impossible = learn(min_precision=0.99)
    assert not flags(impossible, FRESH)[0].any()
    assert "cannot be met" in impossible.notes[-1]


def test_when_nothing_is_flagged_the_note_names_the_options():
    assert "cost=, min_precision=" in fit(FAULTS / "fraud.csv").notes[-1]


@both
@pytest.mark.parametrize("option", ["increasing", "decreasing"])
def test_a_direction_holds_for_every_possible_row(algorithm, option):
    peak = 50 if option == "increasing" else 10
    humped = TRAINING.assign(tenure=(TRAINING["tenure"] + peak) % 72)
    model = fit(humped, algorithm=algorithm, **{option: "tenure,fibre"})
    axes = {
        "contract": ["month", "year", "two years"],
        "calls": [np.nan, *range(8)],
        "region": "nesw",
    }
    axes |= {"fibre": [0, 1], "tenure": range(-1, 73)}
    grid = pd.DataFrame(itertools.product(*axes.values()), columns=list(axes))
    risks = np.reshape(model.predict_probability(grid), (-1, 2, 74))
    assert "tenure" in model.content.tested
    for axis in (1, 2):
        assert (np.diff(risks, axis=axis) * (1 if option == "increasing" else -1) >= 0).all()


@both
def test_a_dose(algorithm):
    model = fit(FAULTS / "dose.csv", algorithm=algorithm, positive="yes", increasing="dose")
    risks = model.predict_probability(pd.DataFrame({"dose": range(12)}))
    assert risks == sorted(risks)
    assert risks[0] < risks[-1]


@both
def test_limits_hold(algorithm):
    def learn(**options):
        found = fit(TRAINING, algorithm=algorithm, **options).rules
        assert found
        return found

    assert len(learn(max_rules=2)) == 2
    assert all(len(phrases(rule.conditions)) == 1 for rule in learn(max_conditions=1))
    assert all(rule.counts.covered >= 400 for rule in learn(min_coverage=400))
    assert all(
        c.operator not in ("!=", "not in")
        for rule in learn(no_negation=True)
        for c in rule.conditions
    )
    kept = learn(keep=rules("target churn\nIF region = n THEN yes\nELSE no"))
    assert (kept[0].premise, len(kept) > 3) == ("region = n", True)


@both
def test_a_weight_changes_the_risk_but_not_the_counts(algorithm):
    frame = TRAINING.assign(w=np.where(TRAINING["churn"] == "yes", 3000, 1000))
    model = fit(frame, algorithm=algorithm, weight="w")
    mean = np.average(model.predict_probability(frame), weights=frame["w"])
    assert mean == pytest.approx(np.average(frame["churn"] == "yes", weights=frame["w"]), abs=0.01)
    assert model.rows == 5000


@both
def test_one_class_against_the_rest(algorithm):
    frame = TRAINING.assign(
        churn=TRAINING["churn"].where(TRAINING["churn"] == "yes", TRAINING["region"])
    )
    assert cli("learn", "-", "-a", algorithm, "--cost", 4, stdin=frame.to_csv(index=False)).refused(
        "--positive"
    )
    model = fit(frame, algorithm=algorithm, positive="yes", ignore="region", cost=4)
    assert set(model.predict(frame)) == {"yes", "not yes"}
    assert rulecover.recount(rules(str(model)), frame) == model
    assert rulecover.evaluate(frame, algorithm=algorithm, positive="yes", folds=2).auc > 0.75


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--cost 2 --top 0.1", "drop one"),
        ("-a compact --cost 2", "-a risk"),
        ("--balance --cost 2", "does not go with"),
        ("--top 10", "from 0 to 1"),
        ("--increasing home", "--ordered"),
        ("--increasing income --decreasing income", "both"),
    ],
)
def test_bad_options(options, phrase):
    assert cli("learn", LOANS, *options.split()).refused(phrase)


@both
def test_degenerate_tables(algorithm):
    for frame in (
        TRAINING[:3].assign(churn="no"),
        TRAINING[["churn"]],
        TRAINING[:2].assign(churn=["a", "b"]),
    ):
        model = fit(frame, algorithm=algorithm)
        assert len(texts(rules(str(model)))) == 1
        assert cli("show", "-", stdin=str(model)).status == 0


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=1, max_size=8))
def test_pooling_is_isotonic_regression(groups):
    p, n = np.array(groups, float).T
    rates = [
        a / (a + b)
        for a, b, members in pooled_to_fall(p.tolist(), n.tolist())
        for _ in range(members)
    ]
    assert rates == pytest.approx(
        isotonic_regression(p / (p + n), sample_weight=p + n, increasing=False)
    )


def test_the_logistic_fit_is_scikit_learns():
    draw = np.random.default_rng(0)
    design, (p, n) = draw.integers(2, size=(30, 4)).astype(float), draw.integers(1, 50, (2, 30))
    peer = LogisticRegression(C=1 / 2, tol=1e-9).fit(
        [*design, *design], [1] * 30 + [0] * 30, [*p, *n]
    )
    own, _ = fit_logistic(np.column_stack([design, np.ones(30)]), p, n, ridge=2)
    assert own == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-3)


@given(st.integers(0, 40), st.integers(1, 300))
def test_patterns_name_each_rows_matches(count, size):
    masks = np.random.default_rng(size).random((count, size)) < 0.3
    patterns, pattern_of_row = patterns_of(list(masks), size)
    assert (patterns[pattern_of_row] == masks.T).all()
    assert len({*map(bytes, patterns)}) == len(patterns)


@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_histogram_gives_the_gain_of_every_insertion(place):
    data = training_data(rulecover.read(churn(400)), Roles(), [])
    context = SearchContext(data.one_against_the_rest(1).normalised(), Settings(), 20)
    objective = ListObjective(context, 0.1 + 0.7 * context.is_positive, None)
    tests = [(context.candidates.condition(t),) for t in range(context.candidates.size)]
    draft = RiskDraft(objective, [tests[0], tests[9]], context.penalty(0, 0))
    goal, before = HigherRows(draft, place), objective.of_group(*draft.fitted.sums).sum()
    gains = goal.rank(*goal.root.specialisations(), goal.root)
    assert np.count_nonzero(gains) > 10
    for test, gain in zip(tests, gains, strict=True):
        longer = draft.fit((*draft.rules[:place], test, *draft.rules[place:]), None)
        expected = objective.of_group(*longer.sums).sum() - before
        assert not gain or gain == pytest.approx(expected, abs=1e-4)


def test_two_negations_give_way_to_the_label_that_they_leave():
    card = fit(ROOT / "datasets" / "churn.csv", algorithm="scorecard")
    assert [str(c) for c in card.conditions if c.attribute == "contract"] == ["contract = monthly"]


@both
def test_a_crisp_threshold_is_found_between_the_edges_of_bins(algorithm):
    draw = np.random.default_rng(0)
    x = draw.uniform(0, 1000, 4000)
    frame = pd.DataFrame({"x": x, "y": draw.random(4000) < np.where(x > 862, 0.7, 0.03)})
    first = fit(frame, algorithm=algorithm).rules[0]
    assert first.conditions[0].value == pytest.approx(862, abs=2)


def test_the_rows_that_the_search_leaves_out_still_weigh():
    data = training_data(rulecover.read(churn(60_000)), Roles(), []).one_against_the_rest(1)
    context = SearchContext(data.normalised(), Settings(), 20)
    assert context.data.size < data.size / 3
    assert context.data.class_weights() == pytest.approx(data.class_weights())


@pytest.mark.parametrize(
    "body",
    [
        "IF x = a THEN 51%\nIF x = b THEN 50%\nELSE 49%",
        "IF x = a THEN +1\nIF x = c THEN -1\nSTART 0",
    ],
)
def test_a_row_is_flagged_only_above_the_decision_threshold(body):
    model = rules(f"target y\nrisk of yes\n{body}")
    assert model.predict(pd.DataFrame({"x": [*"abc"]})) == ["yes", "not yes", "not yes"]
