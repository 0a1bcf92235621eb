"""The model as JSON: the same content as the text form, for programs."""

import json
import math
from datetime import datetime
from typing import Any, TypeVar

from rulecover.errors import InputError
from rulecover.rules.conditions import Condition
from rulecover.rules.forms.builder import Mistake, ModelBuilder, check_version
from rulecover.rules.rulelist import FORMAT_VERSION, Counts, Rule, RuleList, plain
from rulecover.table.formats.dates import format_date
from rulecover.table.formats.numbers import format_number
from rulecover.table.table import Attribute

T = TypeVar("T")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(model: RuleList) -> str:
    return json_text(
        {
            "rulecover": FORMAT_VERSION,
            "algorithm": model.algorithm,
            "target": model.target,
            "rows": model.rows,
            "accuracy": model.accuracy,
            "settings": dict(model.settings),
            "rules": [rule_document(rule) for rule in model.rules],
            "default": rule_document(model.default),
            "columns": [_column_document(attribute) for attribute in model.attributes.values()],
        }
    )


def json_text(document: dict[str, Any]) -> str:
    """A line for each key and for each record of a list, so that it diffs by line."""
    entries = []
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            text = "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
        else:
            text = _encode(value)
        entries.append(f"  {_encode(key)}: {text}")
    return "{\n" + ",\n".join(entries) + "\n}\n"


def condition_document(condition: Condition) -> dict[str, Any]:
    attribute, operator, value = condition
    value = format_date(value) if isinstance(value, datetime) else value
    return {"attribute": attribute, "operator": operator, "value": value}


def rule_document(rule: Rule) -> dict[str, Any]:
    document: dict[str, Any] = {}
    if rule.conditions:
        document["conditions"] = [condition_document(condition) for condition in rule.conditions]
    document |= {"class": rule.label, "covered": None, "correct": None}
    if counts := rule.counts:
        document |= {"covered": counts.covered, "correct": counts.correct}
        document["wrong"] = dict(counts.wrong)
        if counts.alone:
            document["alone"] = {"covered": counts.alone[0], "correct": counts.alone[1]}
    return document


def _column_document(attribute: Attribute) -> dict[str, Any]:
    extras = {"values": attribute.labels, "spelling": attribute.spelling}
    given = {key: value for key, value in extras.items() if value is not None}
    return {"name": attribute.name, "kind": attribute.kind, **given}


def from_json(text: str, name: str) -> RuleList:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}); is it cut short?"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{name}: JSON that is nested too deeply, or holds a vast number"
        ) from None
    builder = ModelBuilder()
    place = ""
    try:
        _read_heading(document, builder)
        for number, rule in enumerate(_get(document, "rules", list), 1):
            place = f", rule {number}"
            conditions = [_condition(part, builder) for part in _get(rule, "conditions", list)]
            if not conditions:
                raise Mistake("a rule needs at least one condition")
            builder.add_rule(conditions, _get(rule, "class", str), _counts(rule))
        place = ", default"
        default = _get(document, "default", dict)
        builder.add_rule([], _get(default, "class", str), _counts(default))
        return builder.finish()
    except Mistake as mistake:
        raise InputError(f"{name}{place}: {mistake}") from None


def _read_heading(document: dict[str, Any], builder: ModelBuilder) -> None:
    check_version(document.get("rulecover", FORMAT_VERSION))
    builder.target = _get(document, "target", str)
    builder.algorithm = _optional(document, "algorithm", str)
    for key, value in (_optional(document, "settings", dict) or {}).items():
        if isinstance(value, list):
            value = tuple(_typed(item, str, key) for item in value)
        elif isinstance(value, float):
            _count(value, key)
        elif not isinstance(value, int):
            _typed(value, str, key)
        builder.settings[_typed(key, str, "settings")] = value
    for column in _optional(document, "columns", list) or []:
        labels = _optional(column, "values", list)
        builder.declare(
            _get(column, "name", str),
            _get(column, "kind", str),
            labels and [_typed(label, str, "values") for label in labels],
            _optional(column, "spelling", str),
        )


def _condition(part: object, builder: ModelBuilder) -> Condition:
    value = _typed(part, dict, "conditions").get("value")
    if isinstance(value, int | float):
        value = format_number(value) if isinstance(value, float) else json.dumps(value)
    text = None if value is None else _typed(value, str, "value")
    return builder.condition(_get(part, "attribute", str), _get(part, "operator", str), text)


def _counts(rule: dict[str, Any]) -> Counts | None:
    if rule.get("covered") is None:
        return None
    wrong = (_optional(rule, "wrong", dict) or {}).items()
    alone = _optional(rule, "alone", dict)
    return Counts(
        *_covered_and_correct(rule),
        tuple((_typed(label, str, "wrong"), _count(rows, "wrong")) for label, rows in wrong),
        _covered_and_correct(alone) if alone else None,
    )


def _covered_and_correct(record: dict[str, Any]) -> tuple[float, float]:
    return _count(record.get("covered"), "covered"), _count(record.get("correct"), "correct")


def _count(value: object, key: str) -> float:
    if not isinstance(value, int | float) or not 0 <= value < 1e300 or math.isnan(value):
        raise Mistake(f"{key!r} must be a number, 0 or more")
    return plain(value)


def _get(record: object, key: str, kind: type[T]) -> T:
    if (value := _optional(record, key, kind)) is None:
        raise Mistake(f"the key {key!r} is missing; is this a rulecover model?")
    return value


def _optional(record: object, key: str, kind: type[T]) -> T | None:
    if not isinstance(record, dict):
        raise Mistake(f"expected an object with the key {key!r}")
    return None if record.get(key) is None else _typed(record[key], kind, key)


def _typed(value: object, kind: type[T], key: str) -> T:
    if not isinstance(value, kind):
        noun = {"str": "text", "list": "a list", "dict": "objects"}[kind.__name__]
        raise Mistake(f"{key!r} must hold {noun}")
    if (
        isinstance(value, str)
        and not value.isascii()
        and value != value.encode(errors="replace").decode()
    ):
        raise Mistake(f"{key!r} holds half of a character")
    return value
