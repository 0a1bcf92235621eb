"""Read the JSON form of a model."""

import json
import math
import re
from typing import Any, TypeVar

from rulecover.errors import InputError
from rulecover.model.conditions import Condition
from rulecover.model.model import Comment, Reference, RuleModel
from rulecover.model.rule import Counts, Rule, round_count
from rulecover.model.storage.builder import FORMAT_VERSION, ModelBuilder
from rulecover.model.storage.mistake import ModelError
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.numbers import format_number

T = TypeVar("T")


def from_json(text: str, name: str) -> RuleModel:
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
        is_card = "start" in document
        for number, rule in enumerate(_get(document, "rules", list), 1):
            place = f", rule {number}"
            conditions = [_condition(part, builder) for part in _get(rule, "conditions", list)]
            if not conditions:
                raise ModelError("a rule needs at least one condition")
            _add_rule(builder, conditions, rule, is_card)
        place = ", default"
        default = (
            _optional(document, "default", dict) if is_card else _get(document, "default", dict)
        )
        _add_rule(builder, [], (default or {}) | {"points": document.get("start")}, is_card)
        return builder.finish()
    except ModelError as error:
        raise InputError(f"{name}{place}: {error}") from None


def _read_heading(document: dict[str, Any], builder: ModelBuilder) -> None:
    builder.set_version(document.get("rulecover", FORMAT_VERSION))
    question = _optional(document, "target_condition", dict)
    builder.target = None if question else _get(document, "target", str)
    builder.algorithm = _optional(document, "algorithm", str)
    builder.positive, builder.other = (_optional(document, k, str) for k in ("positive", "other"))
    if document.get("flag_above") is not None:
        builder.flag_above = _share(document, "flag_above")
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
        words = [_optional(column, "spelling", str), *(_optional(column, "also", list) or [])]
        builder.declare(
            _get(column, "name", str),
            "ordered" if column.get("ordered") is True else _get(column, "kind", str),
            labels and [_typed(label, str, "values") for label in labels],
            [_typed(word, str, "also") for word in words if word is not None],
        )
    if question:
        builder.ask(_condition(question, builder))
    if reference := _optional(document, "reference", dict):
        builder.reference = _reference(reference)
    for place, remark in (_optional(document, "comments", dict) or {}).items():
        builder.remarks[_typed(place, str, "comments")] = _remark(remark)


def _remark(record: object) -> Comment:
    match record:
        case [[*above], beside]:
            lines = [_typed(line, str, "comments") for line in (*above, beside)]
            # Anything else would be read as a rule once the model is saved as text.
            if all(re.fullmatch(r"(?:#[^\r\n]*)?", line) for line in lines):
                return Comment(tuple(lines[:-1]), lines[-1])
    raise ModelError("'comments' must hold single lines that start with #")


def _add_rule(
    builder: ModelBuilder, conditions: list[Condition], record: dict[str, Any], is_card: bool
) -> None:
    seal, counts = _optional(record, "seal", str), _counts(record)
    if builder.positive is None:
        builder.add_rule(Rule(tuple(conditions), _get(record, "class", str), counts), seal)
        return
    if counts and record.get("class") != builder.positive:
        counts = Counts(counts.covered, round_count(counts.covered - counts.correct))
    rule, points = Rule(tuple(conditions), builder.positive, counts), record.get("points")
    if not is_card:
        builder.add_rule(rule._replace(probability=_share(record, "probability")), seal)
    elif type(points) is int and abs(points) < 1e6:
        builder.add_rule(rule._replace(points=points), seal)
    else:
        raise ModelError("'points' and 'start' must be whole numbers")


def _share(record: dict[str, Any], key: str) -> float:
    if (share := _count(record.get(key), key)) > 1:
        raise ModelError(f"{key!r} must be from 0 to 1")
    return round(float(share), 20)


def _condition(record: object, builder: ModelBuilder) -> Condition:
    def text(value: object) -> str:
        if isinstance(value, int | float):
            return format_number(value) if isinstance(value, float) else json.dumps(value)
        return _typed(value, str, "value")

    value = _typed(record, dict, "conditions").get("value")
    values = value if isinstance(value, list) else [] if value is None else [value]
    feature = Feature(_get(record, "attribute", str))
    if (part := _optional(record, "part", str)) is not None:
        name, feature = feature.name, Feature(_get(record, "column", str), part)
        if part not in PARTS or feature.name != name:
            raise ModelError("'part' and 'column' must spell the 'attribute', such as hour(placed)")
    return builder.condition(feature, _get(record, "operator", str), tuple(map(text, values)))


def _reference(record: dict[str, Any]) -> Reference:
    def ratio(pair: object) -> tuple[float, float]:
        numbers = [_count(number, "reference") for number in _typed(pair, list, "reference")]
        if len(numbers) != 2 or not numbers[0] <= numbers[1] > 0:
            raise ModelError("'reference' is damaged; delete it, and run recount")
        return numbers[0], numbers[1]

    def entries(key: str) -> list[tuple[str, Any]]:
        return [(_typed(k, str, key), v) for k, v in (_optional(record, key, dict) or {}).items()]

    right, rows = ratio([record.get("right"), record.get("rows")])
    gaps, novel = ({k: ratio([v, rows])[0] for k, v in entries(key)} for key in ("gaps", "novel"))
    recalls, scores = ({k: ratio(v) for k, v in entries(key)} for key in ("recalls", "scores"))
    if not all(re.fullmatch(r"-?[0-9]{1,9}", score) for score in scores):
        raise ModelError("'scores' must have whole numbers as keys")
    auc = None if record.get("auc") is None else _share(record, "auc")
    return Reference(right, rows, recalls, gaps, novel, auc, {int(k): v for k, v in scores.items()})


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
        raise ModelError(f"{key!r} must be a number, 0 or more")
    return round_count(value)


def _get(record: object, key: str, kind: type[T]) -> T:
    if (value := _optional(record, key, kind)) is None:
        raise ModelError(f"the key {key!r} is missing; is this a rulecover model?")
    return value


def _optional(record: object, key: str, kind: type[T]) -> T | None:
    if not isinstance(record, dict):
        raise ModelError(f"expected an object with the key {key!r}")
    return None if record.get(key) is None else _typed(record[key], kind, key)


def _typed(value: object, kind: type[T], key: str) -> T:
    if not isinstance(value, kind):
        noun = {"str": "text", "list": "a list", "dict": "objects"}[kind.__name__]
        raise ModelError(f"{key!r} must hold {noun}")
    if (
        isinstance(value, str)
        and not value.isascii()
        and value != value.encode(errors="replace").decode()
    ):
        raise ModelError(f"{key!r} holds half of a character")
    return value
