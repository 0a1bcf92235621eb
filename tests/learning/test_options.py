import random

import numpy as np
import pytest

import rulecover
from rulecover.model.matching import first_match
from tests.support import LENSES, TENNIS, as_csv, cells, churn, cli, fit, noisy_csv, read, texts

ALGORITHMS = ["prism", "threshold", "compact", "auto"]


@pytest.fixture(scope="module")
def noisy():
    return read(noisy_csv(900))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_limits_hold(noisy, algorithm):
    def learn(**options):
        rules = fit(noisy, algorithm=algorithm, **options).rules
        assert rules
        return rules

    assert len(learn(max_rules=2)) == 2
    assert all(len(rule.conditions) == 1 for rule in learn(max_conditions=1))
    assert all(rule.counts.covered >= 90 for rule in learn(min_coverage=90))
    assert {rule.label for rule in learn(only_class="low")} == {"low"}
    assert all(c.operator != "!=" for rule in learn(no_negation=True) for c in rule.conditions)


def test_compact_finds_the_planted_rules_through_noise(noisy):
    model = fit(noisy)
    assert model.algorithm == "compact"
    assert model.condition_count <= 6
    assert rulecover.evaluate(read(noisy_csv(2000, seed=2, noise=0)), model=model).accuracy > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_compact_has_no_idle_condition_or_rule(seed):
    table = read(noisy_csv(150, seed, noise=0.4))
    rules = [rule.conditions for rule in fit(table).rules]
    fired = first_match(rules, table)
    assert set(fired.tolist()) >= set(range(len(rules)))
    for at, rule in enumerate(rules):
        for dropped in rule:
            shorter = tuple(c for c in rule if c != dropped)
            assert (first_match([*rules[:at], shorter, *rules[at + 1 :]], table) != fired).any()


@pytest.mark.parametrize(("size", "numeric"), [(200, False), (1000, True), (5000, False)])
def test_pure_noise_gives_nearly_no_rules(size, numeric):
    draw = random.Random(size)
    cell = draw.random if numeric else lambda: draw.choice("abcde")
    rows = [[*(cell() for _ in range(10)), draw.choice("yn")] for _ in range(size)]
    assert fit(read(as_csv([*"ABCDEFGHIJ", "class"], rows))).condition_count <= 4


def test_compact_learns_tic_tac_toe_exactly(tic_tac_toe):
    result = rulecover.evaluate(tic_tac_toe, shuffle=False)
    assert result.accuracy == 1
    assert result.mean_conditions <= 25


def test_compact_does_not_depend_on_the_order_of_rows(noisy):
    shuffled = noisy.take(np.random.default_rng(0).permutation(noisy.size))
    assert texts(fit(shuffled)) == texts(fit(noisy))


def test_a_rare_class_needs_balance_and_the_note_says_so():
    draw = random.Random(3)
    rows = [
        [x := draw.choice("abcd"), "rare" if x == "a" and draw.random() < 0.1 else "usual"]
        for _ in range(2000)
    ]
    table = read(as_csv(["x", "class"], rows))
    plain = fit(table, algorithm="compact")
    assert not plain.rules
    assert "balance=True" in plain.notes[-1]
    balanced = fit(table, balance=True)
    assert balanced.predict(table) == ["rare" if x == "a" else "usual" for x, _ in rows]
    assert balanced.rows == pytest.approx(2000)


@pytest.mark.parametrize("algorithm", ["prism", "threshold"])
def test_pruning_shortens_the_list_and_predicts_better(noisy, algorithm):
    fresh = read(noisy_csv(2000, seed=5))
    full, pruned = (
        rulecover.evaluate(noisy, test=fresh, algorithm=algorithm, prune=p) for p in (False, True)
    )
    assert pruned.mean_conditions < full.mean_conditions / 3
    assert pruned.accuracy > full.accuracy


def test_specific_search_generalises_the_first_uncovered_row():
    model = fit(TENNIS, search="specific")
    assert texts(model)[0] == "IF Outlook = Sunny AND Humidity = High THEN No"
    assert model.accuracy == 1


def test_class_order():
    assert fit(LENSES, class_order="declared").rules[0].label == "soft"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_kept_rules_stay_on_top(noisy, file, algorithm):
    expert = file(
        "target grade\nIF Shape = BOX AND depth = 3 THEN high\nELSE low\n", "expert.rules"
    )
    model = fit(noisy, keep=expert, algorithm=algorithm, max_rules=4)
    assert texts(model)[0] == "IF shape = box AND depth = 3 THEN high"
    assert 1 < len(model.rules) <= 4
    rows = zip(cells(noisy["shape"]), cells(noisy["depth"]), strict=True)
    assert model.rules[0].counts.covered == sum(row == ("box", 3) for row in rows)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("-a prism --threshold 0.9", "-a threshold"),
        ("-a compact --prune", "--prune does not go with -a compact"),
        ("--beam 2 --no-restore", "--no-restore does not go with --beam"),
        ("--threshold 1.5", "from 0 to 1"),
        ("--threshold nan", "from 0 to 1"),
        ("--beam 0", "--beam must be"),
        ("--max-rules 0", "1 or more"),
        ("--measure laplace --m 3", "m-estimate"),
        ("--target Ply", "did you mean 'Play'?"),
        ("--only-class Yse", "did you mean 'Yes'?"),
        ("--ignore Play --target Play", "target"),
        ("--weight Wind", "needs a number"),
        ("-a ripper", "prism"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_an_error(options, phrase):
    assert cli("learn", TENNIS, *options.split()).refused(phrase)


@pytest.mark.parametrize("algorithm", ["compact", "risk", "scorecard"])
def test_a_lower_price_buys_a_longer_model(algorithm):
    sizes = [fit(churn(4000), algorithm=algorithm, price=p).terms for p in (4, 0.7, 0.3)]
    assert sizes[0] < sizes[1] < sizes[2]
