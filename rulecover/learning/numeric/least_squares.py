"""Fit a weighted least-squares regression whose columns come and go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats

COLLINEAR = 1e-7
"""A column adds nothing if the others explain all but this share of it."""


class Addition(NamedTuple):
    """What one more column would do to a fit."""

    gain: float
    """The fall in the sum of squared errors."""
    coefficients: Floats
    """Those of the old columns, and last that of the new one."""
    influence: Floats
    """The part of the column that the others do not explain."""
    errors: Floats


class LeastSquares:
    """The first column is the intercept, which is added to those given."""

    def __init__(self, columns: Sequence[Floats], values: Floats, weights: Floats) -> None:
        self.design = np.array([np.ones(len(values)), *columns], float)
        self._weights, self._weighted = weights, self.design * weights
        gram = self._weighted @ self.design.T
        # The tiny ridge lets a person's own rules repeat each other, or cover no row.
        self.inverse = np.linalg.inv(gram + np.diag(1e-12 * gram.diagonal() + 1e-100))
        mean = np.average(values, weights=weights)
        self.coefficients = self.inverse @ (self._weighted @ (values - mean))
        self.errors = values - mean - self.coefficients @ self.design
        self.coefficients[0] += mean
        self.squared_error = float(weights @ self.errors**2)

    def with_column(self, column: Floats) -> Addition | None:
        projection = self.inverse @ (self._weighted @ column)
        influence = column - projection @ self.design
        weighted = influence * self._weights
        if (size := weighted @ influence) <= COLLINEAR * ((column * self._weights) @ column):
            return None
        own = weighted @ self.errors / size
        coefficients = np.append(self.coefficients - own * projection, own)
        return Addition(
            float(own**2 * size), coefficients, influence, self.errors - own * influence
        )

    def gains(self, with_errors: Floats, with_design: Floats, with_themselves: Floats) -> Floats:
        """Return the gain of each of many columns, given only their weighted inner products."""
        sizes = with_themselves - ((self.inverse @ with_design) * with_design).sum(axis=0)
        is_new = sizes > COLLINEAR * with_themselves
        return np.asarray(is_new * with_errors**2 / np.where(is_new, sizes, 1))
