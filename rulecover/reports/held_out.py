"""The further tables of `evaluate`: gains, rules, groups and columns, as records and as grids."""

from collections.abc import Callable, Iterator
from typing import Any

from rulecover.assessing.evaluation import Evaluation, Figures
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel
from rulecover.model.rule import Rule, round_count
from rulecover.model.words import word
from rulecover.reports.document import Grid, amount, bar, decimal, percent, times

Record = dict[str, Any]
MOST_ROWS = 30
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
}


def records_of(result: Evaluation) -> Record:
    """What JSON has beyond the confusion matrix and its measures."""
    document: Record = {}
    if result.positive is not None:
        measures = ("positive", "auc", "average_precision", "lift_at_10", "log_loss")
        document |= {key: getattr(result, key) for key in measures} | {"gains": _gains(result)}
    if result.tested:
        document["per_rule"] = _rules(*result.tested)
    if result.groups:
        document["by"] = [
            _group(label, group, result.positive) for label, group in result.groups.items()
        ]
    return document | {"importance": result.importance}


def tables_of(result: Evaluation) -> Iterator[Grid]:
    document = records_of(result)
    for key in ("gains" * result.gives_odds, "per_rule", "by"):
        if records := document.get(key):
            titles = [_COLUMNS[name][0] for name in records[0]]
            rows = [[_COLUMNS[name][1](value) for name, value in r.items()] for r in records]
            alignment = "".join("<" if name in ("text", "group") else ">" for name in records[0])
            yield Grid(titles, alignment, _cut_short(rows) if key == "per_rule" else rows)
    if losses := result.importance:
        most = max(*losses.values(), 1e-9)
        title, shown = ("AUC", decimal) if result.gives_odds else ("Accuracy", percent)
        rows = [
            [word(name), shown(loss), bar(max(loss, 0) / most)] for name, loss in losses.items()
        ]
        yield Grid(["Column", f"{title} lost without it", ""], "<>=", _cut_short(rows))


def _cut_short(rows: list[list[str]]) -> list[list[str]]:
    if len(rows) <= MOST_ROWS:
        return rows
    more = ["", f"({len(rows) - MOST_ROWS:,} more in JSON)", *[""] * (len(rows[0]) - 2)]
    return [*rows[:MOST_ROWS], more]


def _gains(result: Evaluation) -> list[Record]:
    if result.auc is None or result.ranking is None:
        return []
    predicted, observed = (rates.tolist() for rates in result.ranking.tenths())
    return [
        {
            "top": top,
            "caught": (caught := result.caught(top) or 0),
            "lift": caught / top,
            "predicted": p,
            "observed": o,
        }
        for top, p, o in zip(
            (tenth / 10 for tenth in range(1, 11)), predicted, observed, strict=True
        )
    ]


def _rules(trained: RuleModel, tested: RuleModel) -> list[Record]:
    def share(model: RuleModel, rule: Rule) -> float | None:
        if not (rule.counts and rule.counts.covered):
            return None
        part = model.positives(rule) if isinstance(model, OddsModel) else rule.counts.correct
        return part / rule.counts.covered

    return [
        {
            "rule": tested.number(at),
            "text": str(now),
            "rows": now.counts.covered if now.counts else 0,
            "rate" if isinstance(tested, OddsModel) else "accuracy": share(tested, now),
            "was": share(trained, then),
        }
        for at, (then, now) in enumerate(
            zip(trained.with_default, tested.with_default, strict=True)
        )
    ]


def _group(label: str, figures: Figures, positive: str | None) -> Record:
    confusion = figures.confusion
    record: Record = {"group": label, "rows": round_count(confusion.rows)}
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
