from datetime import datetime

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rulecover.learning.counting.cuts import threshold_between
from rulecover.table.column import Column
from rulecover.table.formats.dates import to_seconds
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.table import Table
from tests.support import fit

NUMERIC, DATE = "numeric", "date"


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(3, 4, 3), (70, 85, 80), (0.31368, 0.31372, 0.3137), (2e-7, 4e-7, 0.0000003), (0, 1000, 500),
     (-1, 2, 0), (0.1, 0.2, 0.1), (5, np.inf, 8), (-np.inf, 3, 2), (-3.5, -2.5, -3)],
)  # fmt: skip
def test_the_shortest_decimal(low, high, expected):
    assert threshold_between(NUMERIC, low, high) == expected


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_a_threshold_always_splits(low, high):
    assume(low < high and high > -1.7e308)
    assert low <= threshold_between(NUMERIC, low, high) < high


@given(st.integers(-9999, 9999), st.integers(1, 300))
def test_no_shorter_decimal_would_do(low, gap):
    threshold = threshold_between(NUMERIC, low / 1000, (low + gap) / 1000)
    step = next(s for s in (1000, 100, 10, 1) if any(n % s == 0 for n in range(low, low + gap)))
    assert round(threshold * 1000) % step == 0


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [("2024-01-01", "2024-01-02", "2024-01-01"),
     ("2024-01-01T20:00", "2024-01-02T09:00", "2024-01-02"),
     ("2024-01-01T10:20", "2024-01-01T11:05", "2024-01-01T11:00")],
)  # fmt: skip
def test_the_roundest_moment(low, high, expected):
    seconds = [to_seconds(datetime.fromisoformat(text)) for text in (low, high)]
    assert threshold_between(DATE, *seconds) == datetime.fromisoformat(expected)


def table_of(classes, **columns):
    target = Column("class", LabelFormat(("no", "yes")), classes.astype(np.int8))
    features = [Column(name, NumberFormat(), cells) for name, cells in columns.items()]
    return Table("table", (*features, target), len(classes))


@pytest.mark.parametrize("algorithm", ["auto", "prism", "threshold"])
def test_bins_only_propose(algorithm):
    x, noise, more = np.random.default_rng(1).random((3, 100_000))
    model = fit(table_of(x > 0.3137, noise=noise, x=x, more=more), algorithm=algorithm)
    assert model.accuracy == 1
    assert len(model.rules) == (1 if algorithm == "auto" else 2)
    assert model.rules[0].conditions[0].value == pytest.approx(0.3137, abs=1e-4)


def test_prism_separates_rows_that_share_a_bin():
    x, chance = np.random.default_rng(2).random((2, 1500))
    assert fit(table_of(chance > 0.5, x=x), algorithm="prism").accuracy == 1
