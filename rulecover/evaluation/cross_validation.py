"""Deal rows to folds, and test on each fold a model that was learned from the other rows alone."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rulecover import progress
from rulecover.arrays import Ints
from rulecover.errors import InputError, option, quoted
from rulecover.evaluation.importance import ColumnImportance
from rulecover.evaluation.results import Evaluation, FoldResult
from rulecover.evaluation.workers import in_parallel
from rulecover.learning.algorithms import positive_class
from rulecover.learning.settings import Settings
from rulecover.learning.task import LearningTask
from rulecover.model.counts import Batch, CountTable
from rulecover.table.column import Column, format_quantity
from rulecover.table.formats.labels import LabelFormat

DEFAULT_FOLDS = 10
LATEST_SHARE = 0.25
NEVER_TESTED = -1
MIN_SECONDS_FOR_WORKERS = 0.3


class Folds(NamedTuple):
    fold_of_row: Ints
    method: str
    """How they were chosen, in words."""


def stratified_folds(actual: Ints, count: int | None, seed: int | None) -> Folds:
    """Deal each class's rows to the folds in turn, in file order if `seed` is None."""
    size = len(actual)
    if count is not None and not 2 <= count <= size:
        raise InputError(f"{option('folds')} must be from 2 to the number of rows, {size:,}")
    count = count or min(DEFAULT_FOLDS, size)
    if seed is None:
        order = actual.argsort(kind="stable")
        turn = np.arange(size) - np.searchsorted(actual[order], actual[order])
    else:
        # NumPy promises the same raw bits in every version, but not the same shuffles.
        order = np.lexsort((np.random.PCG64(seed).random_raw(size), actual))
        turn = np.arange(size)
    folds = np.empty(size, np.int32)
    folds[order] = turn % count
    if not folds.any():
        raise InputError("too few rows to cross-validate: every class has only one")
    return Folds(folds, f"{folds.max() + 1}-fold cross-validation")


def folds_by_group(groups: Column, actual: Ints, count: int | None, seed: int | None) -> Folds:
    """Deal whole groups, those with the rarest class first. A missing value is a group of one."""
    _, first, group = np.unique(groups.cells, return_index=True, return_inverse=True)
    group = first.argsort().argsort()[group]  # Number them in file order.
    missing = np.flatnonzero(groups.is_missing())
    group[missing] = len(first) + np.arange(len(missing))
    group = np.unique(group, return_inverse=True)[1]
    size = int(group.max()) + 1
    if size < (count or 2):
        raise InputError(
            f"{option('group')}: {quoted(groups.name)} has fewer groups, {size}, than folds"
        )
    rarity = np.bincount(actual).argsort(kind="stable").argsort()
    rarest = np.full(size, len(rarity))
    np.minimum.at(rarest, group, rarity[actual])
    draws = np.arange(size) if seed is None else np.random.PCG64(seed).random_raw(size)
    folds = np.empty(size, np.int32)
    folds[np.lexsort((draws, rarest))] = np.arange(size) % max(2, count or min(DEFAULT_FOLDS, size))
    return Folds(folds[group], f"{folds.max() + 1}-fold cross-validation by {groups.name}")


def latest_rows(order: Column) -> Folds:
    """Hold out about the last quarter of the rows, which shares no value with the rest."""
    format, name = order.format, quoted(order.name)
    if isinstance(format, LabelFormat) and not format.ordered:
        raise InputError(
            f"{option('split_by')} needs dates, numbers or ordered labels, and {name} has none"
        )
    if missing := int(order.is_missing().sum()):
        raise InputError(f"{option('split_by')}: {name} has no value in {missing:,} of the rows")
    values, rows = np.unique(order.cells, return_counts=True)
    if len(values) < 2:
        raise InputError(f"{option('split_by')}: {name} has the same value in every row")
    later = 1 - rows.cumsum()[:-1] / rows.sum()
    start = values[1 + np.abs(later - LATEST_SHARE).argmin()]
    if isinstance(format, LabelFormat):
        text = format.labels[start]
    else:
        text = format_quantity(format.value(float(start)))
    return Folds(
        np.where(order.cells >= start, 0, NEVER_TESTED), f"tested on {order.name} from {text}"
    )


def cross_validate(
    task: LearningTask,
    variants: Sequence[Settings],
    folds: Folds,
    by: str | None,
    jobs: int | None,
) -> list[Evaluation]:
    """Return the pooled result of each variant of the settings."""
    data, count = task.data, int(folds.fold_of_row.max()) + 1
    groups = data.table[data.table.names.require(by)].as_nominal() if by else None
    if len(data.classes) == 2:  # Every fold must look for the same class.
        data = replace(data, rarer=data.classes[positive_class(data, task.settings)])
    test = partial(_test_fold, task.with_data(data), variants, folds.fold_of_row, groups)
    results: dict[int, list[FoldResult]] = {}
    if data.size < 1000:  # Its first fold shows whether starting workers would pay.
        began, results[0] = time.perf_counter(), test(0)
        jobs = jobs if (time.perf_counter() - began) * count > MIN_SECONDS_FOR_WORKERS else 1
    for fold, result in in_parallel(test, range(len(results), count), jobs):
        results[fold] = result
        progress.report("Folds", len(results), count)
    by_variant = zip(*(results[fold] for fold in range(count)), strict=True)
    pooled = [Evaluation.pooled(own, folds.method) for own in by_variant]
    return [result.from_sample(data.size) for result in pooled] if data.is_sample else pooled


def _test_fold(
    task: LearningTask,
    variants: Sequence[Settings],
    fold_of_row: Ints,
    groups: Column | None,
    fold: int,
) -> list[FoldResult]:
    rows = np.flatnonzero(fold_of_row == fold)
    training, test = task.data.take(np.flatnonzero(fold_of_row != fold)), task.data.take(rows)
    results = []
    for model in task.with_data(training).learn_each(variants):
        labels, importance = test.labels_for(model), ColumnImportance(model)
        batch = Batch(model.fire(test.table), labels, groups=groups and groups.take(rows))
        importance.add(test.table, labels)
        positive = model.positive if test.rarer is None else test.rarer
        results.append(FoldResult.of(CountTable(model).add(batch), positive, importance.losses()))
    return results
