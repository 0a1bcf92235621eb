"""Learn a model, and measure what the same learning scores on rows that it has not seen."""

from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.copies import copy_groups
from rulecover.datasets.folds import NEVER_TESTED, Folds
from rulecover.datasets.training import TrainingData
from rulecover.evaluation.cross_validation import cross_validate
from rulecover.evaluation.results import Evaluation, FoldResult
from rulecover.learning.observer import Observer
from rulecover.learning.task import LearningTask
from rulecover.learning.windowing import Round
from rulecover.model.counts import CountTable, Labels, prediction_batch
from rulecover.model.held_out import HeldOut
from rulecover.model.model import RuleModel
from rulecover.model.residuals import error_bands
from rulecover.model.targets import Numeric

FOLDS, FOLDS_OF_A_TINY_TABLE, TINY_TABLE = 5, 10, 100
LEAST_OUTSIDE = 0.2
"""The share of each class that must lie outside a sample, for those rows to be a fair test."""


def learn_and_validate(task: LearningTask, observer: Observer | None) -> RuleModel:
    """Return the model with its held-out figures. A table too small to split gives none."""
    if task.sample_size():
        last = task.learn_from_sample(observer)
        return with_held_out(task, last.model, *_test_beyond_the_sample(task, last))
    observed = task.data.by_class(task.data.support)
    most = FOLDS if observed.sum() > TINY_TABLE else FOLDS_OF_A_TINY_TABLE
    if (folds := task.folds(task.data, most)) is None:
        return task.learn(observer)
    models: list[RuleModel] = []
    (result,) = cross_validate(
        task,
        [task.settings],
        folds,
        with_importance=False,
        meanwhile=lambda: models.append(task.learn(observer)),
    )
    return with_held_out(task, models[0], result, _observations(task.data, folds))


def _test_beyond_the_sample(task: LearningTask, last: Round) -> tuple[Evaluation, Floats]:
    """Score the model on the rows outside its sample, which costs nothing as all were counted.

    If those rows are no fair test, hold out a part of the sample and learn again from the rest.
    """
    sample, counts = last.sample, last.counts
    # An interval needs the errors of single rows, which counting does not keep.
    is_fair = last.is_first and not (counts.weights or last.model.is_numeric)
    if is_fair and task.grouping.column is None and copy_groups(sample) is None:
        labels = Labels(sample.labels_for(counts.model).classes, sample.support)
        drawn = CountTable(counts.model).add(prediction_batch(counts.model, sample.table, labels))
        outside = counts.without(drawn)
        everywhere, left = (own.confusion().matrix.sum(axis=1) for own in (counts, outside))
        if (left >= LEAST_OUTSIDE * everywhere).all():
            outside = outside.scaled(everywhere / np.maximum(left, 1e-300))
            outside.model = last.model
            fold = FoldResult.of(outside, last.model.positive, {})
            return Evaluation.pooled([fold], "tested on the rows outside the sample"), left
    folds = task.grouping.deal(sample, FOLDS)
    if folds.size > 1:
        first = np.where(folds.fold_of_piece == 0, 0, NEVER_TESTED)
        folds = Folds(first, "tested on a fifth", folds.row_of_piece)
    (result,) = cross_validate(
        task.with_data(sample), [task.settings], folds, jobs=1, with_importance=False
    )
    return result, _observations(sample, folds)


def _observations(data: TrainingData, folds: Folds) -> Floats:
    """Return the independent observations of each class that the folds test."""
    shares = sum(map(folds.tested, range(folds.size)), np.zeros(data.size))
    if (copies := copy_groups(data)) is not None:
        return data.by_class(shares / np.bincount(copies)[copies])
    return data.by_class(shares * (1 if data.support is None else data.support))


def with_held_out(
    task: LearningTask, model: RuleModel, result: Evaluation, observations: Floats
) -> RuleModel:
    method = result.method + ", by weight" * bool(result.weighted)
    method += ", though the kept rules may have seen these rows" * bool(task.settings.kept)
    rarer = float(observations.min()) if len(observations) == 2 else None
    if rarer is None and model.positive is not None and model.positive in task.data.classes:
        rarer = float(observations[task.data.classes.index(model.positive)])
    figures = HeldOut.of(
        result.weighted or result, method, float(observations.sum()), model.positive, rarer or 0
    )
    if isinstance(model.target, Numeric) and result.predictions is not None:
        model = replace(
            model, target=replace(model.target, interval=error_bands(*result.predictions))
        )
    return replace(model, held_out=figures)
