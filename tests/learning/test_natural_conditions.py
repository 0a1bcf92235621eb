"""The default learner says it as a person would, and every command understands."""

import numpy as np
import pandas as pd
import pytest

import rulecover
from tests.support import FAULTS, cli, fit, in_memory, python_export, rules, texts

DRAW = np.random.default_rng(0)
SIZE = 1500
ORDERS = pd.DataFrame(
    {
        "placed": pd.Timestamp("2023-01-01")
        + pd.to_timedelta(DRAW.integers(2 * 525_600, size=SIZE), "min"),
        "region": DRAW.choice(
            ["north", "north east", "west", "south", "east", "[sea]", "city"], SIZE
        ),
        "age": DRAW.integers(10, 70, SIZE),
        "member": DRAW.integers(2, size=SIZE),
        "band": DRAW.choice(["<18", "18-25", "26-35", "36-64", "65+"], SIZE),
    }
)
CONCEPTS = {
    'region in [north, "north east", west]': ORDERS["region"].isin(["north", "north east", "west"]),
    'region not in ["[sea]", city] AND age <= 20': ~ORDERS["region"].isin(["[sea]", "city"])
    & (ORDERS["age"] <= 20),
    "18 < age <= 25": ORDERS["age"].between(19, 25),
    "weekday(placed) in [Sat, Sun]": ORDERS["placed"].dt.day_of_week > 4,
    "hour(placed) >= 22": ORDERS["placed"].dt.hour >= 22,
    "month(placed) in [Jan, Dec]": ORDERS["placed"].dt.month.isin([12, 1]),
    "band > 26-35 AND member = 0": ORDERS["band"].isin(["36-64", "65+"]) & (ORDERS["member"] == 0),
}


def labelled(concept):
    return ORDERS.assign(y=np.where(CONCEPTS[concept], "high", "low"))


@pytest.mark.parametrize("concept", CONCEPTS)
def test_it_is_learned_unasked_and_works_everywhere(concept, file):
    frame, written = labelled(concept), f"target y\nIF {concept} THEN high\nELSE low\n"
    model = fit(frame)
    assert set(model.rules[0].premise.split(" AND ")) == set(concept.split(" AND "))
    assert (len(model.rules), model.accuracy) == (1, 1)
    as_json = cli("show", "-", "--format", "json", stdin=str(model)).out
    assert rules(str(model)) == rules(as_json) == model
    assert list(map(python_export(model)["predict"], frame.to_dict("records"))) == [*frame["y"]]
    assert rulecover.check(model, frame, relearn=True).passed
    assert fit(frame, keep=model).rules == model.rules
    by_hand = rules(written + 'column band ordered: "<18", 18-25, 26-35, 36-64, 65+\n')
    assert by_hand.predict(frame) == [*frame["y"]]
    table = file(frame.to_csv(index=False))
    assert (
        "Rule 1 fired"
        in cli("explain", "-", table, "--row", 1 + CONCEPTS[concept].argmax(), stdin=str(model)).out
    )
    assert cli("learn", table, "--trace").status == 0


def test_one_set_of_depots():
    model = fit(FAULTS / "depots.csv", algorithm="compact")
    assert [rule.conditions[0].operator for rule in model.rules] == ["in"]
    assert rulecover.evaluate(FAULTS / "depots.csv", algorithm="compact").accuracy > 0.9


def test_an_ordered_category():
    assert texts(fit(FAULTS / "ord.parquet")) == [
        "IF wear <= mild THEN keep",
        "ELSE replace",
    ]


@pytest.mark.parametrize("algorithm", ["prism", "threshold"])
def test_the_textbook_keeps_its_own_tests(algorithm):
    model = fit(labelled("band > 26-35 AND member = 0"), algorithm=algorithm)
    found = {(c.attribute, c.operator) for rule in model.rules for c in rule.conditions}
    assert found <= {("band", "="), ("member", "<="), ("member", ">")}


def test_random_labels_give_no_set():
    frame = pd.DataFrame(
        {"shop": DRAW.integers(5000, size=20_000), "y": DRAW.choice(["a", "b"], 20_000)}
    )
    assert not fit(frame.assign(shop="s" + frame["shop"].astype(str))).rules


def test_no_negation_holds_for_sets():
    model = fit(labelled('region not in ["[sea]", city] AND age <= 20'), no_negation=True)
    assert model.accuracy == 1
    assert not {c.operator for c in model.conditions} & {"!=", "not in"}


def test_a_raw_date_loses_to_a_calendar_part_or_is_pointed_out():
    year = ORDERS[ORDERS["placed"] < "2024-01-01"]
    assert "month(placed)" in texts(fit(year.assign(y=year["placed"] >= "2023-12-01")))[0]
    model = fit(ORDERS.assign(y=ORDERS["placed"] > "2024-03-10"))
    assert "tests a raw date" in model.notes[-1]


@pytest.mark.parametrize(
    ("target", "truth"),
    [
        ("age > 40", ORDERS["age"] > 40),
        ("Age>=40", ORDERS["age"] >= 40),
        ("region = north east", ORDERS["region"] == "north east"),
        ("region in [west, south]", ORDERS["region"].isin(["west", "south"])),
        ("weekday(placed) = Sunday", ORDERS["placed"].dt.day_of_week == 6),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_condition_as_the_target(target, truth):
    frame = ORDERS.assign(clue=np.where(truth, "a", "b"))
    model = fit(frame, target=target)
    assert model.predict(frame) == [*np.where(truth, "yes", "no")]
    assert [c.attribute for c in model.conditions] == ["clue"]
    for saved in (str(model), cli("show", "-", "--format", "json", stdin=str(model)).out):
        assert rules(saved) == model
        assert rulecover.check(rules(saved), frame, relearn=True, min_accuracy=1).passed


def test_the_error_for_a_continuous_target_can_be_pasted():
    text = "x,net pay\n" + "".join(f"{'ab'[n > 50]},{n}.5\n" for n in range(101)) + "a,\n"
    assert cli("learn", "-", "-a", "risk", stdin=text).refused("""--target '"net pay" > 50.5'""")
    model = fit(in_memory(text), target='"net pay" > 50.5')
    assert (model.rows, model.accuracy) == (101, 1)


@pytest.mark.parametrize("target", ["age > old", "region = nroth", "ages > 3", "1 < age < 9"])
def test_a_bad_condition_as_the_target(target):
    assert cli("learn", "-", "--target", target, stdin=ORDERS.to_csv(index=False)).refused()


def test_a_label_added_to_a_set_is_one_altered_rule():
    def model(labels):
        return rules(f"target y\nIF a in [{labels}] AND b > 1 THEN p\nELSE q")

    assert [c.kind for c in rulecover.diff(model("x, y"), model("x, y, z")).changes] == ["altered"]
    assert [c.kind for c in rulecover.diff(model("x"), model("x, y")).changes] == ["altered"]
    assert rulecover.diff(model("x, y"), model("y, x")).same


@pytest.mark.parametrize(
    ("condition", "phrase"),
    [
        ("region in [north, wset]", "did you mean 'west'?"),
        ("region in north", "square brackets"),
        ("region in [north, west", "square brackets"),
        ("region in []", "takes a value"),
        ("region > north", "ordered"),
        ("band > 19-25", "did you mean '18-25'?"),
        ("weekday(placed) = Sonday", "did you mean 'Sun'?"),
        ("hour(age) > 3", "needs a date"),
        ("year(placed) > 3", "no column"),
        ("18 < age > 25", "runs one way"),
    ],
)
def test_a_mistake_in_a_hand_edit(condition, phrase):
    saved = str(fit(labelled("18 < age <= 25")))
    assert cli("show", "-", stdin=saved.replace("18 < age <= 25", condition)).refused(
        "line 5", phrase
    )


def test_gaps_and_unseen_labels():
    model = rules("target y\nIF a in [p, q] THEN in\nIF a not in [r, s] THEN out\nELSE neither")
    assert model.predict(pd.DataFrame({"a": ["Q", "new", "r", None]})) == [
        "in",
        "out",
        "neither",
        "neither",
    ]


def test_format_1_names_that_look_like_the_new_syntax():
    model = rules("# rulecover 1\ntarget y\nIF month(x) = in[1] AND in = [a] THEN p\nELSE q")
    for loaded in (model, rules(str(model))):
        assert loaded.predict(pd.DataFrame({"month(x)": ["in[1]"], "in": ["[a]"]})) == ["p"]
