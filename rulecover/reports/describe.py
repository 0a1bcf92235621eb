"""Lay out the result of `describe`, as a report and as JSON."""

from heapq import nlargest
from typing import Any

from rulecover.errors import plural
from rulecover.evaluation.describe import ColumnDescription, Description
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line, amount, bar, decimal, percent
from rulecover.reports.notebook import Displayed
from rulecover.table.column import format_quantity
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number

MAX_VALUES = 4
MAX_CLASSES = 30


class DescribeResult(Description, Displayed):
    """What `rulecover.describe` returns."""

    def report(self) -> Document:
        return description_report(self)

    def json_document(self) -> dict[str, Any]:
        return description_document(self)


def description_report(description: Description) -> Document:
    size = f"{plural(description.rows, 'row')}, {plural(len(description.columns), 'column')}"
    if description.weight != description.rows:
        size += f", standing for {amount(description.weight)}"
    rows = [
        [word(s.column.name), _kind(s, description.target), amount(s.missing), _values(s)]
        for s in description.columns
    ]
    report: list[Line | Grid] = [Line(f"{description.name}: {size}", "bold"), Line("")]
    grid = Grid(["Column", "Kind", "Missing", "Values"], "<=><", rows)
    if any(summary.information_value is not None for summary in description.columns):
        values = [[decimal(summary.information_value)] for summary in description.columns]
        grid = grid.extended(["Information value"], ">", values)
    report.append(grid)
    if classes := description.classes:
        total, most = sum(classes.values()), max(classes.values())
        shown = nlargest(MAX_CLASSES, classes.items(), key=lambda item: item[1])
        rows = [[word(c), amount(n), percent(n / total), bar(n / most)] for c, n in shown]
        if len(classes) > MAX_CLASSES:
            rows.append([f"({len(classes) - MAX_CLASSES:,} more)", "", "", ""])
        report += [Line(""), Grid([word(description.target), "Rows", "Share", ""], "<>>=", rows)]
    if classes and description.contradictory_rows is not None:
        contradictory = amount(description.contradictory_rows)
        report += [
            Line(""),
            Line(f"Contradictory rows (same values, another class): {contradictory}"),
        ]
    return report


def _kind(summary: ColumnDescription, target: str) -> str:
    role = ", target" if summary.column.name == target else ", identifier" * summary.identifier
    return ("ordered" if _is_ordered(summary) else summary.column.kind) + role


def _is_ordered(summary: ColumnDescription) -> bool:
    return isinstance(summary.column.format, LabelFormat) and summary.column.format.ordered


def _values(summary: ColumnDescription) -> str:
    if summary.missing is None:
        return "too many to count"
    if summary.column.kind != "nominal":
        return " to ".join(x if isinstance(x, str) else format_number(x) for x in _span(summary))
    if _is_ordered(summary):
        return " < ".join(map(word, summary.column.labels))
    values = summary.values
    seen = len(values) - list(values.values()).count(0)
    common = [(x, values[x]) for x in nlargest(min(seen, MAX_VALUES), values, values.__getitem__)]
    shown = [f"{word(label[:30] + '...' * (len(label) > 30))} ({amount(n)})" for label, n in common]
    return f"{seen:,} distinct: " + ", ".join(shown + ["..."] * (seen > MAX_VALUES))


def _span(summary: ColumnDescription) -> list[str | float]:
    format = summary.column.format
    if format.kind == "numeric" or isinstance(format, LabelFormat):
        return list(summary.span or ())
    return [format_quantity(format.value(end)) for end in summary.span or ()]


def description_document(description: Description) -> dict[str, Any]:
    columns = []
    for summary in description.columns:
        record: dict[str, Any] = {"name": summary.column.name, "kind": summary.column.kind}
        record |= {"missing": summary.missing, "identifier": summary.identifier}
        record["information_value"] = summary.information_value
        if summary.column.kind == "nominal":
            record |= {"values": summary.values} | (
                {"ordered": True} if _is_ordered(summary) else {}
            )
        else:
            record["min"], record["max"] = _span(summary) or (None, None)
        columns.append(record)
    return {
        "rows": description.rows,
        "weight": description.weight,
        "columns": columns,
        "target": description.target,
        "classes": description.classes,
        "contradictory_rows": description.contradictory_rows,
    }
