"""How well a model, or a way of learning one, does on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import NamedTuple

from rulecover.assessing.confusion import Confusion
from rulecover.rules.census import Census


class Trial(NamedTuple):
    """One model on one set of rows."""

    algorithm: str
    rules: int
    conditions: int
    terms: int
    confusion: Confusion
    weighted: Confusion | None

    @classmethod
    def of(cls, census: Census, weighted: Census) -> "Trial":
        model = census.model
        size = len(model.rules), model.condition_count, model.terms
        by_weight = Confusion.of(weighted) if weighted.rows else None
        return cls(model.algorithm or "hand-written", *size, Confusion.of(census), by_weight)


class Headline(NamedTuple):
    """The measure that learning aimed at."""

    name: str
    value: float
    baseline: float


@dataclass(frozen=True)
class Evaluation:
    algorithm: str
    method: str
    confusion: Confusion
    weighted: Confusion | None
    """The same by --weight."""
    mean_rules: float
    mean_conditions: float
    mean_terms: float
    balance: bool = False
    max_rules: int | None = None
    notes: list[str] = field(default_factory=list)
    compare: Sequence["Evaluation"] = ()
    tradeoff: Sequence["Evaluation"] = ()

    @classmethod
    def pooled(cls, trials: Sequence[Trial], method: str) -> "Evaluation":
        weighted = [trial.weighted for trial in trials if trial.weighted]
        return cls(
            " and ".join(sorted({trial.algorithm for trial in trials})),
            method,
            sum((trial.confusion for trial in trials[1:]), trials[0].confusion),
            sum(weighted[1:], weighted[0]) if weighted else None,
            *(mean(sizes) for sizes in zip(*(trial[1:4] for trial in trials), strict=True)),
        )

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def headline(self) -> Headline:
        confusion = self.weighted or self.confusion
        if self.balance:
            classes = sum(bool(score.rows) for score in confusion.per_class)
            return Headline("Balanced accuracy", confusion.balanced_accuracy, 1 / classes)
        name = "Weighted accuracy" if self.weighted else "Accuracy"
        return Headline(name, confusion.accuracy, confusion.baseline)
