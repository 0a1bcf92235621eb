"""What a search is after: which test to try next, which rule is best, and whether it will do."""

from abc import ABC, abstractmethod

from rulecover.learning.cover import Cover
from rulecover.learning.measures import Amount, accuracy


class Goal(ABC):
    name: str
    """The measure that ranks candidates."""

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """That measure's value, for a trace."""
        return self.rank(p, n, parent)

    @abstractmethod
    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """Scores for the parent's specialisations: higher is better, -inf is not a candidate."""

    def leaning(self, p: Amount, n: Amount) -> Amount:
        """How well each label suits the rule, whatever its size. Sets are made of the best."""
        return accuracy(p, n)

    @abstractmethod
    def merit(self, rule: Cover) -> tuple[float, float]:
        """The search returns the first rule of the highest merit that it saw."""

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        """False if no specialisation of the rule can beat the best."""
        return True

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        """Why the rule is not accepted; None if it is."""
        return None
