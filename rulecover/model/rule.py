"""One rule, and its counts."""

from typing import NamedTuple

from rulecover.model.conditions import Conditions, phrases
from rulecover.model.words import percent_word, word


class Counts(NamedTuple):
    """Real rows. `covered` are those that this rule decides."""

    covered: float
    correct: float
    wrong: tuple[tuple[str, float], ...] = ()
    """The true classes of the covered rows that are not correct."""
    alone: tuple[float, float] | None = None
    """Covered and correct if no rule stood above this one."""

    def of_class(self, label: str, own: str) -> float:
        """The rows of a class, where `own` is the rule's."""
        return self.correct if label == own else dict(self.wrong).get(label, 0)

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.covered if self.covered else None


class Rule(NamedTuple):
    conditions: Conditions
    label: str
    counts: Counts | None = None
    probability: float | None = None
    """In a risk list. The label then follows from the flag line."""
    points: int | None = None
    """In a scorecard. The label is then the class that they speak for."""

    @property
    def premise(self) -> str:
        return " AND ".join(phrases(self.conditions))

    @property
    def conclusion(self) -> str:
        if self.probability is not None:
            return percent_word(self.probability)
        return word(self.label) if self.points is None else f"{self.points:+}"

    @property
    def terms(self) -> int:
        return sum(condition.terms for condition in self.conditions)

    def __str__(self) -> str:
        if not self.conditions:
            return f"{'ELSE' if self.points is None else 'START'} {self.conclusion}"
        return f"IF {self.premise} THEN {self.conclusion}"


def round_count(rows: float) -> float:
    """A sum of fractional rows without rounding noise; an int if it is whole."""
    if not float(rows).is_integer():
        rows = float(f"{rows:.12g}")
    return int(rows) if float(rows).is_integer() and abs(rows) < 2**53 else float(rows)
