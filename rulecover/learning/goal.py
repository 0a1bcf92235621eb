"""What a search is after: which test to try next, which rule is best, and whether it will do."""

from typing import Protocol

from rulecover.learning.cover import Cover
from rulecover.learning.measures import Amount


class Goal(Protocol):
    @property
    def name(self) -> str:
        """The measure that ranks candidates."""

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """That measure's value, for a trace."""

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        """Scores for the parent's specialisations: higher is better, -inf is not a candidate."""

    def merit(self, rule: Cover) -> tuple[float, float]:
        """The search returns the first rule of the highest merit that it saw."""

    def may_improve(self, rule: Cover, best: Cover) -> bool:
        """False if no specialisation of the rule can beat the best."""

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        """Why the rule is not accepted; None if it is."""
