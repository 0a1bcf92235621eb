"""Let a trace or a progress bar watch the search."""

from collections.abc import Sequence

from rulecover.arrays import Floats
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal
from rulecover.model.conditions import Condition


class Observer:
    """It is told of each step of learning. This one ignores them all."""

    def began(self, algorithm: str, rows: float) -> None:
        """An algorithm starts, with this many rows to cover."""

    def class_began(self, label: str, remaining: Cover) -> None: ...

    def seeded(self, description: Sequence[Condition]) -> None: ...

    def scored(self, parent: Cover, scores: Floats, goal: Goal) -> None:
        """Every specialisation of one rule was scored; -inf marks one that is not allowed."""

    def chose(self, beam: Sequence[Cover]) -> None: ...

    def generalised(
        self,
        conditions: Sequence[Condition],
        p: Floats,
        n: Floats,
        dropped: int | None,
        goal: Goal,
        start: Cover,
    ) -> None:
        """A rule was counted without each of its conditions, and one of them may be dropped."""

    def accepted(self, label: str, rule: Cover, remaining: Cover) -> None: ...

    def rejected(self, label: str, rule: Cover, reason: str) -> None: ...

    def advanced(self, activity: str, done: float, total: float) -> None:
        """Long work, such as a pass over the finished list, has come this far."""

    def log(self, text: str) -> None:
        """Something was decided outside the search for one rule, such as pruning."""
