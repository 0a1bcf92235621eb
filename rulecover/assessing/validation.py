"""Cross-validation. Each fold's model is learned from its training rows alone."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulecover.applying.answers import Truth
from rulecover.arrays import Ints
from rulecover.assessing.evaluation import Evaluation
from rulecover.assessing.trial import Judge, Trial
from rulecover.assessing.workers import share_out, usable_cores
from rulecover.learning.algorithms import positive_class, truth_for
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.learning.windowing import learn_from
from rulecover.model.census import Census
from rulecover.table.column import Column

WORTH_HELPERS_SECONDS = 0.3
TRADEOFF_POINTS = 8
LOWER_PRICES = (0.6, 0.35)


@dataclass(frozen=True, eq=False)
class Folds:
    examples: Examples
    variants: Sequence[Settings]
    """Each is tried on every fold."""
    fold_of_row: Ints
    groups: Column | None
    """For --by."""

    def __call__(self, fold: int) -> list[Trial]:
        shared: dict[Any, Any] | None = {} if len(self.variants) > 1 else None
        return [self._trial(fold, replace(settings, shared=shared)) for settings in self.variants]

    def _trial(self, fold: int, settings: Settings) -> Trial:
        examples, positive = self.examples, None
        if len(examples.classes) == 2:  # The rarer of the whole table, so that the folds agree.
            positive = examples.classes[positive_class(examples, settings)]
        rows = np.flatnonzero(self.fold_of_row == fold)
        training, test = (
            examples.take(np.flatnonzero(self.fold_of_row != fold)),
            examples.take(rows),
        )
        model = learn_from(replace(training, rarer=positive), settings, Observer())
        truth = Truth(truth_for(model, test), test.table.counts, test.importance)
        census, decisions = Census(model), model.decide(test.table)
        census.add_cases(truth.classes, decisions, truth.counts)
        judge = Judge(census, positive)
        judge.add(test.table, decisions, truth, self.groups and self.groups.take(rows))
        return judge.verdict()

    def trials(self, jobs: int | None, observer: Observer) -> list[tuple[Trial, ...]]:
        """For each variant, its folds."""
        count = int(self.fold_of_row.max()) + 1
        trials = {}
        for fold, found in self._run(count, jobs or usable_cores()):
            trials[fold] = found
            observer.advanced("Folds", len(trials), count)
        return list(zip(*(trials[fold] for fold in range(count)), strict=True))

    def _run(self, count: int, jobs: int) -> Iterator[tuple[int, list[Trial]]]:
        """A small table's first fold shows whether more processes would pay."""
        start = 0
        if self.examples.table.size < 1000:
            began, start = time.perf_counter(), 1
            yield 0, self(0)
            jobs = jobs if (time.perf_counter() - began) * count > WORTH_HELPERS_SECONDS else 1
        yield from share_out(self, range(start, count), jobs)


def tradeoff(
    full: Evaluation, settings: Settings, evaluate: Callable[[list[Settings]], list[Evaluation]]
) -> Sequence[Evaluation]:
    """What --max-rules gives from one rule up to the full model, and --price beyond it."""
    least = len(settings.kept) + 1
    steps = np.geomspace(least, max(least, full.mean_rules), TRADEOFF_POINTS)
    sizes = sorted({round(step) for step in steps.tolist() if round(step) < full.mean_rules})
    variants = [replace(settings, max_rules=size) for size in sizes]
    if "prism" not in full.algorithm and not settings.is_exact:
        prices = (max(0.01, round((settings.price or 1) * share, 4)) for share in LOWER_PRICES)
        variants += [replace(settings, price=price) for price in prices]
    found = evaluate(variants) if variants else []
    return [*found[: len(sizes)], full, *found[len(sizes) :]]
