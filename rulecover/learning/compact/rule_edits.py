"""Small edits to one rule. `root` holds the rows that a rule in its place would fix or break."""

import numpy as np

from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.counting.label_sets import FEWEST_LABELS
from rulecover.learning.counting.leave_one_out import LeaveOneOut
from rulecover.learning.cover import Cover
from rulecover.learning.pricing import evidence
from rulecover.rules.conditions import Among, Bound, Conditions


def shortened(conditions: Conditions, root: Cover, objective: PricedAccuracy) -> Conditions:
    """Drop conditions, the least useful first, while any lacks its price or its evidence."""
    if len(conditions) < 2:
        return conditions
    kept, examples, prices = list(conditions), root.candidates.examples, objective.prices
    sides = [LeaveOneOut(examples.table, s.rows(), kept) for s in (root.positives, root.negatives)]
    while len(kept) > 1:
        (own_p, p), (own_n, n) = (side.covered(examples.weights) for side in sides)
        saving = objective.gain(p, n) - objective.gain(own_p, own_n) + list(map(prices.of, kept))
        if saving[worst := int(saving.argmax())] < 0:
            if examples.support is not examples.weights:
                (own_p, p), (own_n, n) = (side.covered(examples.support) for side in sides)
            doubt = [prices.evidence_needed([c]) for c in kept] - evidence(own_p, own_n, p, n)
            if doubt[worst := int(np.argmax(doubt))] <= 0:
                break
        del kept[worst]
        for side in sides:
            side.drop(worst)
    return tuple(kept)


def affirmed(rule: Cover) -> Conditions:
    """Say `= a`, not `!= b`, where every row that the rule fixes has the value a."""
    conditions = list(rule.conditions)
    for at, condition in enumerate(conditions):
        if isinstance(condition, Among) and condition.negated and condition.labels and rule.p:
            column = rule.candidates.table.feature(condition.feature)
            codes = column.at(rule.positives.rows())
            if (codes == codes[0]).all():
                conditions[at] = Among(condition.feature, (column.labels[codes[0]],))
    return tuple(dict.fromkeys(conditions))


def regrouped(rule: Cover, root: Cover, objective: PricedAccuracy) -> Cover:
    """Choose each nominal feature's labels afresh, given the rule's other conditions."""
    prices, candidates = objective.prices, root.candidates
    for feature in dict.fromkeys(c.feature for c in rule.conditions if isinstance(c, Among)):
        if prices.labels.get(feature, 0) < FEWEST_LABELS:
            continue
        column, conditions = candidates.table.feature(feature), rule.conditions
        own = [c for c in conditions if c.feature == feature]
        others = root.with_conditions(*(c for c in conditions if c.feature != feature))
        p, n = (
            column.take(rows).label_counts(
                None if candidates.weights is None else candidates.weights[rows]
            )
            for rows in (others.positives.rows(), others.negatives.rows())
        )
        gains, costs = objective.gain(p, n), prices.of_sets(feature)
        best = objective.gain(rule.p, rule.n) - sum(map(prices.of, own)) + 1e-9
        for negated in (False, True)[: 1 + candidates.language.not_equal]:
            worth = -gains if negated else gains
            order = (-worth).argsort(kind="stable")[: len(costs) - 1]
            profits = negated * gains.sum() + worth[order].cumsum() - costs[1:]
            if profits.max() > best:
                best, named = profits.max(), sorted(order[: profits.argmax() + 1].tolist())
                new = Among(feature, tuple(column.labels[code] for code in named), negated)
                conditions = tuple(dict.fromkeys(new if c in own else c for c in rule.conditions))
        if conditions is not rule.conditions:
            rule = root.with_conditions(*conditions)
    return rule


def retuned(rule: Cover, root: Cover, objective: PricedAccuracy, softness: float = 0) -> Conditions:
    """Settle each threshold on raw values: at the best cut, or the central one if it is soft."""
    conditions, gain = list(rule.conditions), objective.gain(rule.p, rule.n)
    before = root
    for at, condition in enumerate(rule.conditions):
        if isinstance(condition, Bound):
            cuts = before.with_conditions(*conditions[at + 1 :]).cuts(condition)
            gains = objective.gain(cuts.p, cuts.n)
            best = cuts.best(gains)
            # A threshold may also serve to shut out gaps, which no cut among values can match.
            if best and best.score >= gain:
                cut = (cuts.central(gains, softness) if softness else None) or best
                conditions[at], gain = cut.condition, cut.score
        before = before.with_conditions(conditions[at])
    return tuple(conditions)
