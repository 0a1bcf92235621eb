"""Measure predictions: the confusion matrix, the ranking by probability, and what follows."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats
from rulecover.model.distributions import Distribution
from rulecover.model.residuals import Errors
from rulecover.model.rule import round_count

FEWEST_ROWS_FOR_R2 = 8


class ClassScore(NamedTuple):
    label: str
    rows: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix, with a row for each true class and a column for each predicted one."""

    classes: tuple[str, ...]
    matrix: Floats

    @property
    def rows(self) -> float:
        return round_count(self.matrix.sum())

    @property
    def accuracy(self) -> float:
        return round_count(self.matrix.trace()) / self.rows

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the commonest class."""
        return float(self.matrix.sum(axis=1).max()) / self.rows

    @property
    def balanced_accuracy(self) -> float:
        recalls = [score.recall for score in self.per_class if score.recall is not None]
        return sum(recalls) / len(recalls)

    @property
    def classes_present(self) -> int:
        return int(np.count_nonzero(self.matrix.sum(axis=1)))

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
                round_count(actual),
                share(right, predicted),
                share(right, actual),
                share(2 * right, actual + predicted),
            )
            for label, right, actual, predicted in zip(self.classes, *totals, strict=True)
        ]

    def commonest_mistakes(self, most: int) -> list[tuple[str, str, float]]:
        """Return the largest cells off the diagonal, as true class, predicted class and rows."""
        wrong = self.matrix - np.diag(self.matrix.diagonal())
        worst = (-wrong).argsort(axis=None, kind="stable")[:most].tolist()
        cells = (divmod(cell, len(self.classes)) for cell in worst)
        return [(self.classes[a], self.classes[p], wrong[a, p]) for a, p in cells if wrong[a, p]]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows grouped by their predicted probability, from the highest down."""

    probability: Floats
    positives: Floats
    rows: Floats

    @classmethod
    def of(cls, entries: Iterable[tuple[float, float, float]] | Array) -> Ranking:
        """Rank entries that each hold a probability, its positive rows and all its rows."""
        table = np.array(entries if isinstance(entries, np.ndarray) else list(entries), float)
        table = table.reshape(-1, 3)
        probability, positives, rows = table[table[:, 2] > 0].T
        distinct, group = np.unique(-probability, return_inverse=True)
        return cls(-distinct, np.bincount(group, positives), np.bincount(group, rows))

    @property
    def entries(self) -> Array:
        return np.column_stack([self.probability, self.positives, self.rows])

    def scaled_to(self, rows: float) -> Ranking:
        factor = rows / (self.rows.sum() or 1)
        return Ranking(self.probability, self.positives * factor, self.rows * factor)

    @property
    def rate(self) -> float:
        """The share of all rows that are positive."""
        return float(self.positives.sum() / self.rows.sum())

    @property
    def has_both_classes(self) -> bool:
        return bool(self.positives.any() and (self.rows > self.positives).any())

    @property
    def auc(self) -> float:
        """The chance that a positive row ranks above a negative one. A tie counts half."""
        negatives = self.rows - self.positives
        above = self.positives.cumsum() - self.positives / 2
        return float((negatives * above).sum() / self.positives.sum() / negatives.sum())

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the widest gap between the classes' running shares."""
        negatives = self.rows - self.positives
        gaps = self.positives.cumsum() / self.positives.sum() - negatives.cumsum() / negatives.sum()
        return float(np.abs(gaps).max())

    @property
    def average_precision(self) -> float:
        precision = self.positives.cumsum() / self.rows.cumsum()
        return float((self.positives * precision).sum() / self.positives.sum())

    @property
    def log_loss(self) -> float:
        chance = self.probability.clip(1e-15, 1 - 1e-15)
        losses = self.positives * np.log(chance) + (self.rows - self.positives) * np.log1p(-chance)
        return float(-losses.sum() / self.rows.sum())

    def recall_at(self, top: float) -> float:
        """Return the share of the positives that lie in this top share of the rows."""
        return float(self._in_top(np.array(top), self.positives) / self.positives.sum())

    def deciles(self) -> tuple[Floats, Floats]:
        """Return the predicted and the observed rate in each tenth of the rows, from the top."""
        edges, size = np.linspace(0, 1, 11), self.rows.sum() / 10
        predicted = np.diff(self._in_top(edges, self.probability * self.rows))
        return predicted / size, np.diff(self._in_top(edges, self.positives)) / size

    def _in_top(self, shares: Floats, amounts: Floats) -> Floats:
        """Sum an amount over each top share of the rows. A tie is shared out in proportion."""
        reached = np.concatenate([[0], self.rows.cumsum()]) / self.rows.sum()
        return np.asarray(np.interp(shares, reached, np.concatenate([[0], amounts.cumsum()])))


class Metric(Enum):
    """A measure that a model can be learned for. Higher is better."""

    ACCURACY = "accuracy"
    BALANCED_ACCURACY = "balanced accuracy"
    AUC = "AUC"
    R2 = "R²"

    @property
    def key(self) -> str:
        """The measure's name in JSON."""
        return self.name.lower()

    @property
    def title(self) -> str:
        return self.value[0].upper() + self.value[1:]


@dataclass(frozen=True)
class Performance:
    """How well the predictions for some rows, or for several folds of rows, fit the truth.

    The folds share one confusion matrix. Measures of ranking are means over the folds, because
    each fold's model has probabilities of its own, and so are those of a numeric target.
    """

    confusion: Confusion
    rankings: tuple[Ranking, ...]
    """One for each fold, if there are two classes."""
    errors_by_fold: tuple[Errors, ...]
    """One for each fold, if the target is numeric."""

    @staticmethod
    def of_folds(folds: Sequence[Performance]) -> Performance:
        matrix = np.sum([fold.confusion.matrix for fold in folds], axis=0)
        rankings = tuple(ranking for fold in folds for ranking in fold.rankings)
        errors = tuple(own for fold in folds for own in fold.errors_by_fold)
        return Performance(Confusion(folds[0].confusion.classes, matrix), rankings, errors)

    @cached_property
    def errors(self) -> Errors | None:
        """The errors of all the folds together, if the target is numeric."""
        return Errors.pooled(self.errors_by_fold) if self.errors_by_fold else None

    @property
    def r2(self) -> float | None:
        return self.mean_error("r2")

    @property
    def mae(self) -> float | None:
        return self.mean_error("mae")

    @property
    def rmse(self) -> float | None:
        return self.mean_error("rmse")

    def mean_error(self, name: str) -> float | None:
        """Average a field of `Errors` over the folds, or pool them if one is too small for that."""
        folds = self.errors_by_fold
        if self.errors and any(own.rows < FEWEST_ROWS_FOR_R2 or own.r2 is None for own in folds):
            folds = (self.errors,)
        values = [value for own in folds if (value := getattr(own, name)) is not None]
        return share(sum(values), len(values))

    @cached_property
    def ranking(self) -> Ranking | None:
        """The rows of all the folds in one ranking."""
        entries = [ranking.entries for ranking in self.rankings]
        return Ranking.of(np.vstack(entries)) if entries else None

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def auc(self) -> float | None:
        return self._mean(lambda ranking: ranking.auc)

    @property
    def gini(self) -> float | None:
        return None if self.auc is None else 2 * self.auc - 1

    @property
    def ks(self) -> float | None:
        return self._mean(lambda ranking: ranking.ks)

    @property
    def average_precision(self) -> float | None:
        return self._mean(lambda ranking: ranking.average_precision)

    @property
    def log_loss(self) -> float | None:
        return share(sum(ranking.log_loss for ranking in self.rankings), len(self.rankings))

    @property
    def lift_at_10(self) -> float | None:
        return (recall := self.recall_at(0.1)) and 10 * recall

    def recall_at(self, top: float) -> float | None:
        return self._mean(lambda ranking: ranking.recall_at(top))

    def measure(self, metric: Metric) -> tuple[float | None, float]:
        """Return a metric's value, if it has one, and what a model with no rules would score."""
        match metric:
            case Metric.ACCURACY:
                return self.accuracy, self.confusion.baseline
            case Metric.BALANCED_ACCURACY:
                return self.confusion.balanced_accuracy, 1 / self.confusion.classes_present
            case Metric.AUC:
                return self.auc, 0.5
            case Metric.R2:
                return self.r2, 0

    def _mean(self, measure: Callable[[Ranking], float]) -> float | None:
        values = [measure(ranking) for ranking in self.rankings if ranking.has_both_classes]
        return share(sum(values), len(values))


class Reference(NamedTuple):
    """The figures that a model saves from its last count, for `check` to compare with.

    Unlike the counts of its rules, they are kept when the model is edited.
    """

    right: float
    rows: float
    recalls: Mapping[str, tuple[float, float]] = {}
    """For each class, its rows that were predicted right, and all its rows."""
    missing: Mapping[str, float] = {}
    """For each tested column, its rows with a missing value."""
    unseen: Mapping[str, float] = {}
    """For each tested column of labels, how many of as many new rows should hold a new label."""
    auc: float | None = None
    scores: Mapping[int, tuple[float, float]] = {}
    """For each score of an additive model, its positive rows and all its rows."""
    weights: Mapping[int, tuple[float, float]] = {}
    """The same by weight, for each score or each rule of a risk list, if the rows had weights."""
    missing_positives: Mapping[str, float] = {}
    """For each tested column of a scorecard, the positive rows among those that miss a value."""
    distributions: Mapping[str, Distribution] = {}
    confusion: Mapping[str, Mapping[str, float]] = {}
    """For each class that a scorecard of many classes predicted, those rows by their true class."""
    errors: Mapping[float, Errors] = {}
    """The errors of a numeric target, in bins of the predictions, by the upper limit of each."""
    recounted: bool = False
    """These are not the rows that the model was learned from."""

    @property
    def all_errors(self) -> Errors | None:
        return Errors.pooled(list(self.errors.values())) if self.errors else None

    @property
    def baseline(self) -> float | None:
        """The accuracy of always predicting the commonest class."""
        return max(rows for _, rows in self.recalls.values()) / self.rows if self.recalls else None


def recalls_of(confusion: Confusion) -> dict[str, tuple[float, float]]:
    """Return the `recalls` of a reference."""
    totals = confusion.matrix.diagonal(), confusion.matrix.sum(axis=1)
    return {
        label: (round_count(right), round_count(rows))
        for label, right, rows in zip(confusion.classes, *totals, strict=True)
        if rows
    }


def wilson_interval(proportion: float, rows: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a proportion that was measured on so many rows."""
    spread = 1.96**2 / rows
    half = math.sqrt(spread * proportion * (1 - proportion) + spread**2 / 4)
    low, high = ((proportion + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return max(0.0, min(low, proportion)), min(1.0, max(high, proportion))


def chi_square_tail(statistic: float, freedom: int) -> float:
    """Return the chance of so large a statistic, by Wilson and Hilferty's approximation (1931)."""
    if freedom == 1:
        return math.erfc(math.sqrt(max(statistic, 0) / 2))
    variance = 2 / (9 * freedom)
    deviation = (max(statistic, 0) / freedom) ** (1 / 3) - (1 - variance)
    return math.erfc(deviation / math.sqrt(2 * variance)) / 2


def share(part: float, whole: float) -> float | None:
    """Divide, or return None if the whole is 0."""
    return float(part / whole) if whole else None
