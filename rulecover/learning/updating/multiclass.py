"""Update a scorecard of many classes. It has too many rules to try each without the others."""

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.multiclass.card import continued_scorecard
from rulecover.learning.settings import Settings
from rulecover.learning.updating.editing import CONTRADICTION, NEW_TERM
from rulecover.model.model import RuleModel
from rulecover.model.rule import ClassPointsHead, Rule
from rulecover.model.scorecards import MulticlassCard

NEW_POINTS = 1.5
"""The nats that each number of points must gain, if all are fitted again."""


def updated_card(
    old: RuleModel, fresh: RuleModel, data: TrainingData, settings: Settings
) -> list[Rule]:
    """Return the best card: the old one, the same with new points or more rules, or the fresh."""
    known = {frozenset(rule.conditions) for rule in old.rules}

    def score(rules: list[Rule]) -> float:
        model = old.with_rules(rules)
        chances = MulticlassCard().probabilities(
            rules, old.target, firing := model.fire(data.table)
        )
        own = chances[data.labels_for(model).classes, firing.pattern_of_row].clip(1e-6)
        rows = data.size if data.support is None else data.support.sum()
        likelihood = float(rows * np.average(np.log(own), weights=data.weights))
        if rules == list(old.with_default):
            return likelihood + CONTRADICTION
        points = sum(len(r.head.by_class) for r in rules if isinstance(r.head, ClassPointsHead))
        added = sum(frozenset(rule.conditions) not in known for rule in rules[:-1])
        return likelihood - NEW_POINTS * points - NEW_TERM * added

    cards = [list(old.with_default), *continued_scorecard(data, settings, old.rules)]
    return max([*cards, list(fresh.with_default)], key=score)
