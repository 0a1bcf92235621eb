"""Which rows are held out together."""

import numpy as np

from rulecover.arrays import Ints
from rulecover.errors import InputError, quoted
from rulecover.table.column import Column, format_quantity
from rulecover.table.formats.labels import LabelFormat

DEFAULT_FOLDS = 10
LATEST_SHARE = 0.25
NEVER_TESTED = -1


def assign_folds(truth: Ints, count: int | None, seed: int | None) -> Ints:
    """Deal each class's rows to the folds in turn: in file order if `seed` is None."""
    size = len(truth)
    if count is not None and not 2 <= count <= size:
        raise InputError(f"--folds must be from 2 to the number of rows, {size:,}")
    count = count or min(DEFAULT_FOLDS, size)
    if seed is None:
        order = truth.argsort(kind="stable")
        turn = np.arange(size) - np.searchsorted(truth[order], truth[order])
    else:
        # NumPy promises the same raw bits in every version, but not the same shuffles.
        order = np.lexsort((np.random.PCG64(seed).random_raw(size), truth))
        turn = np.arange(size)
    folds = np.empty(size, np.int32)
    folds[order] = turn % count
    if not folds.any():
        raise InputError("too few rows to cross-validate: every class has only one")
    return folds


def folds_by_group(groups: Column, truth: Ints, count: int | None, seed: int | None) -> Ints:
    """Whole groups are dealt out, those with the rarest class first. A gap is a group of one."""
    _, first, group = np.unique(groups.cells, return_index=True, return_inverse=True)
    group = first.argsort().argsort()[group]  # In file order.
    gaps = np.flatnonzero(groups.is_missing())
    group[gaps] = len(first) + np.arange(len(gaps))
    group = np.unique(group, return_inverse=True)[1]
    size = int(group.max()) + 1
    if size < (count or 2):
        raise InputError(f"--group: {quoted(groups.name)} has fewer groups, {size}, than folds")
    rarity = np.bincount(truth).argsort(kind="stable").argsort()
    rarest = np.full(size, len(rarity))
    np.minimum.at(rarest, group, rarity[truth])
    draws = np.arange(size) if seed is None else np.random.PCG64(seed).random_raw(size)
    folds = np.empty(size, np.int32)
    folds[np.lexsort((draws, rarest))] = np.arange(size) % max(2, count or min(DEFAULT_FOLDS, size))
    return np.asarray(folds[group])


def latest_rows(order: Column) -> tuple[Ints, str]:
    """Fold 0 for about the last quarter, which shares no value with the rest; and its start."""
    format, name = order.format, quoted(order.name)
    if isinstance(format, LabelFormat) and not format.ordered:
        raise InputError(f"--split-by needs dates, numbers or ordered labels, and {name} has none")
    if gaps := int(order.is_missing().sum()):
        raise InputError(f"--split-by: {name} has no value in {gaps:,} of the rows")
    values, rows = np.unique(order.cells, return_counts=True)
    if len(values) < 2:
        raise InputError(f"--split-by: {name} has the same value in every row")
    later = 1 - rows.cumsum()[:-1] / rows.sum()
    start = values[1 + np.abs(later - LATEST_SHARE).argmin()]
    text = (
        format.labels[start]
        if isinstance(format, LabelFormat)
        else format_quantity(format.value(float(start)))
    )
    return np.where(order.cells >= start, 0, NEVER_TESTED), text
