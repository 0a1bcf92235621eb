"""What a rule would cover without each of its conditions."""

from collections.abc import Sequence

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.rules.conditions import Condition
from rulecover.table.table import Table


class LeaveOneOut:
    """Which conditions each row fails. Dropping one wins the rows that fail only that one."""

    def __init__(self, table: Table, rows: Ints, conditions: Sequence[Condition]) -> None:
        self._rows = rows
        self._fails = [~c.holds(table, rows) for c in conditions]
        self._count = np.zeros(len(rows), np.min_scalar_type(len(conditions)))
        for fails in self._fails:
            self._count += fails

    def covered(self, weights: Floats | None) -> tuple[float, Floats]:
        """The weight covered now, and without each condition."""
        near = np.flatnonzero(self._count <= 1)
        fails = np.array([fails.take(near) for fails in self._fails])
        if weights is None:
            total, gained = float(len(near)), fails.sum(axis=1, dtype=float)
        else:
            weights = weights[self._rows[near]]
            total, gained = weights.sum(), fails @ weights
        own = total - gained.sum()
        return own, own + gained

    def drop(self, position: int) -> None:
        self._count -= self._fails.pop(position)
