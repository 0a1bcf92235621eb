"""Every figure describes real rows, and the rules as they now stand."""

import json

import numpy as np
import pandas as pd
import pytest

import rulecover
from tests.support import FAULTS, LOANS, TENNIS, cli, in_memory, rules, texts


@pytest.mark.parametrize(
    ("name", "options"),
    [("balance-noise", {"balance": True}), ("survey-noise", {"weight": "w"})],
)
def test_weights_find_nothing_in_noise(name, options):
    model = rulecover.learn(FAULTS / f"{name}.csv", algorithm="compact", **options)
    assert (model.rules, model.rows) == ((), len(pd.read_csv(FAULTS / f"{name}.csv")))


def test_one_heavy_row_is_not_evidence():
    frame = pd.read_csv(FAULTS / "survey-noise.csv").assign(w=1)
    frame.loc[frame.index[frame["y"] == frame["y"].value_counts().idxmin()][:3], "w"] = 30
    assert not rulecover.learn(frame, weight="w", algorithm="compact").rules


def test_balance_finds_the_planted_rule_and_counts_real_rows():
    frame = pd.read_csv(FAULTS / "fraud.csv")
    assert rulecover.learn(frame, balance=True).condition_count <= 3
    model = rulecover.learn(frame, balance=True, only_class="fraud", max_rules=1)
    flagged = frame["label"][np.array(model.predict(frame)) == "fraud"]
    assert model.rules[0].counts[:2] == (len(flagged), (flagged == "fraud").sum())
    rows = cli("predict", "-", FAULTS / "fraud.csv", stdin=str(model)).rows
    (confidence,) = {row["confidence"] for row in rows if row["rule"] == "1"}
    assert float(confidence) == pytest.approx(0.33, abs=0.02)


def test_a_weight_matters_but_its_scale_does_not():
    rows = [("a", "yes", 10), ("a", "no", 1), ("b", "yes", 1), ("b", "no", 10), ("b", "no", 0)] * 50
    frame = pd.DataFrame(rows, columns=["x", "y", "w"])
    model = rulecover.learn(frame, weight="w", algorithm="compact")
    assert (model.predict(frame[:4]), model.rows, model.accuracy) == (
        ["yes"] * 2 + ["no"] * 2,
        250,
        0.6,
    )
    for scale in (1e-4, 1e6):
        assert (
            rulecover.learn(frame.assign(w=frame["w"] * scale), weight="w", algorithm="compact")
            == model
        )
    for result in (
        rulecover.evaluate(frame, weight="w", algorithm="compact"),
        rulecover.evaluate(frame, model=model),
    ):
        assert (result.confusion.rows, result.accuracy) == (250, 0.6)
        assert result.weighted.accuracy == pytest.approx(10 / 11)
    assert rulecover.learn(frame, count="w").rows == 1100


def test_min_coverage_is_in_real_rows():
    model = rulecover.learn(FAULTS / "fraud.csv", balance=True, min_coverage=400)
    assert model.rules
    assert all(rule.counts.covered >= 400 for rule in model.rules)


def test_a_format_1_weight_was_a_count():
    assert rules("# rulecover 1\ntarget y\noption weight n\nELSE a\n").content.settings == {
        "count": "n"
    }


def test_tradeoff_charts_what_was_optimised():
    out = cli("evaluate", LOANS, "--tradeoff", "--balance", "--folds", 2).out
    assert out.startswith("Balanced accuracy against size: 2-fold cross-validation, baseline 50.0%")


@pytest.mark.parametrize("algorithm", ["prism", "threshold", "compact"])
def test_with_only_one_class_the_default_is_another(algorithm):
    text = "x,y\n" + "a,A\n" * 30 + "b,A\nb,A\nb,B\n" * 10
    assert (
        rulecover.learn(in_memory(text), only_class="A", algorithm=algorithm).default.label == "B"
    )


def test_learn_says_when_it_changes_a_kept_default():
    kept = rules("target Play\nIF Outlook = Overcast THEN Yes\nELSE Yes\n")
    assert (
        "the default is now No, not Yes" in rulecover.learn(TENNIS, keep=kept, max_rules=1).notes[0]
    )
    assert texts(rulecover.recount(kept, TENNIS)) == texts(kept)


def test_a_kept_rule_may_test_an_ignored_column():
    kept = rules("target approved\nIF income > 100000 THEN yes\nELSE yes\n")
    model = rulecover.learn(LOANS, keep=kept, ignore="income")
    assert [rule for rule in texts(model) if "income" in rule] == ["IF income > 100000 THEN yes"]


def test_the_baseline_stands_beside_every_accuracy(file):
    model = file(cli("learn", LOANS, "--format", "rules").out, "model.rules")
    for command in (
        ["show", model],
        ["diff", model, model, "--data", LOANS],
        ["export", model, "--to", "html"],
    ):
        assert "59.5%" in cli(*command).out


def test_sizes_of_one_are_singular():
    assert "1 rule, 1 condition\n" in cli("evaluate", FAULTS / "boolyes.csv", "-a", "compact").out


SAVED = str(rulecover.learn(LOANS))
LINES = SAVED.splitlines(keepends=True)
FIRST, SECOND, THIRD, DEFAULT = (line for line in LINES if line.startswith(("IF", "ELSE")))


@pytest.mark.parametrize(
    ("old", "new", "intact"),
    [
        ("> 0.5", "> 0.2", 0),
        ("32000", "30000", 1),
        (SECOND, "", 1),
        (SECOND, "IF home = own THEN no\n" + SECOND, 1),
        (SECOND + THIRD, THIRD + SECOND, 1),
        ("missing THEN no", "missing THEN yes", 2),
        ("ELSE yes", "ELSE no", 3),
        ("compact\n", "compact\noption missing [ 0 ]\n", 0),
        ("home = rent AND income <= 32000", "income<=32000.0  and home = rent", 4),
        ("own, rent", "own, rent, boat", 4),
    ],
)
def test_an_edited_rule_and_those_below_it_lose_their_counts(old, new, intact):
    model = rules(SAVED.replace(old, new))
    assert [bool(rule.counts) for rule in model.with_default] == [
        at < intact for at in range(len(model.rules) + 1)
    ]
    assert rules(str(model)) == model
    assert ("recount" in "".join(model.notes)) == (model.accuracy is None) == (intact < 4)


def test_an_edit_in_json():
    document = cli("show", "-", "--format", "json", stdin=SAVED).json
    document["rules"][1]["conditions"].pop()
    assert [bool(rule.counts) for rule in rules(json.dumps(document)).rules] == [True, False, False]


def test_no_stale_figure_anywhere_and_check_keeps_its_reference(file):
    model = file(SAVED.replace("> 0.5", "> 0.2"), "edited.rules")
    exports = (["export", model, "--to", form] for form in ("html", "markdown", "python"))
    for command in (
        ["show", model],
        ["predict", model, LOANS],
        ["explain", model, LOANS, "--row", 2],
        *exports,
    ):
        result = cli(*command)
        assert "recount" in result.err
        shown = "".join(x for x in result.out.splitlines() if "Before its last edit" not in x)
        assert not any(stale in shown for stale in ("96.0%", "91.2%", "0.9038", "90.4%"))
    checked = cli("check", model, LOANS)
    assert checked.status == 1
    assert "down from 96.0%" in checked.out


def test_counts_with_no_seal_are_not_vouched_for():
    result = cli("show", FAULTS / "edited2.rules")
    assert "recount" in result.err
    assert "Training accuracy" not in result.out
    assert rulecover.recount(FAULTS / "edited2.rules", LOANS).accuracy == pytest.approx(
        0.64, abs=0.01
    )


def test_recount_keeps_rules_and_comments(file):
    edited = SAVED.replace("> 0.5", "> 0.2").replace(
        SECOND, f"# Policy 7\n{SECOND.strip()} ask Ann\n"
    )
    edited = edited.replace("target approved", "target approved  # by the board") + "# the end\n"
    path = file(edited.replace("ELSE yes", "ELSE no"), "model.rules")
    assert cli("recount", path, LOANS, "-o", path).status == 0
    text, model = path.read_text(), rulecover.load(path)
    assert (model.notes, model.default.label, model.rows) == ((), "no", 400)
    assert model.accuracy == rulecover.evaluate(LOANS, model=model).accuracy
    assert "# Policy 7\nIF home = rent" in text
    assert all(
        f"{comment}\n" in text for comment in ("# ask Ann", "approved  # by the board", "# the end")
    )
    assert str(rulecover.recount(model, LOANS)) == text
    assert cli("recount", path, table := file(LOANS.read_bytes()), "-o", table).refused(
        "also an input"
    )
