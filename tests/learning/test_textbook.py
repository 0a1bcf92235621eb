import re

import pytest

from rulecover.learning.measures import MEASURES, Context
from tests.support import LENSES, TENNIS, cli, fit, texts

# Each test's p/t at the three steps of the first rule for "hard".
STEPS = {
    "age = young": ["2/8", "2/4", "2/2"],
    "age = pre-presbyopic": ["1/8", "1/4", "1/2"],
    "age = presbyopic": ["1/8", "1/4", "1/2"],
    "spectacle-prescrip = myope": ["3/12", "3/6", "3/3"],
    "spectacle-prescrip = hypermetrope": ["1/12", "1/6", "1/3"],
    "astigmatism = no": ["0/12"],
    "astigmatism = yes": ["4/12"],
    "tear-prod-rate = reduced": ["0/12", "0/6"],
    "tear-prod-rate = normal": ["4/12", "4/6"],
}


def test_prism_on_contact_lenses():
    model = fit(LENSES)
    assert model.algorithm == "prism"
    assert [rule.label for rule in model.rules] == ["hard"] * 2 + ["soft"] * 3 + ["none"] * 4
    assert (model.condition_count, model.rows, model.accuracy) == (26, 24, 1)
    assert texts(model)[:2] == [
        "IF astigmatism = yes AND tear-prod-rate = normal AND spectacle-prescrip = myope THEN hard",
        "IF age = young AND astigmatism = yes AND tear-prod-rate = normal THEN hard",
    ]


def test_the_trace_shows_every_candidate_of_the_first_rule():
    first_rule = cli("learn", LENSES, "--trace").out.partition("Rule 2")[0]
    shown = {}
    for test, ratio in re.findall(r"^ +(\S+ = \S+) +(\d+/\d+)", first_rule, re.M):
        shown.setdefault(test, []).append(ratio)
    assert shown == STEPS
    assert re.findall(r"(\S+ = \S+).*<- chosen", first_rule) == [
        "astigmatism = yes",
        "tear-prod-rate = normal",
        "spectacle-prescrip = myope",
    ]
    assert re.findall("wins by (.*)", first_rule) == [
        "the earlier attribute.",
        "the larger coverage.",
    ]
    assert "21 rows remain" in first_rule


@pytest.mark.parametrize("threshold", [0.8, 1.0])
def test_threshold_covering_on_play_tennis(threshold):
    model = fit(TENNIS, threshold=threshold)
    assert model.algorithm == "threshold"
    assert [(str(rule), rule.counts.covered) for rule in model.rules] == [
        ("IF Outlook = Sunny AND Humidity = High THEN No", 3),
        ("IF Outlook = Rain AND Wind = Strong THEN No", 2),
        ("IF Outlook = Overcast THEN Yes", 4),
        ("IF Humidity = Normal AND Wind = Weak THEN Yes", 3),
        ("IF Temp = Mild AND Humidity = Normal THEN Yes", 1),
        ("IF Outlook = Rain AND Wind = Weak THEN Yes", 1),
    ]


@pytest.mark.parametrize(
    ("measure", "value"),
    [("accuracy", 0.75), ("m-estimate", 0.7), ("laplace", 0.7), ("entropy", 0.811)],
)
def test_measures_of_six_right_out_of_eight(measure, value):
    assert MEASURES[measure].value(6, 2, Context(0.5, 2, 2)) == pytest.approx(value, abs=5e-4)


def test_weka_prism_size_on_tic_tac_toe(tic_tac_toe):
    model = fit(tic_tac_toe, algorithm="prism")
    assert (tic_tac_toe.size, len(model.rules), model.accuracy) == (958, 56, 1)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--beam", "3"], "Beam:"),
        (["--search", "seeded"], "Seed, the first uncovered row: age = young"),
        (["--search", "specific"], "<- dropped"),
        (["--prune"], "Prune rule 1:"),
        (["--measure", "entropy"], "entropy"),
        (["--threshold", "1", "--max-conditions", "1"], "below the threshold"),
        (["-a", "compact"], "FOIL gain"),
    ],
)
def test_a_trace_shows_each_choice_and_changes_nothing(options, phrase):
    traced = cli("learn", LENSES, "--trace", "--format", "json", *options)
    assert phrase in traced.err
    assert traced.json == cli("learn", LENSES, "--format", "json", *options).json
