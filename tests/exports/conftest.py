import math
import os
import random
import shutil
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pytest

import rulecover
from rulecover.model.aggregations import FirstMatch
from rulecover.model.conditions import INEQUALITIES, Comparison, InSet, OrdinalComparison
from rulecover.model.model import RuleModel
from rulecover.model.rule import Head, Rule
from rulecover.model.targets import Classes
from rulecover.table.features import Feature
from rulecover.table.formats.date_patterns import MONTHS
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from tests.strategies import condition
from tests.support import HOSTILE

LABEL, NUMBER, DAY, CODE = 'the "label"; --', "it's `a\\b`", "select", "code"


class Case(NamedTuple):
    model: rulecover.Model
    path: str
    table: pa.Table
    expected: list[str]


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    """Every operator on every kind, with hostile text, and rows that try each edge."""
    draw = random.Random(0)
    labels, codes = (*HOSTILE, "Aa", "aa"), ("1", "2")
    numbers = [3e-7, 0.1, 0.1 + 0.2, -2.0, 1e22, 77.5]
    days = [datetime(2024, 1, 31), datetime(2024, 1, 31, 12, 30), datetime(1969, 5, 1)]

    def conditions(name, operators, values):
        tests = [condition(name, operator, value) for operator in operators for value in values]
        return [*tests, condition(name, "is missing"), condition(name, "is known")]

    def sets(name, values):
        return [condition(name, op, draw.sample(values, 3)) for op in ("in", "not in") * 3]

    ranks = [
        OrdinalComparison.within(labels, Feature(LABEL), side, "café") for side in INEQUALITIES
    ]
    calendar = [
        InSet(Feature(DAY, "weekday"), ("Wed", "Sun")),
        InSet(Feature(DAY, "weekday"), ("Thu",), negated=True),
        OrdinalComparison.within(MONTHS, Feature(DAY, "month"), ">", "Apr"),
        Comparison(Feature(DAY, "hour"), ">=", 12.0),
    ]
    pools = [
        conditions(LABEL, ("=",), labels)
        + conditions(LABEL, ("!=",), labels[-9:])
        + sets(LABEL, labels)
        + ranks,
        conditions(NUMBER, ("<", "<=", ">", ">=", "=", "!="), numbers) + sets(NUMBER, numbers),
        conditions(DAY, ("<=", ">", ">="), days) + calendar,
        conditions(CODE, ("=", "!="), codes),
    ]
    rules = [
        Rule(
            (draw.choice(pools[0]), *map(draw.choice, draw.sample(pools[1:], 2))),
            Head(draw.choice(HOSTILE)),
        )
        for _ in range(150)
    ] + [Rule((test,), Head(draw.choice(HOSTILE))) for test in pools[0][: len(labels) : 2]]
    gaps = ("-999", "n.a.")
    formats = {
        LABEL: LabelFormat(labels, gaps, ordered=True),
        NUMBER: NumberFormat(missing_markers=gaps),
        DAY: DateFormat(missing_markers=gaps),
        CODE: LabelFormat(codes, gaps),
    }
    target = Classes("<b>class</b>", LabelFormat(tuple(HOSTILE), gaps))
    model = rulecover.Model(
        RuleModel(
            tuple(rules),
            Rule((), Head("it's")),
            FirstMatch(),
            target,
            formats,
            "compact",
            {"missing": gaps},
        )
    )
    cells = {
        LABEL: [
            *labels,
            None,
            "",
            "?",
            "n.a.",
            "unseen",
            " Two Words ",
            "end.",
            "CAFÉ",
            "école",
            "AA",
        ],
        NUMBER: [*numbers, None, math.nan, -999.0, 0.3, 0.0, math.nextafter(3e-7, 1)],
        DAY: [*days, None, datetime(2024, 1, 31, 0, 0, 1), datetime(2024, 6, 2, 23, 59)],
        CODE: [1, 2, 3, None],
    }
    columns = {name: draw.choices(values, k=3000) for name, values in cells.items()}
    table = pa.table({"id": range(3000), **columns})
    path = tmp_path_factory.mktemp("case") / "hostile.rules"
    model.save(path)
    expected = model.predict(table)
    assert len(set(expected)) > 20
    return Case(model, str(path), table, expected)


@pytest.fixture(scope="session")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    for flag in ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
