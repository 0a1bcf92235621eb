"""Fit one class's logistic regression, while the other classes stand still."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.cover import Cover
from rulecover.learning.logistic import fit_logistic
from rulecover.model.conditions import Conditions

CLOSE_ENOUGH = 0.2


@dataclass(frozen=True, eq=False)
class Turn:
    """It sees only some rows: mostly those about which the card is still in doubt."""

    candidates: Candidates
    rows: Ints
    is_own: Mask
    weights: Floats
    offset: Floats
    """What the other classes take from each row's log-odds."""
    ridge: float
    rules: tuple[Conditions, ...]
    design: Floats
    """For each rule, and last for the start, which rows it covers."""
    coefficients: Floats
    likelihood: float = 0

    def fitted(self) -> Self:
        p, n = self.weights * self.is_own, self.weights * ~self.is_own
        coefficients, likelihood = fit_logistic(
            self.design.T, p, n, self.ridge, self.coefficients, self.offset, CLOSE_ENOUGH
        )
        return replace(self, coefficients=coefficients, likelihood=likelihood)

    def with_rule(self, rule: Conditions) -> Self:
        step = self._newton_step(rule)[0]
        longer = replace(
            self,
            rules=(rule, *self.rules),
            design=np.vstack([self._covers(rule), self.design]),
            coefficients=np.append(0, self.coefficients) + step / max(1, np.abs(step).max() / 2),
        )
        return longer.fitted()

    def without_rule(self, rule: Conditions) -> Self:
        at = self.rules.index(rule)
        shorter = replace(
            self,
            rules=self.rules[:at] + self.rules[at + 1 :],
            design=np.delete(self.design, at, axis=0),
            coefficients=np.delete(self.coefficients, at),
        )
        return shorter.fitted()

    def estimated_gain(self, rule: Conditions) -> float:
        """Estimate the nats that a rule would add, beyond what the others say: the score test."""
        return self._newton_step(rule)[1]

    def repeats(self, rule: Conditions) -> bool:
        """Tell whether a rule is another, or its opposite, and so could only ease the ridge."""
        covers = self._covers(rule)
        shared, sizes = self.design @ covers, self._sizes
        apart = sizes + covers.sum() - 2 * shared
        return bool(((apart == 0) | (apart == len(covers))).any())

    def estimated_losses(self) -> list[float]:
        """Estimate the nats that would be lost without each rule: Wald's test."""
        return list((self.coefficients**2 / self._inverse.diagonal() / 2)[:-1].round(4).tolist())

    def residuals(self) -> Cover:
        """Return the rows, each weighted by how wrong the card is about it."""
        errors = np.zeros(self.candidates.table.size)
        errors[self.rows] = np.abs(self._errors)
        sides = self.rows[self.is_own], self.rows[~self.is_own]
        return Cover.root(self.candidates.reweighted(errors), *sides)

    def _covers(self, rule: Conditions) -> Mask:
        return np.asarray(self.candidates.covers(rule).take(self.rows))

    def _newton_step(self, rule: Conditions) -> tuple[Floats, float]:
        """Return the first step of a new rule's coefficient and of the others, with its gain."""
        covers = self._covers(rule)
        shared = self.design @ (curvature := self._curvature * covers)
        projection, slope = self._inverse @ shared, self._errors @ covers
        own = slope / (max(curvature.sum() - shared @ projection, 0) + self.ridge)
        return own * np.append(1, -projection), round(float(own * slope / 2), 4)

    @cached_property
    def _sizes(self) -> Floats:
        return np.asarray(self.design.sum(axis=1))

    @cached_property
    def _chances(self) -> Floats:
        return np.asarray(1 / (1 + np.exp(-self.coefficients @ self.design - self.offset)))

    @cached_property
    def _errors(self) -> Floats:
        return np.asarray(self.weights * (self.is_own - self._chances))

    @cached_property
    def _curvature(self) -> Floats:
        return np.asarray(self.weights * self._chances * (1 - self._chances))

    @cached_property
    def _inverse(self) -> Floats:
        scaled = self.design * np.sqrt(self._curvature)
        return np.asarray(np.linalg.inv(scaled @ scaled.T + self.ridge * np.eye(len(scaled))))
