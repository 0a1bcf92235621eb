"""The shortcuts for very many texts give what the careful reader gives."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from rulecover.errors import InputError
from rulecover.reading.columns import labelling, parsing
from tests.support import as_csv, contents, read

SHAPES = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f"]
MOMENTS = st.builds(
    lambda m, shape: m.replace(year=1904 + m.year % 48 * 4).strftime(shape),
    st.datetimes(),
    st.sampled_from(SHAPES),
)
ODD = st.sampled_from(
    [
        "",
        "?",
        "2023-02-30",
        "2023-01-01 24:00",
        "2023-01-01 10:00:60",
        " 2023-01-01",
        "2023-01-01\n",
    ]
)


def both_ways(cells):
    def outcome(many):
        with patch.object(parsing, "MANY_TEXTS", many), patch.object(labelling, "MANY_TEXTS", many):
            try:
                table = read(as_csv(["x", "y"], [[cell, "a"] for cell in cells]))
            except InputError as error:
                return str(error)
        return contents(table), table.notes

    assert outcome(1) == outcome(10**9)


@given(st.lists(MOMENTS, min_size=1, max_size=9), st.lists(ODD, max_size=1))
def test_moments(moments, odd):
    assert parsing.iso_seconds([*moments, None] * 200) is not None
    both_ways(moments + odd)


@given(
    st.lists(st.text("ab-_1?", max_size=4) | st.text("aA .0'é", max_size=3), min_size=1, max_size=8)
)
def test_codes(codes):
    assert labelling.are_plain_codes(["ord-1", None] * 200)
    both_ways(["code", *codes])
