"""The reports of `evaluate`."""

from collections.abc import Sequence
from typing import Any

from rulecover.assessing.confusion import Confusion
from rulecover.assessing.evaluation import Evaluation
from rulecover.errors import plural
from rulecover.model.ranking import Ranking
from rulecover.model.rule import round_count
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line, amount, bar, decimal, percent, times
from rulecover.reports.held_out import records_of, tables_of

WIDEST_MATRIX = 30


def evaluation_report(result: Evaluation) -> Document:
    if result.compare:
        return _comparison(result.compare)
    if result.tradeoff:
        return _tradeoff(result.tradeoff)
    confusion = result.confusion
    per_class = [
        [word(s.label), amount(s.rows), *map(percent, (s.precision, s.recall, s.f1))]
        for s in confusion.per_class
    ]
    heading = f"{result.algorithm}, {result.method}, {plural(confusion.rows, 'row')}"
    heading += f"; positive is {word(result.positive)}" if result.positive is not None else ""
    grids = [
        Grid(["Class", "Rows", "Precision", "Recall", "F1"], "<>>>>", per_class),
        confusion_grid(confusion),
        *tables_of(result),
    ]
    lines = [Line(f"{name:19}{value}") for name, value in _summary(result)]
    return [
        Line(heading, "bold"),
        Line(""),
        *lines,
        *(x for grid in grids for x in (Line(""), grid)),
    ]


def _summary(result: Evaluation) -> list[tuple[str, str]]:
    """The measure that suits the model comes first."""
    confusion, weighted = result.confusion, result.weighted
    classes = [
        ("Accuracy", f"{percent(result.accuracy)} (95% interval {_interval(result)})"),
        ("Majority baseline", percent(confusion.baseline)),
        ("Balanced accuracy", percent(confusion.balanced_accuracy)),
        ("Kappa", decimal(confusion.kappa)),
    ]
    if weighted:
        baseline = percent(weighted.confusion.baseline)
        classes.insert(
            2, ("Weighted accuracy", f"{percent(weighted.accuracy)} (baseline {baseline})")
        )
    ranks = []
    if result.ranking and result.auc is not None:
        rate = result.ranking.rate
        unskilled = Ranking.of([(rate, rate, 1)]).log_loss
        ranks = [
            ("AUC", f"{decimal(result.auc)} (baseline 0.500)"),
            *([("Weighted AUC", decimal(weighted.auc))] if weighted else []),
            (
                "Average precision",
                f"{decimal(result.average_precision)} (baseline {decimal(rate)})",
            ),
            ("Lift in top 10%", times(result.lift_at_10)),
            ("Log loss", f"{decimal(result.log_loss)} (baseline {decimal(unskilled)})"),
        ]
    sizes = {"rule": result.mean_rules, "condition": result.mean_conditions}
    sizes |= {"term": result.mean_terms} if result.mean_terms > result.mean_conditions else {}
    size = ", ".join(plural(round(number, 1), noun) for noun, number in sizes.items())
    return [*(ranks + classes if result.gives_odds else classes + ranks), ("List size", size)]


def confusion_grid(confusion: Confusion) -> Grid:
    """The matrix; or, where that would be too wide to read, its largest mistakes."""
    names, matrix = [word(label) for label in confusion.classes], confusion.matrix
    if len(names) <= WIDEST_MATRIX:
        rows = [[name, *map(amount, row)] for name, row in zip(names, matrix.tolist(), strict=True)]
        return Grid(["Actual \\ predicted", *names], "<" + ">" * len(names), rows)
    mistakes = confusion.commonest_mistakes(WIDEST_MATRIX)
    rows = [[word(actual), word(said), amount(count)] for actual, said, count in mistakes]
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
    titles = ["Algorithm", "Rules", "Terms", "Accuracy", "95% interval", "Balanced"]
    if any(result.auc is not None for result in results):
        titles += ["AUC", "AP"]
        rows = [
            [*row, decimal(r.auc), decimal(r.average_precision)]
            for row, r in zip(rows, results, strict=True)
        ]
    baseline = percent(results[-1].confusion.baseline)
    heading = f"Algorithms compared: {results[0].method}, majority baseline {baseline}"
    return [Line(heading, "bold"), Line(""), Grid(titles, "=".ljust(len(titles), ">"), rows)]


def _tradeoff(results: Sequence[Evaluation]) -> Document:
    name, _, baseline = results[-1].headline
    values = [result.headline.value for result in results]
    floor, shown = min(baseline, *values), decimal if "AUC" in name else percent
    rows = [
        [
            str(r.max_rules or "no limit"),
            f"{r.price or 1:g}",
            *_sizes(r),
            shown(value),
            bar((value - floor) / (max(values) - floor or 1)),
        ]
        for r, value in zip(results, values, strict=True)
    ]
    titles = ["--max-rules", "--price", "Rules", "Terms", name, f"Gain over {shown(floor)}"]
    heading = f"{name} against size: {results[0].method}, baseline {shown(baseline)}"
    return [Line(heading, "bold"), Line(""), Grid(titles, ">>>>>=", rows)]


def _sizes(result: Evaluation) -> list[str]:
    return [amount(result.mean_rules), amount(result.mean_terms)]


def _interval(result: Evaluation) -> str:
    return " to ".join(map(percent, result.interval))


def evaluation_document(result: Evaluation) -> dict[str, Any]:
    confusion = result.confusion
    series = {"compare": result.compare, "tradeoff": result.tradeoff}
    return {
        "algorithm": result.algorithm,
        "method": result.method,
        "rows": confusion.rows,
        "accuracy": result.accuracy,
        "interval": result.interval,
        "sample_rows": result.sample_rows,
        "baseline": confusion.baseline,
        "balanced_accuracy": confusion.balanced_accuracy,
        "kappa": confusion.kappa,
        "weighted_accuracy": result.weighted.accuracy if result.weighted else None,
        "max_rules": result.max_rules,
        "price": result.price,
        "mean_rules": result.mean_rules,
        "mean_conditions": result.mean_conditions,
        "mean_terms": result.mean_terms,
        "classes": confusion.classes,
        "confusion": [list(map(round_count, row)) for row in confusion.matrix.tolist()],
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
        **records_of(result),
        **{key: list(map(evaluation_document, runs)) for key, runs in series.items() if runs},
    }
