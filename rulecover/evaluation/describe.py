"""Describe how a table is read, and what stands in the way of learning from it."""

from dataclasses import dataclass

import numpy as np

from rulecover.arrays import product_of, total
from rulecover.datasets.dataset import ColumnProfile, Dataset, SampleDesign
from rulecover.datasets.leaks import leak_notes
from rulecover.datasets.roles import Roles, choose_target, is_identifier, training_data
from rulecover.datasets.sampling import row_hashes
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError
from rulecover.learning.settings import Settings
from rulecover.model.points_table import weights_of_evidence
from rulecover.model.rule import round_count
from rulecover.table.column import Column

RARE_LABEL = 0.005


@dataclass(frozen=True)
class ColumnDescription(ColumnProfile):
    identifier: bool = False
    """Whether learning would leave the column out, because it only identifies rows."""
    information_value: float | None = None
    """How well the column alone tells two classes apart. From 0.02 is weak, and from 0.3 strong."""


@dataclass(frozen=True)
class Description:
    name: str
    rows: int
    weight: float
    """The rows that the table stands for, if the file gives each row a count."""
    columns: list[ColumnDescription]
    target: str
    classes: dict[str, float]
    """The rows of each class. It is empty if the target does not hold classes."""
    contradictory_rows: float | None
    """Rows with the same features as a row of another class. None if the table is not in memory."""
    notes: list[str]


def describe_dataset(dataset: Dataset, roles: Roles) -> Description:
    dataset, table = dataset.for_learning(SampleDesign(roles, Settings().sample_size))
    notes, target = list(table.notes), choose_target(table, roles)[0]
    classes, contradictory, values = {}, 0.0, {}
    try:
        data = training_data(table, roles, notes)
    except InputError as error:
        if roles.target or roles.amounts:
            raise
        notes.append(str(error))
    else:
        notes += leak_notes(data, data.features)
        if not data.numbers:
            totals = map(round_count, data.by_class(data.counts))
            classes, contradictory = (
                dict(zip(data.classes, totals, strict=True)),
                _contradictory_rows(data),
            )
        if len(data.classes) == 2 and data.class_weights().all():
            values = {name: _information_value(data.table[name], data) for name in data.features}
    rows, profiles, more_notes = dataset.profile(table, roles)
    columns = [
        ColumnDescription(
            **vars(profile),
            identifier=profile.column.name != target and is_identifier(profile.column, table.size),
            information_value=values.get(profile.column.name),
        )
        for profile in profiles
    ]
    is_sample = table.sampling_weights is not None
    exact = next(column.values for column in columns if column.column.name == target)
    if is_sample and classes.keys() <= exact.keys():
        classes = {label: exact[label] for label in classes}
    counts = product_of(table.counts, table.sampling_weights)
    weight = rows if table.counts is None or counts is None else counts.sum()
    return Description(
        table.name,
        rows,
        round_count(weight),
        columns,
        target,
        classes,
        None if is_sample else round_count(contradictory),
        [*notes, *more_notes],
    )


def _information_value(column: Column, data: TrainingData) -> float:
    """Sum the weights of evidence of a column's tenths or labels, and of its missing values."""
    if column.kind == "nominal":  # Rare labels are pooled, or each would look informative.
        rows = column.label_counts(data.counts)
        is_common = np.append(rows >= RARE_LABEL * rows.sum(), True)
        bins = np.where(is_common[column.cells], column.cells.astype(np.intp) + 2, 0)
    else:
        step = data.size // 20_000 + 1
        known = np.flatnonzero(~column.is_missing()[::step]) * step
        edges = np.unique(column.cells[known])
        if len(edges) > 10:
            weights = None if data.counts is None else data.counts[known]
            tenths = np.arange(1, 10) / 10
            edges = np.quantile(column.cells[known], tenths, weights=weights, method="inverted_cdf")
        bins = np.where(column.is_missing(), 11, edges.searchsorted(column.cells))
    counts = np.bincount(2 * bins + data.actual, data.weights, 2 * bins.max() + 2).reshape(-1, 2)
    first, second = counts[counts.any(axis=1)].T
    evidence = weights_of_evidence(first, second, (float(first.sum()), float(second.sum())))
    return round(float((second / second.sum() - first / first.sum()) @ evidence), 6)


def _contradictory_rows(data: TrainingData) -> float:
    hashes = row_hashes((data.table[name].cells for name in data.features), data.size)
    _, group = np.unique(hashes, return_inverse=True)
    some_class = np.empty(group.max() + 1, data.actual.dtype)
    some_class[group] = data.actual
    is_mixed = np.bincount(group, data.actual != some_class[group]) > 0
    return total(data.counts, np.flatnonzero(is_mixed[group]))
