"""Read the JSON form of a model. The structs below are its schema, and msgspec checks it."""

import json
import math
import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from rulecover.errors import InputError
from rulecover.model.conditions import Condition
from rulecover.model.metrics import Reference
from rulecover.model.model import Comment, RuleModel
from rulecover.model.residuals import ErrorBand
from rulecover.model.rule import (
    UNBOUNDED,
    Head,
    ProbabilityHead,
    Rule,
    RuleCounts,
    ValueHead,
    round_count,
)
from rulecover.model.scorecards import Additive, BinaryCard, MulticlassCard, NumericCard
from rulecover.model.storage.builder import FORMAT_VERSION, ModelBuilder, with_errors
from rulecover.model.storage.syntax import ModelError
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.numbers import format_number

# JSON can spell half of a surrogate pair, which no file can hold.
Text = Annotated[str, Meta(pattern=r"\A[^\ud800-\udfff]*\Z")]
Count = Annotated[float, Meta(ge=0, lt=1e300)]
Share = Annotated[float, Meta(ge=0, le=1)]
Points = Annotated[int, Meta(gt=-1_000_000, lt=1_000_000)]
# Anything else would be read as a rule once the model is saved as text.
CommentLine = Annotated[str, Meta(pattern=r"\A(#[^\r\n\ud800-\udfff]*)?\Z")]
Score = Annotated[str, Meta(pattern=r"\A-?[0-9]{1,9}\Z")]
Amount = Annotated[float, Meta(gt=-UNBOUNDED, lt=UNBOUNDED)]
Operand = Text | bool | int | float


class _Condition(Struct):
    attribute: Text
    operator: Text
    value: Operand | list[Operand] | None = None
    column: Text | None = None
    part: Text | None = None


class _Alone(Struct):
    covered: Count
    correct: Count


class _Rule(Struct, rename={"label": "class"}):
    conditions: list[_Condition] | None = None
    label: Text | None = None
    probability: Share | None = None
    points: Points | dict[Text, Points] | None = None
    value: Amount | None = None
    amount: Amount | None = None
    per: Text | None = None
    mean: Amount | None = None
    covered: Count | None = None
    correct: Count | None = None
    wrong: dict[Text, Count] | None = None
    alone: _Alone | None = None
    seal: Text | None = None


class _Column(Struct):
    name: Text
    kind: Text | None = None
    ordered: bool | None = None
    values: list[Text] | None = None
    spelling: Text | None = None
    also: list[Text] | None = None
    range: tuple[float, float] | None = None
    median: float | None = None


class _Band(Struct):
    up_to: Amount | None
    low: Amount
    high: Amount


class _Errors(Struct):
    up_to: Amount | None
    rows: Count
    predicted: Amount
    actual: Amount
    deviation: Count
    mae: Count
    rmse: Count


class _Distribution(Struct):
    bins: list[Text | float]
    rows: list[Count]


class _Reference(Struct):
    right: Count
    rows: Count
    recalls: dict[Text, tuple[Count, Count]] | None = None
    gaps: dict[Text, Count] | None = None
    novel: dict[Text, Count] | None = None
    auc: Share | None = None
    scores: dict[Score, tuple[Count, Count]] | None = None
    weights: dict[Score, tuple[Count, Count]] | None = None
    positive_gaps: dict[Text, Count] | None = None
    distributions: dict[Text, _Distribution] | None = None
    confusion: dict[Text, dict[Text, Count]] | None = None
    errors: list[_Errors] | None = None
    recounted: bool = False


class _Scale(Struct):
    base_score: float
    base_odds: float
    pdo: float


class _Model(Struct, kw_only=True):
    target: Text | None = None
    target_condition: _Condition | None = None
    algorithm: Text | None = None
    positive: Text | None = None
    other: Text | None = None
    flag_above: Share | None = None
    start: int | Amount | dict[Text, Points] | None = None
    never_negative: bool = False
    interval: list[_Band] | None = None
    scale: _Scale | None = None
    settings: dict[Text, Text | bool | int | Count | tuple[Text, ...]] | None = None
    held_out: dict[str, Text | bool | float | list[float] | None] | None = None
    rules: list[_Rule]
    default: _Rule | None = None
    read_as_format: Literal[2] | None = None
    columns: list[_Column] | None = None
    reference: _Reference | None = None
    comments: dict[Text, tuple[tuple[CommentLine, ...], CommentLine]] | None = None


_DAMAGED_REFERENCE = "'reference' is damaged; delete it, and run recount"
_REQUIREMENTS = {
    **dict.fromkeys(("points", "start"), "'points' and 'start' must be whole numbers"),
    **{key: f"{key!r} must be from 0 to 1" for key in ("probability", "flag_above")},
    **{key: f"{key!r} must be a number, 0 or more" for key in ("covered", "correct", "wrong")},
    "comments": "'comments' must hold single lines that start with #",
}
_NOUNS = {"str": "text", "array": "a list", "object": "objects", "bool": "true or false"}

T = TypeVar("T")


def from_json(text: str, name: str) -> RuleModel:
    builder, place = ModelBuilder(), ""
    try:
        document = _parsed(text, name)
        builder.set_version(document.get("rulecover", FORMAT_VERSION))
        saved = msgspec.convert(document, _Model)
        _read_header(saved, builder)
        for number, rule in enumerate(saved.rules, 1):
            place = f", rule {number}"
            if not (rule.per or _required(rule.conditions, "conditions")):
                raise ModelError("a rule needs at least one condition")
            _add_rule(builder, rule, saved)
        place = ", default"
        default = saved.default or (None if saved.start is None else _Rule())
        default = _required(default, "default")
        start = {"amount" if builder.is_numeric else "points": saved.start, "per": None}
        default = msgspec.convert(
            {**msgspec.to_builtins(default), **start, "conditions": []}, _Rule
        )
        _add_rule(builder, default, saved)
        return builder.finish()
    except msgspec.ValidationError as error:
        raise InputError(f"{name}{_in_plain_words(str(error))}") from None
    except ModelError as error:
        raise InputError(f"{name}{place}: {error}") from None


def _parsed(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}); is it cut short?"
        ) from None
    except RecursionError, ValueError:
        raise InputError(
            f"{name}: JSON that is nested too deeply, or holds a vast number"
        ) from None


def _in_plain_words(message: str) -> str:
    """Reword a message such as "Expected `str`, got `int` - at `$.rules[0].class`"."""
    problem, _, path = message.partition(" - at ")
    keys = re.findall(r"\.(\w+)", path) or [""]
    rule = re.search(r"\$\.rules\[(\d+)", path)
    place = f", rule {int(rule[1]) + 1}" if rule else ", default" * (keys[0] == "default")
    if keys[0] == "reference":
        return f": {_DAMAGED_REFERENCE}"
    if absent := re.search(r"required field `(\w+)`", problem):
        return f"{place}: {_missing(absent[1])}"
    if keys[-1] in _REQUIREMENTS:
        return f"{place}: {_REQUIREMENTS[keys[-1]]}"
    if "regex" in problem:
        return f"{place}: {keys[-1]!r} holds half of a character"
    noun = next((noun for kind, noun in _NOUNS.items() if kind in problem.split(",")[0]), None)
    return f"{place}: {keys[-1]!r} must hold {noun or 'a number, 0 or more'}"


def _missing(key: str) -> str:
    return f"the key {key!r} is missing; is this a rulecover model?"


def _required[T](value: T | None, key: str) -> T:
    """Check a key that only some models need."""
    if value is None:
        raise ModelError(_missing(key))
    return value


def _read_header(saved: _Model, builder: ModelBuilder) -> None:
    if saved.scale:
        builder.set_scale(*msgspec.structs.astuple(saved.scale))
    builder.target = None if saved.target_condition else _required(saved.target, "target")
    builder.algorithm, builder.settings = saved.algorithm, dict(saved.settings or {})
    for name, own in ((saved.reference and saved.reference.distributions) or {}).items():
        builder.distributions[name] = own.bins, own.rows
    builder.held_out = dict(saved.held_out or {})
    builder.reads_as_format_2 = saved.read_as_format is not None
    builder.positive, builder.negative = saved.positive, saved.other
    builder.threshold = None if saved.flag_above is None else round(saved.flag_above, 20)
    builder.reference = _reference(saved.reference) if saved.reference else None
    builder.comments = {place: Comment(*lines) for place, lines in (saved.comments or {}).items()}
    for column in saved.columns or ():
        words = [word for word in (column.spelling, *(column.also or ())) if word is not None]
        kind = "ordered" if column.ordered else _required(column.kind, "kind")
        builder.declare(column.name, kind, column.values, words)
        if column.range:
            builder.set_range(column.name, *column.range, column.median)
    builder.never_negative = saved.never_negative
    for band in saved.interval or ():
        limit = math.inf if band.up_to is None else band.up_to
        builder.interval.append(ErrorBand(limit, band.low, band.high))
    if saved.target_condition:
        builder.set_target_condition(_condition(saved.target_condition, builder))
    names_classes = isinstance(saved.start, dict)
    builder.set_aggregation(has_start=saved.start is not None, names_classes=names_classes)


def _add_rule(builder: ModelBuilder, rule: _Rule, saved: _Model) -> None:
    conditions = tuple(_condition(condition, builder) for condition in rule.conditions or ())
    counts, head = _counts(rule), _head(builder, rule, saved.positive)
    if counts and saved.positive not in (None, rule.label):  # They are of the negative class.
        counts = RuleCounts(counts.covered, round_count(counts.covered - counts.correct))
    builder.add_rule(Rule(conditions, head, counts), rule.seal)


def _head(builder: ModelBuilder, rule: _Rule, positive: str | None) -> Head:
    match builder.aggregation, rule.points:
        case NumericCard(), _:
            return builder.amount(_required(rule.amount, "amount"), rule.per)
        case MulticlassCard(), dict(by_class):
            return builder.class_points(list(by_class.items()))
        case BinaryCard(), int(points):
            return builder.points(str(positive), points)
        case Additive(), _:
            _required(rule.points, "points")
            raise ModelError("'points' must be of the same form as 'start'")
    if builder.is_numeric:
        return ValueHead("", _required(rule.value, "value"))
    if positive is None:
        return Head(_required(rule.label, "class"))
    return ProbabilityHead(positive, round(_required(rule.probability, "probability"), 20))


def _condition(saved: _Condition, builder: ModelBuilder) -> Condition:
    def text(value: Operand) -> str:
        if isinstance(value, str):
            return value
        return format_number(value) if isinstance(value, float) else json.dumps(value)

    value, feature = saved.value, Feature(saved.attribute)
    values = value if isinstance(value, list) else [] if value is None else [value]
    if saved.part is not None:
        feature = Feature(_required(saved.column, "column"), saved.part)
        if saved.part not in PARTS or feature.name != saved.attribute:
            raise ModelError("'part' and 'column' must spell the 'attribute', such as hour(placed)")
    return builder.condition(feature, saved.operator, tuple(map(text, values)))


def _counts(rule: _Rule) -> RuleCounts | None:
    if rule.covered is None:
        return None
    if (rule.value, rule.amount) != (None, None):
        return RuleCounts(round_count(rule.covered), round_count(rule.covered), mean=rule.mean)
    return RuleCounts(
        round_count(rule.covered),
        round_count(_required(rule.correct, "correct")),
        tuple((label, round_count(rows)) for label, rows in (rule.wrong or {}).items()),
        (round_count(rule.alone.covered), round_count(rule.alone.correct)) if rule.alone else None,
    )


def _reference(saved: _Reference) -> Reference:
    def ratio(part: float, whole: float = saved.rows) -> tuple[float, float]:
        if not part <= whole > 0:
            raise ModelError(_DAMAGED_REFERENCE)
        return round_count(part), round_count(whole)

    reference = Reference(
        *ratio(saved.right),
        {label: ratio(*pair) for label, pair in (saved.recalls or {}).items()},
        {name: ratio(rows)[0] for name, rows in (saved.gaps or {}).items()},
        {name: ratio(rows)[0] for name, rows in (saved.novel or {}).items()},
        saved.auc,
        {int(score): ratio(*pair) for score, pair in (saved.scores or {}).items()},
        {int(key): ratio(*pair) for key, pair in (saved.weights or {}).items()},
        {name: ratio(rows)[0] for name, rows in (saved.positive_gaps or {}).items()},
        confusion={
            label: {actual: round_count(rows) for actual, rows in own.items()}
            for label, own in (saved.confusion or {}).items()
        },
        recounted=saved.recounted,
    )
    for limit, *figures in map(msgspec.structs.astuple, saved.errors or ()):
        reference = with_errors(reference, limit, figures)
    return reference
