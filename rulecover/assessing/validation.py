"""Stratified cross-validation. Each fold's list is learned from its training rows alone."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Ints
from rulecover.assessing.tally import Confusion
from rulecover.errors import InputError
from rulecover.learning.algorithms import learn_list
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.rules.matching import first_match

DEFAULT_FOLDS = 10
WORTH_PROCESSES_SECONDS = 0.25
TRADEOFF_POINTS = 8


@dataclass(frozen=True)
class Evaluation:
    algorithm: str
    method: str
    confusion: Confusion
    mean_rules: float
    mean_conditions: float
    max_rules: int | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy


class _Fold(NamedTuple):
    algorithm: str
    confusion: Confusion
    rules: int
    conditions: int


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
    examples: Examples,
    settings: Settings,
    folds: Ints,
    jobs: int | None = None,
    on_fold: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    count = int(folds.max()) + 1
    results = []
    for result in _run_folds(_Job(examples, settings, folds), count, jobs):
        results.append(result)
        on_fold(len(results), count)
    return Evaluation(
        " and ".join(sorted({result.algorithm for result in results})),
        f"{count}-fold cross-validation",
        sum((result.confusion for result in results[1:]), results[0].confusion),
        sum(result.rules for result in results) / count,
        sum(result.conditions for result in results) / count,
        settings.max_rules,
    )


def tradeoff(
    full: Evaluation, settings: Settings, evaluate: Callable[[Settings], Evaluation]
) -> Sequence[Evaluation]:
    """What --max-rules would give at sizes from one rule up to the full list."""
    least = len(settings.keep) + 1
    steps = np.geomspace(least, max(least, full.mean_rules), TRADEOFF_POINTS)
    sizes = sorted({round(step) for step in steps.tolist() if round(step) < full.mean_rules})
    return [*(evaluate(replace(settings, max_rules=size)) for size in sizes), full]


@dataclass(frozen=True, eq=False)
class _Job:
    examples: Examples
    settings: Settings
    folds: Ints

    def run(self, fold: int) -> _Fold:
        training = self.examples.take(np.flatnonzero(self.folds != fold))
        test = self.examples.take(np.flatnonzero(self.folds == fold))
        model = learn_list(training, self.settings, Observer())
        codes = np.array([test.target.code_of[rule.label] for rule in model.with_default])
        predicted = codes[first_match(model.rules, test.table)]
        confusion = Confusion.of(test.classes, test.truth, predicted, test.table.weights)
        return _Fold(model.algorithm or "", confusion, len(model.rules), model.condition_count)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _run_folds(job: _Job, count: int, jobs: int | None) -> Iterator[_Fold]:
    """A small table's first fold shows whether more processes would pay."""
    # Elsewhere a worker imports the caller's script again, so the caller has to ask for it.
    jobs = jobs or (usable_cores() if sys.platform == "linux" else 1)
    start = 0
    if job.examples.table.size < 1000 or jobs == 1:
        began, start = time.perf_counter(), 1
        yield job.run(0)
        if jobs == 1 or (time.perf_counter() - began) * count < WORTH_PROCESSES_SECONDS:
            yield from map(job.run, range(1, count))
            return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # A fork shares the table without copying it. Workers use only NumPy, never Arrow's threads.
    context = get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(min(jobs, count - start), context, _start_worker, (job,))
    try:
        yield from pool.map(_run_in_worker, range(start, count))
    finally:
        pool.shutdown(cancel_futures=True)


_worker_job: _Job


def _start_worker(job: _Job) -> None:
    import signal

    global _worker_job
    _worker_job = job
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report.


def _run_in_worker(fold: int) -> _Fold:
    return _worker_job.run(fold)
