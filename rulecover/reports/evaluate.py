"""Lay out the result of `evaluate`, as a report and as JSON."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from rulecover.errors import plural
from rulecover.evaluation.results import Evaluation
from rulecover.model.metrics import ClassScore, Confusion, Metric, Performance, Ranking
from rulecover.model.model import RuleModel
from rulecover.model.residuals import spelled_amount
from rulecover.model.rule import round_count
from rulecover.model.targets import Numeric
from rulecover.model.words import word
from rulecover.reports.document import (
    Document,
    Grid,
    Line,
    amount,
    bar,
    decimal,
    metric_text,
    percent,
    times,
)
from rulecover.reports.notebook import Displayed

WIDEST_MATRIX = 30

Record = dict[str, Any]
MAX_ROWS = 30
_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "top": ("Top", "{:.0%}".format),
    "caught": ("Caught", percent),
    "lift": ("Lift", times),
    "predicted": ("Predicted in this tenth", percent),
    "observed": ("Observed", percent),
    "rule": ("#", str),
    "text": ("On held-out rows", str),
    "group": ("Group", word),
    "rows": ("Rows", amount),
    "rate": ("Rate", percent),
    "flagged": ("Flagged", percent),
    "accuracy": ("Accuracy", percent),
    "was": ("In training", percent),
    "baseline": ("Baseline", percent),
    "precision": ("Precision", percent),
    "recall": ("Recall", percent),
    "auc": ("AUC", decimal),
    "r2": ("R²", decimal),
    "mae": ("MAE", spelled_amount),
    "mean": ("Mean", spelled_amount),
    "mean_was": ("In training", spelled_amount),
    "mean_prediction": ("Mean prediction", spelled_amount),
}


class EvaluateResult(Evaluation, Displayed):
    """What `rulecover.evaluate` returns."""

    def report(self) -> Document:
        return evaluation_report(self)

    def json_document(self) -> dict[str, Any]:
        return evaluation_document(self)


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
    grids, summary = list(_further_grids(result)), _error_summary(result) or _summary(result)
    if not result.errors:
        by_class = Grid(["Class", "Rows", "Precision", "Recall", "F1"], "<>>>>", per_class)
        grids = [by_class, _confusion_grid(confusion), *grids]
    lines = [Line(f"{name:19}{value}") for name, value in [*summary, ("Model size", _size(result))]]
    return [
        Line(heading, "bold"),
        Line(""),
        *lines,
        *(x for grid in grids for x in (Line(""), grid)),
    ]


def _summary(result: Evaluation) -> list[tuple[str, str]]:
    """Lay out the main figures, starting with the measure that suits the model."""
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
            ("Gini", decimal(result.gini)),
            ("KS", decimal(result.ks)),
            ("Lift in top 10%", times(result.lift_at_10)),
            ("Log loss", f"{decimal(result.log_loss)} (baseline {decimal(unskilled)})"),
        ]
    return ranks + classes if result.metric == Metric.AUC else classes + ranks


def _error_summary(result: Evaluation) -> list[tuple[str, str]]:
    """Lay out the main figures of a numeric target, if it is one."""
    if not result.errors:
        return []
    baseline, lines = _baseline(result), []
    for name, title in (("r2", "R²"), ("mae", "MAE"), ("rmse", "RMSE")):
        shown = decimal if name == "r2" else spelled_amount
        lines.append((title, f"{shown(getattr(result, name))} (baseline {shown(baseline[name])})"))
    if result.weighted:
        lines.insert(1, ("Weighted R²", decimal(result.weighted.r2)))
    if (coverage := _coverage(result)) is not None:
        lines.append(("From low to high", f"{percent(coverage)} of the rows (it should be 90%)"))
    return lines


def _baseline(result: Evaluation) -> dict[str, float | None]:
    """Return the figures of always predicting the mean of the rows that a model was counted on."""
    if result.tested and not result.tested[0].reference:
        return {"r2": 0, "mae": None, "rmse": None}
    folds = (
        own._replace(mae=own.baseline_mae, rmse=own.baseline_rmse) for own in result.errors_by_fold
    )
    unskilled = Performance(result.confusion, (), tuple(folds))
    return {name: unskilled.mean_error(name) for name in ("r2", "mae", "rmse")}


def _coverage(result: Evaluation) -> float | None:
    """Return the share of the rows in their intervals, if a model that has some was tested."""
    target = result.tested[0].target if result.tested else None
    has_interval = isinstance(target, Numeric) and target.interval
    return result.errors.coverage if has_interval and result.errors else None


def _size(result: Evaluation) -> str:
    sizes = {"rule": result.mean_rules, "condition": result.mean_conditions}
    sizes |= {"term": result.mean_terms} if result.mean_terms != result.mean_conditions else {}
    return ", ".join(plural(round(number, 1), noun) for noun, number in sizes.items())


def _confusion_grid(confusion: Confusion) -> Grid:
    """Lay out the confusion matrix, or only its largest mistakes if it would be too wide."""
    names, matrix = [word(label) for label in confusion.classes], confusion.matrix
    if len(names) <= WIDEST_MATRIX:
        rows = [[name, *map(amount, row)] for name, row in zip(names, matrix.tolist(), strict=True)]
        return Grid(["Actual \\ predicted", *names], "<" + ">" * len(names), rows)
    mistakes = confusion.commonest_mistakes(WIDEST_MATRIX)
    rows = [[word(actual), word(said), amount(count)] for actual, said, count in mistakes]
    return Grid(["Actual", "Most often mistaken for", "Rows"], "<<>", rows)


def _comparison(results: Sequence[Evaluation]) -> Document:
    if results[0].errors:
        rows = [
            [r.algorithm, *_sizes(r), decimal(r.r2), *map(spelled_amount, (r.mae, r.rmse))]
            for r in results
        ]
        grid = Grid(["Algorithm", "Rules", "Terms", "R²", "MAE", "RMSE"], "=>>>>>", rows)
        return [Line(f"Algorithms compared: {results[0].method}", "bold"), Line(""), grid]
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
    metric, name, _, baseline = results[-1].headline
    values = [result.headline.value for result in results]
    floor, shown = min(baseline, *values), partial(metric_text, metric)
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
    series = {"compare": result.compare, "tradeoff": result.tradeoff}
    return {
        "algorithm": result.algorithm,
        "method": result.method,
        "rows": result.confusion.rows,
        **(_error_record(result) if result.errors else _class_record(result)),
        "sample_rows": result.sample_rows,
        "max_rules": result.max_rules,
        "price": result.price,
        "mean_rules": result.mean_rules,
        "mean_conditions": result.mean_conditions,
        "mean_terms": result.mean_terms,
        **_further_records(result),
        **{key: list(map(evaluation_document, runs)) for key, runs in series.items() if runs},
    }


def _error_record(result: Evaluation) -> Record:
    return {
        **{name: getattr(result, name) for name in ("r2", "mae", "rmse")},
        **{f"baseline_{name}": value for name, value in _baseline(result).items()},
        "weighted_r2": result.weighted and result.weighted.r2,
        "coverage": _coverage(result),
    }


def _class_record(result: Evaluation) -> Record:
    confusion = result.confusion
    return {
        "accuracy": result.accuracy,
        "interval": result.interval,
        "baseline": confusion.baseline,
        "balanced_accuracy": confusion.balanced_accuracy,
        "kappa": confusion.kappa,
        "weighted_accuracy": result.weighted.accuracy if result.weighted else None,
        "classes": confusion.classes,
        "confusion": [list(map(round_count, row)) for row in confusion.matrix.tolist()],
        "per_class": [
            dict(zip(("class", *ClassScore._fields[1:]), score, strict=True))
            for score in confusion.per_class
        ],
    }


def _further_records(result: Evaluation) -> Record:
    """Return what JSON has beyond the confusion matrix and its measures."""
    document: Record = {}
    if result.positive is not None:
        measures = ("positive", "auc", "gini", "ks", "average_precision", "lift_at_10", "log_loss")
        document |= {key: getattr(result, key) for key in measures} | {"gains": _gains(result)}
    if result.tested:
        document["per_rule"] = _rules(*result.tested)
    if result.groups:
        document["by"] = [
            _group(label, group, result.positive) for label, group in result.groups.items()
        ]
    return document | {"importance": result.importance}


def _further_grids(result: Evaluation) -> Iterator[Grid]:
    document = _further_records(result)
    for key in ("gains", "per_rule", "by") if result.metric == Metric.AUC else ("per_rule", "by"):
        if records := document.get(key):
            titles = [_COLUMNS[name][0] for name in records[0]]
            rows = [[_COLUMNS[name][1](value) for name, value in r.items()] for r in records]
            alignment = "".join("<" if name in ("text", "group") else ">" for name in records[0])
            yield Grid(titles, alignment, _cut_short(rows) if key == "per_rule" else rows)
    if losses := result.importance:
        most = max(*losses.values(), 1e-9)
        title, shown = result.metric.title, partial(metric_text, result.metric)
        rows = [
            [word(name), shown(loss), bar(max(loss, 0) / most)] for name, loss in losses.items()
        ]
        yield Grid(["Column", f"{title} lost without it", ""], "<>=", _cut_short(rows))


def _cut_short(rows: list[list[str]]) -> list[list[str]]:
    if len(rows) <= MAX_ROWS:
        return rows
    more = ["", f"({len(rows) - MAX_ROWS:,} more in JSON)", *[""] * (len(rows[0]) - 2)]
    return [*rows[:MAX_ROWS], more]


def _gains(result: Evaluation) -> list[Record]:
    if result.auc is None or result.ranking is None:
        return []
    predicted, observed = (rates.tolist() for rates in result.ranking.deciles())
    return [
        {
            "top": top,
            "caught": (caught := result.recall_at(top) or 0),
            "lift": caught / top,
            "predicted": p,
            "observed": o,
        }
        for top, p, o in zip(
            (tenth / 10 for tenth in range(1, 11)), predicted, observed, strict=True
        )
    ]


def _rules(trained: RuleModel, tested: RuleModel) -> list[Record]:
    """Return each rule's figures on the held-out rows, beside those that it had in training."""
    target, pairs = tested.target, zip(trained.with_default, tested.with_default, strict=True)
    return [
        {
            "rule": tested.number(at),
            "text": str(now),
            "rows": now.counts.covered if now.counts else 0,
            target.hit_rate_name: target.hit_rate(now),
            "mean_was" if tested.is_numeric else "was": target.hit_rate(then),
        }
        for at, (then, now) in enumerate(pairs)
    ]


def _group(label: str, figures: Performance, positive: str | None) -> Record:
    confusion = figures.confusion
    record: Record = {"group": label, "rows": round_count(confusion.rows)}
    if errors := figures.errors:
        return record | {
            "mean": errors.actual,
            "mean_prediction": errors.predicted,
            "mae": errors.mae,
            "r2": errors.r2,
        }
    if positive is None:
        return record | {"accuracy": confusion.accuracy, "baseline": confusion.baseline}
    code = confusion.classes.index(positive)
    score, flagged = confusion.per_class[code], float(confusion.matrix[:, code].sum())
    return record | {
        "rate": score.rows / confusion.rows,
        "flagged": flagged / confusion.rows,
        "accuracy": confusion.accuracy,
        "precision": score.precision,
        "recall": score.recall,
        "auc": figures.auc,
    }
