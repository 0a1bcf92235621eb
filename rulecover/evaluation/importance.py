"""Measure each column's importance: how far the model's metric falls without that column.

A list loses its conditions on the column. In a scorecard that would change what its other
conditions add, so there the column's values are shuffled.
"""

from dataclasses import replace

import numpy as np

from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.model.counts import CountTable, Labels, prediction_batch
from rulecover.model.model import RuleModel
from rulecover.table.table import Table

ENOUGH_ROWS = 30_000
MAX_TERMS = 2000
"""Each column costs a pass over the rules, and nobody reads a longer list by column."""


class ColumnImportance:
    def __init__(self, model: RuleModel) -> None:
        names = list(model.tested) if model.terms <= MAX_TERMS else []
        classes = [*model.classes, "\0"]  # The last stands for every new class.
        self._whole = CountTable(model, classes)
        self._without = {name: CountTable(_without(model, name), classes) for name in names}
        self._seen = 0

    def add(self, table: Table, labels: Labels) -> None:
        """Count some rows. In a long table, rows at ever longer steps stand for those between."""
        self._seen += table.size
        rows = np.arange(0, table.size, step := 1 + self._seen // ENOUGH_ROWS)
        model, part = self._whole.model, table.only(self._whole.model.tested).take(rows)
        classes, counts, _, values = labels.take(rows)
        counts = np.full(len(rows), step) * (1 if counts is None else counts)
        labels = Labels(np.minimum(classes, len(model.classes)), counts, None, values)
        if self._without:
            self._whole.add(prediction_batch(model, part, labels))
        order = np.random.PCG64(0).random_raw(part.size).argsort()
        for name, counted in self._without.items():
            shuffled = (c.take(order) if c.name == name else c for c in part.columns)
            own = (
                part if model.aggregation.order_matters else replace(part, columns=tuple(shuffled))
            )
            counted.add(prediction_batch(counted.model, own, labels))

    def inspect(self, _: ModelReader, batch: RowBatch) -> None:
        """Add a batch, as `Dataset.count` offers it."""
        assert batch.labels
        self.add(batch.table, batch.labels)

    def losses(self) -> dict[str, float]:
        if not self._whole.has_labelled_rows:
            return {}
        whole = self._measure(self._whole)
        return {name: whole - self._measure(counts) for name, counts in self._without.items()}

    def _measure(self, counts: CountTable) -> float:
        model = self._whole.model
        performance = counts.performance(model.positive)
        if (errors := performance.errors) and errors.r2 is not None:
            # Dropping conditions also shifts all predictions, which says nothing of the column.
            return errors.r2 + (errors.bias / errors.deviation) ** 2
        value, baseline = performance.measure(model.target.metric)
        return baseline if value is None else value


def _without(model: RuleModel, column: str) -> RuleModel:
    """Drop a list's conditions on a column, and any rule that is left with none."""
    if not model.aggregation.order_matters:
        return model
    shorter = (
        rule._replace(conditions=tuple(c for c in rule.conditions if c.feature.column != column))
        for rule in model.rules
    )
    return model.with_rules([*(rule for rule in shorter if rule.conditions), model.default])
