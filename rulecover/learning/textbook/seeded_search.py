"""Learn one rule from a seed, which is the first positive row that is still uncovered."""

from dataclasses import replace

import numpy as np

from rulecover.learning.counting.leave_one_out import LeaveOneOut
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.search import Search, learn_one_rule


def seeded(start: Cover, goal: Goal, search: Search, observer: Observer) -> Cover:
    """Search among the tests that the seed passes, as AQ does (Michalski 1969)."""
    seed = start.positives.rows()[:1]
    observer.seeded(start.candidates.describe(seed))
    narrowed = replace(search, allowed=start.candidates.count(seed) > 0)
    return learn_one_rule(start, goal, narrowed, observer)


def specific_to_general(start: Cover, goal: Goal, search: Search, observer: Observer) -> Cover:
    """Start from the seed's own description, and drop conditions while the measure holds."""
    conditions = start.candidates.describe(start.positives.rows()[:1])
    observer.seeded(conditions)
    candidates, stakes = start.candidates, np.zeros(start.candidates.table.size, np.int8)
    stakes[start.positives.rows()], stakes[start.negatives.rows()] = 1, -1
    near = LeaveOneOut(map(candidates.mask, conditions), stakes)
    while len(conditions) > 1:
        covered = near.covered(candidates.weights)
        (p, n), (own_p, own_n) = covered[:, :-1], covered[:, -1]
        scores = goal.rank(p, n, start)
        dropped = int(np.lexsort((-p, -scores))[0])
        holds = scores[dropped] >= goal.rank(own_p, own_n, start)
        forced = len(conditions) > search.max_conditions
        if search.min_coverage:
            coverage = near.covered(candidates.data.counts)[:, -1].sum()
            forced = forced or coverage < search.min_coverage
        observer.generalised(conditions, p, n, dropped if holds or forced else None, goal, start)
        if not (holds or forced):
            break
        del conditions[dropped]
        near.replace(dropped)
    rule = start.with_conditions(*conditions)
    return rule if rule.coverage() >= search.min_coverage else start
