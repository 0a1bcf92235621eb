"""Learn from a sample, count on all the rows, and look again where the sample misled.

This is Quinlan's windowing, with weights that undo the sampling.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from rulecover.learning.algorithms import as_a_model_knows_them, census_of, counted_on, learn_model
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.preparing.sampling import quotas, sampled
from rulecover.learning.settings import Settings
from rulecover.model.census import Census
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel
from rulecover.model.rule import Rule

MOST_ROUNDS = 4
ACCURACY_GAP, PRECISION_GAP = 0.002, 0.1


class Population(Protocol):
    """All the rows, wherever they are."""

    def sample(self, models: Sequence[RuleModel]) -> Examples:
        """Some rows of every stratum: a class, with what each of these models predicts."""

    def census(self, model: RuleModel) -> Census: ...


def learn_from(examples: Examples, settings: Settings, observer: Observer) -> RuleModel:
    """From rows in memory: all of them, unless they are many."""
    size = sample_size(examples, settings)
    examples = as_a_model_knows_them(examples, settings.kept)
    if size and examples.table.stands_for is None:
        return learn_in_windows(HeldRows(examples, size), settings, observer)
    return learn_model(examples, settings, observer)


def sample_size(examples: Examples, settings: Settings) -> int | None:
    return settings.sample_size(examples.table.size, len(examples.table.columns))


def learn_in_windows(population: Population, settings: Settings, observer: Observer) -> RuleModel:
    guesses: list[RuleModel] = []
    best: RuleModel | None = None
    while len(guesses) < MOST_ROUNDS:
        sample = population.sample(guesses)
        observer.remark(f"Search a sample of {sample.table.size:,} rows.")
        guesses.append(guess := learn_model(sample, settings, observer))
        if guess.algorithm != guesses[0].algorithm:
            # Start again, so that the model's own algorithm alone can learn it again.
            return learn_in_windows(
                population, replace(settings, algorithm=str(guess.algorithm)), observer
            )
        census = population.census(guess)
        is_misled, is_imprecise = _surprises(census_of(guess, sample), census, sample.table.size)
        recount = partial(counted_on, settings=settings, is_weighted=sample.importance is not None)
        model = recount(census)
        while len(rules := _wide_enough(model, settings)) < len(model.rules):
            model = recount(population.census(replace(model, rules=rules)))
        if is_better := best is None or _is_better(model, best, settings):
            best = model
        # A narrow rule that was corrected on one side may now reach too far on another.
        if not (is_imprecise or (is_better and is_misled)):
            break
        observer.remark("\nAll the rows show mistakes that the sample did not.")
    assert best
    return best


def _surprises(estimate: Census, exact: Census, sample_rows: int) -> tuple[bool, bool]:
    """Whether there are mistakes to learn from; and whether some class is named far too often."""
    seen, real = (
        (matrix.diagonal(), np.maximum(matrix.sum(axis=0), 1e-9))
        for matrix in (estimate.confusion(), exact.confusion())
    )
    classes = len(seen[0])
    precision_gaps = seen[0] / seen[1] - (real[0] / real[1])[:classes]
    accuracy_gap = seen[0].sum() / seen[1].sum() - real[0].sum() / real[1].sum()
    are_few = 0 < real[1].sum() - real[0].sum() < sample_rows / 4 and accuracy_gap > 1e-9
    return bool(are_few or accuracy_gap > ACCURACY_GAP), bool(precision_gaps.max() > PRECISION_GAP)


def _wide_enough(model: RuleModel, settings: Settings) -> tuple[Rule, ...]:
    """The sample could only estimate --min-coverage."""
    return tuple(
        rule
        for at, rule in enumerate(model.rules)
        if at < len(settings.kept)
        or (rule.counts and rule.counts.covered >= (settings.min_coverage or 0))
    )


def _is_better(new: RuleModel, old: RuleModel, settings: Settings) -> bool:
    assert new.reference and old.reference
    if isinstance(new, OddsModel) and isinstance(old, OddsModel):
        now, then = new.ranking(), old.ranking()
        return bool(now and then and now.log_loss < then.log_loss)
    if settings.balance:
        recalls = [
            sum(a / b for a, b in r.recalls.values()) for r in (new.reference, old.reference)
        ]
        return recalls[0] > recalls[1]
    return new.reference.right > old.reference.right


class HeldRows:
    def __init__(self, examples: Examples, size: int) -> None:
        self._examples, self._size = examples, size

    def sample(self, models: Sequence[RuleModel]) -> Examples:
        strata = self._examples.truth.astype(np.intp)
        for model in models:
            strata = strata * len(model.classes) + model.predicted(
                model.decide(self._examples.table)
            )
            strata = np.unique(strata, return_inverse=True)[1]
        most = quotas(np.bincount(strata), self._size).tolist()
        return sampled(self._examples, strata, most)

    def census(self, model: RuleModel) -> Census:
        return census_of(model, self._examples)
