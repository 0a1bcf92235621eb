"""Point out one column that all but gives the target away, where the others do not."""

from collections.abc import Iterable

import numpy as np

from rulecover.arrays import Ints
from rulecover.datasets.training import TrainingData
from rulecover.errors import option, quoted
from rulecover.table.column import Column

FEWEST_ROWS, FEWEST_COLUMNS, ROWS_PER_CLASS, BINS = 100, 4, 1500, 32
GIVES_AWAY, ORDINARY = 0.9, 0.7


def leak_notes(data: TrainingData, suspects: Iterable[str]) -> list[str]:
    data = data.as_classes()
    sizes = np.bincount(data.actual)
    if data.table.size < FEWEST_ROWS or len(data.features) < FEWEST_COLUMNS or len(sizes) < 2:
        return []
    if np.median(sizes) < 20 or sizes.min() < 4:
        return []
    steps = (sizes // ROWS_PER_CLASS + 1).tolist()
    rows = np.concatenate(
        [np.flatnonzero(data.actual == c)[::step] for c, step in enumerate(steps)]
    )
    actual = data.actual[rows].astype(np.intp)

    def telling(name: str) -> float:
        return _share_told(data.table[name].take(rows), actual)

    for name in suspects:
        if name in data.features and (share := telling(name)) >= GIVES_AWAY:
            others = (telling(other) for other in data.features if other != name)
            if all(other < min(ORDINARY, share - 0.25) for other in others):
                return [
                    f"{quoted(name)} alone all but gives {quoted(data.target.name)} away; if "
                    "it is known only after the outcome, it is a leak: "
                    f"leave it out with {option('ignore')}"
                ]
            break
    return []


def _share_told(column: Column, actual: Ints) -> float:
    """Return the share of mistakes that a lookup on one column saves, with balanced classes.

    The lookup is learned on the even rows and scored on the odd ones.
    """
    bins = column.cells.astype(np.intp) + 1 if column.kind == "nominal" else _bins(column)
    bins, classes = np.unique(bins, return_inverse=True)[1], int(actual.max()) + 1
    learned, tested = (
        np.bincount(
            bins[half::2] * classes + actual[half::2], minlength=(bins.max() + 1) * classes
        ).reshape(-1, classes)
        for half in (0, 1)
    )
    guess = (learned / learned.sum(axis=0)).argmax(axis=1)
    recall = (tested / tested.sum(axis=0))[np.arange(len(guess)), guess].sum() / classes
    return float((recall - 1 / classes) / (1 - 1 / classes))


def _bins(column: Column) -> Ints:
    known = np.sort(column.cells[~column.is_missing()])
    edges = known[:: len(known) // BINS + 1]
    # A value that is an edge gets a bin of its own, as 0 must where all else is above it.
    places = np.searchsorted(edges, column.cells) + np.searchsorted(edges, column.cells, "right")
    return np.asarray(np.where(column.is_missing(), -1, places))
