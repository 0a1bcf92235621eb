"""Define what a model predicts: one of several classes, the probability of one, or a number.

A target turns the rule that decides a row into a prediction, and says how predictions are measured.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rulecover.arrays import Floats
from rulecover.model.conditions import Condition, IsMissing
from rulecover.model.metrics import Metric, Performance, Ranking, Reference, share
from rulecover.model.residuals import ErrorBand
from rulecover.model.rule import PointsHead, Rule, RuleCounts, round_count
from rulecover.model.words import percent_word, word
from rulecover.table.column import MISSING, Column, Format
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.table import Table

YES, NO = "yes", "no"
YES_OR_NO = LabelFormat((NO, YES))
ONE_CLASS = LabelFormat(("",))


@dataclass(frozen=True)
class Target(ABC):
    name: str
    format: LabelFormat
    condition: Condition | None = None
    """If the classes are yes and no to a condition such as `score > 70`, that condition."""

    outputs: ClassVar[tuple[str, ...]]
    """The columns that `predict` writes because of this target."""
    metric: ClassVar[Metric]
    """The measure that leads every report."""
    list_kind: ClassVar[str]
    """What a first-match model of this target is called."""
    hit_name: ClassVar[str]
    """What the rows that `hits` counts are called."""
    hit_rate_name: ClassVar[str]
    counts_by_class: ClassVar[bool]
    """Whether a saved rule lists its mistakes by class, and what it would cover alone."""

    @property
    def column(self) -> str:
        """The column of a table from which a row's true class is read."""
        return self.condition.feature.column if self.condition else self.name

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that the model can predict."""
        return self.format.labels

    @property
    def subject(self) -> str:
        """What is predicted, in words."""
        return str(self.condition or word(self.name))

    def header(self) -> dict[str, str]:
        """Return the lines of the text form that describe the target, by their keywords."""
        return {"target": str(self.condition or word(self.name))}

    @property
    def column_format(self) -> Format:
        """How the target's own column is read."""
        return self.format

    def json_fields(self) -> dict[str, Any]:
        """Return what the JSON form says of the target, beyond its name."""
        return {}

    def outputs_of(self, rule: Rule) -> dict[str, Any]:
        """Return what `predict` writes for a row that this rule decides, by column."""
        figures = self.predict(rule), self.confidence(rule), rule.probability
        return dict(zip(("prediction", "confidence", "probability"), figures, strict=True))

    def class_of(self, label: str) -> str | None:
        """Return the class that a label of the target column counts as, or None if it is new."""
        return label if label in self.format.code_of else None

    def hits(self, rule: Rule) -> float:
        """Count the rows of a rule that are of its `hit_class`."""
        return rule.rows_of(self.hit_class(rule))

    def hit_rate(self, rule: Rule) -> float | None:
        """Return the share of a rule's rows that are hits, if it has any rows."""
        return share(self.hits(rule), rule.counts.covered) if rule.counts else None

    def relabelled(self, rule: Rule) -> Rule:
        """Return a rule with the label, and so the counts, that follow from its head."""
        return rule

    @abstractmethod
    def predict(self, rule: Rule) -> str:
        """Return the class of a row that this rule decides."""

    @abstractmethod
    def confidence(self, rule: Rule) -> float | None:
        """Estimate the chance that `predict` is right."""

    def probability(self, rule: Rule, label: str) -> float:
        """Return the probability of one of two classes, by which rows are ranked."""
        confidence = self.confidence(rule) or 1.0
        return confidence if label == rule.label else 1 - confidence

    def rank(self, rule: Rule, label: str) -> float:
        """Return how high a row stands for a class. Other classes follow, the least sure first."""
        return (self.confidence(rule) or 1) * (1 if rule.label == label else -1)

    def distribution(self, rule: Rule, class_rows: Mapping[str, float]) -> Floats:
        """Return a probability for each label of the training rows, given their numbers."""
        raise TypeError("only classes have probabilities")

    @abstractmethod
    def hit_class(self, rule: Rule) -> str:
        """Return the class whose rows bear a rule out: its own class, or the positive one."""

    def positive_class(self, reference: Reference | None, default: Rule) -> str | None:
        """Return the class that rankings look for, or None if there are not just two."""
        return None

    def ranking(self, groups: Sequence[Rule], by_weight: bool) -> Ranking | None:
        """Rank counted groups of rows, if the target gives probabilities to rank them by."""
        return None

    @abstractmethod
    def loss(self, performance: Performance) -> float:
        """Return what learning minimises, for each row."""


@dataclass(frozen=True)
class Classes(Target):
    """Each rule names a class."""

    outputs = ("prediction", "rule", "confidence")
    metric = Metric.ACCURACY
    list_kind = "list"
    hit_name, hit_rate_name = "correct", "accuracy"
    counts_by_class = True

    def predict(self, rule: Rule) -> str:
        return rule.label

    def confidence(self, rule: Rule) -> float | None:
        if rule.counts is None:
            return None
        # Laplace's estimate.
        return (rule.counts.correct + 1) / (rule.counts.covered + max(2, len(self.classes)))

    def distribution(self, rule: Rule, class_rows: Mapping[str, float]) -> Floats:
        rows = np.array([rule.rows_of(label) + 1.0 for label in class_rows])
        # The rule's class stays the likeliest, even where its own rows would not make it so.
        own = list(class_rows).index(rule.label)
        rows[own] = 0
        rows[own] = max(rule.rows_of(rule.label) + 1, rows.max() * (1 + 1e-9))
        return np.asarray(rows / rows.sum())

    def hit_class(self, rule: Rule) -> str:
        return rule.label

    def positive_class(self, reference: Reference | None, default: Rule) -> str | None:
        if len(self.classes) != 2:
            return None
        if reference and reference.recalls:  # The rarer; of equals, the later.
            recalls = reference.recalls
            return min(reversed(self.classes), key=lambda label: recalls.get(label, (0, 0))[1])
        return next(label for label in self.classes if label != default.label)

    def loss(self, performance: Performance) -> float:
        return 1 - performance.accuracy


@dataclass(frozen=True, kw_only=True)
class Binary(Target):
    """The rules give the probability of one class, which is predicted above a threshold."""

    positive: str
    negative: str
    """What is predicted for the other rows. It stands for every other class."""
    threshold: float = 0.5

    outputs = ("prediction", "rule", "confidence", "probability")
    metric = Metric.AUC
    list_kind = "risk list"
    hit_name, hit_rate_name = "positive", "rate"
    counts_by_class = False

    @cached_property
    def classes(self) -> tuple[str, ...]:
        labels, both = self.format.labels, (self.negative, self.positive)
        return labels if set(labels) == set(both) else both

    @property
    def subject(self) -> str:
        if self.condition and self.positive == YES:
            return str(self.condition)
        return f"{super().subject} = {word(self.positive)}"

    def header(self) -> dict[str, str]:
        lines = {"risk of": word(self.positive), "flag above": percent_word(self.threshold)}
        if self.negative != negative_class(self.positive, self.format):
            lines["other class"] = word(self.negative)
        return super().header() | lines

    def json_fields(self) -> dict[str, Any]:
        return {"positive": self.positive, "other": self.negative, "flag_above": self.threshold}

    def class_of(self, label: str) -> str | None:
        if label == self.positive:
            return label
        is_new = self.format.complete and label not in self.format.code_of
        return None if is_new else self.negative

    def relabelled(self, rule: Rule) -> Rule:
        label, rival = self.negative, self.positive
        raises = isinstance(rule.head, PointsHead) and rule.head.points * rule.head.direction > 0
        if raises or self.predict(rule) == self.positive:
            label, rival = rival, label
        head = replace(rule.head, label=label)
        if rule.counts is None:
            return Rule(rule.conditions, head)
        covered, positives = rule.counts.covered, self.hits(rule)
        correct = positives if label == self.positive else round_count(covered - positives)
        wrong = ((rival, round_count(covered - correct)),) if correct < covered else ()
        return Rule(rule.conditions, head, RuleCounts(covered, correct, wrong))

    def predict(self, rule: Rule) -> str:
        return self.positive if (rule.probability or 0) > self.threshold else self.negative

    def confidence(self, rule: Rule) -> float:
        return self.probability(rule, self.predict(rule))

    def probability(self, rule: Rule, label: str) -> float:
        risk = rule.probability or 0.0
        return risk if label == self.positive else 1 - risk

    def rank(self, rule: Rule, label: str) -> float:
        return self.probability(rule, label)

    def distribution(self, rule: Rule, class_rows: Mapping[str, float]) -> Floats:
        # The other labels share what is left, as they did in training.
        is_positive = np.array([label == self.positive for label in class_rows])
        others = np.array(list(class_rows.values())) * ~is_positive
        risk = self.probability(rule, self.positive) if others.any() else 1.0
        return np.where(is_positive, risk, (1 - risk) * others / (others.sum() or 1))

    def hit_class(self, rule: Rule) -> str:
        return self.positive

    def positive_class(self, reference: Reference | None, default: Rule) -> str:
        return self.positive

    def ranking(self, groups: Sequence[Rule], by_weight: bool) -> Ranking:
        return Ranking.of(
            (self.probability(group, self.positive), *self.positives_among(group, by_weight))
            for group in groups
        )

    def positives_among(self, group: Rule, by_weight: bool) -> tuple[float, float]:
        """Return a group's positive rows and all its rows, or their weights if it has any."""
        assert group.counts
        return (by_weight and group.counts.by_weight) or (self.hits(group), group.counts.covered)

    def loss(self, performance: Performance) -> float:
        return performance.log_loss or 0.0


@dataclass(frozen=True, kw_only=True)
class Numeric(Target):
    """The rules give a number. All rows are of one nameless class, so they are counted as usual."""

    number: NumberFormat
    never_negative: bool = False
    interval: tuple[ErrorBand, ...] = ()
    """The bands in order. It is empty if no errors were measured on held-out rows."""

    outputs = ("prediction", "low", "high", "rule", "reasons")
    metric = Metric.R2
    list_kind = "segments"
    hit_name, hit_rate_name = "mean", "mean"
    counts_by_class = False

    @classmethod
    def of(cls, name: str, number: NumberFormat, **more: Any) -> Numeric:
        return cls(
            name, replace(ONE_CLASS, missing_markers=number.missing_markers), number=number, **more
        )

    @property
    def column_format(self) -> Format:
        return self.number

    def header(self) -> dict[str, str]:
        return super().header() | ({"never below": "0"} if self.never_negative else {})

    def json_fields(self) -> dict[str, Any]:
        bands = [
            {"up_to": limit if limit < math.inf else None, "low": low, "high": high}
            for limit, low, high in self.interval
        ]
        return {"never_negative": self.never_negative, "interval": bands}

    def rounded(self, values: Floats, decimals: int) -> Floats:
        """Remove the noise of adding from some values, and keep them from 0 up if need be."""
        return (values.clip(0) if self.never_negative else values).round(decimals) + 0.0

    def bounds(self, predictions: Floats, decimals: int) -> tuple[Floats, Floats]:
        """Return the low and the high end of each prediction's interval, or NaN if it has none."""
        limits, *ends = np.array(self.interval or [(math.inf, math.nan, math.nan)]).T
        band = limits.searchsorted(predictions)
        low, high = (self.rounded(predictions + own.take(band), decimals) for own in ends)
        return low, high

    def hit_rate(self, rule: Rule) -> float | None:
        return rule.counts and rule.counts.mean

    def predict(self, rule: Rule) -> str:
        return ""

    def confidence(self, rule: Rule) -> None:
        return None

    def hit_class(self, rule: Rule) -> str:
        return ""

    def loss(self, performance: Performance) -> float:
        return (performance.rmse or 0.0) ** 2


def negative_class(positive: str, format: LabelFormat) -> str:
    """Name the rows that are not positive: by their class, if they have only one."""
    others = [label for label in format.labels if label != positive]
    return others[0] if len(others) == 1 and format.complete else f"not {positive}"


def yes_or_no(condition: Condition, table: Table) -> Column:
    """Return each row's class, for a target that is a condition.

    A row whose value is missing has no class, unless that is what the condition tests.
    """
    cells = condition.holds(table).astype(np.int8)
    if not isinstance(condition, IsMissing):
        cells[table.feature(condition.feature).is_missing()] = MISSING
    return Column(str(condition), YES_OR_NO, cells)
