"""Lay out the result of `explain`, as a report and as JSON."""

from functools import singledispatch
from typing import Any

import numpy as np

from rulecover.evaluation.explain import Explanation
from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.conditions import Condition
from rulecover.model.firing import Firing
from rulecover.model.scorecards import Additive, BinaryCard, MulticlassCard, NumericCard
from rulecover.model.storage.json_writer import condition_document, rule_document
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line
from rulecover.reports.notebook import Displayed
from rulecover.reports.targets import target_view
from rulecover.table.formats.numbers import format_number


class ExplainResult(Explanation, Displayed):
    """What `rulecover.explain` returns."""

    def report(self) -> Document:
        return explanation_report(self)

    def json_document(self) -> dict[str, Any]:
        return explanation_document(self)


def explanation_report(why: Explanation) -> Document:
    target = why.model.target
    predicted = (format_number if why.model.is_numeric else word)(why.prediction)
    headline = f"Row {why.row} ({why.place}): {word(target.name)} = {predicted}"
    report = [Line(headline, "bold")]
    if why.actual:
        subject = f"{word(target.column)} is " if target.condition else ""
        report.append(Line(f"The file says {subject}{word(why.actual)}."))
    certainty = target_view(why.model).certainty(why.outputs)
    return [*report, *_reasoning(why.model.aggregation, why, f", {certainty}" if certainty else "")]


def explanation_document(why: Explanation) -> dict[str, Any]:
    return {
        "row": why.row,
        **why.outputs,
        "actual": why.actual,
        "values": why.values,
        **_reasoning_document(why.model.aggregation, why),
    }


@singledispatch
def _reasoning(aggregation: Aggregation, why: Explanation, certainty: str) -> Document:
    """Show how the rules led to the prediction."""
    raise NotImplementedError


@singledispatch
def _reasoning_document(aggregation: Aggregation, why: Explanation) -> dict[str, Any]:
    raise NotImplementedError


@_reasoning.register
def _(aggregation: FirstMatch, why: Explanation, certainty: str) -> Document:
    rules, rule = why.model.rules, why.model.with_default[why.fired[0]]
    report: list[Line | Grid] = [Line("")]
    if rule.conditions:
        rows = [[str(condition), _cell(why, condition.attribute)] for condition in rule.conditions]
        report += [Line(f"Rule {why.rule} fired{certainty}: {rule}"), Line("")]
        report.append(Grid(["Condition", "This row"], "<<", rows))
    else:
        report.append(Line(f"No rule matched, so the default applies{certainty}."))
    if earlier := _earlier(why):
        rows = [
            [str(at + 1), str(rules[at].head), str(c), _cell(why, c.attribute)] for at, c in earlier
        ]
        report += [Line(""), Line("Earlier rules that did not fire", "bold")]
        report.append(Grid(["#", "Then", "Stopped by", "This row"], "><<<", rows))
    if disagreeing := _disagreeing(why):
        report += [Line(""), Line("Later rules that would have disagreed", "bold")]
        report.append(
            Grid(["#", "Rule"], "><", [[str(at + 1), str(rules[at])] for at in disagreeing])
        )
    elif rule.conditions and not why.model.is_numeric:
        report += [Line(""), Line("No later rule disagrees.")]
    return report


@_reasoning_document.register
def _(aggregation: FirstMatch, why: Explanation) -> dict[str, Any]:
    rules = why.model.rules
    return {
        "conditions": list(
            map(condition_document, why.model.with_default[why.fired[0]].conditions)
        ),
        "earlier": [
            {
                "rule": at + 1,
                **rules[at].head.json_fields(),
                "stopped_by": condition_document(condition),
            }
            for at, condition in _earlier(why)
        ],
        "disagreeing": [{"rule": at + 1, **rule_document(rules[at])} for at in _disagreeing(why)],
    }


@_reasoning.register
def _(aggregation: BinaryCard, why: Explanation, certainty: str) -> Document:
    score = why.outputs["score"]
    rows = [*_lines(why), ["", "(score)", "", f"{score:+}"]]
    grid = Grid(["#", "IF", "This row", "Points"], "><<>", rows)
    return [Line(""), grid, Line(""), Line(f"The score is {score}{certainty}.", "bold")]


@_reasoning.register
def _(aggregation: MulticlassCard, why: Explanation, certainty: str) -> Document:
    model, size = why.model, len(why.model.with_default)
    firing = Firing(np.zeros(1, int), size, np.isin(np.arange(size), why.fired)[:, None])
    totals = aggregation.totals(model.with_default, model.target, firing)[:, 0]
    leaders = [(model.classes[at], totals[at]) for at in (-totals).argsort(kind="stable")[:5]]
    lines = [line for line in _lines(why) if line[-1] != "no"]
    return [
        Line(""),
        Grid(["#", "IF", "This row", "Points"], "><<<", lines),
        Line(""),
        Grid(["Class", "Total"], "<>", [[word(label), f"{total:+}"] for label, total in leaders]),
        Line(""),
        Line(f"{word(why.prediction)} has the highest total{certainty}.", "bold"),
    ]


@_reasoning.register
def _(aggregation: NumericCard, why: Explanation, certainty: str) -> Document:
    model, amounts = why.model, []
    for at in aggregation.reading_order(model.with_default):
        rule = model.with_default[at]
        amounts.append(
            (at in why.fired) * rule.amount * (why.slopes[rule.slope.column] if rule.slope else 1)
        )

    def signed(amount: float) -> str:
        return "+" * (amount >= 0) + format_number(round(amount, model.decimals))

    rows = [
        [*line, "" if line[-1] == "no" else signed(amount)]
        for line, amount in zip(_lines(why), amounts, strict=True)
    ]
    rows.append(["", "(total)", "", "", signed(sum(amounts))])
    notes = [
        Line(f"{word(name)} counts as {format_number(value)} here.")
        for name, value in why.slopes.items()
        if why.values[name] is None or value in model.slopes[name][1:3]
    ]
    result = Line(f"The prediction is {format_number(why.prediction)}{certainty}.", "bold")
    return [
        Line(""),
        Grid(["#", "IF", "This row", "THEN", "Adds"], "><<<>", rows),
        Line(""),
        *notes,
        result,
    ]


def _lines(why: Explanation) -> list[list[str]]:
    """Return each line of a scorecard with the row's cells, and its head or else "no"."""
    rows = [["", "(start)", "", str(why.model.default.head)]]
    for number, (rule, failed) in enumerate(zip(why.model.rules, why.stopped_by, strict=True), 1):
        names = [c.attribute for c in ([failed] if failed else rule.conditions)]
        names += [rule.slope.column] if rule.slope and not failed else []
        cells = ", ".join(_cell(why, name) for name in dict.fromkeys(names))
        rows.append(
            [str(number), rule.premise or "(always)", cells, "no" if failed else str(rule.head)]
        )
    return rows


@_reasoning_document.register
def _(aggregation: Additive, why: Explanation) -> dict[str, Any]:
    model = why.model
    return {
        "sum": [
            {"rule": model.number(at), **rule_document(model.with_default[at])} for at in why.fired
        ]
    }


def _earlier(why: Explanation) -> list[tuple[int, Condition]]:
    """Return the rules above the one that fired, each with its first failing condition."""
    return [(at, c) for at, c in enumerate(why.stopped_by[: why.fired[0]]) if c]


def _disagreeing(why: Explanation) -> list[int]:
    """Return the later rules that match too, and name another class."""
    matching = [at for at, failed in enumerate(why.stopped_by) if not failed]
    return [at for at in matching if why.model.rules[at].label not in ("", why.prediction)]


def _cell(why: Explanation, name: str) -> str:
    text = why.values[name]
    return "(missing)" if text is None else word(text)
