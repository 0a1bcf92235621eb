"""Measure each column's importance: how far the model's metric falls without that column.

A list loses its conditions on the column. In a scorecard that would change what its other
conditions add, so there the column's values are shuffled.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.model.counts import CountTable, Labels, prediction_batch
from rulecover.model.model import RuleModel
from rulecover.table.column import Column
from rulecover.table.table import Table

ENOUGH_ROWS = 30_000
MAX_TERMS = 2000
"""Each column costs a pass over the rules, and nobody reads a longer list by column."""


class ColumnImportance:
    def __init__(self, model: RuleModel) -> None:
        self._model, self._seen = model, 0
        self._names = list(model.tested) if model.terms <= MAX_TERMS else []
        self._parts: list[tuple[Table, Labels]] = []

    def add(self, table: Table, labels: Labels) -> None:
        """Keep some rows. In a long table, rows at ever longer steps stand for those between."""
        if not self._names:
            return
        self._seen += table.size
        rows = np.arange(0, table.size, step := 1 + self._seen // ENOUGH_ROWS)
        classes, counts, _, values = labels.take(rows)
        counts = np.full(len(rows), step) * (1 if counts is None else counts)
        labels = Labels(np.minimum(classes, len(self._model.classes)), counts, None, values)
        self._parts.append((table.only(self._names).take(rows), labels))

    def inspect(self, _: ModelReader, batch: RowBatch) -> None:
        """Add a batch, as `Dataset.count` offers it."""
        assert batch.labels
        self.add(batch.table, batch.labels)

    def losses(self) -> dict[str, float]:
        if not self._parts:
            return {}
        model, (table, labels) = self._model, _in_sorted_order(self._parts)
        if (counts := labels.labelled_counts) is None or not counts.any():
            return {}
        whole, losses = self._measure(model, table, labels), {}
        order = np.random.PCG64(0).random_raw(table.size).argsort()
        for name in self._names:
            if model.aggregation.order_matters:
                rest = self._measure(_without(model, name), table, labels)
            else:
                shuffled = (c.take(order) if c.name == name else c for c in table.columns)
                rest = self._measure(model, replace(table, columns=tuple(shuffled)), labels)
            losses[name] = whole - rest
        return losses

    def _measure(self, model: RuleModel, table: Table, labels: Labels) -> float:
        classes = [*self._model.classes, "\0"]  # The last stands for every new class.
        counts = CountTable(model, classes).add(prediction_batch(model, table, labels))
        performance = counts.performance(model.positive)
        if (errors := performance.errors) and errors.r2 is not None:
            # Dropping conditions also shifts all predictions, which says nothing of the column.
            return errors.r2 + (errors.bias / errors.deviation) ** 2
        value, baseline = performance.measure(model.target.metric)
        return baseline if value is None else value


def _in_sorted_order(parts: list[tuple[Table, Labels]]) -> tuple[Table, Labels]:
    """Join the batches and sort the rows, so that a shuffle does not depend on how they came."""
    tables, own = zip(*parts, strict=True)
    fields = (None if x[0] is None else np.concatenate(x) for x in zip(*own, strict=True))
    labels = Labels._make(fields)
    columns = tuple(map(_joined, zip(*(table.columns for table in tables), strict=True)))
    order = np.lexsort([*(x for x in labels if x is not None), *(c.cells for c in columns)])
    return Table(tables[0].name, columns, len(order)).take(order), labels.take(order)


def _joined(parts: Sequence[Column]) -> Column:
    """Join a column's parts. Each numbers its new labels itself, but no rule tells those apart."""
    widest, offsets = max(parts, key=lambda part: len(part.labels)), None
    if any(part.offsets is not None for part in parts):
        offsets = np.concatenate(
            [np.zeros(len(p.cells), int) if p.offsets is None else p.offsets for p in parts]
        )
    return replace(widest, cells=np.concatenate([part.cells for part in parts]), offsets=offsets)


def _without(model: RuleModel, column: str) -> RuleModel:
    """Drop a list's conditions on a column, and any rule that is left with none."""
    shorter = (
        rule._replace(conditions=tuple(c for c in rule.conditions if c.feature.column != column))
        for rule in model.rules
    )
    return model.with_rules([*(rule for rule in shorter if rule.conditions), model.default])
