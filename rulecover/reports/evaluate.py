"""The reports of `evaluate`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulecover.assessing.tally import Confusion
from rulecover.assessing.validation import Evaluation
from rulecover.reports.drawing.document import Document, Grid, Line, amount, bar, percent
from rulecover.rules.conditions import word
from rulecover.rules.rulelist import plain

WIDEST_MATRIX = 30


def evaluation_report(result: Evaluation) -> Document:
    confusion = result.confusion
    kappa = "-" if confusion.kappa is None else f"{confusion.kappa:.3f}"
    per_class = [
        [word(s.label), amount(s.rows), *map(percent, (s.precision, s.recall, s.f1))]
        for s in confusion.per_class
    ]
    size = f"{amount(result.mean_rules)} rules, {amount(result.mean_conditions)} conditions"
    return [
        Line(f"{result.algorithm}, {result.method}, {amount(confusion.rows)} rows", "bold"),
        Line(""),
        Line(f"Accuracy           {percent(result.accuracy)} (95% interval {_interval(result)})"),
        Line(f"Majority baseline  {percent(confusion.baseline)}"),
        Line(f"Balanced accuracy  {percent(confusion.balanced_accuracy)}"),
        Line(f"Kappa              {kappa}"),
        Line(f"List size          {size}"),
        Line(""),
        Grid(["Class", "Rows", "Precision", "Recall", "F1"], "<>>>>", per_class),
        Line(""),
        confusion_grid(confusion),
    ]


def confusion_grid(confusion: Confusion) -> Grid:
    """The matrix; or, where that would be too wide to read, its largest mistakes."""
    names, matrix = [word(label) for label in confusion.classes], confusion.matrix
    if len(names) <= WIDEST_MATRIX:
        rows = [[name, *map(amount, row)] for name, row in zip(names, matrix.tolist(), strict=True)]
        return Grid(["Actual \\ predicted", *names], "<" + ">" * len(names), rows)
    wrong = matrix - np.diag(matrix.diagonal())
    worst = (-wrong).argsort(axis=None, kind="stable")[:WIDEST_MATRIX].tolist()
    cells = [divmod(cell, len(names)) for cell in worst]
    rows = [[names[a], names[p], amount(wrong[a, p])] for a, p in cells if wrong[a, p]]
    return Grid(["Actual", "Most often mistaken for", "Rows"], "<<>", rows)


def comparison_report(results: Sequence[Evaluation]) -> Document:
    rows = [
        [r.algorithm, *_figures(r), _interval(r), percent(r.confusion.balanced_accuracy)]
        for r in results
    ]
    titles = ["Algorithm", "Rules", "Conditions", "Accuracy", "95% interval", "Balanced"]
    return [*_heading("Algorithms compared", results[0]), Grid(titles, "=>>>>>", rows)]


def tradeoff_report(results: Sequence[Evaluation]) -> Document:
    floor = min(results[0].confusion.baseline, *(result.accuracy for result in results))
    room = max(result.accuracy for result in results) - floor or 1
    rows = [
        [str(r.max_rules or "no limit"), *_figures(r), bar((r.accuracy - floor) / room)]
        for r in results
    ]
    titles = ["--max-rules", "Rules", "Conditions", "Accuracy", f"Gain over {percent(floor)}"]
    return [*_heading("Accuracy against size", results[0]), Grid(titles, ">>>>=", rows)]


def _heading(title: str, result: Evaluation) -> list[Line]:
    baseline = percent(result.confusion.baseline)
    return [Line(f"{title}: {result.method}, majority baseline {baseline}", "bold"), Line("")]


def _figures(result: Evaluation) -> list[str]:
    return [amount(result.mean_rules), amount(result.mean_conditions), percent(result.accuracy)]


def _interval(result: Evaluation) -> str:
    return " to ".join(map(percent, result.confusion.interval))


def evaluation_document(result: Evaluation) -> dict[str, Any]:
    confusion = result.confusion
    return {
        "algorithm": result.algorithm,
        "method": result.method,
        "rows": confusion.rows,
        "accuracy": result.accuracy,
        "interval": confusion.interval,
        "baseline": confusion.baseline,
        "balanced_accuracy": confusion.balanced_accuracy,
        "kappa": confusion.kappa,
        "max_rules": result.max_rules,
        "mean_rules": result.mean_rules,
        "mean_conditions": result.mean_conditions,
        "classes": confusion.classes,
        "confusion": [list(map(plain, row)) for row in confusion.matrix.tolist()],
        "per_class": [
            {
                "class": s.label,
                "rows": s.rows,
                "precision": s.precision,
                "recall": s.recall,
                "f1": s.f1,
            }
            for s in confusion.per_class
        ],
    }
