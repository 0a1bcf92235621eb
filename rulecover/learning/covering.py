"""Sequential covering: learn one rule, remove the rows that it covers, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Ints
from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover, Remaining
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, learn_one_rule
from rulecover.learning.settings import Settings
from rulecover.model.matching import first_match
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
    """Yield rules for each class in turn, until its rows are covered or no rule is accepted."""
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
    """Return the classes in the order in which they get their rules."""
    if settings.only_class is not None:
        return [data.class_code(settings.only_class)]
    present = np.flatnonzero(data.class_weights()).tolist()
    if settings.class_order == "declared":
        return list(present)
    # With --balance all weigh the same, and the one with the fewest real rows goes first.
    weights = data.by_class(data.support if settings.balance else data.weights)
    return sorted(present, key=lambda code: float(f"{weights[code]:.7g}"))


def default_class(data: TrainingData, uncovered: Ints, only_class: int | None = None) -> int:
    """Return the commonest class of the rows that no rule covers, or else of all the rows.

    If only one class may have rules, the default is another.
    """
    weights, overall = data.class_weights(uncovered), data.class_weights()
    if only_class is not None and len(overall) > 1:
        weights[only_class], overall[only_class] = 0, -1
    return int(np.argmax(weights if weights.any() else overall))


def list_default(rules: Sequence[Rule], data: TrainingData, settings: Settings) -> int:
    """Return the default class for a finished list."""
    only_class = None if settings.only_class is None else data.class_code(settings.only_class)
    return default_class(data, np.flatnonzero(first_rules(rules, data) == len(rules)), only_class)


def first_rules(rules: Sequence[Rule], data: TrainingData) -> Ints:
    """Return the position of each row's first matching rule, or else the number of rules."""
    return first_match([rule.conditions for rule in rules], data.table)


def left_by(rules: Sequence[Rule], data: TrainingData) -> TrainingData:
    """Return the rows that none of the rules covers."""
    return data.take(np.flatnonzero(first_rules(rules, data) == len(rules))) if rules else data
