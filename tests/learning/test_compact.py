"""The default learner: its bookkeeping against a naive oracle, and what each stage is for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import rulecover
from rulecover.datasets.roles import Roles, training_data
from rulecover.learning.compact import optimiser as optimising
from rulecover.learning.compact import stages
from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.compact.optimiser import Optimiser
from rulecover.learning.compact.place import Place
from rulecover.learning.compact.rule_edits import Revision
from rulecover.learning.compact.working_list import WorkingList
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.observer import Observer
from rulecover.learning.pricing import Prices
from rulecover.learning.varied_search import VariedTests
from rulecover.model.rule import Head, Rule
from tests import naive
from tests.strategies import as_table, as_test, tables
from tests.support import noisy_csv, read, rules


def examples_of(table):
    *features, target = table.columns
    return training_data(table, Roles(use=[c.name for c in features]), []).normalised()


def optimiser_for(table):
    candidates = Candidates(examples_of(table), Language(64, True, True))
    objective = PricedAccuracy(prices=Prices.for_table(candidates))
    classes = range(len(candidates.data.classes))
    return Optimiser(
        candidates, objective, VariedTests(3, sets=LabelSets(candidates)), classes, Observer()
    )


def random_entry(data, draft, candidates):
    tests = data.draw(st.lists(st.integers(0, candidates.size - 1), min_size=1, max_size=3))
    code = data.draw(st.integers(0, len(draft.data.classes) - 1))
    return draft.entry(tuple(dict.fromkeys(map(candidates.condition, tests))), code)


@given(tables(40), st.data())
def test_the_working_list_against_a_naive_oracle(rows, data):
    counts = [1 + n % 3 for n in range(len(rows))]
    candidates = optimiser_for(as_table(rows, counts)).candidates
    draft, classes = WorkingList(candidates, [], 0), candidates.data.classes

    def right(entries):
        def label(row):
            matching = (e for e in entries if naive.covered([row], [*map(as_test, e.conditions)]))
            return classes[next((entry.code for entry in matching), draft.default)]

        return np.array([label(row) == row["class"] for row in rows])

    for _ in range(14 * bool(candidates.size)):
        entry, entries = random_entry(data, draft, candidates), draft.entries
        lists = [[*entries[:at], entry, *entries[at:]] for at in range(len(entries) + 1)]
        assert draft.gains(entry).tolist() == [
            (right(x) @ counts) - (right(entries) @ counts) for x in lists
        ]
        place = data.draw(st.integers(0, len(entries)))
        everything = right([*entries[:place], draft.entry((), entry.code)])
        assert (
            draft.stakes(entry.code, place).tolist() == (1 * everything - right(entries)).tolist()
        )
        draft.insert(place, entry)
        if data.draw(st.booleans()):
            draft.pop(data.draw(st.integers(0, len(draft.entries) - 1)))
            draft.set_default(entry.code)
        assert draft.correct() == right(draft.entries) @ counts


@given(tables(40), st.data())
def test_every_change_of_one_condition_against_a_naive_count(rows, data):
    counts = [1 + n % 3 for n in range(len(rows))]
    candidates = optimiser_for(as_table(rows, counts)).candidates
    assume(candidates.size)
    own = random_entry(data, WorkingList(candidates, [], 0), candidates).conditions
    stakes = [data.draw(st.integers(-1, 1)) for _ in rows]

    def gain(conditions):
        tests = [*map(as_test, conditions)]
        signed = zip(rows, stakes, counts, strict=True)
        return sum(sign * count for row, sign, count in signed if naive.covered([row], tests))

    near = Place(candidates, np.array(stakes, np.int8), None).around(own)
    shorter = [own[:at] + own[at + 1 :] for at in range(len(own) + 1)]
    assert np.subtract(*near.covered(candidates.weights)).tolist() == [*map(gain, shorter)]
    tests = [*map(candidates.condition, range(candidates.size))]
    assert near.replacements(candidates).tolist() == [
        [gain((*rest, test)) for test in tests] for rest in shorter
    ]


@given(st.integers(0, 1000), st.data())
def test_the_score_never_falls(seed, data):
    """Only the hurdle of evidence may cost score, so it is taken away."""
    optimiser = optimiser_for(read(noisy_csv(120, seed, noise=0.3)))
    objective = replace(optimiser.objective, prices=replace(optimiser.objective.prices, proof=0))
    optimiser, draft = (
        replace(optimiser, objective=objective),
        WorkingList(optimiser.candidates, [], 0),
    )
    for _ in range(5):
        draft.insert(0, random_entry(data, draft, optimiser.candidates))
    for stage in (
        optimiser.reorder,
        optimiser.unpatch,
        optimiser.merge,
        lambda d: optimiser.improve(d, (1, 0)),
        optimiser.tidy,
    ):
        before = objective.score(draft)
        stage(draft)
        assert objective.score(draft) >= before - 1e-9


def planted(size, seed, noise):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame({f"x{n}": draw.integers(100, size=size) for n in range(5)})
    frame["c"], frame["d"] = draw.choice([*"pqrst"], (2, size))
    concepts = [
        (frame["x0"] > 69) & (frame["c"] == "p"),
        (frame["x1"] <= 19) & frame["d"].isin(["q", "r"]),
        frame["x2"].between(40, 49),
    ]
    labels = np.select(concepts, ["a", "a", "b"], "z")
    return frame.assign(y=np.where(draw.random(size) < noise, draw.choice([*"abz"], size), labels))


@pytest.mark.parametrize("seed", range(4))
def test_planted_rules_are_recovered(seed):
    model = rulecover.learn(planted(4000, seed, 0.15))
    assert model.condition_count <= 6
    assert rulecover.evaluate(planted(4000, 99, 0), model=model).accuracy > 0.99


def noise(size, seed, rate):
    draw = np.random.default_rng(seed)
    return planted(size, seed + 50, 0).assign(y=draw.random(size) < rate)


@pytest.mark.parametrize(("size", "rate"), [(150, 0.5), (1000, 0.5), (1000, 0.1)])
def test_nothing_is_found_in_noise(size, rate):
    assert (
        sum(
            bool(rulecover.learn(noise(size, s, rate), algorithm="compact").rules)
            for s in range(10)
        )
        <= 1
    )


def edited(frame, text, stage):
    """The rules after one stage of the optimiser, from a list that is given."""
    optimiser, start = optimiser_for(rulecover.read(frame)), rules(f"target y\n{text}")
    examples = optimiser.candidates.data
    draft = WorkingList(optimiser.candidates, start.rules, examples.class_code(start.default.label))
    stage(optimiser, draft)
    return [*map(str, draft.rules()), str(Rule((), Head(examples.classes[draft.default])))]


CLEAN = planted(3000, 0, 0)
FIRST, SECOND = "IF x0 > 69 AND c = p THEN a", "IF x1 <= 19 AND d in [q, r] THEN a"
REST = "IF 39 < x2 <= 49 THEN b\nELSE z"


@pytest.mark.parametrize(
    ("start", "stage"),
    [
        (f"IF x0 > 60 AND c = p THEN a\n{SECOND}\n{REST}", lambda o, d: o.improve(d, ())),
        (f"{FIRST}\nIF x1 <= 19 AND d = q THEN a\n{REST}", lambda o, d: o.improve(d, ())),
        (f"{FIRST}\n{SECOND}\nIF x3 > 90 THEN b\n{REST}", Optimiser.tidy),
        (f"IF x0 > 69 AND c = p AND x4 > -1 THEN a\n{SECOND}\n{REST}", Optimiser.tidy),
        (
            f"{FIRST}\nIF x1 <= 19 AND d = q THEN a\nIF x1 <= 19 AND d = r THEN a\n{REST}",
            Optimiser.merge,
        ),
    ],
    ids=["retune", "regroup", "delete", "shorten", "merge"],
)
def test_an_edit_repairs_a_list(start, stage):
    found = rules("\n".join(["target y", *edited(CLEAN, start, stage)]))
    assert rulecover.diff(found, rules(f"target y\n{FIRST}\n{SECOND}\n{REST}")).same


def test_a_condition_that_only_gives_way_becomes_a_place():
    frame = CLEAN.assign(y=np.select([CLEAN["x4"] > 49, CLEAN["x1"] <= 19], ["b", "a"], "z"))
    start = "IF x1 <= 19 AND x4 <= 49 THEN a\nIF x4 > 49 THEN b\nELSE z"
    found = edited(frame, start, Optimiser.reorder)
    assert found == ["IF x4 > 49 THEN b", "IF x1 <= 19 THEN a", "ELSE z"]


def test_a_rule_that_patches_a_wrong_order_goes():
    first, second, third = CLEAN["x0"] > 69, CLEAN["x1"] > 59, CLEAN["x0"] <= 29
    frame = CLEAN.assign(y=np.select([first, second, third], ["a", "b", "c"], "z"))
    right = ["IF x0 > 69 THEN a", "IF x1 > 59 THEN b", "IF x0 <= 29 THEN c", "ELSE z"]
    patched = ["IF x1 > 59 AND x0 <= 29 THEN b", right[2], *right[:2], right[3]]
    assert edited(frame, "\n".join(patched), Optimiser.unpatch) == right


def test_two_rules_that_skirt_an_exception_become_one_below_it():
    broad = (CLEAN["x0"] > 49) & (CLEAN["x1"] > 19) & (CLEAN["x2"] > 19)
    frame = CLEAN.assign(y=np.where(broad & ~((CLEAN["c"] == "p") & (CLEAN["d"] == "q")), "a", "z"))
    premise = "IF x0 > 49 AND x1 > 19 AND x2 > 19"
    start = f"{premise} AND c != p THEN a\n{premise} AND d != q THEN a\nELSE z"
    guard, *rest = edited(frame, start, Optimiser.merge)
    assert guard in ("IF c = p AND d = q THEN z", "IF d = q AND c = p THEN z")
    assert rest == [f"{premise} THEN a", "ELSE z"]


def overlapping(size, seed):
    """Classes that no short list describes, so that every stage has work to do."""
    draw = np.random.default_rng(seed)
    frame = planted(size, seed, 0)
    total = (
        frame["x0"]
        + frame["x1"] * (frame["c"] < "r")
        + 40 * (frame["d"] > "q")
        + draw.normal(0, 9, size)
    )
    return frame.assign(
        y=np.where(frame["x4"] < 15, "z", np.digitize(total, [60, 110, 160]).astype(str))
    )


SWITCHES = {
    "improve": (Optimiser, "improve", lambda *_, **__: None),
    "revise": (Optimiser, "_revise", lambda *_: None),
    "add": (Optimiser, "_add", lambda *_, **__: False),
    "reorder": (Optimiser, "reorder", lambda *_: False),
    "guard": (Optimiser, "_put_with_guard", lambda *_: False),
    "merge": (Optimiser, "merge", lambda *_: None),
    "regroup": (optimising, "regrouped", lambda rule, *_: rule),
    "climb": (Revision, "climbed", lambda revision, _: revision.shortened()),
    "further starts": (stages, "_further_starts", lambda *_: []),
}


@pytest.mark.parametrize("switch", SWITCHES)
def test_switching_off_a_stage_lowers_the_score(switch, monkeypatch):
    scores, settle = [], Optimiser.settle

    def note_score(optimiser, draft):
        scores.append(PricedAccuracy(prices=Prices.for_table(optimiser.candidates)).score(draft))
        settle(optimiser, draft)

    monkeypatch.setattr(Optimiser, "settle", note_score)
    for is_off in (False, True):
        if is_off:
            monkeypatch.setattr(*SWITCHES[switch])
        for seed in range(6):
            rulecover.learn(overlapping(500, seed))
    assert sum(scores[:6]) > sum(scores[6:])


def test_a_threshold_settles_centrally_where_classes_overlap(monkeypatch):
    def miss():
        cuts = []
        for seed in range(30):
            x, blur = np.random.default_rng(seed).normal(size=(2, 300))
            model = rulecover.learn(
                pd.DataFrame({"x": x, "y": x + blur > 0}), algorithm="compact", max_rules=1
            )
            cuts.append(model.rules[0].conditions[0].value)
        return np.square(cuts).mean()

    settled = miss()
    monkeypatch.setattr(Optimiser, "settle", lambda *_: None)
    assert settled < 0.8 * miss()


def test_a_weak_list_is_tidied_at_higher_prices(monkeypatch):
    def terms():
        return sum(rulecover.learn(weak(seed), algorithm="compact").terms for seed in range(30))

    def weak(seed):
        frame = noise(150, seed, 0.3)
        return frame.assign(y=frame["y"] ^ (frame["x0"] > 50))

    simplified = terms()
    monkeypatch.setattr(Optimiser, "tidy", lambda *_: None)
    assert simplified < terms()


def test_max_rules_keeps_the_most_useful():
    (kept,) = rulecover.learn(CLEAN, max_rules=1).rules
    assert kept.counts.correct > 1.2 * ((CLEAN["x0"] > 69) & (CLEAN["c"] == "p")).sum()
