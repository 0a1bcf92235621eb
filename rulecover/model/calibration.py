"""Find the risks that a model's own counts contradict, as they may after `recount`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rulecover.model.model import RuleModel
from rulecover.model.words import percent_word

ODDS_RATIO = 1.5
"""The change in odds that counts as large."""
LEAST_EVIDENCE = 6
"""A log-likelihood ratio that chance reaches about once in 2,000 tries."""


class _Group(NamedTuple):
    name: str
    risk: float
    positives: float
    rows: float


def stale_risks(model: RuleModel) -> list[str]:
    """Describe each risk that is far from the rate of its rows, and further than chance allows."""
    if "probability" not in model.outputs:
        return []
    if "weight" in model.settings and not (model.reference and model.reference.weights):
        return []  # The risks are of weighted rows, which were not counted.
    is_own = model.algorithm and model.reference and not model.reference.recounted
    if is_own and not model.aggregation.order_matters:
        return []  # On its own rows, a card's points fit as well as points can.
    return [
        f"{name} a risk of {percent_word(float(f'{risk:.3g}'))}, but {positives / rows:.1%} of "
        f"its {rows:,.0f} rows are positive"
        for name, risk, positives, rows in _groups(model)
        if rows and _contradicts(risk, positives, rows)
    ]


def _groups(model: RuleModel) -> Iterator[_Group]:
    """Yield each risk of a list, or the two halves of a scorecard's scores."""
    counted, weighted = model.ranking(), model.ranking(by_weight=True)
    if not (counted and weighted and len(weighted.rows)):
        return
    rows_of = dict(zip(counted.probability.tolist(), counted.rows.tolist(), strict=True))
    risks, rows = (
        weighted.probability,
        np.array([rows_of[x] for x in weighted.probability.tolist()]),
    )
    if model.aggregation.order_matters:
        numbers = {rule.probability: model.number(at) for at, rule in enumerate(model.with_default)}
        names = [f"rule {numbers[risk]} gives" for risk in risks.tolist()]
        parts = dict(zip(names, np.eye(len(names), dtype=bool), strict=True))
    else:  # One score alone may well be off, since points only add up.
        expected = (risks * weighted.rows).cumsum()
        is_high = expected <= expected[-1] / 2
        parts = {"the riskier part of the scorecard gives": is_high, "the rest gives": ~is_high}
    for name, part in parts.items():
        if weight := weighted.rows[part].sum():
            risk, rate = (
                risks[part] @ weighted.rows[part] / weight,
                weighted.positives[part].sum() / weight,
            )
            size = rows[part].sum()
            yield _Group(name.replace("rule default", "the default"), risk, rate * size, size)


def _contradicts(risk: float, positives: float, rows: float) -> bool:
    risk, rate = (min(max(share, 1e-9), 1 - 1e-9) for share in (risk, positives / rows))
    for_positives, for_others = math.log(rate / risk), math.log((1 - rate) / (1 - risk))
    evidence = positives * for_positives + (rows - positives) * for_others
    return abs(for_positives - for_others) > math.log(ODDS_RATIO) and evidence > LEAST_EVIDENCE
