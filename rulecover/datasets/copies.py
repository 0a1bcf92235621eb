"""Tell copies of rows, as a join or oversampling makes, from rows that agree by chance.

Rows agree by chance only where the table is dense. There, a row that takes some cells from another
row is likely to be in the table too. So rows that repeat where such mixtures do not are copies.
"""

from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.datasets.sampling import cell_hashes, row_hashes
from rulecover.datasets.training import TrainingData

FEWEST_REPEATED, FEWEST_DISTINCT = 10, 30
LEAST_SURPLUS = 0.2
"""Copies matter once they are this share of a class's rows."""
TIMES_DENSITY = 3
"""By chance, the share of distinct rows that repeat is at most about the density."""
PROBES = 2000


def copy_groups(data: TrainingData) -> Ints | None:
    """Return a number for each row that its copies share, or None if the table has no copies."""
    features = row_hashes((data.table[name].cells for name in data.features), data.size)
    hashes = features + cell_hashes(data.truth, -1)
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    sizes, actual = np.bincount(group, data.support), data.actual[first]
    distinct, repeated, rows = (np.bincount(actual, x) for x in (None, sizes > 1.5, sizes))
    is_suspect = (repeated >= FEWEST_REPEATED) & (rows - distinct >= LEAST_SURPLUS * rows)
    if len(first) < FEWEST_DISTINCT or not is_suspect.any():
        return None
    share = (repeated[is_suspect] / distinct[is_suspect]).max()
    return group if share > TIMES_DENSITY * _density(data, first, features[first]) else None


def without_copies(data: TrainingData, group: Ints) -> TrainingData:
    """Keep one row of each group. Weights keep the classes in the proportions that they had."""
    part = data.take(np.unique(group, return_index=True)[1])
    sizes = np.bincount(group, data.support)
    copies = np.bincount(part.actual, sizes) / np.bincount(part.actual).clip(1)

    def per_copy(amounts: Floats | None) -> Floats:
        return np.asarray(np.bincount(group, amounts) / sizes)

    counts = per_copy(data.counts) if data.is_sample else None
    weights = per_copy(data.weights) * copies[part.actual]
    is_even = np.ptp(weights / (1 if counts is None else counts)) < 1e-9 * weights.max()
    support = None if counts is None else np.ones(part.size)
    return replace(part, counts=counts, weights=counts if is_even else weights, support=support)


def _hashes(data: TrainingData, rows: Ints) -> list[Ints]:
    """Hash each feature's cells in some rows. A row's hash is their sum."""
    return [cell_hashes(data.table[name].at(rows), at) for at, name in enumerate(data.features)]


def _density(data: TrainingData, distinct: Ints, features: Ints) -> float:
    """Return the share of mixtures that are in the table, for the way of mixing that finds most.

    A mixture takes from another row its class, one column, or all the columns up to some point,
    which keeps a group of one-hot columns together.
    """
    known, place, classes = np.unique(features, return_inverse=True, return_counts=True)
    actual = data.actual[distinct]
    shares = [(np.bincount(actual, classes[place] > 1) / (np.bincount(actual) + 10)).max()]
    draws = np.random.PCG64(0).random_raw((2, PROBES)) % len(distinct)
    own, other = features[draws]
    changes = np.subtract(_hashes(data, distinct[draws[1]]), _hashes(data, distinct[draws[0]]))
    mixtures = own + np.vstack([changes, changes.cumsum(axis=0)])
    is_new = (mixtures != own) & (mixtures != other)
    if not is_new.any():  # Only one column varies, so nothing tells the two apart.
        return 1.0
    is_known = known[known.searchsorted(mixtures) % len(known)] == mixtures
    shares += ((is_known & is_new).sum(axis=1) / (is_new.sum(axis=1) + 10)).tolist()
    return float(max(shares))
