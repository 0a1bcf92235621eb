"""Lay out the result of `diff`, as a report and as JSON."""

import re
from collections import Counter
from typing import Any

from rulecover.errors import plural
from rulecover.evaluation.diff import Difference, Impact
from rulecover.model.metrics import Metric
from rulecover.model.residuals import spelled_amount
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line, amount, metric_text, percent
from rulecover.reports.notebook import Displayed

MAX_ROUTES = 20
_STYLES = {"added": "green", "removed": "red", "altered": "yellow", "moved": "cyan"}


class DiffResult(Difference, Displayed):
    """What `rulecover.diff` returns."""

    def report(self) -> Document:
        return diff_report(self)

    def json_document(self) -> dict[str, Any]:
        return diff_document(self)


def diff_report(difference: Difference) -> Document:
    changes, impact = difference.changes, difference.impact
    report: list[Line | Grid] = [Line("No difference in the rules.", "bold")]
    if changes:
        kinds = Counter(change.kind for change in changes)
        summary = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        rows, styles = list[list[str]](), list[str]()
        for change in (change for change in changes if not change.is_small):
            first, *later = dict.fromkeys(text for text in (change.old, change.new) if text)
            rows += [[change.kind, change.place, first], *(["to", "", text] for text in later)]
            rows += [["since", "", change.why]] if change.why else []
            styles += [_STYLES[change.kind]] * (len(rows) - len(styles))
        grid = Grid(["Change", "Place", "Rule"], ">><", rows, styles)
        report = [Line(f"The rules differ: {summary}", "bold")]
        report += (Line(""), grid) if rows else ()
        if small := [change for change in changes if change.is_small]:
            moves = (f"{c.place}: {_head(c.old)} to {_head(c.new)}" for c in small)
            report += [Line(""), Line(f"Small moves, by rule: {'; '.join(moves)}")]
    return [*report, *_impact_report(impact)] if impact else report


def _head(rule: str | None) -> str:
    return re.sub("^(?:IF .* THEN|ELSE|START|ALWAYS) ", "", str(rule))


def _impact_report(impact: Impact) -> list[Line | Grid]:
    share = percent(impact.changed / impact.rows)
    summary = f"{impact.changed:,} of {plural(impact.rows, 'row')} change class ({share})"
    report: list[Line | Grid] = [Line(""), Line(summary, "bold")]
    (old_metric, old), (new_metric, new) = impact.headlines
    if {old_metric, new_metric} != {Metric.ACCURACY}:
        change = "get another prediction" if impact.moves else "cross the threshold"
        report[1] = Line(summary.replace("change class", change), "bold")
        if impact.moves and impact.changed:
            mean, size, largest = map(spelled_amount, impact.moves[1:])
            report.append(
                Line(
                    f"A prediction moves by {size} on average, and by {largest} at most. "
                    f"The mean prediction moves by {mean}."
                )
            )
        if (old, new) != (None, None):
            before, after = metric_text(old_metric, old), metric_text(new_metric, new)
            name = "" if new_metric == old_metric else f"{new_metric.value} "
            report.append(Line(f"{old_metric.title}: old {before}, new {name}{after}"))
    elif impact.accuracies != (None, None):
        figures = map(percent, (*impact.accuracies, impact.baseline))
        report.append(Line("Accuracy: old {}, new {}; majority baseline {}".format(*figures)))
    if impact.routes:
        totals = [[word(a), word(b), amount(n)] for (a, b), n in impact.transitions()[:MAX_ROUTES]]
        routes = [
            [word(r.old_class), word(r.new_class), str(r.old_rule), str(r.new_rule), amount(r.rows)]
            for r in impact.routes[:MAX_ROUTES]
        ]
        report += [Line(""), Grid(["From", "To", "Rows"], "<<>", totals), Line("")]
        report.append(Grid(["From", "To", "Old rule", "New rule", "Rows"], "<<>>>", routes))
        if (more := len(impact.routes) - MAX_ROUTES) > 0:
            report.append(Line(f"and {plural(more, 'smaller route')}; --format json lists all"))
    return report


def diff_document(difference: Difference) -> dict[str, Any]:
    changes, impact = difference.changes, difference.impact
    document: dict[str, Any] = {"same": not changes, "changes": [c._asdict() for c in changes]}
    if impact:
        document |= {
            "rows": impact.rows,
            "changed": impact.changed,
            "old_accuracy": impact.accuracies[0],
            "new_accuracy": impact.accuracies[1],
            **{
                f"{age}_{metric.key}": value
                for age, (metric, value) in zip(("old", "new"), impact.headlines, strict=True)
            },
            "baseline": impact.baseline,
            **({"moves": impact.moves._asdict()} if impact.moves else {}),
            "transitions": [{"from": a, "to": b, "rows": n} for (a, b), n in impact.transitions()],
            "routes": [route._asdict() for route in impact.routes],
        }
    return document
