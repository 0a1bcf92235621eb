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
from rulecover.model.rule import round_count


@dataclass(frozen=True)
class ColumnDescription(ColumnProfile):
    identifier: bool = False
    """Whether learning would leave the column out, because it only identifies rows."""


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
    classes, contradictory = {}, 0.0
    try:
        data = training_data(table, roles, notes)
    except InputError as error:
        if roles.target or roles.amounts:
            raise
        notes.append(str(error))
    else:
        classes = dict(zip(data.classes, map(round_count, data.by_class(data.counts)), strict=True))
        notes += leak_notes(data, data.features)
        contradictory = _contradictory_rows(data)
    rows, profiles, more_notes = dataset.profile(table, roles)
    columns = [
        ColumnDescription(
            **vars(profile),
            identifier=profile.column.name != target and is_identifier(profile.column, table.size),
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


def _contradictory_rows(data: TrainingData) -> float:
    hashes = row_hashes((data.table[name].cells for name in data.features), data.size)
    _, group = np.unique(hashes, return_inverse=True)
    some_class = np.empty(group.max() + 1, data.actual.dtype)
    some_class[group] = data.actual
    is_mixed = np.bincount(group, data.actual != some_class[group]) > 0
    return total(data.counts, np.flatnonzero(is_mixed[group]))
