"""A sample that keeps a rare class whole, and does not depend on the order of the rows."""

from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.datasets.training import TrainingData


def old_hashes(data: TrainingData) -> Ints:
    """At 64 bits, a false match among ten million rows has a chance of a few in a million."""
    hashes = np.zeros(data.table.size, np.uint64)
    for name in data.features:
        cells = data.table[name].cells + 0.0
        if data.table[name].cells.dtype.kind == "f":
            cells[np.isnan(cells)] = np.nan  # NaN has many bit patterns.
        hashes ^= cells.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def thinned(data: TrainingData, most: list[int]) -> TrainingData:
    """At most so many rows of each class, with weights and counts that stand for the others."""
    if (np.bincount(data.actual, minlength=len(most)) <= most).all():
        return data
    weights = np.ones(data.table.size) if data.weights is None else data.weights
    sampling_weights = _stands_for(data, weights, data.actual, most)
    part = data.take(rows := np.flatnonzero(sampling_weights))
    counts = sampling_weights[rows] * (1 if part.counts is None else part.counts)
    scaled = counts if data.weights is data.counts else sampling_weights[rows] * weights[rows]
    return replace(part, counts=counts, weights=scaled)


def _stands_for(data: TrainingData, weights: Floats, strata: Ints, most: list[int]) -> Floats:
    """For how many like it each row stands; 0 if it is left out."""
    keys, sampling_weights = old_hashes(data) ^ weights.view(np.uint64), np.ones(len(weights))
    for code in np.flatnonzero(np.bincount(strata, minlength=len(most)) > most).tolist():
        rows = np.flatnonzero(strata == code)
        # Evenly spaced through their weight, so that a heavy row is the likelier to be kept.
        rows = rows[keys[rows].argsort()]
        running = weights[rows].cumsum()
        step = running[-1] / most[code]
        sampling_weights[rows] = (
            np.diff((running / step + 0.5) // 1, prepend=0) * step / weights[rows]
        )
    return sampling_weights
