"""Test on each fold a model that was learned from the other rows alone."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from rulecover import progress
from rulecover.datasets.folds import Folds
from rulecover.evaluation.importance import ColumnImportance
from rulecover.evaluation.results import Evaluation, FoldResult
from rulecover.evaluation.workers import in_parallel
from rulecover.learning.algorithms import with_positive_class
from rulecover.learning.settings import Settings
from rulecover.learning.task import LearningTask
from rulecover.model.counts import CountTable, prediction_batch
from rulecover.table.column import Column

MIN_SECONDS_FOR_WORKERS, MIN_CELLS_FOR_WORKERS = 0.6, 50_000


def cross_validate(
    task: LearningTask,
    variants: Sequence[Settings],
    folds: Folds,
    *,
    by: str | None = None,
    jobs: int | None = None,
    with_importance: bool = True,
    meanwhile: Callable[[], object] | None = None,
) -> list[Evaluation]:
    """Return the pooled result of each variant of the settings.

    `meanwhile` is other work for this process, to be done while the workers start on the folds.
    """
    data = task.data
    groups = data.table[data.table.names.require(by)].as_nominal() if by else None
    task = task.with_data(with_positive_class(data, task.settings))
    test = partial(_test_fold, task, variants, folds, groups, with_importance)
    results: dict[int, list[FoldResult]] = {}
    if data.size * len(data.features) < MIN_CELLS_FOR_WORKERS:
        # The first piece of work shows whether starting workers would pay.
        began = time.perf_counter()
        if meanwhile:
            meanwhile()
        else:
            results[0] = test(0)
        is_slow = (time.perf_counter() - began) * folds.size > MIN_SECONDS_FOR_WORKERS
        jobs, meanwhile = jobs if is_slow else 1, None
    for fold, result in in_parallel(test, range(len(results), folds.size), jobs, meanwhile):
        results[fold] = result
        progress.report("Folds", len(results), folds.size)
    by_variant = zip(*(results[fold] for fold in range(folds.size)), strict=True)
    pooled = [Evaluation.pooled(own, folds.method) for own in by_variant]
    return [result.from_sample(data.size) for result in pooled] if data.is_sample else pooled


def _test_fold(
    task: LearningTask,
    variants: Sequence[Settings],
    folds: Folds,
    groups: Column | None,
    with_importance: bool,
    fold: int,
) -> list[FoldResult]:
    rows, (training, test) = np.flatnonzero(folds.tested(fold)), folds.split(task.data, fold)
    results = []
    for model in task.with_data(training).learn_each(variants):
        labels, importance = test.labels_for(model), ColumnImportance(model)
        batch = prediction_batch(model, test.table, labels, groups=groups and groups.take(rows))
        if with_importance:
            importance.add(test.table, labels)
        positive = model.positive if test.rarer is None else test.rarer
        result = FoldResult.of(CountTable(model).add(batch), positive, importance.losses())
        if test.values is not None:
            weights = np.ones(test.size) if test.weights is None else test.weights
            found = np.array([model.values(batch.firing, test.table), test.values, weights])
            result = result._replace(predictions=found[:, weights > 0])
        results.append(result)
    return results
