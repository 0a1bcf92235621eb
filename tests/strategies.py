"""Random small tables: nominal, numeric, with gaps, duplicates and contradictions."""

import numpy as np
from hypothesis import strategies as st

from rulecover.model.conditions import Comparison, InSet, IsMissing
from rulecover.table.column import Column
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.table import Table

NUMBERS = [-2.5, 0.0, 3e-7, 1.0, 2.0, 2.25, 40.0, 1e9]


@st.composite
def tables(draw, most_rows=24):
    """A list of rows, as `naive` takes them."""
    pools = {}
    for index in range(draw(st.integers(1, 4))):
        values = draw(st.sampled_from([list("abc"), NUMBERS]))
        pool = draw(st.lists(st.sampled_from(values), min_size=1, max_size=6, unique=True))
        pools[f"c{index}"] = st.sampled_from(pool + [None] * draw(st.booleans()))
    pools["class"] = st.sampled_from(["x", "y", "z"][: draw(st.sampled_from([2, 3, 3, 1]))])
    size = draw(st.integers(1, most_rows))
    return draw(
        st.lists(st.fixed_dictionaries(pools), min_size=size, max_size=size).map(
            lambda rows: [{name: row[name] for name in pools} for row in rows]
        )
    )


def as_table(rows, counts=None):
    columns = []
    for name in rows[0]:
        values = [row[name] for row in rows]
        if any(isinstance(value, float) for value in values):
            columns.append(Column(name, NumberFormat(), np.array(values, float)))
        else:
            labels = tuple(sorted(set(values) - {None}))
            codes = [-1 if value is None else labels.index(value) for value in values]
            columns.append(Column(name, LabelFormat(labels), np.array(codes)))
    return Table("table", tuple(columns), len(rows), counts and np.array(counts, float))


def condition(name, operator, value=None):
    if operator.startswith("is "):
        return IsMissing(Feature(name), operator == "is missing")
    if operator[0] in "<>":
        return Comparison(Feature(name), operator, value)
    values = tuple(value) if operator.endswith("in") else (value,)
    return InSet(Feature(name), values, operator in ("!=", "not in"))


def as_test(condition):
    """In the naive learner's terms."""
    return condition.attribute, condition.operator, condition.value
