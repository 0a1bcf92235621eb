"""Export a model as PMML 4.4, which decision engines can import."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from rulecover.errors import InputError, quoted
from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    IsMissing,
    OrdinalComparison,
)
from rulecover.model.model import RuleModel
from rulecover.model.outputs import MAX_REASONS
from rulecover.model.reasons import Reason, characteristics
from rulecover.model.scorecards import POINTS_TO_DOUBLE, BinaryCard, MulticlassCard, NumericCard
from rulecover.model.targets import Numeric
from rulecover.model.words import value_text
from rulecover.table.column import Format, as_cell
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number
from rulecover.version import __version__

_OPERATORS = {
    "=": "equal",
    "!=": "notEqual",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "in": "isIn",
    "not in": "isNotIn",
    "is missing": "isMissing",
    "is known": "isNotMissing",
}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(model: RuleModel) -> str:
    _refuse_what_pmml_lacks(model)
    fields = [_data_field(name, format) for name, format in model.tested.items()]
    if isinstance(model.aggregation, MulticlassCard):
        labels = (_node("Value", value=label) for label in model.classes)
        fields.append(
            _node(
                "DataField",
                *labels,
                name=model.target.name,
                optype="categorical",
                dataType="string",
            )
        )
    document = _node(
        "PMML",
        _node("Header", _node("Application", name="rulecover", version=__version__)),
        _node("DataDictionary", *fields),
        _model(model.aggregation, model),
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _refuse_what_pmml_lacks(model: RuleModel) -> None:
    for condition in model.conditions:
        name, kind = condition.feature.column, model.formats[condition.feature.column].kind
        if kind in ("date", "time"):
            lacks = "calendar parts" if condition.feature.part else f"{kind}s with zones or days"
            raise InputError(
                f"PMML cannot say {condition}, since it has no {lacks}; learn again without "
                f"{quoted(name)}, or with numbers in its place"
            )
    taken = {*model.outputs, "total" * model.is_numeric} - {"rule", "reasons"}
    for name in model.tested:
        if name in taken or re.fullmatch(r"(reason|rule)_\d+", name):
            raise InputError(f"in PMML, the column {quoted(name)} would clash with an output")


def _node(tag: str, *children: Element, text: str | None = None, **attributes: object) -> Element:
    """Return an element. The library escapes all its text."""
    node = Element(tag, {name: str(value) for name, value in attributes.items()})
    for own in (text or "", *node.attrib.values()):
        if _NOT_IN_XML.search(own):
            raise InputError(f"PMML cannot hold {quoted(own)}, as XML has no control characters")
    node.extend(children)
    node.text = text
    return node


def _data_field(name: str, format: Format) -> Element:
    is_label = isinstance(format, LabelFormat)
    words = format.missing_words if isinstance(format, LabelFormat) else format.missing_markers
    return _node(
        "DataField",
        *(_node("Value", value=word, property="missing") for word in words if word),
        name=name,
        optype="categorical" if is_label else "continuous",
        dataType="string" if is_label else "double",
    )


def _schema(model: RuleModel, *more: Element) -> Element:
    fields = (_node("MiningField", name=n, invalidValueTreatment="asIs") for n in model.tested)
    return _node("MiningSchema", *fields, *more)


def _output(name: str, *expression: Element, kind: str = "double", **more: Any) -> Element:
    details = {"feature": "transformedValue" if expression else "predictedValue", **more}
    optype = "categorical" if kind == "string" else "continuous"
    return _node("OutputField", *expression, name=name, optype=optype, dataType=kind, **details)


def _apply(function: str, *arguments: Element | float | str) -> Element:
    def element(value: Element | float | str) -> Element:
        if isinstance(value, Element):
            return value
        kind = "string" if isinstance(value, str) else "double"
        return _node("Constant", text=value_text(value), dataType=kind)

    return _node("Apply", *map(element, arguments), function=function)


def _predicate(condition: Condition) -> Element:
    """Return a condition's test. For a missing value it is unknown, which counts as false."""
    field = condition.feature.column
    if isinstance(condition, IsMissing):
        return _node("SimplePredicate", field=field, operator=_OPERATORS[condition.operator])
    values = list(map(value_text, condition.compared_with))
    negated = isinstance(condition, InSet) and condition.negated
    operator: str = "!=" if negated else "="
    if isinstance(condition, Comparison):
        operator = condition.operator
    tests = [
        _node("SimplePredicate", field=field, operator=_OPERATORS[operator], value=value)
        for value in values
    ]
    if len(values) > 1 and all(re.fullmatch(r"[^\s\"\\]+(?: [^\s\"\\]+)*", x) for x in values):
        kind = "real" if isinstance(condition.compared_with[0], float) else "string"
        words = " ".join(x if kind == "real" else f'"{x}"' for x in values)
        array = _node("Array", text=words, n=len(values), type=kind)
        operator = _OPERATORS["not in" if negated else "in"]
        return _node("SimpleSetPredicate", array, field=field, booleanOperator=operator)
    return _joined("and" if negated else "or", tests) if tests else _node("False")


def _joined(operator: str, tests: Sequence[Element]) -> Element:
    if len(tests) > 1:
        return _node("CompoundPredicate", *tests, booleanOperator=operator)
    return tests[0] if tests else _node("True")


def _premise(conditions: Conditions) -> Element:
    return _joined("and", list(map(_predicate, conditions)))


@singledispatch
def _model(aggregation: Aggregation, model: RuleModel) -> Element:
    raise NotImplementedError


@_model.register
def _(aggregation: FirstMatch, model: RuleModel) -> Element:
    """A tree with one level, since the first child that matches is the one that is taken."""
    has_risks = "probability" in model.outputs
    is_regression = has_risks or model.is_numeric
    leaves = [
        _node(
            "Node",
            _premise(rule.conditions),
            id=model.number(at),
            score=format_number(rule.probability or rule.amount) if is_regression else rule.label,
        )
        for at, rule in enumerate(model.with_default)
    ]
    outputs = (
        _numeric_outputs(model) if model.is_numeric else [_output("prediction", kind="string")]
    )
    if has_risks:
        fields = model.target.json_fields()
        is_flagged = _apply("greaterThan", _field("probability"), fields["flag_above"])
        flag = _apply("if", is_flagged, fields["positive"], fields["other"])
        outputs = [_output("probability"), _output("prediction", flag, kind="string")]
    return _node(
        "TreeModel",
        _schema(model),
        _node("Output", *outputs),
        _node("Node", _node("True"), *leaves, id="all"),
        functionName="regression" if is_regression else "classification",
        missingValueStrategy="none",
    )


@_model.register
def _(aggregation: BinaryCard, model: RuleModel) -> Element:
    scale, cutoff = aggregation.scale, aggregation.cutoff(model.with_default, model.target)
    parts = [
        _node(
            "Characteristic",
            *_attributes(own.outcomes, model),
            name=f"characteristic_{number}",
            baselineScore=format_number(own.baseline),
        )
        for number, own in enumerate(
            characteristics(model.with_default, model.formats, scale.direction), 1
        )
    ]
    nothing = _node(
        "Characteristic", _node("Attribute", _node("True"), partialScore=0), name="none"
    )
    score = _field("score")
    power = _apply("pow", 2.0, _apply("/", _apply("-", score, scale.base_score), scale.pdo))
    flag = _apply(_OPERATORS[cutoff.operator], score, float(cutoff.score))
    ranks = range(1, MAX_REASONS + 1) if parts else ()
    outputs = [
        _output("score"),
        _output(
            "probability", _apply("/", 1.0, _apply("+", 1.0, _apply("*", scale.base_odds, power)))
        ),
        _output("prediction", _apply("if", flag, cutoff.positive, cutoff.negative), kind="string"),
        *(_output(f"reason_{n}", kind="string", feature="reasonCode", rank=n) for n in ranks),
    ]
    return _node(
        "Scorecard",
        _schema(model),
        _node("Output", *outputs),
        _node("Characteristics", *(parts or [nothing])),
        functionName="regression",
        initialScore=model.default.points,
        useReasonCodes=str(bool(parts)).lower(),
        reasonCodeAlgorithm="pointsAbove" if scale.direction > 0 else "pointsBelow",
        baselineMethod="mean" if model.is_counted else "min" if scale.direction > 0 else "max",
    )


@_model.register
def _(aggregation: MulticlassCard, model: RuleModel) -> Element:
    """A regression for each class, on a field for each rule."""
    unit, points = (
        math.log(2) / POINTS_TO_DOUBLE,
        aggregation.points(model.with_default, model.target),
    )
    # Of classes with equal totals the first must win, whatever the noise of adding.
    tables = (
        _regression([x * unit for x in own[:-1]], own[-1] * unit - at * 1e-10, targetCategory=label)
        for at, (label, own) in enumerate(zip(model.classes, points.tolist(), strict=True))
    )
    outputs = _output("prediction", kind="string"), _output("confidence", feature="probability")
    return _node(
        "RegressionModel",
        _schema(model, _node("MiningField", name=model.target.name, usageType="target")),
        _node("Output", *outputs),
        _rule_fields(model),
        *tables,
        functionName="classification",
        normalizationMethod="softmax",
    )


@_model.register
def _(aggregation: NumericCard, model: RuleModel) -> Element:
    return _node(
        "RegressionModel",
        _schema(model),
        _node("Output", *_numeric_outputs(model)),
        _rule_fields(model),
        _regression([rule.amount for rule in model.rules], model.default.amount),
        functionName="regression",
    )


def _regression(coefficients: Sequence[float], intercept: float, **more: str) -> Element:
    predictors = (
        _node("NumericPredictor", name=f"rule_{number}", coefficient=format_number(own))
        for number, own in enumerate(coefficients, 1)
        if own
    )
    return _node("RegressionTable", *predictors, intercept=format_number(intercept), **more)


def _rule_fields(model: RuleModel) -> Element:
    """Derive a field for each rule: 1 or the value of its slope where it holds, and else 0."""
    fields = []
    for number, rule in enumerate(model.rules, 1):
        value: Element | float = 1.0
        if rule.slope:
            column, low, high, median = rule.slope
            known = _apply("min", _apply("max", _field(column), float(low)), float(high))
            value = _apply("if", _apply("isMissing", _field(column)), float(median), known)
        for condition in rule.conditions:
            test = IsMissing(condition.feature, missing=False)
            for own in dict.fromkeys(
                [condition] if isinstance(condition, IsMissing) else [condition, test]
            ):
                value = _apply("if", _test(own), value, 0.0)
        assert isinstance(value, Element)
        fields.append(
            _node(
                "DerivedField", value, name=f"rule_{number}", optype="continuous", dataType="double"
            )
        )
    return _node("LocalTransformations", *fields)


def _test(condition: Condition) -> Element:
    """Return a condition as an expression, which must not be given a missing value to compare."""
    operator = condition.operator
    if isinstance(condition, InSet | OrdinalComparison):
        operator = "not in" if isinstance(condition, InSet) and condition.negated else "in"
    values = (x if isinstance(x, str) else as_cell(x) for x in condition.compared_with)
    return _apply(_OPERATORS[operator], _field(condition.feature.column), *values)


def _numeric_outputs(model: RuleModel) -> list[Element]:
    def floored(value: Element) -> Element:
        return _apply("max", value, 0.0) if "never below" in model.header() else value

    target, slack = model.target, 0.5 * 10.0**-model.decimals
    assert isinstance(target, Numeric)
    outputs = [_output("total"), _output("prediction", floored(_field("total")))]
    for end in ("low", "high") if target.interval else ():
        offset = getattr(target.interval[-1], end)
        for band in target.interval[-2::-1]:
            is_in_band = _apply("lessOrEqual", _field("prediction"), band.limit + slack)
            offset = _apply("if", is_in_band, getattr(band, end), offset)
        outputs.append(_output(end, floored(_apply("+", _field("prediction"), offset))))
    return outputs


def _field(name: str) -> Element:
    return _node("FieldRef", field=name)


def _attributes(outcomes: list[tuple[Reason, int]], model: RuleModel) -> Iterable[Element]:
    """Yield the outcomes so that the first to match is right: those of most rules come first."""
    ordered = sorted(outcomes, key=lambda pair: (-len(pair[0].holding), not pair[0].is_missing))
    for reason, points in ordered:
        conditions = [c for at in sorted(reason.holding) for c in model.rules[at].conditions]
        if reason.is_missing and reason.feature:
            conditions = [IsMissing(reason.feature)]
        premise = _premise(tuple(dict.fromkeys(conditions)))
        yield _node("Attribute", premise, partialScore=points, reasonCode=reason.text)
    if ordered[-1][0].holding:  # Every row must match something, even one that no rule expects.
        yield _node("Attribute", _node("True"), partialScore=0, reasonCode="other")
