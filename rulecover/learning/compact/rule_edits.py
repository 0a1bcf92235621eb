"""Small edits to one rule. `root` holds the rows that a rule in its place would fix or break."""

import numpy as np

from rulecover.learning.compact.prices import Prices, evidence
from rulecover.learning.counting.leave_one_out import Failures
from rulecover.learning.counting.prefix_cache import Cover
from rulecover.rules.conditions import Condition

Conditions = tuple[Condition, ...]


def shortened(conditions: Conditions, root: Cover, prices: Prices) -> Conditions:
    """Drop conditions, the least useful first, while any lacks its price or its evidence."""
    if len(conditions) < 2:
        return conditions
    kept = list(conditions)
    sides = [Failures(root.tests.table, s.rows(), kept) for s in (root.positives, root.negatives)]
    while len(kept) > 1:
        (own_p, p), (own_n, n) = (side.covered() for side in sides)
        saving = p - n - (own_p - own_n) + [prices.per_condition[c.attribute] for c in kept]
        if saving[worst := int(saving.argmax())] < 0:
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
    for at, (attribute, operator, _) in enumerate(conditions):
        if operator == "!=" and rule.p:
            column = rule.tests.table[attribute]
            codes = column.cells.take(rule.positives.rows())
            if (codes == codes[0]).all():
                conditions[at] = Condition(attribute, "=", column.labels[codes[0]])
    return tuple(dict.fromkeys(conditions))


def retuned(rule: Cover, root: Cover, softness: float = 0) -> Conditions:
    """Settle each threshold on raw values: at the best cut, or the central one if it is soft."""
    conditions, gain = list(rule.conditions), rule.p - rule.n
    before = root
    for at, (attribute, operator, _) in enumerate(rule.conditions):
        if operator in ("<=", ">"):
            cuts = before.with_conditions(tuple(conditions[at + 1 :])).cuts(attribute, operator)
            best = cuts.best(cuts.p - cuts.n)
            # A threshold may also serve to shut out gaps, which no cut among values can match.
            if best and best.score >= gain:
                cut = (cuts.central(softness) if softness else None) or best
                conditions[at], gain = cut.condition, cut.score
        before = before.with_conditions((conditions[at],))
    return tuple(conditions)
