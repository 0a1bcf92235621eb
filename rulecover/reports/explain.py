"""The report of `explain`."""

from typing import Any

from rulecover.applying.explain import Explanation
from rulecover.model.conditions import Condition
from rulecover.model.odds import OddsModel
from rulecover.model.storage.json_writer import condition_document, rule_document
from rulecover.model.words import percent_word, word
from rulecover.reports.document import Document, Grid, Line, percent


def explanation_report(why: Explanation) -> Document:
    model = why.model
    rule = model.with_default[why.fired[0]]
    headline = f"Row {why.row} ({why.place}): {word(model.target)} = {word(why.prediction)}"
    report: list[Line | Grid] = [Line(headline, "bold")]
    if why.actual:
        said = f"{word(model.answer_column)} is " * bool(model.question) + word(why.actual)
        report.append(Line(f"The file says {said}."))
    if not model.is_ordered:
        return [*report, *_sum_of_points(why)]
    sure = "" if why.confidence is None else f", with confidence {percent(why.confidence)}"
    sure = sure if why.outcome.probability is None else f", {_against_the_line(why)}"
    if rule.conditions:
        rows = [[str(condition), _cell(why, condition)] for condition in rule.conditions]
        report += [Line(""), Line(f"Rule {why.rule} fired{sure}: {rule}"), Line("")]
        report.append(Grid(["Condition", "This row"], "<<", rows))
    else:
        report += [Line(""), Line(f"No rule matched, so the default applies{sure}.")]
    if earlier := _earlier(why):
        rows = [
            [str(position + 1), model.rules[position].conclusion, str(c), _cell(why, c)]
            for position, c in earlier
        ]
        report += [Line(""), Line("Earlier rules that did not fire", "bold")]
        report.append(Grid(["#", "Then", "Stopped by", "This row"], "><<<", rows))
    if disagreeing := _disagreeing(why):
        rows = [[str(position + 1), str(model.rules[position])] for position in disagreeing]
        report += [Line(""), Line("Later rules that would have disagreed", "bold")]
        report.append(Grid(["#", "Rule"], "><", rows))
    elif rule.conditions:
        report += [Line(""), Line("No later rule disagrees.")]
    return report


def _sum_of_points(why: Explanation) -> list[Line | Grid]:
    rows = [["", "(start)", "", why.model.default.conclusion]]
    for at, (rule, stopper) in enumerate(zip(why.model.rules, why.stopped_by, strict=True)):
        tested = {c.feature: c for c in ([stopper] if stopper else rule.conditions)}.values()
        cells = ", ".join(_cell(why, condition) for condition in tested)
        rows.append([str(at + 1), rule.premise, cells, "no" if stopper else rule.conclusion])
    rows.append(["", "(score)", "", f"{why.outcome.score:+}"])
    total = f"The score is {why.outcome.score}, {_against_the_line(why)}."
    return [
        Line(""),
        Grid(["#", "IF", "This row", "Points"], "><<>", rows),
        Line(""),
        Line(total, "bold"),
    ]


def _against_the_line(why: Explanation) -> str:
    model = why.model
    assert isinstance(model, OddsModel)
    side = "above" if why.prediction == model.positive else "not above"
    risk = f"a risk of {percent(why.outcome.probability)} for {word(model.positive)}"
    return f"with {risk}, {side} the flag line of {percent_word(model.flag_above)}"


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
    document = {
        "row": why.row,
        **dict(zip(model.outputs, why.outcome, strict=False)),
        "actual": why.actual,
        "values": why.values,
    }
    if not model.is_ordered:
        adding = [
            {"rule": model.number(at), **rule_document(model.with_default[at])} for at in why.fired
        ]
        return document | {"sum": adding}
    return document | {
        "conditions": [condition_document(condition) for condition in rule.conditions],
        "earlier": [
            {"rule": at + 1, "class": model.rules[at].label, "stopped_by": condition_document(c)}
            for at, c in _earlier(why)
        ],
        "disagreeing": [
            {"rule": at + 1, **rule_document(model.rules[at])} for at in _disagreeing(why)
        ],
    }
