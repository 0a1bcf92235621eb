"""Stratified cross-validation. Each fold's model is learned from its training rows alone."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Ints
from rulecover.assessing.evaluation import Evaluation, Trial
from rulecover.assessing.workers import share_out, usable_cores
from rulecover.errors import InputError
from rulecover.learning.algorithms import learn_model
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.rules.census import Census

DEFAULT_FOLDS = 10
WORTH_HELPERS_SECONDS = 0.3
TRADEOFF_POINTS = 8


def assign_folds(truth: Ints, count: int | None, seed: int | None) -> Ints:
    """Deal each class's rows to the folds in turn: in file order if `seed` is None."""
    size = len(truth)
    if count is not None and not 2 <= count <= size:
        raise InputError(f"--folds must be from 2 to the number of rows, {size:,}")
    count = count or min(DEFAULT_FOLDS, size)
    if seed is None:
        order = truth.argsort(kind="stable")
        turn = np.arange(size) - np.searchsorted(truth[order], truth[order])
    else:
        # NumPy promises the same raw bits in every version, but not the same shuffles.
        order = np.lexsort((np.random.PCG64(seed).random_raw(size), truth))
        turn = np.arange(size)
    folds = np.empty(size, np.int32)
    folds[order] = turn % count
    if not folds.any():
        raise InputError("too few rows to cross-validate: every class has only one")
    return folds


def cross_validate(
    examples: Examples, settings: Settings, folds: Ints, jobs: int | None, observer: Observer
) -> Evaluation:
    count = int(folds.max()) + 1
    trials = {}
    for fold, trial in _run(_Folds(examples, settings, folds), count, jobs or usable_cores()):
        trials[fold] = trial
        observer.advanced("Folds", len(trials), count)
    return Evaluation.pooled(
        [trials[fold] for fold in range(count)], f"{count}-fold cross-validation"
    )


def tradeoff(
    full: Evaluation, settings: Settings, evaluate: Callable[[Settings], Evaluation]
) -> Sequence[Evaluation]:
    """What --max-rules would give at sizes from one rule up to the full list."""
    least = len(settings.kept) + 1
    steps = np.geomspace(least, max(least, full.mean_rules), TRADEOFF_POINTS)
    sizes = sorted({round(step) for step in steps.tolist() if round(step) < full.mean_rules})
    return [*(evaluate(replace(settings, max_rules=size)) for size in sizes), full]


@dataclass(frozen=True, eq=False)
class _Folds:
    examples: Examples
    settings: Settings
    fold_of_row: Ints

    def __call__(self, fold: int) -> Trial:
        training = self.examples.take(np.flatnonzero(self.fold_of_row != fold))
        test = self.examples.take(np.flatnonzero(self.fold_of_row == fold))
        model = learn_model(training, self.settings, Observer())
        decisions, counts = model.decide(test.table), test.table.counts
        census, weighted = Census(model), Census(model)
        census.add_cases(test.truth, decisions, counts)
        if test.importance is not None:
            weighted.add_cases(
                test.truth, decisions, test.importance * (1 if counts is None else counts)
            )
        return Trial.of(census, weighted)


def _run(folds: _Folds, count: int, jobs: int) -> Iterator[tuple[int, Trial]]:
    """A small table's first fold shows whether more processes would pay."""
    start = 0
    if folds.examples.table.size < 1000:
        began, start = time.perf_counter(), 1
        yield 0, folds(0)
        jobs = jobs if (time.perf_counter() - began) * count > WORTH_HELPERS_SECONDS else 1
    yield from share_out(folds, range(start, count), jobs)
