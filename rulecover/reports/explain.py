"""Lay out the result of `explain`, as a report and as JSON."""

from functools import singledispatch
from typing import Any

from rulecover.evaluation.explain import Explanation
from rulecover.model.aggregations import Additive, Aggregation, FirstMatch
from rulecover.model.conditions import Condition
from rulecover.model.storage.json_writer import condition_document, rule_document
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line
from rulecover.reports.notebook import Displayed
from rulecover.reports.targets import target_view


class ExplainResult(Explanation, Displayed):
    """What `rulecover.explain` returns."""

    def report(self) -> Document:
        return explanation_report(self)

    def json_document(self) -> dict[str, Any]:
        return explanation_document(self)


def explanation_report(why: Explanation) -> Document:
    target = why.model.target
    headline = f"Row {why.row} ({why.place}): {word(target.name)} = {word(why.prediction)}"
    report = [Line(headline, "bold")]
    if why.actual:
        subject = f"{word(target.column)} is " if target.condition else ""
        report.append(Line(f"The file says {subject}{word(why.actual)}."))
    certainty = target_view(why.model).certainty(why.outputs)
    return [*report, *_reasoning(why.model.aggregation, why, f", {certainty}" if certainty else "")]


def explanation_document(why: Explanation) -> dict[str, Any]:
    return {
        "row": why.row,
        **{name: getattr(why.outputs, name) for name in why.model.outputs},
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
    rules, rule = why.model.rules, why.model.combine(why.fired)
    report: list[Line | Grid] = [Line("")]
    if rule.conditions:
        rows = [[str(condition), _cell(why, condition)] for condition in rule.conditions]
        report += [Line(f"Rule {why.rule} fired{certainty}: {rule}"), Line("")]
        report.append(Grid(["Condition", "This row"], "<<", rows))
    else:
        report.append(Line(f"No rule matched, so the default applies{certainty}."))
    if earlier := _earlier(why):
        rows = [[str(at + 1), str(rules[at].head), str(c), _cell(why, c)] for at, c in earlier]
        report += [Line(""), Line("Earlier rules that did not fire", "bold")]
        report.append(Grid(["#", "Then", "Stopped by", "This row"], "><<<", rows))
    if disagreeing := _disagreeing(why):
        report += [Line(""), Line("Later rules that would have disagreed", "bold")]
        report.append(
            Grid(["#", "Rule"], "><", [[str(at + 1), str(rules[at])] for at in disagreeing])
        )
    elif rule.conditions:
        report += [Line(""), Line("No later rule disagrees.")]
    return report


@_reasoning_document.register
def _(aggregation: FirstMatch, why: Explanation) -> dict[str, Any]:
    rules = why.model.rules
    return {
        "conditions": list(map(condition_document, why.model.combine(why.fired).conditions)),
        "earlier": [
            {"rule": at + 1, "class": rules[at].label, "stopped_by": condition_document(condition)}
            for at, condition in _earlier(why)
        ],
        "disagreeing": [{"rule": at + 1, **rule_document(rules[at])} for at in _disagreeing(why)],
    }


@_reasoning.register
def _(aggregation: Additive, why: Explanation, certainty: str) -> Document:
    rows = [["", "(start)", "", str(why.model.default.head)]]
    for number, (rule, failed) in enumerate(zip(why.model.rules, why.stopped_by, strict=True), 1):
        tested = {c.feature: c for c in ([failed] if failed else rule.conditions)}.values()
        cells = ", ".join(_cell(why, condition) for condition in tested)
        rows.append([str(number), rule.premise, cells, "no" if failed else str(rule.head)])
    rows.append(["", "(score)", "", f"{why.outputs.score:+}"])
    grid = Grid(["#", "IF", "This row", "Points"], "><<>", rows)
    return [Line(""), grid, Line(""), Line(f"The score is {why.outputs.score}{certainty}.", "bold")]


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
    return [at for at in matching if why.model.rules[at].label != why.prediction]


def _cell(why: Explanation, condition: Condition) -> str:
    text = why.values[condition.attribute]
    return "(missing)" if text is None else word(text)
