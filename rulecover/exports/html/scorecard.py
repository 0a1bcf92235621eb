"""Work out the parts of the page that take a reader from one case to its risk on a scorecard."""

import math
from functools import singledispatch
from itertools import groupby
from typing import Any

from rulecover.exports.html.wording import in_words
from rulecover.model.aggregations import Aggregation
from rulecover.model.conditions import Condition, InSet, OrdinalComparison
from rulecover.model.metrics import share
from rulecover.model.model import RuleModel
from rulecover.model.points_table import Line, points_table
from rulecover.model.reasons import characteristics
from rulecover.model.scorecards import BinaryCard
from rulecover.reports.document import amount, percent
from rulecover.table.column import as_cell
from rulecover.table.formats.labels import LabelFormat

LOOKUP_ROWS = 24


@singledispatch
def card_parts(aggregation: Aggregation, model: RuleModel) -> dict[str, Any] | None:
    """Return the points table, the lookup from score to risk and the form, if a model has them."""
    return None


@card_parts.register
def _(aggregation: BinaryCard, model: RuleModel) -> dict[str, Any]:
    cutoff = aggregation.cutoff(model.with_default, model.target)
    groups = groupby(points_table(model), lambda line: line.feature)
    return {
        "table": [(feature and feature.name, list(map(_line, lines))) for feature, lines in groups],
        "lookup": [
            (score, percent(aggregation.scale.probability(score)), cutoff.flags(score))
            for score in _round_scores(aggregation, model, cutoff.score)
        ],
        "fields": [
            (name, format.kind, _choices(name, format, model))
            for name, format in model.tested.items()
        ],
        "script": {
            "start": model.default.points,
            "rules": [[r.points, [_test(c, model) for c in r.conditions]] for r in model.rules],
            "scale": aggregation.scale,
            "cutoff": cutoff[:2],
            "missing": [getattr(own, "missing_numbers", ()) for own in model.tested.values()],
        },
    }


def _line(line: Line) -> dict[str, Any]:
    evidence = line.weight_of_evidence
    return {
        "phrases": in_words(line.band.conditions),
        "rows": amount(line.rows),
        "rate": percent(None if line.positives is None else share(line.positives, line.rows or 0)),
        "evidence": "-" if evidence is None else f"{evidence:+z.2f}",
        "points": f"{line.points:+}" if line.points else "0",
    }


def _round_scores(aggregation: BinaryCard, model: RuleModel, cutoff: int) -> list[int]:
    """Return the cutoff and round scores over the card's range, from the riskiest down."""
    scale = aggregation.scale
    card = characteristics(model.with_default, model.formats, scale.direction)
    start = model.default.points or 0
    low, high = (start + sum(end(x for _, x in own.outcomes) for own in card) for end in (min, max))
    # Beyond odds of about 1,000 to 1 either way, every line would say the same.
    reach = 10 * abs(scale.pdo)
    first, last = max(low, scale.even_score - reach), min(high, scale.even_score + reach)
    steps = (digit * 10**power for power in range(7) for digit in (1, 2, 5))
    step = next(step for step in steps if (last - first) / step <= LOOKUP_ROWS)
    scores = {low, high, *range(math.ceil(first / step) * step, math.floor(last) + 1, step)}
    scores |= {cutoff} if low <= cutoff <= high else set()
    return sorted(scores, reverse=scale.direction > 0)


def _choices(name: str, format: object, model: RuleModel) -> list[str]:
    """Return the labels that the form offers: all of them, or if they are many, those tested."""
    if not isinstance(format, LabelFormat):
        return []
    if len(format.labels) <= 200:
        return list(format.labels)
    tested = {x for c in model.conditions if c.feature.column == name for x in c.compared_with}
    return [label for label in format.labels if label in tested]


def _test(condition: Condition, model: RuleModel) -> list[object]:
    """Return a condition for the script: its field's number, any part, its operator and values."""
    name, part = condition.feature
    choices = {x: at for at, x in enumerate(_choices(name, model.tested[name], model))}
    values = [
        (x if part else choices.get(x)) if isinstance(x, str) else as_cell(x)
        for x in condition.compared_with
    ]
    operator: str = condition.operator
    if isinstance(condition, InSet | OrdinalComparison):
        operator = "not in" if isinstance(condition, InSet) and condition.negated else "in"
    return [list(model.tested).index(name), part, operator, values]
