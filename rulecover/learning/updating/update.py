"""Drop a model's dead rules, and update the others in the way that suits its kind."""

from dataclasses import replace

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.settings import Settings
from rulecover.learning.updating.binary import Points, Risks
from rulecover.learning.updating.class_list import updated_list
from rulecover.learning.updating.editing import Limits
from rulecover.learning.updating.multiclass import updated_card
from rulecover.learning.updating.numeric import Amounts, Values
from rulecover.model.model import RuleModel
from rulecover.model.rule import Rule

DEAD_ROWS = 4
"""A rule that covers no row is dead only if it should have covered at least so many."""


def updated_rules(
    old: RuleModel, fresh: RuleModel, data: TrainingData, settings: Settings
) -> list[Rule]:
    """Return the new rules with the default last. Kept rules keep their conditions."""
    counts, fixed = data.count(old), len(settings.kept)
    expected = data.by_class(data.counts).sum() / (old.rows or np.inf)
    alive = [
        rule
        for at, (rule, rows) in enumerate(zip(old.rules, counts.fired(), strict=False))
        if rows or at < fixed or (rule.counts and rule.counts.covered * expected < DEAD_ROWS)
    ]
    old = replace(old, rules=tuple(alive))
    limits, is_list = Limits(settings.max_rules or np.inf, fixed), old.aggregation.order_matters
    if old.is_numeric:
        return (Values if is_list else Amounts)(old, fresh, data.normalised()).updated(limits)
    if "probability" in old.outputs:
        data = data.one_against_the_rest(data.class_code(str(old.positive))).normalised()
        return (Risks if is_list else Points)(old, fresh, data).updated(limits)
    if is_list:
        return updated_list(old, fresh, data.normalised(balance=settings.balance), limits)
    return updated_card(old, fresh, data.normalised(), settings)
