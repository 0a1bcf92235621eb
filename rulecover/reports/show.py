"""A model as `learn`, `show` and `recount` print it: as a report, or as CSV."""

from collections.abc import Callable
from typing import Any

from rulecover.errors import plural
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel, RiskList, Scorecard
from rulecover.model.rulelist import RuleList
from rulecover.model.words import word
from rulecover.reports.csv_output import csv_cell
from rulecover.reports.document import Document, Line
from rulecover.reports.models.class_list import class_list_report
from rulecover.reports.models.odds import risk_list_report, scorecard_report
from rulecover.table.formats.numbers import format_number

_REPORTS: dict[type[RuleModel], Callable[[Any], Document]] = {
    RuleList: class_list_report,
    RiskList: risk_list_report,
    Scorecard: scorecard_report,
}


def rules_report(model: RuleModel) -> Document:
    return [Line(headline(model), "bold"), Line(""), *_REPORTS[type(model)](model)]


def title(model: RuleModel) -> str:
    subject = str(model.question or word(model.target))
    if not isinstance(model, OddsModel):
        return f"Rules for {subject}"
    event = (
        subject
        if model.question and model.positive == "yes"
        else f"{subject} = {word(model.positive)}"
    )
    return f"{model.kind.capitalize()} for {event}"


def headline(model: RuleModel) -> str:
    size = f"{plural(len(model.rules), 'rule')}, {plural(model.condition_count, 'condition')}"
    size += f", {model.terms:,} terms" * (model.terms > model.condition_count)
    origin = model.algorithm or "hand-written"
    origin += ", edited" * bool(model.reference and not model.is_counted)
    return f"{title(model)}: {size} ({origin})"


def rules_csv(model: RuleModel, *, raw: bool) -> str:
    header = "rule,conditions,class,covered,correct,accuracy,covered_alone,correct_alone"
    figures_of_kind = [
        key for key in ("probability", "points") if getattr(model.default, key) is not None
    ]
    lines = [",".join([header, *figures_of_kind])]
    for position, rule in enumerate(model.with_default):
        numbers: list[float | None] = [None] * 5
        if counts := rule.counts:
            accuracy = counts.accuracy and round(counts.accuracy, 6)
            numbers = [counts.covered, counts.correct, accuracy, *(counts.alone or (None, None))]
        numbers += [figure for figure in (rule.probability, rule.points) if figure is not None]
        texts = [csv_cell(text, raw=raw) for text in (rule.premise, rule.label)]
        figures = ["" if number is None else format_number(number) for number in numbers]
        lines.append(",".join([str(model.number(position)), *texts, *figures]))
    return "\n".join(lines) + "\n"
