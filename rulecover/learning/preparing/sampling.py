"""A sample that keeps a rare class whole, and does not depend on the order of the rows."""

from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.learning.examples import Examples


def row_hashes(examples: Examples) -> Ints:
    """At 64 bits, a false match among ten million rows has a chance of a few in a million."""
    hashes = np.zeros(examples.table.size, np.uint64)
    for name in examples.features:
        cells = examples.table[name].cells + 0.0
        if examples.table[name].cells.dtype.kind == "f":
            cells[np.isnan(cells)] = np.nan  # NaN has many bit patterns.
        hashes ^= cells.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def quotas(sizes: Ints, budget: int) -> Ints:
    """How many rows to draw from each stratum: by the root of its size, and a small one whole."""
    shares = np.maximum(np.sqrt(sizes), np.sqrt(sizes).mean() / 4)
    low, high = 0.0, float(budget) * len(sizes)
    for _ in range(60):
        scale = (low + high) / 2
        low, high = (
            (scale, high) if np.minimum(sizes, scale * shares).sum() < budget else (low, scale)
        )
    return np.asarray(np.minimum(sizes, np.maximum(np.rint(high * shares), 1)).astype(np.int64))


def sampled(examples: Examples, strata: Ints, most: list[int]) -> Examples:
    """At most so many rows of each stratum, of examples that are yet to be weighed."""
    table = examples.table
    amounts = np.ones(table.size) if table.counts is None else table.counts
    weights = amounts * (1 if examples.importance is None else examples.importance + 1e-300)
    stands_for = _stands_for(examples, weights, strata, most)
    part = examples.take(rows := np.flatnonzero(stands_for))
    table = replace(
        part.table, counts=stands_for[rows] * amounts[rows], stands_for=stands_for[rows]
    )
    return replace(part, table=table)


def thinned(examples: Examples, most: list[int]) -> Examples:
    """At most so many rows of each class, with weights and counts that stand for the others."""
    if (np.bincount(examples.truth, minlength=len(most)) <= most).all():
        return examples
    weights = np.ones(examples.table.size) if examples.weights is None else examples.weights
    stands_for = _stands_for(examples, weights, examples.truth, most)
    part = examples.take(rows := np.flatnonzero(stands_for))
    counts = stands_for[rows] * (1 if part.table.counts is None else part.table.counts)
    scaled = (
        counts if examples.weights is examples.table.counts else stands_for[rows] * weights[rows]
    )
    return replace(part, table=replace(part.table, counts=counts), weights=scaled)


def _stands_for(examples: Examples, weights: Floats, strata: Ints, most: list[int]) -> Floats:
    """For how many like it each row stands; 0 if it is left out."""
    keys, stands_for = row_hashes(examples) ^ weights.view(np.uint64), np.ones(len(weights))
    for code in np.flatnonzero(np.bincount(strata, minlength=len(most)) > most).tolist():
        rows = np.flatnonzero(strata == code)
        # Evenly spaced through their weight, so that a heavy row is the likelier to be kept.
        rows = rows[keys[rows].argsort()]
        running = weights[rows].cumsum()
        step = running[-1] / most[code]
        stands_for[rows] = np.diff((running / step + 0.5) // 1, prepend=0) * step / weights[rows]
    return stands_for
