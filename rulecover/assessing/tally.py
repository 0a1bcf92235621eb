"""How a rule list fares on labelled rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulecover.applying.application import Answers, Application, Batch
from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, counted, quoted
from rulecover.rules.rulelist import plain

EXAMPLES_PER_RULE = 3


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
    """The weight of each true class (a row) given each predicted class (a column)."""

    @classmethod
    def of(
        cls, classes: tuple[str, ...], truth: Ints, predicted: Ints, weights: Floats | None
    ) -> "Confusion":
        size = len(classes)
        cells = np.bincount(truth.astype(np.intp) * size + predicted, weights, size * size)
        return cls(classes, cells.reshape(size, size).astype(float))

    def __add__(self, later: "Confusion") -> "Confusion":
        """The later one may know more classes."""
        extra = len(later.classes) - len(self.classes)
        return Confusion(later.classes, np.pad(self.matrix, (0, extra)) + later.matrix)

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


class Tally:
    """Running totals over a stream: by class, and by rule."""

    def __init__(self, application: Application) -> None:
        self.application, self.model = application, application.model
        self.answers = Answers(self.model, application.source)
        size = len(self.model.with_default)
        self.confusion = Confusion((), np.zeros((0, 0)))
        self.fired = np.zeros(size)
        """The weight that each rule took, with or without a class."""
        self.covered, self.correct = np.zeros(size), np.zeros(size)
        self.unseen = 0.0
        self.wrong_lines: list[list[int]] = [[] for _ in range(size)]
        self.first_line_of: dict[str, int] = {}
        """Where each class that the model does not know first appears."""

    def run(self) -> "Tally":
        for batch in self.application:
            self.add(batch)
        self.require_rows()
        return self

    def add(self, batch: Batch) -> None:
        truth, labelled, everyone = self.answers.read(batch.chunk)
        weights = everyone * labelled
        predicted, size = self.answers.predicted.take(batch.fired), len(self.fired)
        classes = tuple(self.answers.classes)
        self.confusion += Confusion.of(classes, truth, predicted, weights)
        right = truth == predicted
        self.fired += np.bincount(batch.fired, everyone, size)
        self.unseen += float(everyone[batch.unseen].sum())
        self.covered += np.bincount(batch.fired, weights, size)
        self.correct += np.bincount(batch.fired, weights * right, size)
        lines = batch.chunk.lines
        for row in first_rows_per_rule(batch.fired, np.flatnonzero(~right & (weights > 0))):
            if len(found := self.wrong_lines[batch.fired[row]]) < EXAMPLES_PER_RULE:
                found.append(int(lines[row]))
        for code in range(len(self.model.classes), len(classes)):
            if classes[code] not in self.first_line_of and (truth == code).any():
                self.first_line_of[classes[code]] = int(lines[int(np.argmax(truth == code))])

    def require_rows(self) -> None:
        name = self.application.source.name
        if not self.fired.any():
            raise InputError(f"{name}: no data rows below the header")
        if not self.confusion.rows:
            raise InputError(f"{name}: no row has a {quoted(self.model.target)} to compare with")

    def notes(self) -> list[str]:
        skipped = (
            f"skipped {counted(self.answers.unlabelled, 'row')} with no {quoted(self.model.target)}"
        )
        return [*self.application.notes(), *[skipped] * bool(self.answers.unlabelled)]


def first_rows_per_rule(fired: Ints, rows: Ints) -> list[int]:
    """Of these rows, the first few that each rule took."""
    ordered = rows[fired[rows].argsort(kind="stable")]
    rules = fired[ordered]
    is_early = np.ones(len(ordered), bool)
    is_early[EXAMPLES_PER_RULE:] = rules[EXAMPLES_PER_RULE:] != rules[:-EXAMPLES_PER_RULE]
    early: list[int] = ordered[is_early].tolist()
    return early
