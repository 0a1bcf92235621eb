"""Update segments or a numeric scorecard."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache

import numpy as np

from rulecover.arrays import Floats, Ints, total
from rulecover.datasets.training import TrainingData
from rulecover.learning.numeric.context import FINEST_STEP, rounded_to, slope_of, target_fences
from rulecover.learning.numeric.least_squares import LeastSquares
from rulecover.learning.numeric.scorecard import fitted_rules
from rulecover.learning.updating.editing import (
    CONTRADICTION,
    Part,
    PartsDraft,
    freed,
)
from rulecover.model.aggregations import sum_of_amounts
from rulecover.model.model import RuleModel
from rulecover.model.rule import (
    AmountHead,
    Basis,
    Rule,
    ValueHead,
)

OUTSIDE_THE_RANGE = 0.05
"""A slope's range is renewed once this share of the rows lies outside it."""


class _Numeric(PartsDraft):
    """The log-likelihood is that of normal errors, with the variance of the fresh model's."""

    def __init__(self, old: RuleModel, fresh: RuleModel, data: TrainingData) -> None:
        self.data, self.values = data, data.truth.clip(*target_fences(data))
        self.weights = np.ones(data.size) if data.weights is None else data.weights
        self.column = cache(lambda basis: basis.column(data.table))
        self.mean = float(np.average(self.values, weights=self.weights))
        self._total = float(self.weights @ (self.values - self.mean) ** 2)
        errors = self.values - sum_of_amounts(
            fresh.with_default, fresh.fire(data.table), data.table
        )
        self.rows = total(data.support, np.arange(data.size))
        squares = float(self.weights @ errors**2)
        self.variance = (squares + 1e-6 * self._total + 1e-200) / self.rows
        """It is in units of the weights, so that a sample is evidence only for its own rows."""
        super().__init__(old, fresh)

    @abstractmethod
    def squared_error(self, bases: Part) -> float: ...

    def likelihood(self, bases: Part) -> float:
        return round(-self.squared_error(bases) / (2 * self.variance), 6)

    def quality(self, bases: Part) -> float:
        return 1 - self.squared_error(bases) / (self._total or 1)


class Values(_Numeric):
    def _groups(self, bases: Part) -> tuple[Ints, Floats, Floats]:
        """Return each row's first rule, and each rule's weight and mean."""
        first = np.argmax([*map(self.column, bases), np.ones(self.data.size)], axis=0)
        rows = np.bincount(first, self.weights, len(bases) + 1)
        shifts = np.bincount(first, self.weights * (self.values - self.mean), len(rows))
        return first, rows, self.mean + shifts / np.maximum(rows, 1e-200)

    def squared_error(self, bases: Part) -> float:
        first, _, means = self._groups(bases)
        return float(self.weights @ (self.values - means[first]) ** 2)

    def with_heads(self, bases: Part) -> list[Rule]:
        first, rows, means = self._groups(bases)
        squares = np.bincount(first, self.weights * (self.values - means[first]) ** 2, len(rows))
        step = FINEST_STEP * math.sqrt(self.variance * self.rows / rows.sum())
        saved, rules = {Basis.of(rule): rule.amount for rule in self.old.with_default}, []
        for basis, size, mean, own in zip(
            (*bases, Basis(())), rows, means.tolist(), squares, strict=True
        ):
            # A segment of widely spread values needs more evidence.
            variance = max(self.variance, own / (size or 1) * rows.sum() / self.rows)
            value = saved.get(basis)
            if value is None or size * (mean - value) ** 2 / (2 * variance) > CONTRADICTION:
                value = rounded_to(mean, step)
            rules.append(Rule(basis.conditions, ValueHead("", value)))
        return rules


class Amounts(_Numeric):
    def __init__(self, old: RuleModel, fresh: RuleModel, data: TrainingData) -> None:
        slopes = dict(fresh.slopes)
        for name, slope in old.slopes.items():
            cells = data.table[name].cells
            is_stale = np.mean((cells < slope.low) | (cells > slope.high)) > OUTSIDE_THE_RANGE
            slopes[name] = (is_stale and slope_of(data.table[name], data.counts)) or slope

        def with_slopes(model: RuleModel) -> RuleModel:
            heads = (
                AmountHead("", r.amount, r.slope and slopes[r.slope.column])
                for r in model.with_default
            )
            return model.with_rules(
                [Rule(r.conditions, x) for r, x in zip(model.with_default, heads, strict=True)]
            )

        super().__init__(with_slopes(old), with_slopes(fresh), data)

    def squared_error(self, bases: Part) -> float:
        return self._fit(bases, self.values).squared_error

    def _fit(self, bases: Sequence[Basis], values: Floats) -> LeastSquares:
        return LeastSquares(list(map(self.column, bases)), values, self.weights)

    def with_heads(self, bases: Part) -> list[Rule]:
        saved = {Basis.of(rule): rule for rule in self.old.rules}

        def left_by_the_others(free: list[int]) -> Floats:
            held = (basis for at, basis in enumerate(bases) if at not in free)
            return np.asarray(self.values - sum(saved[x].amount * self.column(x) for x in held))

        def value_of(free: list[int]) -> float:
            fit = self._fit([bases[at] for at in free], left_by_the_others(free))
            return -fit.squared_error / (2 * self.variance)

        free = freed(len(bases), [at for at, x in enumerate(bases) if x not in saved], value_of)
        rest = left_by_the_others(free)
        *fitted, start = fitted_rules([bases[at] for at in free], self.data, rest)
        unchanged = -(self.weights @ (rest - self.old.default.amount) ** 2) / (2 * self.variance)
        if not free and value_of([]) < unchanged + CONTRADICTION:
            start = self.old.default
        rules = saved | {Basis.of(rule): rule for rule in fitted}
        return [*(rules[basis] for basis in bases), start]
