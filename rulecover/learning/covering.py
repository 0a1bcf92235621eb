"""Sequential covering: learn one rule, remove the rows that it covers, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover, Remaining
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, learn_one_rule
from rulecover.learning.settings import Settings
from rulecover.model.rule import Head, Rule, RuleCounts

FindRule = Callable[[Cover, Goal, Search, Observer], Cover]


@dataclass(frozen=True)
class Plan:
    """An algorithm is a set of choices for the loop below."""

    classes: Sequence[int]
    goal_for: Callable[[int], Goal]
    search: Search
    find_rule: FindRule = learn_one_rule
    restores_rows: bool = True
    """Each class starts again from all the rows."""
    removes_wrong_rows: bool = True


def cover_classes(candidates: Candidates, plan: Plan, observer: Observer) -> Iterator[Rule]:
    data = candidates.data
    rows = np.arange(data.table.size)
    for code in plan.classes:
        label, goal = data.classes[code], plan.goal_for(code)
        is_positive = data.actual[rows] == code
        remaining = Remaining(candidates, rows[is_positive], rows[~is_positive])
        left = remaining.cover
        observer.class_began(label, left)

        while left.p > 0:
            rule = plan.find_rule(left, goal, plan.search, observer)
            if objection := goal.objection(rule, left) or (not rule.conditions and _NO_TEST):
                observer.rejected(label, rule, objection)
                break
            remaining.remove(rule, negatives_too=plan.removes_wrong_rows)
            observer.accepted(label, rule, left)
            yield Rule(rule.conditions, Head(label), RuleCounts(rule.p + rule.n, rule.p))

        remaining.forget()
        if not plan.restores_rows:
            rows = np.sort(np.concatenate([left.positives.rows(), left.negatives.rows()]))


_NO_TEST = "it has no condition, so the rest is left to the default"


def classes_to_cover(data: TrainingData, settings: Settings) -> list[int]:
    if settings.only_class is not None:
        return [data.class_code(settings.only_class)]
    present = np.flatnonzero(data.class_weights()).tolist()
    if settings.class_order == "declared":
        return list(present)
    # With --balance all weigh the same, and the one with the fewest real rows goes first.
    weights = data.by_class(data.support if settings.balance else data.weights)
    return sorted(present, key=lambda code: float(f"{weights[code]:.7g}"))
