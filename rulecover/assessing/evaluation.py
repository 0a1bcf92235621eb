"""How well a model, or a way of learning one, does on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulecover.assessing.confusion import Confusion
from rulecover.assessing.trial import Result, Trial
from rulecover.model.model import RuleModel
from rulecover.model.ranking import Ranking


class Headline(NamedTuple):
    """The measure that learning aimed at."""

    name: str
    value: float
    baseline: float


@dataclass(frozen=True)
class Figures:
    """Counts are pooled over the folds. Measures of ranking are means: scales differ by fold."""

    results: Sequence[Result]

    @cached_property
    def confusion(self) -> Confusion:
        return sum((result.confusion for result in self.results[1:]), self.results[0].confusion)

    @cached_property
    def ranking(self) -> Ranking | None:
        rankings = [result.ranking.entries for result in self.results if result.ranking]
        return Ranking.of(np.vstack(rankings)) if rankings else None

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def auc(self) -> float | None:
        return _mean([ranking.auc for ranking in self._telling])

    @property
    def average_precision(self) -> float | None:
        return _mean([ranking.average_precision for ranking in self._telling])

    @property
    def log_loss(self) -> float | None:
        return _mean([result.ranking.log_loss for result in self.results if result.ranking])

    @property
    def lift_at_10(self) -> float | None:
        return (caught := self.caught(0.1)) and 10 * caught

    def caught(self, share: float) -> float | None:
        return _mean([ranking.caught(share) for ranking in self._telling])

    @property
    def _telling(self) -> list[Ranking]:
        return [r.ranking for r in self.results if r.ranking and r.ranking.has_both]


@dataclass(frozen=True)
class Evaluation(Figures):
    algorithm: str
    method: str
    gives_odds: bool
    positive: str | None
    weighted: Figures | None
    """The same by --weight."""
    groups: dict[str, Figures]
    importance: dict[str, float]
    mean_rules: float
    mean_conditions: float
    mean_terms: float
    tested: tuple[RuleModel, RuleModel] | None = None
    """If one model was tested: that model, and the same with the counts of the test."""
    balance: bool = False
    max_rules: int | None = None
    price: float | None = None
    notes: list[str] = field(default_factory=list)
    compare: Sequence["Evaluation"] = ()
    tradeoff: Sequence["Evaluation"] = ()
    sample_rows: int | None = None
    """If the folds were of a sample, whose rows stand for all."""

    @classmethod
    def pooled(cls, trials: Sequence[Trial], method: str) -> "Evaluation":
        weighted = [trial.weighted for trial in trials if trial.weighted]
        labels = sorted({label for trial in trials for label in trial.groups})
        gives_odds = 2 * sum(trial.gives_odds for trial in trials) >= len(trials)
        alike = [trial.importance for trial in trials if trial.gives_odds == gives_odds]
        losses = {n: sum(x.get(n, 0) for x in alike) / len(alike) for own in alike for n in own}
        rules, conditions, terms = np.mean([trial.size for trial in trials], axis=0).tolist()
        return cls(
            [trial.result for trial in trials],
            " and ".join(sorted({trial.algorithm for trial in trials})),
            method,
            gives_odds,
            trials[0].positive,
            Figures(weighted) if weighted else None,
            {x: Figures([t.groups[x] for t in trials if x in t.groups]) for x in labels},
            dict(sorted(losses.items(), key=lambda item: -item[1])),
            rules,
            conditions,
            terms,
        )

    def from_sample(self, rows: int) -> "Evaluation":
        method = f"{self.method}, estimated from a sample of {rows:,}"
        return replace(self, method=method, sample_rows=rows)

    @property
    def interval(self) -> tuple[float, float]:
        return self.confusion.interval_among(self.sample_rows or self.confusion.rows)

    @property
    def headline(self) -> Headline:
        figures, prefix = self.weighted or self, "Weighted " * bool(self.weighted)
        if self.gives_odds and figures.auc is not None:
            return Headline(f"{prefix}AUC", figures.auc, 0.5)
        if self.balance:
            classes = sum(bool(score.rows) for score in figures.confusion.per_class)
            return Headline("Balanced accuracy", figures.confusion.balanced_accuracy, 1 / classes)
        return Headline(
            f"{prefix}accuracy".capitalize(), figures.accuracy, figures.confusion.baseline
        )


def _mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None
