"""The default learner: its bookkeeping against a naive oracle, and what each stage is for."""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import rulecover
from rulecover.datasets.roles import Roles, training_data
from rulecover.learning.compact import learner
from rulecover.learning.compact.draft import ListDraft, RuleEditor
from rulecover.learning.compact.learner import CompactLearner
from rulecover.learning.compact.objective import Objective
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.counting.label_sets import LabelSets
from rulecover.learning.counting.leave_one_out import LeaveOneOut
from rulecover.learning.counting.prefix_cache import RowSet
from rulecover.learning.cover import GroupedCover, Groups
from rulecover.learning.diverse_search import DiverseSearch
from rulecover.learning.local_search import Optimiser
from rulecover.learning.observer import Observer
from tests import naive
from tests.strategies import as_table, as_test, tables
from tests.support import cli, fit, noisy_csv, read, rules


def data_of(table):
    *features, _ = table.columns
    return training_data(table, Roles(use=[c.name for c in features]), []).normalised()


def draft_for(table):
    candidates = Candidates(data_of(table), Language(64, True, True))
    search = DiverseSearch(3, sets=LabelSets(candidates))
    return ListDraft(candidates, 0, Objective.of(candidates, 1), search)


def random_rule(data, draft, candidates):
    tests = data.draw(st.lists(st.integers(0, candidates.size - 1), min_size=1, max_size=3))
    code = data.draw(st.integers(0, len(draft.data.classes) - 1))
    return draft.rule(tuple(dict.fromkeys(map(candidates.condition, tests))), code)


@given(tables(40), st.data())
def test_the_decision_list_against_a_naive_oracle(rows, data):
    counts = [1 + n % 3 for n in range(len(rows))]
    draft = draft_for(as_table(rows, counts))
    candidates, classes = draft.candidates, draft.data.classes

    def right(entries):
        def label(row):
            matching = (e for e in entries if naive.covered([row], [*map(as_test, e.conditions)]))
            return classes[next((entry.code for entry in matching), draft.default)]

        return np.array([label(row) == row["class"] for row in rows])

    for _ in range(14 * bool(candidates.size)):
        entry, entries = random_rule(data, draft, candidates), draft.rules
        lists = [[*entries[:at], entry, *entries[at:]] for at in range(len(entries) + 1)]
        assert draft.gains(entry).tolist() == [
            (right(x) @ counts) - (right(entries) @ counts) for x in lists
        ]
        place = data.draw(st.integers(0, len(entries)))
        everything = right([*entries[:place], draft.rule((), entry.code)])
        assert (
            draft.stakes(entry.code, place).signs.tolist()
            == (1 * everything - right(entries)).tolist()
        )
        draft.insert(place, entry)
        if data.draw(st.booleans()):
            draft.pop(data.draw(st.integers(0, len(draft.rules) - 1)))
            draft.set_default(entry.code)
        assert draft.correct() == right(draft.rules) @ counts


@given(tables(40), st.data())
def test_every_change_of_one_condition_against_a_naive_count(rows, data):
    counts = [1 + n % 3 for n in range(len(rows))]
    candidates = (draft := draft_for(as_table(rows, counts))).candidates
    assume(candidates.size)
    own = random_rule(data, draft, candidates).conditions
    stakes = [data.draw(st.integers(-1, 1)) for _ in rows]

    def gain(conditions):
        tests = [*map(as_test, conditions)]
        signed = zip(rows, stakes, counts, strict=True)
        return sum(sign * count for row, sign, count in signed if naive.covered([row], tests))

    near = LeaveOneOut(map(candidates.mask, own), np.array(stakes, np.int8))
    shorter = [own[:at] + own[at + 1 :] for at in range(len(own) + 1)]
    assert np.subtract(*near.covered(candidates.weights)).tolist() == [*map(gain, shorter)]
    tests = [*map(candidates.condition, range(candidates.size))]
    assert near.replacements(candidates).tolist() == [
        [gain((*rest, test)) for test in tests] for rest in shorter
    ]


@given(tables(40), st.data())
def test_counts_by_group_that_come_from_a_parent_against_a_naive_count(rows, data):
    candidates = draft_for(as_table(rows)).candidates
    assume(candidates.size)
    everyone = np.arange(len(rows))
    groups = Groups(np.array([everyone % 4, 3 - everyone % 4], float), everyone % 3, 3)

    def sums(conditions):
        tests = [*map(as_test, conditions)]
        inside = [at for at, row in enumerate(rows) if naive.covered([row], tests)]
        return [[sum(x[at] for at in inside if at % 3 == g) for g in range(3)] for x in groups[0]]

    rule = GroupedCover((), (), RowSet(candidates, None, everyone), groups)
    with patch("rulecover.learning.cover.MANY_ROWS", 0):  # So that large children subtract.
        for test in data.draw(st.lists(st.integers(0, candidates.size - 1), max_size=3)):
            rule = rule.with_test(test, 0, 0)
            assert rule.sums.tolist() == sums(rule.conditions)
        found = np.moveaxis(rule.specialisations(), -1, 0).tolist()
    tests = map(candidates.condition, range(candidates.size))
    assert found == [sums((*rule.conditions, test)) for test in tests]


def test_a_table_of_many_rows_is_covered_in_one_class_order(file):
    def starts(size):
        trace = cli("learn", file(noisy_csv(size), "t.csv"), "--trace", "--no-validate").out
        return trace.count("Cover the classes")

    assert starts(2900) > starts(3000) == 1


def improve(draft):
    Optimiser(draft, Observer()).revise(draft.improved)


def prune(draft):
    Optimiser(draft, Observer()).revise(draft.pruned)


def reorder(draft):
    Optimiser(draft, Observer()).revise(draft.shortened)


def merge(draft):
    for pair in draft.similar_pairs():
        Optimiser(draft, Observer()).merge(pair, partial(draft.merged, pair))


def grow(draft):
    Optimiser(draft, Observer()).grow(partial(draft.proposals, 1, 0.5))


@given(st.integers(0, 1000), st.data())
def test_the_score_never_falls(seed, data):
    """Only the need for evidence may cost score, so it is taken away."""
    draft = draft_for(read(noisy_csv(120, seed, noise=0.3)))
    draft.objective = replace(draft.objective, evidence_share=-1)
    for rule in dict.fromkeys(random_rule(data, draft, draft.candidates) for _ in range(5)):
        draft.insert(0, rule)
    for step in (reorder, merge, improve, grow, prune):
        before = draft.score()
        step(draft)
        assert draft.score() >= before - 1e-9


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
    model = fit(planted(4000, seed, 0.15))
    assert model.condition_count <= 6
    assert rulecover.evaluate(planted(4000, 99, 0), model=model).accuracy > 0.99


def noise(size, seed, rate):
    draw = np.random.default_rng(seed)
    return planted(size, seed + 50, 0).assign(y=draw.random(size) < rate)


@pytest.mark.parametrize(("size", "rate"), [(150, 0.5), (1000, 0.5), (1000, 0.1)])
def test_nothing_is_found_in_noise(size, rate):
    assert sum(bool(fit(noise(size, s, rate), algorithm="compact").rules) for s in range(10)) <= 1


def edited(frame, text, step):
    """Return the rules after one step of the optimiser, from a list that is given."""
    draft, start = draft_for(rulecover.read(frame)), rules(f"target y\n{text}")
    draft.set_default(draft.data.class_code(start.default.label))
    for position, rule in enumerate(start.rules):
        draft.insert(position, draft.rule(rule.conditions, draft.data.class_code(rule.label)))
    step(draft)
    return [*map(draft.describe, draft.rules), str(start.default)]


CLEAN = planted(3000, 0, 0)
FIRST, SECOND = "IF x0 > 69 AND c = p THEN a", "IF x1 <= 19 AND d in [q, r] THEN a"
REST = "IF 39 < x2 <= 49 THEN b\nELSE z"


@pytest.mark.parametrize(
    ("start", "stage"),
    [
        (f"IF x0 > 60 AND c = p THEN a\n{SECOND}\n{REST}", improve),
        (f"{FIRST}\n{SECOND}\nIF x3 > 90 THEN b\n{REST}", prune),
        (f"IF x0 > 69 AND c = p AND x4 > -1 THEN a\n{SECOND}\n{REST}", prune),
        (
            f"{FIRST}\nIF x1 <= 19 AND d = q THEN a\nIF x1 <= 19 AND d = r THEN a\n{REST}",
            merge,
        ),
    ],
    ids=["retune", "delete", "shorten", "merge"],
)
def test_an_edit_repairs_a_list(start, stage):
    found = rules("\n".join(["target y", *edited(CLEAN, start, stage)]))
    assert rulecover.diff(found, rules(f"target y\n{FIRST}\n{SECOND}\n{REST}")).same


def test_a_condition_that_only_gives_way_becomes_a_place():
    frame = CLEAN.assign(y=np.select([CLEAN["x4"] > 49, CLEAN["x1"] <= 19], ["b", "a"], "z"))
    start = "IF x1 <= 19 AND x4 <= 49 THEN a\nIF x4 > 49 THEN b\nELSE z"
    found = edited(frame, start, reorder)
    assert found == ["IF x4 > 49 THEN b", "IF x1 <= 19 THEN a", "ELSE z"]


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
    "improve": (CompactLearner, "_improve", lambda *_, **__: None),
    "revise": (ListDraft, "improved", lambda _, rule, __: [rule]),
    "add": (ListDraft, "proposals", lambda *_: []),
    "reorder": (ListDraft, "shortened", lambda _, rule, __: [rule]),
    "merge": (ListDraft, "similar_pairs", lambda _: []),
    "climb": (RuleEditor, "climb", lambda editor, _: editor.prune()),
    "restarts": (CompactLearner, "_restarts", lambda *_: []),
    "close contenders": (learner, "CLOSE", 1),
}


@pytest.mark.parametrize("switch", SWITCHES)
def test_switching_off_a_stage_lowers_the_score(switch, monkeypatch):
    scores = []

    def note_score(draft):
        penalties = Objective.of(draft.candidates, 1).penalties
        scores.append(
            draft.correct() - sum(penalties[r.code].of(r.conditions) for r in draft.rules)
        )

    monkeypatch.setattr(learner, "_stabilise_thresholds", note_score)
    for is_off in (False, True):
        if is_off:
            monkeypatch.setattr(*SWITCHES[switch])
        for seed in range(6):
            fit(overlapping(500, seed))
    assert sum(scores[:6]) > sum(scores[6:])


def test_a_threshold_settles_centrally_where_classes_overlap(monkeypatch):
    def miss():
        cuts = []
        for seed in range(30):
            x, blur = np.random.default_rng(seed).normal(size=(2, 300))
            model = fit(pd.DataFrame({"x": x, "y": x + blur > 0}), algorithm="compact", max_rules=1)
            cuts.append(model.rules[0].conditions[0].value)
        return np.square(cuts).mean()

    settled = miss()
    monkeypatch.setattr(learner, "_stabilise_thresholds", lambda _: None)
    assert settled < 0.85 * miss()


def test_a_region_where_the_class_is_a_coin_toss_is_not_memorised():
    """There a rule can gain its penalty by luck, so only the need for evidence keeps it out."""
    terms = 0
    for seed in range(4):
        frame = noise(4000, seed, 0.5)
        frame["y"] &= frame["x0"] > 49
        terms += fit(frame, algorithm="compact").terms
    assert terms <= 12


def test_max_rules_keeps_the_most_useful():
    (kept,) = fit(CLEAN, max_rules=1).rules
    assert kept.counts.correct > 1.2 * ((CLEAN["x0"] > 69) & (CLEAN["c"] == "p")).sum()


def test_an_exception_to_every_rule_is_stated_once_at_the_top():
    draw = np.random.default_rng(3)
    cells = draw.integers(5, size=(60_000, 16))
    pairs = (cells[:, ::2] == 0) & (cells[:, 1::2] == 0)
    classes = np.select(list(pairs.T), [0, 1, 2, 1, 2, 1, 2, 1], 0)  # The first is the default's.
    classes = np.where(draw.random(60_000) < 0.05, draw.integers(3, size=60_000), classes)
    frame = pd.DataFrame(np.array([*"abcde"])[cells]).add_prefix("x")
    assert fit(frame.assign(y=np.array([*"pqr"])[classes])).terms == 16
