"""The reports of `evaluate`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulecover.assessing.confusion import Confusion
from rulecover.assessing.evaluation import Evaluation
from rulecover.errors import counted
from rulecover.reports.drawing.document import Document, Grid, Line, amount, bar, percent
from rulecover.rules.rule import plain
from rulecover.rules.words import word

WIDEST_MATRIX = 30


def evaluation_report(result: Evaluation) -> Document:
    if result.compare:
        return _comparison(result.compare)
    if result.tradeoff:
        return _tradeoff(result.tradeoff)
    confusion = result.confusion
    kappa = "-" if confusion.kappa is None else f"{confusion.kappa:.3f}"
    per_class = [
        [word(s.label), amount(s.rows), *map(percent, (s.precision, s.recall, s.f1))]
        for s in confusion.per_class
    ]
    sizes = {"rule": result.mean_rules, "condition": result.mean_conditions}
    sizes |= {"term": result.mean_terms} if result.mean_terms > result.mean_conditions else {}
    size = ", ".join(counted(round(number, 1), noun) for noun, number in sizes.items())
    weighted = [
        Line(f"Weighted accuracy  {percent(c.accuracy)} (majority baseline {percent(c.baseline)})")
        for c in filter(None, [result.weighted])
    ]
    return [
        Line(f"{result.algorithm}, {result.method}, {counted(confusion.rows, 'row')}", "bold"),
        Line(""),
        Line(f"Accuracy           {percent(result.accuracy)} (95% interval {_interval(result)})"),
        Line(f"Majority baseline  {percent(confusion.baseline)}"),
        *weighted,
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


def _comparison(results: Sequence[Evaluation]) -> Document:
    rows = [
        [
            r.algorithm,
            *_sizes(r),
            percent(r.accuracy),
            _interval(r),
            percent(r.confusion.balanced_accuracy),
        ]
        for r in results
    ]
    titles = ["Algorithm", "Rules", "Conditions", "Accuracy", "95% interval", "Balanced"]
    baseline = percent(results[0].confusion.baseline)
    heading = f"Algorithms compared: {results[0].method}, majority baseline {baseline}"
    return [Line(heading, "bold"), Line(""), Grid(titles, "=>>>>>", rows)]


def _tradeoff(results: Sequence[Evaluation]) -> Document:
    name, _, baseline = results[0].headline
    values = [result.headline.value for result in results]
    floor = min(baseline, *values)
    rows = [
        [
            str(r.max_rules or "no limit"),
            *_sizes(r),
            percent(value),
            bar((value - floor) / (max(values) - floor or 1)),
        ]
        for r, value in zip(results, values, strict=True)
    ]
    titles = ["--max-rules", "Rules", "Conditions", name, f"Gain over {percent(floor)}"]
    heading = f"{name} against size: {results[0].method}, baseline {percent(baseline)}"
    return [Line(heading, "bold"), Line(""), Grid(titles, ">>>>=", rows)]


def _sizes(result: Evaluation) -> list[str]:
    return [amount(result.mean_rules), amount(result.mean_conditions)]


def _interval(result: Evaluation) -> str:
    return " to ".join(map(percent, result.confusion.interval))


def evaluation_document(result: Evaluation) -> dict[str, Any]:
    confusion = result.confusion
    series = {"compare": result.compare, "tradeoff": result.tradeoff}
    return {
        "algorithm": result.algorithm,
        "method": result.method,
        "rows": confusion.rows,
        "accuracy": result.accuracy,
        "interval": confusion.interval,
        "baseline": confusion.baseline,
        "balanced_accuracy": confusion.balanced_accuracy,
        "kappa": confusion.kappa,
        "weighted_accuracy": result.weighted and result.weighted.accuracy,
        "max_rules": result.max_rules,
        "mean_rules": result.mean_rules,
        "mean_conditions": result.mean_conditions,
        "mean_terms": result.mean_terms,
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
        **{key: list(map(evaluation_document, runs)) for key, runs in series.items() if runs},
    }
