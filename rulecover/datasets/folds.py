"""Deal rows to folds: at random, by group, or by time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.datasets.copies import copy_groups
from rulecover.datasets.sampling import training_hashes
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option, quoted
from rulecover.options import Options, declare, refuse_unused
from rulecover.table.column import Column, format_quantity
from rulecover.table.formats.labels import LabelFormat

DEFAULT_FOLDS, DEFAULT_SEED = 10, 1
LATEST_SHARE = 0.25
NEVER_TESTED = -1
MAX_PIECES = 1_000_000


@dataclass(frozen=True)
class Grouping(Options):
    """Which rows belong together, so that a test must not part them."""

    group: str | None = declare(str, "Keep rows that share a value here in one fold.", "COLUMN")
    split_by: str | None = declare(str, "Test on the latest rows by this column.", "COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split_by is not None:
            refuse_unused({"group": self.group}, option("split_by"))

    @property
    def column(self) -> str | None:
        return self.group if self.split_by is None else self.split_by

    def deal(self, data: TrainingData, count: int | None, seed: int | None = DEFAULT_SEED) -> Folds:
        if self.column is None:
            return dealt_folds(data, count, seed)
        column = data.table[data.table.names.require(self.column)]
        return (
            latest_rows(column) if self.group is None else folds_by_group(column, data, count, seed)
        )


class Folds(NamedTuple):
    """Which fold tests each piece of the table. A piece is a row, or a part of a counted one."""

    fold_of_piece: Ints
    method: str
    """How they were chosen, in words."""
    row_of_piece: Ints | None = None

    @property
    def size(self) -> int:
        return int(self.fold_of_piece.max()) + 1

    def split(self, data: TrainingData, fold: int) -> tuple[TrainingData, TrainingData]:
        """Return the rows that a fold learns from, and those that it tests."""
        shares = self.tested(fold)
        return data.portion(1 - shares), data.portion(shares)

    def tested(self, fold: int) -> Floats:
        """Return the share of each row that a fold tests."""
        if (rows := self.row_of_piece) is None:
            return np.asarray(self.fold_of_piece == fold, float)
        return np.asarray(np.bincount(rows, self.fold_of_piece == fold) / np.bincount(rows))


def dealt_folds(data: TrainingData, count: int | None, seed: int | None) -> Folds:
    """Deal the rows as if each count were written out, and keep a row's copies in its fold.

    If `seed` is None, they are dealt in file order, and copies are like other rows.
    """
    order = np.arange(data.size) if seed is None else _in_order_of_content(data)
    if seed is not None and (copies := copy_groups(data)) is not None:
        folds = _deal_groups(copies, data.actual, order, count, seed)
        return Folds(folds, f"{folds.max() + 1}-fold cross-validation, with copies kept together")
    if data.support is not None:
        rows_per_piece = max(1, data.support.sum() / MAX_PIECES)
        order = order.repeat(np.rint(data.support[order] / rows_per_piece).clip(1).astype(np.intp))
    return stratified_folds(data.actual[order], count, seed)._replace(row_of_piece=order)


def _in_order_of_content(data: TrainingData) -> Ints:
    """Sort the rows by their cells, so that their order in the file makes no difference."""
    factors = data.weights if data.is_weighted else None
    if factors is not None:  # Neither the counts nor the scale of the weights may matter.
        factors = factors / (1 if data.counts is None else data.counts)
        factors = (factors / factors.max()).astype(np.float32)
    return training_hashes(replace(data, weights=factors)).argsort(kind="stable")


def stratified_folds(actual: Ints, count: int | None, seed: int | None) -> Folds:
    """Deal each class's rows to the folds in turn, in file order if `seed` is None."""
    size = len(actual)
    if count is not None and not 2 <= count <= size:
        raise InputError(f"{option('folds')} must be from 2 to the number of rows, {size:,}")
    count = count or min(DEFAULT_FOLDS, size)
    if seed is None:
        order = actual.argsort(kind="stable")
        turn = np.arange(size) - np.searchsorted(actual[order], actual[order])
    else:
        # NumPy promises the same raw bits in every version, but not the same shuffles.
        order = np.lexsort((np.random.PCG64(seed).random_raw(size), actual))
        turn = np.arange(size)
    folds = np.empty(size, np.int32)
    folds[order] = turn % count
    if not folds.any():
        raise InputError("too few rows to cross-validate: every class has only one")
    return Folds(folds, f"{folds.max() + 1}-fold cross-validation")


def folds_by_group(
    groups: Column, data: TrainingData, count: int | None, seed: int | None
) -> Folds:
    """Deal whole groups. A missing value is a group of one."""
    group = np.unique(groups.cells, return_inverse=True)[1]
    group = np.where(groups.is_missing(), -1 - np.arange(data.size), group)
    if (size := len(np.unique_values(group))) < (count or 2):
        raise InputError(
            f"{option('group')}: {quoted(groups.name)} has fewer groups, {size}, than folds"
        )
    order = np.arange(data.size)
    if seed is not None:
        order = _in_order_of_content(replace(data, features=(*data.features, groups.name)))
    folds = _deal_groups(group, data.actual, order, count, seed)
    return Folds(folds, f"{folds.max() + 1}-fold cross-validation by {groups.name}")


def _deal_groups(
    group: Ints, actual: Ints, order: Ints, count: int | None, seed: int | None
) -> Ints:
    """Return each row's fold. The groups that hold the rarest class are dealt first."""
    first = np.unique(group[order], return_index=True)[1]
    group = np.unique(group, return_inverse=True)[1]
    size, turn = len(first), first.argsort().argsort()
    rarity = np.bincount(actual).argsort(kind="stable").argsort()
    rarest = np.full(size, len(rarity))
    np.minimum.at(rarest, group, rarity[actual])
    draws = turn if seed is None else np.random.PCG64(seed).random_raw(size)[turn]
    folds = np.empty(size, np.int32)
    folds[np.lexsort((draws, rarest))] = np.arange(size) % max(2, count or min(DEFAULT_FOLDS, size))
    return np.asarray(folds[group])


def latest_rows(order: Column) -> Folds:
    """Hold out about the last quarter of the rows, which shares no value with the rest."""
    format, name = order.format, quoted(order.name)
    if isinstance(format, LabelFormat) and not format.ordered:
        raise InputError(
            f"{option('split_by')} needs dates, numbers or ordered labels, and {name} has none"
        )
    if missing := int(order.is_missing().sum()):
        raise InputError(f"{option('split_by')}: {name} has no value in {missing:,} of the rows")
    values, rows = np.unique(order.cells, return_counts=True)
    if len(values) < 2:
        raise InputError(f"{option('split_by')}: {name} has the same value in every row")
    later = 1 - rows.cumsum()[:-1] / rows.sum()
    start = values[1 + np.abs(later - LATEST_SHARE).argmin()]
    if isinstance(format, LabelFormat):
        text = format.labels[start]
    else:
        text = format_quantity(format.value(float(start)))
    return Folds(
        np.where(order.cells >= start, 0, NEVER_TESTED), f"tested on {order.name} from {text}"
    )
