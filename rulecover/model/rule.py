"""Define one rule: its conditions, its head (what follows THEN), and its counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, SupportsFloat

import numpy as np

from rulecover.arrays import Floats
from rulecover.model.conditions import Conditions, phrases
from rulecover.model.words import percent_word, word
from rulecover.table.formats.numbers import format_number
from rulecover.table.table import Table

UNBOUNDED = 1e100


class Slope(NamedTuple):
    """A numeric column that multiplies an amount. It is clipped, and a missing value is filled."""

    column: str
    low: float = -UNBOUNDED
    high: float = UNBOUNDED
    median: float = 0

    def values(self, table: Table) -> Floats:
        cells = table[self.column].cells.astype(float)
        return np.where(np.isnan(cells), self.median, cells.clip(self.low, self.high))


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
    mean: float | None = None
    """The mean of a numeric target in the covered rows."""

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.covered if self.covered else None


@dataclass(frozen=True)
class Head:
    """A head that names a class. The other kinds of head hold numbers."""

    label: str

    default_keyword: ClassVar[str] = "ELSE"

    @property
    def numbers(self) -> dict[str, float]:
        """The head's numbers, by the names that JSON and CSV give them."""
        return {}

    def json_fields(self) -> dict[str, object]:
        return {"class": self.label, **self.numbers}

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


@dataclass(frozen=True)
class ClassPointsHead(Head):
    """Points to add to the totals of some classes. The label is the class that gets most."""

    by_class: tuple[tuple[str, int], ...]
    default_keyword = "START"

    @classmethod
    def of(cls, by_class: Iterable[tuple[str, int]]) -> Self:
        pairs = tuple(by_class)
        return cls(max(pairs, key=lambda pair: pair[1])[0], pairs)

    def json_fields(self) -> dict[str, object]:
        return {"class": self.label, "points": dict(self.by_class)}

    def __str__(self) -> str:
        return ", ".join(f"{word(label)} {points:+}" for label, points in self.by_class)


@dataclass(frozen=True)
class ValueHead(Head):
    """The value that is predicted for a numeric target. It has no label."""

    amount: float

    @property
    def numbers(self) -> dict[str, float]:
        return {"value": self.amount}

    def json_fields(self) -> dict[str, object]:
        return dict(self.numbers)

    def __str__(self) -> str:
        return format_number(self.amount)


@dataclass(frozen=True)
class AmountHead(ValueHead):
    """An amount to add to the prediction: once, or for each unit of a column."""

    slope: Slope | None = None
    default_keyword = "START"

    @property
    def numbers(self) -> dict[str, float]:
        return {"amount": self.amount}

    def json_fields(self) -> dict[str, object]:
        return {**self.numbers, **({"per": self.slope.column} if self.slope else {})}

    def __str__(self) -> str:
        per = f" per {word(self.slope.column)}" if self.slope else ""
        return f"{'+' * (self.amount >= 0)}{format_number(self.amount)}{per}"


class Rule(NamedTuple):
    """IF all the conditions hold THEN the head applies."""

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
    def amount(self) -> float:
        """What the rule gives to a numeric prediction, before any slope multiplies it."""
        return self.head.amount if isinstance(self.head, ValueHead) else 0

    @property
    def slope(self) -> Slope | None:
        return self.head.slope if isinstance(self.head, AmountHead) else None

    @property
    def is_default(self) -> bool:
        return not (self.conditions or self.slope)

    @property
    def columns(self) -> list[str]:
        """The columns that the rule reads."""
        tested = [condition.feature.column for condition in self.conditions]
        return list(dict.fromkeys([*tested, self.slope.column] if self.slope else tested))

    @property
    def premise(self) -> str:
        """The conditions as text."""
        return " AND ".join(phrases(self.conditions))

    @property
    def terms(self) -> int:
        return sum(condition.terms for condition in self.conditions) + bool(self.slope)

    def rows_of(self, label: str) -> float:
        """Return how many of the covered rows are of a class."""
        assert self.counts
        return self.counts.correct if label == self.label else dict(self.counts.wrong).get(label, 0)

    def __str__(self) -> str:
        if self.is_default:
            # The lenders' scale starts from a score, and not from a change.
            is_score = isinstance(self.head, PointsHead) and self.head.direction < 0
            return f"{self.head.default_keyword} {self.points if is_score else self.head}"
        return f"IF {self.premise} THEN {self.head}" if self.conditions else f"ALWAYS {self.head}"


def round_count(number: SupportsFloat) -> float:
    """Remove the rounding noise from a sum of fractional rows. A whole number becomes an int."""
    if not (rows := float(number)).is_integer():
        rows = float(f"{rows:.12g}")
    return int(rows) if rows.is_integer() and abs(rows) < 2**53 else rows


class Basis(NamedTuple):
    """A rule without its numbers: a basis function, to which a regression gives a coefficient."""

    conditions: Conditions
    slope: Slope | None = None

    @classmethod
    def of(cls, rule: Rule) -> Self:
        return cls(rule.conditions, rule.slope)

    def column(self, table: Table) -> Floats:
        column = self.slope.values(table) if self.slope else np.ones(table.size)
        for condition in self.conditions:
            column = column * condition.holds(table)
        return column
