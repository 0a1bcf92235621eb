"""Record how each tested column's values are spread, so that `check` can tell when that changes."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.model.rule import round_count
from rulecover.table.column import Column, Format
from rulecover.table.formats.labels import LabelFormat

MAX_LABELS = 30
QUANTILES = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)


class Distribution(NamedTuple):
    """The rows with a known value, in bins. The last bin holds all that the others do not."""

    bins: tuple[float, ...] | tuple[str, ...]
    """The greatest value of each bin, or its label."""
    rows: tuple[float, ...]

    @classmethod
    def of(cls, bins: tuple[float, ...] | tuple[str, ...], rows: Floats) -> Distribution:
        return cls(bins, tuple(map(round_count, rows.tolist())))


def is_watched(format: Format) -> bool:
    """Tell whether a column should stay as it was. Dates should not: new rows have later ones."""
    return format.kind != "date"


def quantiles_of(column: Column, counts: Floats | None) -> list[float]:
    """Return the least value that each of QUANTILES of a column's finite cells are at or below."""
    rows = np.flatnonzero(np.isfinite(column.cells) & (True if counts is None else counts > 0))
    rows = rows[column.cells[rows].argsort(kind="stable" if column.cells.itemsize < 4 else None)]
    running = np.arange(1, len(rows) + 1) if counts is None else counts[rows].cumsum()
    places = running.searchsorted(np.array(QUANTILES) * running[-1] - 1e-6) if len(rows) else []
    return list(map(float, column.cells[rows[places]]))


def edges_for(quantiles: Collection[float], cuts: Iterable[float]) -> tuple[float, ...]:
    """Choose the bins of a column of quantities: its tenths, its tails, and the rules' own cuts."""
    rounded = {float(f"{value:.3g}") for value in quantiles}
    # Three digits are enough, unless all the values start with the same ones.
    return tuple(
        sorted({*cuts, *(rounded if 2 * len(rounded) > len(set(quantiles)) else quantiles)})
    )


def rows_between(edges: tuple[float, ...], column: Column, counts: Floats | None) -> Floats:
    """Count a column's known values in each bin."""
    bins = np.zeros(len(column.cells), np.uint16)
    for edge in edges:  # For so few edges, this is several times as fast as a binary search.
        bins += column.cells > edge
    bins[column.is_missing()] = len(edges) + 1
    return np.bincount(bins, counts, len(edges) + 2)[:-1].astype(float)


def label_distribution(
    format: LabelFormat, rows: Floats, labels: tuple[str, ...] | None = None
) -> Distribution:
    """Bin the rows of each label, and last of all new ones: by given labels, or the commonest."""
    if labels is None:
        commonest = np.sort((-rows[:-1]).argsort(kind="stable")[:MAX_LABELS])
        labels = tuple(format.labels[code] for code in commonest.tolist())
    own = np.array([rows[format.code_of[x]] if x in format.code_of else 0 for x in labels])
    return Distribution.of(labels, np.append(own, max(0, round(rows.sum() - own.sum(), 6))))
