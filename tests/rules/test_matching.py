import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulecover.learning.counting.candidates import Language
from rulecover.learning.counting.candidates import Tests as Candidates
from rulecover.learning.counting.prefix_cache import Cover
from rulecover.rules import matching
from rulecover.rules.conditions import Condition
from rulecover.rules.rulelist import Rule
from tests import naive
from tests.strategies import NUMBERS, as_table, tables
from tests.support import noisy_csv, read


@st.composite
def rules_for(draw, table):
    options = []
    for column in table.columns[:-1]:
        operators, values = ("=", "!="), list("abz")
        if column.kind == "numeric":
            operators, values = ("=", "!=", "<=", ">"), NUMBERS[:5]
        options += [Condition(column.name, op, value) for op in operators for value in values]
        options += [Condition(column.name, op) for op in ("is missing", "is known")]
    premises = st.lists(st.sampled_from(options), min_size=1, max_size=3).map(tuple)
    return draw(st.lists(st.builds(Rule, premises, st.sampled_from("xyz"), st.none()), max_size=12))


@pytest.mark.parametrize("split", [False, True])
@given(rows=tables(80), data=st.data())
def test_first_match_and_counts(rows, data, split, monkeypatch):
    if split:
        for name, value in {"WORTH_SPLITTING": 0, "RULES_AT_ONCE": 2, "ROWS_AT_ONCE": 7}.items():
            monkeypatch.setattr(matching, name, value)
    weights = [1 + n % 3 for n in range(len(rows))] if split else None
    table = as_table(rows, weights)
    rules = [*data.draw(rules_for(table)), Rule((), "x")]
    first = [
        next(i for i, r in enumerate(rules) if naive.covered([row], r.conditions)) for row in rows
    ]
    assert matching.first_match(rules[:-1], table).tolist() == first

    truth = np.array(["xyz".index(row["class"]) for row in rows])
    counted = matching.counted_rules(rules, table, "xyz", truth)
    copies = [
        (row, at)
        for row, at, w in zip(rows, first, weights or [1] * len(rows), strict=True)
        for _ in range(w)
    ]
    for position, rule in enumerate(counted[:-1]):
        own = [row for row, at in copies if at == position]
        assert (rule.counts.correct, rule.counts.covered) == naive.count(own, [], rule.label)
        alone = naive.count([row for row, _ in copies], rule.conditions, rule.label)
        assert rule.counts.alone == alone[::-1]


@given(tables(), st.sampled_from([2, 3, 64]))
def test_the_histogram_counts_what_each_condition_means(rows, bins):
    candidates = Candidates(as_table(rows), list(rows[0])[:-1], Language(bins, True, True))
    counts = candidates.count(np.arange(0, len(rows), 2)).tolist()
    conditions = map(candidates.condition, range(candidates.size))
    assert counts == [len(naive.covered(rows[::2], [condition])) for condition in conditions]


def test_counts_by_packed_columns_and_by_complement():
    table = read(noisy_csv(12_000))
    candidates = Candidates(table, ["colour", "shape", "depth", "width"], Language(16, True, True))
    rows = np.arange(table.size)
    root = Cover.root(candidates, rows[:10_000], rows[10_000:], cached=False)
    wide = Condition("colour", "!=", "red")
    expected = [
        (wide.holds(table["colour"]) & c.holds(table[c.attribute]))[:10_000].sum()
        for c in map(candidates.condition, range(candidates.size))
    ]
    assert root.with_conditions((wide,)).positives.counts().tolist() == expected
