"""True against predicted classes, and the measures that follow from them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.model.census import Census
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel
from rulecover.model.rule import round_count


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

    @classmethod
    def of_counts(cls, model: RuleModel) -> "Confusion | None":
        """From a model's own counts, if they tell it."""
        if not (model.is_counted and model.reference):
            return None
        code_of = {label: code for code, label in enumerate(model.classes)}
        matrix = np.zeros((len(code_of), len(code_of)))
        if isinstance(model, OddsModel):
            for label, (right, rows) in model.reference.recalls.items():
                matrix[code_of[label]] = rows - right
                matrix[code_of[label], code_of[label]] = right
        for rule in () if isinstance(model, OddsModel) else model.with_default:
            assert rule.counts
            for label, rows in [(rule.label, rule.counts.correct), *rule.counts.wrong]:
                matrix[code_of.get(label, 0), code_of[rule.label]] += rows * (label in code_of)
        is_whole = math.isclose(matrix.sum(), model.reference.rows, rel_tol=1e-4)
        return cls(model.classes, matrix) if is_whole else None

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.classes, self.matrix + other.matrix)

    @property
    def rows(self) -> float:
        return round_count(self.matrix.sum())

    @property
    def accuracy(self) -> float:
        return round_count(self.matrix.trace()) / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        return self.interval_among(self.rows)

    def interval_among(self, rows: float) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, if it was measured on so many rows."""
        spread, share = 1.96**2 / rows, self.accuracy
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

    def commonest_mistakes(self, most: int) -> list[tuple[str, str, float]]:
        """Each as the true class, the predicted one, and its rows."""
        wrong = self.matrix - np.diag(self.matrix.diagonal())
        worst = (-wrong).argsort(axis=None, kind="stable")[:most].tolist()
        cells = (divmod(cell, len(self.classes)) for cell in worst)
        return [(self.classes[a], self.classes[p], wrong[a, p]) for a, p in cells if wrong[a, p]]

    @property
    def per_class(self) -> list[ClassScore]:
        totals = self.matrix.diagonal(), self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        return [
            ClassScore(
                label,
                round_count(actual),
                share(right, named),
                share(right, actual),
                share(2 * right, actual + named),
            )
            for label, right, actual, named in zip(self.classes, *totals, strict=True)
        ]


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
