import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.cover import Cover
from rulecover.model import matching
from rulecover.model.aggregations import FirstMatch
from rulecover.model.counts import CountTable, Labels, labelled_batch
from rulecover.model.model import RuleModel
from rulecover.model.rule import Head, Rule
from rulecover.model.targets import Classes
from rulecover.table.formats.labels import LabelFormat
from tests import naive
from tests.strategies import NUMBERS, as_table, as_test, condition, tables
from tests.support import noisy_csv, read


def conditions_of(rule):
    return list(map(as_test, rule.conditions))


def candidates_for(table, bins):
    *features, target = table.columns
    return Candidates(
        TrainingData(table, tuple(c.name for c in features), target), Language(bins, True, True)
    )


@st.composite
def rules_for(draw, table):
    options = []
    for column in table.columns[:-1]:
        operators, values = ("=", "!="), list("abz")
        if column.kind == "numeric":
            operators, values = ("=", "!=", "<", "<=", ">", ">="), NUMBERS[:5]
        options += [condition(column.name, op, value) for op in operators for value in values]
        options += [condition(column.name, op) for op in ("is missing", "is known")]
        options += [condition(column.name, op, values[1:]) for op in ("in", "not in")]
    premises = st.lists(st.sampled_from(options), min_size=1, max_size=3).map(tuple)
    return draw(
        st.lists(
            st.builds(Rule, premises, st.sampled_from("xyz").map(Head), st.none()), max_size=12
        )
    )


@pytest.mark.parametrize("split", [False, True])
@given(rows=tables(80), data=st.data())
def test_first_match_and_counts(rows, data, split, monkeypatch):
    if split:
        for name, value in {"MIN_WORK_TO_SPLIT": 0, "RULES_AT_ONCE": 2, "ROWS_AT_ONCE": 7}.items():
            monkeypatch.setattr(matching, name, value)
    weights = [1 + n % 3 for n in range(len(rows))] if split else None
    table = as_table(rows, weights)
    rules = [*data.draw(rules_for(table)), Rule((), Head("x"))]
    first = [
        next(i for i, r in enumerate(rules) if naive.covered([row], conditions_of(r)))
        for row in rows
    ]
    assert matching.first_match([r.conditions for r in rules[:-1]], table).tolist() == first

    truth = np.array(["xyz".index(row["class"]) for row in rows])
    formats = {c.name: c.format for c in table.columns[:-1]}
    target = Classes("class", LabelFormat(tuple("xyz")))
    model = RuleModel(tuple(rules[:-1]), rules[-1], FirstMatch(), target, formats)
    batch = labelled_batch(model, table, Labels(truth, table.counts), alone=True)
    counted = CountTable(model).add(batch).counted_model().with_default
    copies = [
        (row, at)
        for row, at, w in zip(rows, first, weights or [1] * len(rows), strict=True)
        for _ in range(w)
    ]
    for position, rule in enumerate(counted[:-1]):
        own = [row for row, at in copies if at == position]
        assert (rule.counts.correct, rule.counts.covered) == naive.count(own, [], rule.label)
        alone = naive.count([row for row, _ in copies], conditions_of(rule), rule.label)
        assert rule.counts.alone == alone[::-1]


@given(tables(), st.sampled_from([2, 3, 64]))
def test_the_histogram_counts_what_each_condition_means(rows, bins):
    candidates = candidates_for(as_table(rows), bins)
    counts = candidates.count(np.arange(0, len(rows), 2)).tolist()
    conditions = map(candidates.condition, range(candidates.size))
    assert counts == [len(naive.covered(rows[::2], [as_test(c)])) for c in conditions]


def test_counts_by_packed_columns_and_by_complement():
    table = read(noisy_csv(12_000))
    candidates = candidates_for(table, 16)
    rows = np.arange(table.size)
    root = Cover.root(candidates, rows[:10_000], rows[10_000:])
    wide = condition("colour", "!=", "red")
    expected = [
        (wide.holds(table) & c.holds(table))[:10_000].sum()
        for c in map(candidates.condition, range(candidates.size))
    ]
    assert root.with_conditions(wide).positives.counts().tolist() == expected
