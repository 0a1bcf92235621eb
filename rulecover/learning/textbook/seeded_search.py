"""The two example-driven ways to learn one rule. The seed is the first uncovered positive row."""

import numpy as np

from rulecover.learning.counting.leave_one_out import Failures
from rulecover.learning.counting.prefix_cache import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, general_to_specific


def seeded(start: Cover, goal: Goal, search: Search, observer: Observer) -> Cover:
    """As in AQ (Michalski 1969): only tests that the seed passes are candidates."""
    seed = start.positives.rows()[:1]
    observer.seeded(start.tests.describe(seed))
    return general_to_specific(start, goal, search, observer, start.tests.count(seed) > 0)


def specific_to_general(start: Cover, goal: Goal, search: Search, observer: Observer) -> Cover:
    """Start from the seed's own description, and drop conditions while the measure holds."""
    conditions = start.tests.describe(start.positives.rows()[:1])
    observer.seeded(conditions)
    positives = Failures(start.tests.table, start.positives.rows(), conditions)
    negatives = Failures(start.tests.table, start.negatives.rows(), conditions)
    while len(conditions) > 1:
        (own_p, p), (own_n, n) = positives.covered(), negatives.covered()
        scores = goal.rank(p, n, start)
        dropped = int(np.lexsort((-p, -scores))[0])
        holds = scores[dropped] >= goal.rank(own_p, own_n, start)
        forced = len(conditions) > search.max_conditions or own_p + own_n < search.min_coverage
        observer.generalised(conditions, p, n, dropped if holds or forced else None, goal, start)
        if not (holds or forced):
            break
        del conditions[dropped]
        positives.drop(dropped)
        negatives.drop(dropped)
    rule = start.with_conditions(tuple(conditions))
    return rule if rule.p + rule.n >= search.min_coverage else start
