"""Write the model as JSON: the same content as the text form, for programs."""

import json
from typing import Any

from rulecover.model.conditions import Condition
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel, Scorecard
from rulecover.model.rule import Rule
from rulecover.model.storage.builder import FORMAT_VERSION
from rulecover.model.storage.seals import seals
from rulecover.model.storage.spellings import format_words
from rulecover.model.words import Value, value_text
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(model: RuleModel) -> str:
    rules = [rule_document(rule) for rule in model.with_default]
    for rule, record, seal in zip(model.with_default, rules, seals(model), strict=True):
        if rule.counts and model.sealed:
            record["seal"] = seal
    document: dict[str, Any] = {
        "rulecover": FORMAT_VERSION,
        "kind": model.kind,
        "algorithm": model.algorithm,
        "target": model.target,
    }
    if model.question:
        document["target_condition"] = condition_document(model.question)
    if isinstance(model, OddsModel):
        document |= {
            "positive": model.positive,
            "other": model.other,
            "flag_above": model.flag_above,
        }
    if isinstance(model, Scorecard):
        document["start"] = model.start
    columns = [
        (n, f) for n, f in model.formats.items() if not (model.question and n == model.target)
    ]
    return json_text(
        {
            **document,
            "rows": model.rows,
            "accuracy": model.accuracy,
            "baseline": model.reference.baseline if model.reference and model.rows else None,
            "settings": dict(model.settings),
            "rules": rules[:-1],
            "default": rules[-1],
            "columns": [_column_document(*column) for column in columns],
            "reference": model.reference and model.reference._asdict(),
            **({"comments": dict(model.remarks)} if model.remarks else {}),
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
    if rule.conditions:
        document["conditions"] = [condition_document(condition) for condition in rule.conditions]
    document |= {"class": rule.label, "covered": None, "correct": None}
    figures = {"probability": rule.probability, "points": rule.points}
    document |= {key: value for key, value in figures.items() if value is not None}
    if counts := rule.counts:
        document |= {"covered": counts.covered, "correct": counts.correct}
        document["wrong"] = dict(counts.wrong)
        if counts.alone:
            document["alone"] = {"covered": counts.alone[0], "correct": counts.alone[1]}
    return document


def _column_document(name: str, format: Format) -> dict[str, Any]:
    document: dict[str, Any] = {"name": name, "kind": format.kind}
    if isinstance(format, LabelFormat) and format.complete:
        return document | {"values": format.labels} | ({"ordered": True} if format.ordered else {})
    if words := format_words(format):
        document |= {"spelling": words[0]} | ({"also": words[1:]} if words[1:] else {})
    return document
