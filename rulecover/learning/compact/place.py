"""One class at one place in a list, and the rows that a rule there would fix or break."""

from rulecover.arrays import Array
from rulecover.learning.compact.objective import PricedAccuracy
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.leave_one_out import LeaveOneOut
from rulecover.learning.cover import Cover
from rulecover.model.conditions import Conditions


class Place:
    def __init__(self, candidates: Candidates, stakes: Array, objective: PricedAccuracy) -> None:
        self.candidates, self.objective, self._stakes = candidates, objective, stakes

    def cover(self, conditions: Conditions = ()) -> Cover:
        """Its positives are the rows that the rule fixes, and its negatives those it breaks."""
        rows = self.candidates.covers(conditions).nonzero()[0]
        stakes = self._stakes.take(rows)
        sides = rows.compress(stakes > 0), rows.compress(stakes < 0)
        return Cover.root(self.candidates, *sides, conditions=conditions)

    def around(self, conditions: Conditions) -> LeaveOneOut:
        return LeaveOneOut(map(self.candidates.mask, conditions), self._stakes)
