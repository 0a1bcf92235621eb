"""Name the kinds of NumPy array that the package passes around, and a few operations on them."""

from contextlib import AbstractContextManager
from functools import cache, reduce
from typing import Any

import numpy as np
lazy from threadpoolctl import ThreadpoolController

type Array = np.ndarray[Any, np.dtype[Any]]
type Floats = Array
type Ints = Array
type Mask = Array


def total(amounts: Floats | None, rows: Ints) -> float:
    """Sum the amounts of some rows, where None stands for 1 in every row."""
    return len(rows) if amounts is None else float(amounts.take(rows).sum())


def product_of(*amounts: Floats | None) -> Floats | None:
    """Multiply amounts row by row, where None stands for 1 in every row."""
    given = [amount for amount in amounts if amount is not None]
    return reduce(np.multiply, given) if given else None


def pooled(counts: Floats) -> Floats:
    """Sum counts over their groups, if they are split by group."""
    return counts if counts.ndim == 1 else counts.sum(axis=0)


def distinct(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """Return the sorted distinct values of keys from 0 below a limit, and each key's place.

    This is `np.unique` with its inverse, without the sort where the limit is low enough.
    """
    if limit > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    found = np.flatnonzero(np.bincount(keys))
    place = np.empty(limit, np.intp)
    place[found] = np.arange(len(found))
    return found, place.take(keys)


def one_thread() -> AbstractContextManager[object]:
    """Keep linear algebra on one core. The matrices are small, so more cores only slow it down."""
    return _thread_pools().limit(limits=1, user_api="blas")  # type: ignore[no-any-return]


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
