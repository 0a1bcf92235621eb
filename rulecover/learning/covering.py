"""Sequential covering: learn one rule, remove the rows that it covers, and repeat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulecover.learning.counting.candidates import Tests
from rulecover.learning.counting.prefix_cache import Cover
from rulecover.learning.examples import Examples
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, general_to_specific
from rulecover.rules.rulelist import Counts, Rule


@dataclass(frozen=True)
class Plan:
    """An algorithm is a set of choices for the loop below."""

    classes: Sequence[int]
    goal_for: Callable[[int], Goal]
    search: Search
    learn_one_rule: Callable[[Cover, Goal, Search, Observer], Cover] = general_to_specific
    restores_rows: bool = True
    """Each class starts again from all the rows."""
    removes_wrong_rows: bool = True


def cover_classes(
    examples: Examples, tests: Tests, plan: Plan, observer: Observer
) -> Iterator[Rule]:
    rows = np.arange(examples.table.size)
    for code in plan.classes:
        label, goal = examples.classes[code], plan.goal_for(code)
        is_positive = examples.truth[rows] == code
        remaining = Cover.root(tests, rows[is_positive], rows[~is_positive], cached=True)
        observer.class_began(label, remaining)

        while remaining.p > 0:
            rule = plan.learn_one_rule(remaining, goal, plan.search, observer)
            if objection := goal.objection(rule, remaining) or (not rule.conditions and _NO_TEST):
                observer.rejected(label, rule, objection)
                break
            remaining.remove(rule, negatives_too=plan.removes_wrong_rows)
            observer.accepted(label, rule, remaining)
            yield Rule(rule.conditions, label, Counts(rule.p + rule.n, rule.p))

        if not plan.restores_rows:
            rows = np.sort(np.concatenate([remaining.positives.rows(), remaining.negatives.rows()]))


_NO_TEST = "it has no condition, so the rest is left to the default"
