"""Hold the result of testing one model on held-out rows, and of pooling several such folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.model.counts import CountTable
from rulecover.model.metrics import Confusion, Metric, Performance, wilson_interval
from rulecover.model.model import RuleModel


class FoldResult(NamedTuple):
    algorithm: str
    metric: Metric
    size: tuple[int, int, int]
    """Rules, conditions and terms."""
    positive: str | None
    performance: Performance
    weighted: Performance | None
    groups: dict[str, Performance]
    importance: dict[str, float]
    predictions: Floats | None = None
    """For a numeric target, each tested row's prediction, true value and weight."""

    @classmethod
    def of(
        cls, counts: CountTable, positive: str | None, importance: dict[str, float]
    ) -> FoldResult:
        model, weighted = counts.model, counts.weighted()
        return cls(
            model.algorithm or "hand-written",
            model.target.metric,
            (len(model.rules), model.condition_count, model.terms),
            positive,
            counts.performance(positive),
            weighted.performance(positive) if weighted and weighted.has_labelled_rows else None,
            {label: group.performance(positive) for label, group in counts.by_group().items()},
            importance,
        )


class Headline(NamedTuple):
    """The metric that learning aimed at."""

    metric: Metric
    title: str
    value: float
    baseline: float


@dataclass(frozen=True)
class Evaluation(Performance):
    """How well a model, or a way of learning one, does on rows that it has not seen."""

    algorithm: str
    method: str
    """How the rows were held out, in words."""
    metric: Metric
    """That of the models' target. If the folds differ, it is that of most of them."""
    positive: str | None
    weighted: Performance | None
    """The same figures by the weight column."""
    groups: dict[str, Performance]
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
    compare: Sequence[Evaluation] = ()
    tradeoff: Sequence[Evaluation] = ()
    sample_rows: int | None = None
    """The size of the sample, if the folds were of one."""
    predictions: Floats | None = field(default=None, repr=False, compare=False)
    """Those of the folds, from which the interval of a numeric prediction is found."""

    @classmethod
    def pooled(cls, folds: Sequence[FoldResult], method: str) -> Evaluation:
        whole = Performance.of_folds([fold.performance for fold in folds])
        weighted = [fold.weighted for fold in folds if fold.weighted]
        labels = sorted({label for fold in folds for label in fold.groups})
        metric = max(reversed(Metric), key=[fold.metric for fold in folds].count)
        alike = [fold.importance for fold in folds if fold.metric == metric]
        losses = {n: sum(x.get(n, 0) for x in alike) / len(alike) for own in alike for n in own}
        found = [fold.predictions for fold in folds if fold.predictions is not None]
        rules, conditions, terms = np.mean([fold.size for fold in folds], axis=0).tolist()
        return cls(
            whole.confusion,
            whole.rankings,
            whole.errors_by_fold,
            " and ".join(sorted({fold.algorithm for fold in folds})),
            method,
            metric,
            folds[0].positive,
            Performance.of_folds(weighted) if weighted else None,
            {
                x: Performance.of_folds([f.groups[x] for f in folds if x in f.groups])
                for x in labels
            },
            dict(sorted(losses.items(), key=lambda item: -item[1])),
            rules,
            conditions,
            terms,
            predictions=np.hstack(found) if found else None,
        )

    def from_sample(self, rows: int) -> Evaluation:
        """Mark the result as an estimate from a sample, and round it to whole rows."""
        matrix = self.confusion.matrix
        whole = np.diff(np.rint(matrix.cumsum()), prepend=0).reshape(matrix.shape)
        return replace(
            self,
            confusion=Confusion(self.confusion.classes, whole if matrix.sum() > rows else matrix),
            method=f"{self.method}, estimated from a sample of {rows:,}",
            sample_rows=rows,
        )

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the accuracy."""
        return wilson_interval(self.accuracy, self.sample_rows or self.confusion.rows)

    @property
    def headline(self) -> Headline:
        performance, metric = self.weighted or self, self.metric
        if metric == Metric.AUC and performance.auc is None:  # It needs both classes.
            metric = Metric.ACCURACY
        if self.balance and metric == Metric.ACCURACY:
            metric = Metric.BALANCED_ACCURACY
        value, baseline = performance.measure(metric)
        title = f"Weighted {metric.value}" if self.weighted else metric.title
        return Headline(metric, title, value or 0.0, baseline)
