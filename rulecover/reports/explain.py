"""The report of `explain`."""

from typing import Any

from rulecover.applying.explain import Explanation
from rulecover.reports.drawing.document import Document, Grid, Line, percent
from rulecover.rules.conditions import Condition, word
from rulecover.rules.forms.json import condition_document, rule_document


def explanation_report(why: Explanation) -> Document:
    model = why.model
    rule = model.with_default[why.fired]
    headline = f"Row {why.row} ({why.place}): {word(model.target)} = {word(rule.label)}"
    report: list[Line | Grid] = [Line(headline, "bold")]
    if why.actual:
        report.append(Line(f"The file says {word(why.actual)}."))
    confidence = model.confidence(rule)
    sure = "" if confidence is None else f", with confidence {percent(confidence)}"
    if rule.conditions:
        rows = [[str(condition), _cell(why, condition)] for condition in rule.conditions]
        report += [Line(""), Line(f"Rule {why.fired + 1} fired{sure}: {rule}"), Line("")]
        report.append(Grid(["Condition", "This row"], "<<", rows))
    else:
        report += [Line(""), Line(f"No rule matched, so the default applies{sure}.")]
    if why.stopped_by:
        rows = [
            [str(position + 1), word(model.rules[position].label), str(c), _cell(why, c)]
            for position, c in enumerate(why.stopped_by)
        ]
        report += [Line(""), Line("Earlier rules that did not fire", "bold")]
        report.append(Grid(["#", "Class", "Stopped by", "This row"], "><<<", rows))
    if why.disagreeing:
        rows = [[str(position + 1), str(model.rules[position])] for position in why.disagreeing]
        report += [Line(""), Line("Later rules that would have disagreed", "bold")]
        report.append(Grid(["#", "Rule"], "><", rows))
    elif rule.conditions:
        report += [Line(""), Line("No later rule disagrees.")]
    return report


def _cell(why: Explanation, condition: Condition) -> str:
    text = why.values[condition.attribute]
    return "(missing)" if text is None else word(text)


def explanation_document(why: Explanation) -> dict[str, Any]:
    model = why.model
    rule = model.with_default[why.fired]
    return {
        "row": why.row,
        "prediction": rule.label,
        "rule": model.number(why.fired),
        "confidence": model.confidence(rule),
        "actual": why.actual,
        "values": why.values,
        "conditions": [condition_document(condition) for condition in rule.conditions],
        "earlier": [
            {"rule": at + 1, "class": model.rules[at].label, "stopped_by": condition_document(c)}
            for at, c in enumerate(why.stopped_by)
        ],
        "disagreeing": [
            {"rule": at + 1, **rule_document(model.rules[at])} for at in why.disagreeing
        ],
    }
