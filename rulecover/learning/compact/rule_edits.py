"""Small edits to one rule, which has its place in a list."""

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.compact.place import Place
from rulecover.learning.counting.label_sets import FEWEST_LABELS
from rulecover.learning.cover import Cover
from rulecover.learning.pricing import evidence
from rulecover.model.conditions import Comparison, Condition, Conditions, InSet


class Revision:
    """A rule whose conditions are dropped, replaced and added, one at a time."""

    def __init__(self, conditions: Conditions, place: Place) -> None:
        self._candidates, self._objective = place.candidates, place.objective
        self._near = place.around(conditions)
        self._become(conditions)

    @property
    def profit(self) -> float:
        return float(self._gains[-1]) - self._objective.price(self.conditions)

    def shortened(self) -> Conditions:
        """Drop conditions, the least useful first, while any lacks its price or its evidence."""
        while len(self.conditions) > 1:
            savings = (self._gains + self._prices)[:-1] - self._gains[-1]
            if savings[worst := int(savings.argmax())] < 0:
                doubts = self._doubts()
                if doubts[worst := int(doubts.argmax())] <= 0:
                    break
            self._replace(worst)
        return self.conditions

    def climbed(self, longest: float) -> Conditions:
        """Make the best change of one condition until none pays."""
        while True:
            profits = self._near.replacements(self._candidates) - self._objective.prices.of_tests
            tests = profits.argmax(axis=1)
            by_change = profits[np.arange(len(tests)), tests] + self._prices
            at = int(by_change[: int(min(longest, len(tests)))].argmax())
            by_drop = (self._gains + self._prices)[: -1 if len(self.conditions) > 1 else 0]
            if by_drop.max(initial=-np.inf) >= max(by_change[at], self._gains[-1]):
                self._replace(int(by_drop.argmax()))
            elif by_change[at] > self._gains[-1] + 1e-6:
                self._replace(at, self._candidates.condition(int(tests[at])))
            else:
                return self.shortened()

    def _doubts(self) -> Floats:
        """By how many bits each condition falls short of its evidence."""
        data, prices = self._candidates.data, self._objective.prices
        is_real = data.support is data.weights
        p, n = self._covered if is_real else self._near.covered(data.support)
        own_p, own_n = p[-1:].repeat(len(p)), n[-1:].repeat(len(n))
        needed = [prices.evidence_needed([condition]) for condition in self.conditions]
        return np.asarray(needed - evidence(own_p, own_n, p, n)[:-1])

    def _replace(self, at: int, *new: Condition) -> None:
        self._near.replace(at, *map(self._candidates.mask, new))
        self._become((*self.conditions[:at], *new, *self.conditions[at + 1 :]))

    def _become(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self._covered = self._near.covered(self._candidates.weights)
        self._gains = self._objective.gain(*self._covered)
        self._prices = np.array([*map(self._objective.prices.of, conditions), 0])


def affirmed(rule: Cover) -> Conditions:
    """Say `= a`, not `!= b`, where every row that the rule fixes has the value a."""
    conditions = list(rule.conditions)
    for at, condition in enumerate(conditions):
        if isinstance(condition, InSet) and condition.negated and condition.labels and rule.p:
            column = rule.candidates.table.feature(condition.feature)
            codes = column.at(rule.positives.rows())
            if (codes == codes[0]).all():
                conditions[at] = InSet(condition.feature, (column.labels[codes[0]],))
    return tuple(dict.fromkeys(conditions))


def regrouped(conditions: Conditions, place: Place) -> Conditions:
    """Choose each nominal feature's labels afresh, given the rule's other conditions."""
    objective, prices, candidates = place.objective, place.objective.prices, place.candidates
    for feature in dict.fromkeys(c.feature for c in conditions if isinstance(c, InSet)):
        if prices.labels.get(feature, 0) < FEWEST_LABELS:
            continue
        column, rule = candidates.table.feature(feature), place.cover(conditions)
        own = [c for c in conditions if c.feature == feature]
        others = place.cover(tuple(c for c in conditions if c.feature != feature))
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
                new = InSet(feature, tuple(column.labels[code] for code in named), negated)
                conditions = tuple(dict.fromkeys(new if c in own else c for c in rule.conditions))
    return conditions


def retuned(conditions: Conditions, place: Place, softness: float = 0) -> Conditions:
    """Settle each threshold on raw values: at the best cut, or the central one if it is soft."""
    objective, gain = place.objective, None
    for at, condition in enumerate(conditions):
        # Where each value has a bin, the search has tried every cut.
        if isinstance(condition, Comparison) and (
            softness or place.candidates.is_binned(condition)
        ):
            if gain is None:
                gain = objective.gain((rule := place.cover(conditions)).p, rule.n)
            cuts = place.cover((*conditions[:at], *conditions[at + 1 :])).cuts(condition)
            gains = objective.gain(cuts.p, cuts.n)
            best = cuts.best(gains)
            # A threshold may also serve to shut out gaps, which no cut among values can match.
            if best and best.score >= gain:
                cut = best
                if softness and place.candidates.data.is_sample:
                    cut = cuts.roundest(gains) or best
                elif softness:
                    cut = cuts.central(gains, softness) or best
                conditions = (*conditions[:at], cut.condition, *conditions[at + 1 :])
                gain = cut.score
    return conditions
