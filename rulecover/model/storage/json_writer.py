"""Write the model as JSON: the same content as the text form, for programs."""

import json
import math
from typing import Any

from rulecover.model.conditions import Condition
from rulecover.model.held_out import HeldOut
from rulecover.model.metrics import Reference
from rulecover.model.model import RuleModel
from rulecover.model.rule import Rule, Slope, ValueHead
from rulecover.model.storage.builder import FIGURES_BY_COLUMN, FORMAT_VERSION, SAVED_ERRORS
from rulecover.model.storage.checksums import checksums, held_out_checksum
from rulecover.model.storage.format_words import format_words
from rulecover.model.words import Value, value_text
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(model: RuleModel) -> str:
    return json_text(model_document(model))


def model_document(model: RuleModel) -> dict[str, Any]:
    target, reference = model.target, model.reference
    rules = [rule_document(rule) for rule in model.with_default]
    for rule, record, checksum in zip(model.with_default, rules, checksums(model), strict=True):
        if rule.counts and model.has_checksums:
            record["seal"] = checksum
    return {
        "rulecover": FORMAT_VERSION,
        "kind": model.kind,
        "algorithm": model.algorithm,
        "target": target.name,
        **({"target_condition": condition_document(target.condition)} if target.condition else {}),
        **target.json_fields(),
        **model.aggregation.json_fields(model.with_default),
        "rows": model.rows,
        "accuracy": model.accuracy,
        "baseline": reference.baseline if reference and model.rows else None,
        **(
            {key: getattr(model.errors, key, None) for key in ("r2", "mae", "rmse")}
            if model.is_numeric
            else {}
        ),
        "held_out": model.held_out and _held_out_document(model, model.held_out),
        "settings": dict(model.settings),
        "rules": rules[:-1],
        "default": rules[-1],
        **({"read_as_format": 2} if model.reads_as_format_2 else {}),
        "columns": [_column_document(n, f, model.slopes.get(n)) for n, f in model.columns.items()],
        "reference": reference and _reference_document(reference),
        **({"comments": dict(model.comments)} if model.comments else {}),
    }


def _reference_document(reference: Reference) -> dict[str, Any]:
    saved_as = {field: name for name, field in FIGURES_BY_COLUMN.items()}
    document = {saved_as.get(key, key): value for key, value in reference._asdict().items()}
    document["distributions"] = {k: v._asdict() for k, v in reference.distributions.items()}
    document["errors"] = [
        {"up_to": limit if limit < math.inf else None, **dict(zip(SAVED_ERRORS, own, strict=False))}
        for limit, own in reference.errors.items()
    ]
    return {k: v for k, v in document.items() if v or k not in ("confusion", "errors")}


def _held_out_document(model: RuleModel, held_out: HeldOut) -> dict[str, Any]:
    # With no row flagged there is no precision, but a script still looks for the key.
    of_two_classes = dict.fromkeys(["auc", "auc_interval", "precision", "recall", "flagged"])
    return {
        "method": held_out.method,
        **held_out.figures(),
        **({**of_two_classes, **held_out.figures()} if held_out.flagged is not None else {}),
        "edited": held_out.edited,
        "seal": None if held_out.edited else held_out_checksum(model),
    }


def json_text(document: dict[str, Any]) -> str:
    """Write JSON with a line for each key and each record of a list, so that it diffs well."""
    entries = []
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            text = "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
        else:
            text = _encode(value)
        entries.append(f"  {_encode(key)}: {text}")
    return "{\n" + ",\n".join(entries) + "\n}\n"


def condition_document(condition: Condition) -> dict[str, Any]:
    def literal(value: Value | None) -> object:
        return value if value is None or isinstance(value, float | int) else value_text(value)

    value, feature = condition.value, condition.feature
    return {
        "attribute": condition.attribute,
        "operator": condition.operator,
        "value": list(map(literal, value)) if isinstance(value, list) else literal(value),
        **(feature._asdict() if feature.part else {}),
    }


def rule_document(rule: Rule) -> dict[str, Any]:
    document: dict[str, Any] = {}
    if not rule.is_default:
        document["conditions"] = [condition_document(condition) for condition in rule.conditions]
    document |= rule.head.json_fields()
    if isinstance(rule.head, ValueHead):
        covered, mean = (rule.counts.covered, rule.counts.mean) if rule.counts else (None, None)
        return document | {"covered": covered, "mean": mean}
    document |= {"covered": None, "correct": None}
    if counts := rule.counts:
        document |= {"covered": counts.covered, "correct": counts.correct}
        document["wrong"] = dict(counts.wrong)
        if counts.alone:
            document["alone"] = {"covered": counts.alone[0], "correct": counts.alone[1]}
    return document


def _column_document(name: str, format: Format, slope: Slope | None) -> dict[str, Any]:
    document: dict[str, Any] = {"name": name, "kind": format.kind}
    if isinstance(format, LabelFormat) and format.complete:
        return document | {"values": format.labels} | ({"ordered": True} if format.ordered else {})
    if slope and slope != Slope(name):
        document |= {"range": [slope.low, slope.high], "median": slope.median}
    if words := format_words(format):
        document |= {"spelling": words[0]} | ({"also": words[1:]} if words[1:] else {})
    return document
