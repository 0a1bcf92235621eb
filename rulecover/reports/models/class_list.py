"""A list of classes as a report."""

from collections import Counter
from itertools import cycle

from rulecover.model.model import RuleModel
from rulecover.model.rule import Counts
from rulecover.model.rulelist import RuleList
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line, amount, percent

CLASS_STYLES = ("cyan", "magenta", "green", "yellow", "blue", "red")


def class_list_report(model: RuleList) -> Document:
    style_of = dict(zip(model.classes, cycle(CLASS_STYLES)))
    spelled = {label: word(label) for label in model.classes}
    has_counts = any(rule.counts for rule in model.with_default)
    rows = [
        [
            str(number) if rule.conditions else "",
            rule.premise or "(default)",
            spelled[rule.label],
            *(_count_cells(rule.counts) if has_counts else ()),
        ]
        for number, rule in enumerate(model.with_default, 1)
    ]
    width = len(rows[0])
    titles = ["#", "IF", "THEN", "Covers", "Right", "Accuracy", "Alone"][:width]
    styles = [style_of[rule.label] for rule in model.with_default]
    report: list[Line | Grid] = []
    report.append(Grid(titles, "><<>>>>"[:width], rows, styles, 2))
    if not (model.rows and model.reference):
        return report
    # Before counts had seals, --balance scaled them.
    noun = (
        "rows, balanced by class" if model.settings.get("balance") and not model.sealed else "rows"
    )
    right = amount(model.reference.right)
    summary = f"{percent(model.accuracy)} ({right} of {amount(model.rows)} {noun})"
    if model.reference.baseline:
        summary += f"; majority baseline {percent(model.reference.baseline)}"
    title = "Recorded accuracy, unless edited since" if model.caveat() else "Training accuracy"
    return [
        *report,
        Line(""),
        _class_grid(model, style_of),
        Line(""),
        Line(f"{title}: {summary}", "bold"),
    ]


def _count_cells(counts: Counts | None) -> list[str]:
    if counts is None:
        return ["-", "-", "-", ""]
    alone = f"{amount(counts.alone[1])}/{amount(counts.alone[0])}" if counts.alone else ""
    return [amount(counts.covered), amount(counts.correct), percent(counts.accuracy), alone]


def _class_grid(model: RuleModel, style_of: dict[str, str]) -> Grid:
    """Coverage is the share of a class's rows that its own rules take; the default is apart."""
    rules = Counter(rule.label for rule in model.rules)
    total, by_rules = dict.fromkeys(model.classes, 0.0), dict.fromkeys(model.classes, 0.0)
    by_default = dict.fromkeys(model.classes, 0.0)
    for rule in model.with_default:
        if rule.counts:
            (by_rules if rule.conditions else by_default)[rule.label] += rule.counts.correct
            for label, weight in [(rule.label, rule.counts.correct), *rule.counts.wrong]:
                total[label] = total.get(label, 0) + weight
    rows = [
        [
            word(label),
            amount(rules[label]),
            amount(total[label]),
            amount(by_rules[label]),
            percent(by_rules[label] / total[label] if total[label] else None),
            percent((by_rules[label] + by_default[label]) / total[label] if total[label] else None),
        ]
        for label in model.classes
    ]
    titles = ["Class", "Rules", "Rows", "Covered", "Coverage", "Recall"]
    return Grid(titles, "<>>>>>", rows, list(style_of.values()))
