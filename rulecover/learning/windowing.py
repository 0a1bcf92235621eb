"""Learn from a sample, count on all the rows, and sample again where the first sample misled.

This is Quinlan's windowing, with weights that undo the sampling.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.algorithms import fit, refit
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.model.counts import CountTable
from rulecover.model.model import RuleModel

MAX_ROUNDS = 4
CLEARLY_BETTER = 0.98
"""A later round must cut the loss so far, since only the first leaves a fair test outside it."""
ACCURACY_TOLERANCE, PRECISION_TOLERANCE = 0.002, 0.1
"""How much worse a model may do on all the rows than on its sample, without another round."""


class Round(NamedTuple):
    """A model, the sample that it was learned from, and its counts on all the rows."""

    model: RuleModel
    sample: TrainingData
    counts: CountTable
    is_first: bool


def learn_by_windowing(
    sample: Callable[[Sequence[RuleModel]], TrainingData],
    count: Callable[[RuleModel], CountTable],
    settings: Settings,
    observer: Observer,
) -> Round:
    """Return the best of a few rounds.

    `sample` draws rows of every class and of every prediction of the given models, so each round
    sees the mistakes of those before it. `count` counts a model on all the rows.
    """
    attempts: list[RuleModel] = []
    best, least_loss = None, math.inf
    while len(attempts) < MAX_ROUNDS:
        data = sample(attempts)
        observer.log(f"Search a sample of {data.size:,} rows.")
        attempts.append(attempt := fit(data, settings, observer))
        if attempt.algorithm != attempts[0].algorithm:
            # Start again, so that the model's own algorithm alone can learn it again.
            settings = replace(settings, algorithm=str(attempt.algorithm))
            return learn_by_windowing(sample, count, settings, observer)
        counts = count(attempt)
        has_new_mistakes, is_imprecise = _surprises(data.count(attempt), counts, data.size)
        model, counts = refit(counts, count, settings)
        if is_better := (loss := _loss(counts, settings)) < CLEARLY_BETTER * least_loss:
            best, least_loss = Round(model, data, counts, len(attempts) == 1), loss
        # A narrow rule that was corrected on one side may now reach too far on another.
        if not (is_imprecise or (is_better and has_new_mistakes)):
            break
        observer.log("\nAll the rows show mistakes that the sample did not.")
    assert best
    return best


def _surprises(estimate: CountTable, exact: CountTable, sample_rows: int) -> tuple[bool, bool]:
    """Tell whether there are new mistakes, and whether a class is predicted far too often."""
    expected, found = estimate.confusion(), exact.confusion()
    expected_precision, precision = (
        c.matrix.diagonal() / np.maximum(c.matrix.sum(axis=0), 1e-9) for c in (expected, found)
    )
    fall = expected.accuracy - found.accuracy
    # Even a tiny fall counts if the next sample could hold every mistake.
    are_few = 0 < found.rows - found.matrix.trace() < sample_rows / 4 and fall > 1e-9
    is_imprecise = (
        expected_precision - precision[: len(expected_precision)]
    ).max() > PRECISION_TOLERANCE
    return bool(are_few or fall > ACCURACY_TOLERANCE), bool(is_imprecise)


def _loss(counts: CountTable, settings: Settings) -> float:
    performance = counts.performance(counts.model.positive)
    if settings.balance:
        return 1 - performance.confusion.balanced_accuracy
    return counts.model.target.loss(performance)
