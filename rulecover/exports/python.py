"""A model as a Python module with no dependencies. Users' text enters only through repr().

The module reads cells with the package's own formats, whose source it includes.
"""

import ast
import builtins
import inspect
import keyword
import re
from collections.abc import Iterable
from dataclasses import fields
from functools import cache, singledispatch
from importlib import import_module
from typing import assert_never

from rulecover.exports.templating import render
from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.conditions import Comparison, Condition, InSet, IsMissing, OrdinalComparison
from rulecover.model.model import RuleModel
from rulecover.model.outputs import MAX_REASONS
from rulecover.model.reasons import NumericReason, Reason, numeric_reasons
from rulecover.model.rule import Slope
from rulecover.model.scorecards import POINTS_TO_DOUBLE, BinaryCard, MulticlassCard, NumericCard
from rulecover.model.targets import Numeric
from rulecover.model.words import Value
from rulecover.table.column import Format
from rulecover.table.features import WEEKDAYS, Feature
from rulecover.table.formats.numbers import format_number

_FORMATS = "rulecover.table.formats"
_TAKEN = ("row", "fired", "math", "datetime", "timedelta", *keyword.kwlist, *dir(builtins))


def to_python(model: RuleModel) -> str:
    features = list(variable := _variables(model))
    test = cache(lambda condition: _test(condition, variable[condition.feature]))
    imports, source = _source_of(
        [f"{_FORMATS}.text", *(type(f).__module__ for f in model.tested.values())]
    )
    return render(
        "module.py.jinja",
        target=repr(model.target.name),
        readings=[
            f"{variable[f]} = _value(row, {', '.join(map(repr, filter(_is_text, f)))})"
            for f in features
        ],
        premises=[" and ".join(map(test, rule.conditions)) or "True" for rule in model.rules],
        formats=[f"{name!r}: {_constructor(format)}" for name, format in model.tested.items()],
        outputs=repr(model.outputs),
        decision=_decision(model.aggregation, model),
        has_parts=any(feature.part for feature in features),
        weekdays=repr(WEEKDAYS),
        imports=imports,
        source=source,
    )


@singledispatch
def _decision(aggregation: Aggregation, model: RuleModel) -> dict[str, object]:
    """Return the template that combines the rules, and the values that it needs."""
    raise NotImplementedError


@_decision.register
def _(aggregation: FirstMatch, model: RuleModel) -> dict[str, object]:
    spelled = repr if model.is_numeric else _figure
    returns = [", ".join(map(spelled, own.values())) for own in model.predict_by_rule()]
    return {"template": "first_match.py.jinja", "returns": returns}


@_decision.register
def _(aggregation: BinaryCard, model: RuleModel) -> dict[str, object]:
    def reason_line(reason: Reason) -> str:
        holding, among = ([at + 1 for at in sorted(x)] for x in (reason.holding, reason.among))
        test = IsMissing(reason.feature, reason.is_missing) if reason.feature else None
        also = _test(test, variable[test.feature]) if test else "True"
        return f"({reason.text!r}, {holding}, {among}, {also})"

    variable = _variables(model)
    cutoff = aggregation.cutoff(model.with_default, model.target)
    return {
        "template": "binary_card.py.jinja",
        "points": [rule.points for rule in model.rules],
        "start": model.default.points,
        "scale": list(map(format_number, aggregation.scale)),
        "cutoff": cutoff._replace(positive=repr(cutoff.positive), negative=repr(cutoff.negative)),
        "reasons": list(
            map(reason_line, aggregation.ranked_reasons(model.with_default, model.formats))
        ),
        "most": MAX_REASONS,
    }


@_decision.register
def _(aggregation: MulticlassCard, model: RuleModel) -> dict[str, object]:
    start = aggregation.points(model.with_default, model.target)[:, -1].tolist()
    return {
        "template": "multiclass_card.py.jinja",
        "rules": [repr((rule.head.json_fields()["points"], rule.premise)) for rule in model.rules],
        "start": repr(dict(zip(model.classes, start, strict=True))),
        "points_to_double": POINTS_TO_DOUBLE,
        "most": MAX_REASONS,
    }


@_decision.register
def _(aggregation: NumericCard, model: RuleModel) -> dict[str, object]:
    def times(factor: float, slope: Slope | None, origin: float = 0) -> str:
        if slope is None:
            return repr(factor)
        numbers = ", ".join(map(format_number, slope[1:]))
        value = f"_clipped({variable[Feature(slope.column)]}, {numbers})"
        return f"{factor!r} * ({value} - {origin!r})" if origin else f"{factor!r} * {value}"

    variable, target = _variables(model), model.target
    assert isinstance(target, Numeric)
    return {
        "template": "numeric_card.py.jinja",
        "amounts": [times(rule.amount, rule.slope) for rule in model.rules],
        "start": repr(model.default.amount),
        "reasons": [
            f"({own.position + 1}, {own.text!r}, {times(own.factor, own.slope, own.origin)})"
            for own in numeric_reasons(model.with_default)
        ],
        "floor": "0.0" if target.never_negative else "-math.inf",
        "decimals": model.decimals,
        "interval": [repr(tuple(band)).replace("inf", "math.inf") for band in target.interval],
        "largest": NumericReason.LARGEST,
        "most": MAX_REASONS,
    }


def _is_text(part: str | None) -> bool:
    return part is not None


def _figure(value: object) -> str:
    return repr(round(value, 6) if isinstance(value, float) else value)


def _variables(model: RuleModel) -> dict[Feature, str]:
    """Name a variable for each feature that the rules read."""
    features = dict.fromkeys([*(c.feature for c in model.conditions), *map(Feature, model.slopes)])
    variables, taken = {}, set(_TAKEN)
    for number, feature in enumerate(features, 1):
        variable = re.sub(r"[^a-z0-9]+", "_", feature.name.lower()).strip("_")[:40]
        variable = variable if variable[:1].isalpha() else f"column_{variable or number}"
        while variable in taken:
            variable += f"_{number}"
        taken.add(variable)
        variables[feature] = variable
    return variables


def _test(condition: Condition, variable: str) -> str:
    match condition:
        case IsMissing():
            return f"{variable} is {'' if condition.missing else 'not '}None"
        case InSet(negated=True):
            return f"{variable} not in {_tuple([None, *condition.values])}"
        case InSet(values=(value,)):
            return f"{variable} == {_literal(value)}"
        case InSet(values=values) | OrdinalComparison(passing=values):
            return f"{variable} in {_tuple(values)}"
        case Comparison():
            limit = _literal(condition.value)
            return f"{variable} is not None and {variable} {condition.operator} {limit}"
        case _:
            assert_never(condition)


def _tuple(values: Iterable[Value | None]) -> str:
    literals = list(map(_literal, values))
    return f"({', '.join(literals)}{',' * (len(literals) == 1)})"


def _literal(value: Value | None) -> str:
    return (
        format_number(value) if isinstance(value, float) else repr(value).removeprefix("datetime.")
    )


def _constructor(format: Format) -> str:
    values = ((field, getattr(format, field.name)) for field in fields(format))
    arguments = [f"{field.name}={value!r}" for field, value in values if value != field.default]
    return f"{type(format).__name__}({', '.join(arguments)})"


def _source_of(modules: Iterable[str]) -> tuple[list[str], str]:
    """The outside imports of these modules and of those that they use, and all their code."""
    imports = {"import math", "from datetime import datetime, timedelta"}
    bodies: dict[str, str] = {}

    def include(name: str) -> None:
        source = inspect.getsource(import_module(name))
        heading = [n for n in ast.parse(source).body if isinstance(n, ast.Import | ast.ImportFrom)]
        for node in heading:
            if not (isinstance(node, ast.ImportFrom) and str(node.module).startswith(_FORMATS)):
                imports.add(ast.unparse(node))
            elif node.module not in bodies:
                include(str(node.module))
        bodies[name] = "\n".join(source.splitlines()[heading[-1].end_lineno :]).strip()

    for name in modules:
        include(name)
    return sorted(imports, key=lambda line: (line[0] == "f", line)), "\n\n\n".join(bodies.values())
