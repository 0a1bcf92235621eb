"""True against predicted classes, and the measures that follow from them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from rulecover.arrays import Floats
from rulecover.rules.census import Census
from rulecover.rules.rule import plain


class ClassScore(NamedTuple):
    label: str
    rows: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: tuple[str, ...]
    matrix: Floats
    """The rows of each true class (a row) given each predicted class (a column)."""

    @classmethod
    def of(cls, census: Census) -> "Confusion":
        return cls(tuple(census.classes), census.confusion())

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.classes, self.matrix + other.matrix)

    @property
    def rows(self) -> float:
        return plain(self.matrix.sum())

    @property
    def accuracy(self) -> float:
        return plain(self.matrix.trace()) / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        spread, share = 1.96**2 / self.rows, self.accuracy
        half = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
        low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
        return max(0.0, min(low, share)), min(1.0, max(high, share))

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(self.matrix.sum(axis=1).max()) / self.rows

    @property
    def balanced_accuracy(self) -> float:
        recalls = [score.recall for score in self.per_class if score.recall is not None]
        return sum(recalls) / len(recalls)

    @property
    def kappa(self) -> float | None:
        chance = float((self.matrix.sum(axis=0) * self.matrix.sum(axis=1)).sum()) / self.rows**2
        return (self.accuracy - chance) / (1 - chance) if chance < 1 - 1e-12 else None

    @property
    def per_class(self) -> list[ClassScore]:
        totals = self.matrix.diagonal(), self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        return [
            ClassScore(
                label,
                plain(actual),
                share(right, named),
                share(right, actual),
                share(2 * right, actual + named),
            )
            for label, right, actual, named in zip(self.classes, *totals, strict=True)
        ]


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
