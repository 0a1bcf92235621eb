"""Risk lists and scorecards: every command handles them."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rulecover
from rulecover.sklearn import RuleListClassifier
from tests.support import FIXTURES, churn, cli, python_export, rules, texts

TRAINING, FRESH = churn(4000), churn(4000, seed=1)
CSV = FRESH.to_csv(index=False)
RISK = """target churn
risk of yes
flag above 30%
IF contract = month AND tenure <= 6 THEN 74%
IF contract = month THEN 25%
ELSE 6.8%
"""
CARD = """target churn
risk of yes
START -12  # 0 points is even odds
IF contract = month THEN +19
IF tenure <= 6 THEN +11
IF fibre > 0 AND calls is known THEN +3
IF region = n THEN -12
"""
ROWS = "contract,tenure,fibre,calls,region\nmonth,2,1,0,n\nyear,9,0,,s\n"


@pytest.fixture(scope="module", params=["risk", "scorecard"])
def model(request):
    return rulecover.learn(TRAINING, algorithm=request.param, cost=3)


def added(text, file):
    return [[*row.values()][5:] for row in cli("predict", "-", file(ROWS), stdin=text).rows]


def test_a_hand_written_risk_list(file):
    assert added(RISK, file) == [
        ["yes", "1", "0.74", "0.74"],
        ["not yes", "default", "0.932", "0.068"],
    ]
    assert added(RISK + "other class no", file)[1][0] == "no"


def test_a_hand_written_card_can_be_added_up_with_a_pencil(file):
    first, second = added(CARD, file)
    risk = str(round(1 / (1 + 2**-0.9), 6))
    assert first == [
        "yes",
        "1 2 3 4",
        risk,
        risk,
        "9",
        "contract = month; tenure <= 6; fibre > 0 AND calls is known",
    ]
    assert (second[:2], second[4:]) == (["not yes", ""], ["-12", "region != n"])
    assert "The score is 9" in cli("explain", "-", file(ROWS), "--row", 1, stdin=CARD).out
    assert "# 0 points is even odds" in str(rulecover.recount(rules(CARD), FRESH))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (RISK.replace("74%", "yes"), "such as 74%"),
        (RISK.replace("74%", "174%"), "such as 74%"),
        (RISK.replace("74%", "+4"), "START"),
        (CARD.replace("+19", "1.5"), "whole points"),
        (CARD + "ELSE +1", "no ELSE"),
        (CARD.replace("risk of yes", "column churn nominal"), "risk of"),
    ],
    ids=lambda text: text[-12:],
)
def test_mistakes(text, phrase):
    assert cli("show", "-", stdin=text).refused("line", phrase)


def test_both_forms_hold_the_whole_model(model):
    document = cli("show", "-", "--format", "json", stdin=str(model)).json
    assert (
        rules(json.dumps(document))
        == rules(str(model))
        == model
        == rulecover.recount(model, TRAINING)
    )
    assert (document["positive"], document["flag_above"]) == ("yes", 0.25)
    assert {"class", "covered", "correct"} < set(document["rules"][0])
    assert rulecover.check(model, TRAINING, relearn=True).passed


def test_the_flag_line_can_be_edited_alone(model):
    moved = rules(str(model).replace("flag above 25%", "flag above 10%"))
    assert (moved.notes, moved) == ((), rulecover.recount(model, TRAINING, cost=9))
    assert moved.accuracy == rulecover.evaluate(TRAINING, model=moved).accuracy < model.accuracy
    assert [str(change) for change in rulecover.diff(model, moved).changes] == [
        "altered flag above: 25%  ==>  10%"
    ]


def test_diff_shows_a_changed_rate_and_ignores_a_cards_order():
    assert [
        c.kind for c in rulecover.diff(rules(RISK), rules(RISK.replace("25%", "20%"))).changes
    ] == ["altered"]
    target, risk, *lines = CARD.splitlines()
    assert rulecover.diff(rules(CARD), rules("\n".join([target, risk, *lines[::-1]]))).same
    assert not rulecover.diff(rules(CARD), rules(CARD.replace("-12  #", "-1 #")), FRESH).same


def test_the_call_list_can_be_read_off(model, file):
    flagged = np.array(model.predict(TRAINING)) == "yes"
    caught = flagged[TRAINING["churn"] == "yes"].mean()
    sentence = f"picks {flagged.mean():.1%} of the rows and catches {caught:.1%}"
    for command in (
        ["show", "-"],
        ["export", "-", "--to", "markdown"],
    ):
        assert sentence in cli(*command, stdin=str(model)).out
    assert "-- flag above 25% --" in cli("show", "-", stdin=str(model)).out
    assert cli("export", "-", "--to", "html", "--data", file(CSV), stdin=str(model)).status == 0
    assert len(cli("show", "-", "--format", "csv", stdin=str(model)).rows) == len(model.rules) + 1


def test_the_python_export(model, file):
    rows = cli("predict", "-", file(CSV), "--format", "jsonl", stdin=str(model)).out.splitlines()
    module = python_export(model)
    for record, line in zip(FRESH.to_dict("records"), rows, strict=True):
        assert module["details"](record) == dict([*json.loads(line).items()][6:])
    assert module["probability"](record) == json.loads(line)["probability"]


def test_measures_agree_with_scikit_learn(model, file):
    found = cli("evaluate", file(CSV), "--model", "-", "--format", "json", stdin=str(model)).json
    truth, risks = FRESH["churn"] == "yes", model.predict_probability(FRESH)
    assert [found[key] for key in ("auc", "average_precision", "log_loss")] == pytest.approx(
        [
            f(truth, risks)
            for f in (metrics.roc_auc_score, metrics.average_precision_score, metrics.log_loss)
        ]
    )
    assert found["lift_at_10"] == pytest.approx(found["gains"][0]["observed"] / truth.mean())
    assert found["per_rule"][0]["rows"] == rulecover.recount(model, FRESH).rules[0].counts.covered
    assert max(found["importance"], key=found["importance"].get) in ("calls", "contract", "tenure")


def test_check(model):
    def failed(frame, **limits):
        return {
            check.name
            for check in rulecover.check(model, frame, **limits).checks
            if not check.passed
        }

    assert not any(failed(churn(size, seed)) for size in (100, 4000, 40_000) for seed in (1, 2, 3))
    assert "auc-drop" in failed(FRESH.assign(tenure=FRESH["tenure"].to_numpy()[::-1]))
    assert failed(FRESH, min_auc=0.9) == {"min-auc"}
    fewer = FRESH.drop(
        FRESH.index[FRESH["churn"] == "yes"][np.arange((FRESH["churn"] == "yes").sum()) % 3 > 0]
    )
    assert "rates" in failed(fewer)


def test_the_classifier(model):
    features, target = TRAINING.drop(columns="churn"), TRAINING["churn"]
    classifier = RuleListClassifier(model.algorithm, cost=3).fit(features, target)
    assert classifier.predict_proba(features)[:, 1].tolist() == model.predict_probability(TRAINING)
    assert classifier.predict(features).tolist() == model.predict(TRAINING)
    assert (classifier.feature_importances_.sum(), classifier.feature_importances_[4]) == (
        pytest.approx(1),
        0,
    )


@pytest.mark.parametrize("kind", ["list", "risk", "card"])
def test_format_2_opens_whole(kind):
    text, as_json = (FIXTURES / f"format-2-{kind}.{suffix}" for suffix in ("rules", "json"))
    model = rulecover.load(text)
    assert model == rulecover.load(as_json)
    assert (model.content.is_counted, model.content.has_checksums) == (True, True)
    assert all(f"{rule} " in text.read_text("utf-8") for rule in texts(model))


def test_evaluate_leads_with_the_measure_that_suits():
    out = cli("evaluate", "-", "--folds", 2, stdin=CSV).out
    assert out.splitlines()[2].startswith("AUC  ")
    assert "(baseline 0.500)" in out
    compared = rulecover.evaluate(FRESH[:600], compare=True, folds=2).compare
    assert [result.algorithm for result in compared][-3:] == ["compact", "risk", "scorecard"]
    assert cli(
        "evaluate", "-", "--tradeoff", "-a", "scorecard", "--folds", 2, stdin=CSV
    ).out.startswith("AUC against")


def test_a_group_stays_in_one_fold():
    draw = np.random.default_rng(0)
    people = pd.DataFrame(
        {"person": range(150), "x": draw.random(150), "y": draw.choice([*"ab"], 150)}
    )
    visits = pd.concat([people.assign(x=people["x"] + visit * 1e-9) for visit in range(8)])
    assert rulecover.evaluate(visits, algorithm="prism").accuracy > 0.95
    assert rulecover.evaluate(visits, algorithm="prism", group="person").accuracy < 0.65


def test_the_latest_rows_are_held_out():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400) // 4, "D")
    frame = pd.DataFrame({"day": days, "x": np.arange(400) % 2})
    frame["y"] = (frame["x"] == 1) ^ (frame["day"] >= "2024-03-16")
    result = rulecover.evaluate(frame[::-1], split_by="day")
    assert (result.method, result.confusion.rows, result.accuracy) == (
        "tested on day from 2024-03-16",
        100,
        0,
    )


def test_results_by_group(model):
    for options in ({"model": model}, {"folds": 2}):
        result = rulecover.evaluate(FRESH, by="region", **options)
        assert {k: g.confusion.rows for k, g in result.groups.items()} == FRESH[
            "region"
        ].value_counts().to_dict()
    north = rulecover.evaluate(FRESH[FRESH["region"] == "n"], model=model)
    assert rulecover.evaluate(FRESH, by="region", model=model).groups["n"].auc == pytest.approx(
        north.auc
    )
    assert "Flagged" in cli("evaluate", "-", "--by", "fibre", "--folds", 2, stdin=CSV).out


def test_a_likely_leak_is_pointed_out():
    leaky = TRAINING.copy()
    leaky.insert(
        0, "refund", np.where(TRAINING["churn"] == "yes", TRAINING["tenure"] + 1.5, np.nan)
    )
    for function in (rulecover.learn, rulecover.describe):
        assert any("'refund' alone" in note for note in function(leaky).notes)
        assert not any("leak" in note for note in function(TRAINING).notes)
