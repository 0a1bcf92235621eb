"""Define what a search seeks: which test to try next, which rule is best, and which will do."""

from abc import ABC, abstractmethod

from rulecover.learning.cover import Cover
from rulecover.learning.measures import Amount, accuracy

type Merit = tuple[float, float]
"""A rule's score, and then what breaks a tie."""


class Goal(ABC):
    name: str
    """The measure that ranks candidates."""

    @property
    def explanation(self) -> str:
        """How to read that measure, for a trace."""
        return ""

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """Return the value of that measure, for a trace."""
        return self.rank(p, n, parent)

    @abstractmethod
    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """Score the parent's specialisations. Higher is better, and -inf is no candidate."""

    def label_order(self, p: Amount, n: Amount) -> Amount:
        """Score how well each label suits the rule, whatever its size. Sets take the best."""
        return accuracy(p, n)

    @abstractmethod
    def merit(self, rule: Cover) -> Merit:
        """Score a whole rule. The search returns the first of the highest merit that it saw."""

    def may_improve(self, rule: Cover, best: Merit) -> bool:
        """Tell whether some specialisation of the rule could beat the best merit so far."""
        return True

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        """Return why the rule is not accepted, or None if it is."""
        return None
