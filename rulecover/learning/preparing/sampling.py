"""A sample that keeps a rare class whole, and does not depend on the order of the rows."""

from dataclasses import replace

import numpy as np

from rulecover.arrays import Ints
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


def thinned(examples: Examples, most: list[int]) -> Examples:
    """At most so many rows of each class, with weights and counts that stand for the others."""
    sizes = np.bincount(examples.truth, minlength=len(most))
    if (sizes <= most).all():
        return examples
    hashes = row_hashes(examples)
    weights = np.ones(len(hashes)) if examples.weights is None else examples.weights
    stands_for = np.ones(len(hashes))
    for code in np.flatnonzero(sizes > most).tolist():
        rows = np.flatnonzero(examples.truth == code)
        # Evenly spaced through the class's weight, so that a heavy row is the likelier to be kept.
        keys = hashes[rows] ^ weights[rows].view(np.uint64)
        rows = rows[keys.argsort()]
        running = weights[rows].cumsum()
        step = running[-1] / most[code]
        stands_for[rows] = np.diff((running / step + 0.5) // 1, prepend=0) * step / weights[rows]
    rows = np.flatnonzero(stands_for)
    part = examples.take(rows)
    counts = stands_for[rows] * (1 if part.table.counts is None else part.table.counts)
    scaled = (
        counts if examples.weights is examples.table.counts else stands_for[rows] * weights[rows]
    )
    return replace(part, table=replace(part.table, counts=counts), weights=scaled)
