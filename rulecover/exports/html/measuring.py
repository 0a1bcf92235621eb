"""Count a model on a table for the page, and keep a few example rows of each rule."""

from typing import NamedTuple

import numpy as np

from rulecover.datasets.dataset import Dataset, Scan
from rulecover.datasets.model_reader import (
    ModelReader,
    RowBatch,
    cells_as_written,
    first_rows_per_rule,
)
from rulecover.evaluation.importance import ColumnImportance
from rulecover.model.model import RuleModel
from rulecover.model.residuals import spelled_amount

EXAMPLES_EACH, MAX_EXAMPLE_COLUMNS = 2, 12
MAX_RULES_WITH_EXAMPLES = 100
"""On a longer scorecard, no one rule says much about a row."""


class Example(NamedTuple):
    line: int
    cells: dict[str, str | None]
    """The last is the row's true class, or the column that tells it."""
    predicted: str
    is_wrong: bool


class Measurements(NamedTuple):
    scan: Scan
    examples: list[list[Example]]
    """For each rule, a few rows that are predicted right, and then a few that are not."""
    importance: dict[str, float]


def measure(model: RuleModel, dataset: Dataset) -> Measurements:
    importance = ColumnImportance(model)
    right: list[list[Example]] = [[] for _ in model.with_default]
    wrong: list[list[Example]] = [[] for _ in model.with_default]

    def inspect(reader: ModelReader, batch: RowBatch) -> None:
        importance.inspect(reader, batch)
        if model.aggregation.order_matters or len(model.rules) <= MAX_RULES_WITH_EXAMPLES:
            _collect(right, reader, batch, is_wrong=False)
            _collect(wrong, reader, batch, is_wrong=True)

    scan = dataset.count(model, inspect=inspect)
    return Measurements(
        scan, [a + b for a, b in zip(right, wrong, strict=True)], importance.losses()
    )


def _collect(
    examples: list[list[Example]], reader: ModelReader, batch: RowBatch, *, is_wrong: bool
) -> None:
    """Add rows to the rules that lack examples.

    An example holds only the target and the columns that its rule tests, because pages get shared.
    """
    assert batch.labels
    model, firing = reader.model, batch.firing
    counts = batch.labels.labelled_counts
    suits = (model.predicted_codes(batch.firing) != batch.labels.classes) == is_wrong
    wanted = firing.totals(np.array([len(own) < EXAMPLES_EACH for own in examples], int)) > 0
    suits &= wanted[firing.pattern_of_row] & (True if counts is None else counts > 0)
    found = first_rows_per_rule(batch.firing, np.flatnonzero(suits))
    predictions = model.predict(firing, batch.table, ["prediction"])["prediction"]
    names = [*model.tested, model.target.column]
    records = cells_as_written(reader.source, batch.chunk, [row for _, row in found], names)
    for (position, row), record in zip(found, records, strict=True):
        if len(examples[position]) < EXAMPLES_EACH:
            own = model.with_default[position].columns
            shown = [*(own or list(model.tested))[:MAX_EXAMPLE_COLUMNS], model.target.column]
            cells, predicted = {name: record[name] for name in shown}, predictions.at(row)
            predicted = spelled_amount(predicted, model.errors) if model.is_numeric else predicted
            examples[position].append(
                Example(int(batch.chunk.lines[row]), cells, predicted, is_wrong)
            )
