"""Hold the columns that `predict` adds to some rows."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints

MAX_REASONS = 4


class Output(NamedTuple):
    """One column. Rows share a value where they can, so that each is formatted only once."""

    values: Sequence[Any]
    of_row: Ints

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Output:
        values, of_row = np.unique(numbers, return_inverse=True)
        return cls(values.tolist(), of_row)

    def at(self, row: int) -> Any:
        return self.values[self.of_row[row]]

    def as_array(self, dtype: type = object) -> Array:
        return np.array(self.values, dtype).take(self.of_row)


type Outputs = dict[str, Output]


def strongest(texts: Sequence[str], effects: Iterable[Array], size: int) -> Output:
    """List for each row the few reasons whose effects are largest. Of equals, the first wins.

    An effect holds a whole number for each row. A reason counts only where it is above 0.
    """
    # One number holds both the effect and the reason. The largest few are kept in order.
    best, count = np.zeros((MAX_REASONS, size), np.int64), len(texts) + 1
    for at, effect in enumerate(effects):
        keys = effect.astype(np.int64) * count + (len(texts) - at)
        rows = np.flatnonzero((keys > best[-1]) & (effect > 0))
        keys = keys[rows]
        for place in best:
            place[rows], keys = np.maximum(old := place[rows], keys), np.minimum(old, keys)
    codes, of_row = best % count, np.zeros(size, np.int64)
    for place in codes:
        _, first, of_row = np.unique(of_row * count + place, return_index=True, return_inverse=True)
    lists = codes[:, first].T.tolist()
    return Output(["; ".join(texts[-code] for code in own if code) for own in lists], of_row)
