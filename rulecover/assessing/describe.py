"""How a file was read, and what stands in the way of learning from it."""

from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Floats
from rulecover.errors import InputError
from rulecover.learning.examples import Examples
from rulecover.learning.preparing.leaks import leak_notes
from rulecover.learning.preparing.roles import choose_target, prepare
from rulecover.learning.preparing.sampling import row_hashes
from rulecover.learning.preparing.suitability import is_identifier
from rulecover.learning.settings import Roles
from rulecover.model.rule import round_count
from rulecover.table.column import Column
from rulecover.table.table import Table


@dataclass(frozen=True)
class ColumnSummary:
    column: Column
    missing: float | None
    """None if the column was not counted."""
    identifier: bool
    values: dict[str, float]
    span: tuple[float, float] | None


@dataclass(frozen=True)
class Description:
    table: Table
    columns: list[ColumnSummary]
    target: str
    classes: dict[str, float]
    """Empty if the target does not hold classes."""
    contradictory_rows: float | None
    """Rows whose features equal those of a row of another class; None if it is not held whole."""
    notes: list[str]
    rows: int
    weight: float


def describe_table(table: Table, roles: Roles) -> Description:
    notes, target = list(table.notes), choose_target(table, roles)[0]
    classes, contradictory = {}, 0.0
    try:
        examples = prepare(table, roles, notes)
    except InputError as error:
        if roles.target or roles.weight or roles.count:
            raise
        notes.append(str(error))
    else:
        classes = dict(
            zip(
                examples.classes,
                map(round_count, examples.by_class(examples.table.counts)),
                strict=True,
            )
        )
        notes += leak_notes(examples, examples.features)
        contradictory = _contradictory_rows(examples)
    columns = [
        summary(c, table.counts, c.name != target and is_identifier(c, table.size))
        for c in table.columns
    ]
    weight = table.size if table.counts is None else round_count(table.counts.sum())
    return Description(
        table, columns, target, classes, round_count(contradictory), notes, table.size, weight
    )


def summary(column: Column, counts: Floats | None, identifier: bool) -> ColumnSummary:
    gaps = column.is_missing()
    missing = round_count(gaps.sum() if counts is None else counts[gaps].sum())
    if column.kind == "nominal":
        rows = column.label_counts(counts).tolist()
        rows = rows if counts is None else map(round_count, rows)
        values = dict(zip(column.labels, rows, strict=True))
        return ColumnSummary(column, missing, identifier, values, None)
    finite = column.cells[np.isfinite(column.cells)]
    span = (float(finite.min()), float(finite.max())) if len(finite) else None
    return ColumnSummary(column, missing, identifier, {}, span)


def _contradictory_rows(examples: Examples) -> float:
    _, group = np.unique(row_hashes(examples), return_inverse=True)
    some_class = np.empty(group.max() + 1, examples.truth.dtype)
    some_class[group] = examples.truth
    is_mixed = np.bincount(group, examples.truth != some_class[group]) > 0
    weights = examples.table.counts
    return float(is_mixed[group].sum() if weights is None else weights[is_mixed[group]].sum())
