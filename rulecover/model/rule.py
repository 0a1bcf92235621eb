"""Define one rule: its conditions, its head (what follows THEN), and its counts."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rulecover.model.conditions import Conditions, phrases
from rulecover.model.words import percent_word, word


class RuleCounts(NamedTuple):
    """The rows that a rule fired for when it was last counted."""

    covered: float
    correct: float
    """The covered rows that are of the rule's own class."""
    wrong: tuple[tuple[str, float], ...] = ()
    """Each other class, with its covered rows."""
    alone: tuple[float, float] | None = None
    """What `covered` and `correct` would be if no rule stood above this one."""
    by_weight: tuple[float, float] | None = None
    """The weight of the positive rows and of all the rows, for a group of a weighted model."""

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.covered if self.covered else None


@dataclass(frozen=True)
class Head:
    """A head that names a class. The other kinds of head add a number."""

    label: str

    default_keyword: ClassVar[str] = "ELSE"

    @property
    def numbers(self) -> dict[str, float]:
        """The head's numbers, by the names that JSON and CSV give them."""
        return {}

    def __str__(self) -> str:
        return word(self.label)


@dataclass(frozen=True)
class ProbabilityHead(Head):
    """The probability of the positive class. The label is the class that this predicts."""

    probability: float

    @property
    def numbers(self) -> dict[str, float]:
        return {"probability": self.probability}

    def __str__(self) -> str:
        return percent_word(self.probability)


@dataclass(frozen=True)
class PointsHead(Head):
    """Points to add to a score. The label is the class that they favour."""

    points: int
    direction: int = 1
    """1 if more points favour the positive class, and -1 if they favour the other."""

    default_keyword = "START"

    @property
    def numbers(self) -> dict[str, float]:
        return {"points": self.points}

    def __str__(self) -> str:
        return f"{self.points:+}"


class Rule(NamedTuple):
    """IF all the conditions hold THEN the head applies. A default rule has no conditions."""

    conditions: Conditions
    head: Head
    counts: RuleCounts | None = None

    @property
    def label(self) -> str:
        return self.head.label

    @property
    def probability(self) -> float | None:
        return self.head.probability if isinstance(self.head, ProbabilityHead) else None

    @property
    def points(self) -> int | None:
        return self.head.points if isinstance(self.head, PointsHead) else None

    @property
    def premise(self) -> str:
        """The conditions as text."""
        return " AND ".join(phrases(self.conditions))

    @property
    def terms(self) -> int:
        return sum(condition.terms for condition in self.conditions)

    def rows_of(self, label: str) -> float:
        """Return how many of the covered rows are of a class."""
        assert self.counts
        return self.counts.correct if label == self.label else dict(self.counts.wrong).get(label, 0)

    def __str__(self) -> str:
        if not self.conditions:
            # The lenders' scale starts from a score, and not from a change.
            is_score = isinstance(self.head, PointsHead) and self.head.direction < 0
            return f"{self.head.default_keyword} {self.points if is_score else self.head}"
        return f"IF {self.premise} THEN {self.head}"


def round_count(rows: float) -> float:
    """Remove the rounding noise from a sum of fractional rows. A whole number becomes an int."""
    if not float(rows).is_integer():
        rows = float(f"{rows:.12g}")
    return int(rows) if float(rows).is_integer() and abs(rows) < 2**53 else float(rows)
