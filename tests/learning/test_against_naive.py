import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulecover
from tests import naive
from tests.strategies import as_table, as_test, tables
from tests.support import fit, in_memory, noisy_csv, texts


def learned(rows, **options):
    """The engine's rules in the naive learner's terms."""
    model = fit(as_table(rows), use=list(rows[0])[:-1], **options)

    def translated(name, operator, value):
        if operator in ("<=", ">"):
            value = max(row[name] for row in rows if row[name] is not None and row[name] <= value)
        return name, operator, value

    return [
        ({translated(*as_test(c)) for c in rule.conditions}, rule.label) for rule in model.rules
    ]


def tightest(rules):
    return [
        (set({t[:2] if t[1] in ("<=", ">") else t: t for t in rule}.values()), label)
        for rule, label in rules
    ]


@given(tables(), st.booleans(), st.sampled_from([None, None, 1, 2]))
def test_prism(rows, restore, most):
    expected = naive.prism(rows, restore, most or math.inf)
    found = learned(rows, algorithm="prism", no_restore=not restore, max_conditions=most)
    assert found == tightest(expected)


@given(
    tables(16),
    st.sampled_from([0, 0.5, 0.8, 1]),
    st.sampled_from(["accuracy", "m-estimate", "laplace", "entropy"]),
    st.sampled_from([1, 1, 2, 5]),
    st.sampled_from(["general", "seeded"]),
)
def test_threshold(rows, limit, measure, beam, search):
    expected = naive.threshold(rows, limit, measure, beam, search == "seeded")
    assert learned(rows, threshold=limit, measure=measure, beam=beam, search=search) == tightest(
        expected
    )


@given(
    tables(),
    st.data(),
    st.sampled_from([
        {"algorithm": "prism"},
        {"algorithm": "prism", "search": "specific"},
        {"measure": "m-estimate", "threshold": 0.5, "beam": 2},
        {"algorithm": "compact"},
        {"algorithm": "compact", "balance": True},
    ]),
)  # fmt: skip
def test_a_count_is_the_row_written_that_often(rows, data, options):
    counts = [data.draw(st.integers(1, 4)) for _ in rows]
    repeated = [row for row, weight in zip(rows, counts, strict=True) for _ in range(weight)]
    options = {"use": list(rows[0])[:-1], **options}
    counted = fit(as_table(rows, counts), **options)
    assert counted.with_default == fit(as_table(repeated), **options).with_default


@pytest.mark.parametrize("algorithm", ["prism", "threshold", "compact"])
def test_the_cache_changes_nothing(algorithm, monkeypatch):
    table = rulecover.read(in_memory(noisy_csv(600)))
    cached = fit(table, algorithm=algorithm)
    monkeypatch.setattr("rulecover.learning.counting.prefix_cache.CACHE_BYTES", (0, 0))
    assert texts(fit(table, algorithm=algorithm)) == texts(cached)
