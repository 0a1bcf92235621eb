"""Names for the NumPy arrays that the package passes around."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = Array
Ints: TypeAlias = Array
Mask: TypeAlias = Array


def total(amounts: Floats | None, rows: Ints) -> float:
    """The sum of some rows' amounts, where None stands for 1 in every row."""
    return len(rows) if amounts is None else float(amounts.take(rows).sum())


def pooled(counts: Floats) -> Floats:
    """Counts that may be split by group, over all groups."""
    return counts if counts.ndim == 1 else counts.sum(axis=0)
