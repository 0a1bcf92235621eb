"""The report of `explain`."""

from typing import Any

from rulecover.applying.explain import Explanation
from rulecover.reports.drawing.document import Document, Grid, Line, percent
from rulecover.rules.conditions import Condition
from rulecover.rules.forms.json_writer import condition_document, rule_document
from rulecover.rules.words import word


def explanation_report(why: Explanation) -> Document:
    model = why.model
    rule = model.with_default[why.fired[0]]
    headline = f"Row {why.row} ({why.place}): {word(model.target)} = {word(why.prediction)}"
    report: list[Line | Grid] = [Line(headline, "bold")]
    if why.actual:
        said = f"{word(model.answer_column)} is " * bool(model.question) + word(why.actual)
        report.append(Line(f"The file says {said}."))
    confidence = why.confidence
    sure = "" if confidence is None else f", with confidence {percent(confidence)}"
    if rule.conditions:
        rows = [[str(condition), _cell(why, condition)] for condition in rule.conditions]
        report += [Line(""), Line(f"Rule {why.rule} fired{sure}: {rule}"), Line("")]
        report.append(Grid(["Condition", "This row"], "<<", rows))
    else:
        report += [Line(""), Line(f"No rule matched, so the default applies{sure}.")]
    if earlier := _earlier(why):
        rows = [
            [str(position + 1), word(model.rules[position].label), str(c), _cell(why, c)]
            for position, c in earlier
        ]
        report += [Line(""), Line("Earlier rules that did not fire", "bold")]
        report.append(Grid(["#", "Class", "Stopped by", "This row"], "><<<", rows))
    if disagreeing := _disagreeing(why):
        rows = [[str(position + 1), str(model.rules[position])] for position in disagreeing]
        report += [Line(""), Line("Later rules that would have disagreed", "bold")]
        report.append(Grid(["#", "Rule"], "><", rows))
    elif rule.conditions:
        report += [Line(""), Line("No later rule disagrees.")]
    return report


def _earlier(why: Explanation) -> list[tuple[int, Condition]]:
    return [(at, c) for at, c in enumerate(why.stopped_by[: why.fired[0]]) if c]


def _disagreeing(why: Explanation) -> list[int]:
    """Later rules that match too, and name another class."""
    matching = [at for at, stopper in enumerate(why.stopped_by) if not stopper]
    return [at for at in matching if why.model.rules[at].label != why.prediction]


def _cell(why: Explanation, condition: Condition) -> str:
    text = why.values[condition.attribute]
    return "(missing)" if text is None else word(text)


def explanation_document(why: Explanation) -> dict[str, Any]:
    model = why.model
    rule = model.with_default[why.fired[0]]
    return {
        "row": why.row,
        "prediction": why.prediction,
        "rule": why.rule,
        "confidence": why.confidence,
        "actual": why.actual,
        "values": why.values,
        "conditions": [condition_document(condition) for condition in rule.conditions],
        "earlier": [
            {"rule": at + 1, "class": model.rules[at].label, "stopped_by": condition_document(c)}
            for at, c in _earlier(why)
        ],
        "disagreeing": [
            {"rule": at + 1, **rule_document(model.rules[at])} for at in _disagreeing(why)
        ],
    }
