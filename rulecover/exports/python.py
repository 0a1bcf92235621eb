"""A rule list as a Python module with no dependencies. Users' text enters only through repr()."""

import keyword
import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache

from rulecover.exports.templating import render
from rulecover.rules.conditions import Condition
from rulecover.rules.rulelist import RuleList
from rulecover.table.formats.dates import DAY_FIRST, MONTH_FIRST
from rulecover.table.formats.labels import Vocabulary
from rulecover.table.formats.numbers import (
    COMMA,
    GAP_WORDS,
    format_number,
    missing_numbers,
    unit_of,
)
from rulecover.table.table import Attribute

_TAKEN = ("row", "math", "datetime", *keyword.kwlist)
_UNAMBIGUOUS_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y")
_DAYS = {
    DAY_FIRST: ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"),
    MONTH_FIRST: ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"),
}


def to_python(model: RuleList) -> str:
    attributes = [model.attributes[name] for name in model.tested]
    variable = _variables(model.tested)
    test = cache(lambda c: _test(c, variable[c.attribute], model.attributes[c.attribute]))
    return render(
        "module.py.jinja",
        target=repr(model.target),
        kinds={attribute.kind for attribute in attributes},
        readings=[f"{variable[a.name]} = {_reading(a)}" for a in attributes],
        rules=[(" and ".join(map(test, r.conditions)), repr(r.label)) for r in model.rules],
        default=repr(model.default.label),
        missing=repr(model.missing_words),
        missing_numbers=repr(tuple(missing_numbers(model.missing_words))),
        gap_words=repr(tuple(sorted(GAP_WORDS))),
        plain_days=repr(_UNAMBIGUOUS_DAYS),
        vocabularies=[
            (repr(a.name), _vocabulary(model.tested[a.name]))
            for a in attributes
            if a.kind == "nominal"
        ],
    )


def _variables(names: Iterable[str]) -> dict[str, str]:
    variables, taken = {}, set(_TAKEN)
    for number, name in enumerate(names, 1):
        variable = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40]
        variable = variable if variable[:1].isalpha() else f"column_{variable or number}"
        while variable in taken:
            variable += f"_{number}"
        taken.add(variable)
        variables[name] = variable
    return variables


def _reading(attribute: Attribute) -> str:
    spelling = attribute.spelling
    extras: tuple[str, ...] = ()
    if attribute.kind == "date" and spelling:
        extras = _DAYS.get(spelling, (spelling,))
    elif spelling == COMMA:
        extras = (",",)
    elif unit := unit_of(spelling):
        extras = (".", unit)
    function = {"nominal": "_label", "numeric": "_number", "date": "_date"}[attribute.kind]
    return f"{function}(row, {', '.join(map(repr, (attribute.name, *extras)))})"


def _test(condition: Condition, variable: str, attribute: Attribute) -> str:
    _, operator, value = condition
    missing, known = f"{variable} is None", f"{variable} is not None"
    if attribute.kind == "numeric":
        missing, known = f"math.isnan({variable})", f"not math.isnan({variable})"
    if value is None:
        return missing if operator == "is missing" else known
    if isinstance(value, str):
        return (
            f"{variable} == {value!r}"
            if operator == "="
            else f"{variable} not in (None, {value!r})"
        )
    literal = (
        repr(value).removeprefix("datetime.")
        if isinstance(value, datetime)
        else format_number(value)
    )
    comparison = f"{variable} {'==' if operator == '=' else operator} {literal}"
    return (
        f"{known} and {comparison}" if attribute.kind == "date" or operator == "!=" else comparison
    )


def _vocabulary(labels: tuple[str, ...]) -> str:
    vocabulary = Vocabulary(labels)
    as_set = "{" + ", ".join(map(repr, labels)) + "}" if labels else "set()"
    return f"({as_set}, {vocabulary.loose!r}, {vocabulary.numbered})"
