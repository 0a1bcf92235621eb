"""Lay out the result of `diff`, as a report and as JSON."""

from collections import Counter
from typing import Any

from rulecover.errors import plural
from rulecover.evaluation.diff import Difference, Impact
from rulecover.model.words import word
from rulecover.reports.document import Document, Grid, Line, amount, percent

MAX_ROUTES = 20
_STYLES = {"added": "green", "removed": "red", "altered": "yellow", "moved": "cyan"}


def diff_report(difference: Difference) -> Document:
    changes, impact = difference.changes, difference.impact
    report: list[Line | Grid] = [Line("No difference in the rules.", "bold")]
    if changes:
        kinds = Counter(change.kind for change in changes)
        summary = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        rows, styles = [], []
        for change in changes:
            first, *later = dict.fromkeys(text for text in (change.old, change.new) if text)
            rows += [[change.kind, change.place, first], *(["to", "", text] for text in later)]
            styles += [_STYLES[change.kind]] * (1 + len(later))
        grid = Grid(["Change", "Place", "Rule"], ">><", rows, styles)
        report = [Line(f"The rules differ: {summary}", "bold"), Line(""), grid]
    return [*report, *_impact_report(impact)] if impact else report


def _impact_report(impact: Impact) -> list[Line | Grid]:
    share = percent(impact.changed / impact.rows)
    summary = f"{impact.changed:,} of {plural(impact.rows, 'row')} change class ({share})"
    report: list[Line | Grid] = [Line(""), Line(summary, "bold")]
    if impact.accuracies != (None, None):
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
            "baseline": impact.baseline,
            "transitions": [{"from": a, "to": b, "rows": n} for (a, b), n in impact.transitions()],
            "routes": [route._asdict() for route in impact.routes],
        }
    return document
