"""Which columns can be the target, and which only identify rows."""

import re

import numpy as np

from rulecover.table.column import Column
from rulecover.table.formats.numbers import is_code

FEW_ROWS = 10
MANY_CLASSES = 30
_ID_NAME = re.compile(
    r"(?:^|[\W_])(?i:id|idx|index|key|uid|no|nr|row|rownum|serial|unnamed: 0)(?:$|[\W_])"
    r"|[a-z](?:Id|ID)$|^(?i:(?:user|customer|row|record|patient|passenger|order|item)id|number|#)$"
)


def is_identifier(column: Column, size: int) -> bool:
    """Whether rules on this column would learn the rows by heart."""
    if size < FEW_ROWS or column.kind in ("date", "time"):
        return False
    if column.kind == "nominal":
        counts = column.label_counts()
        known, distinct = int(counts.sum()), np.count_nonzero(counts)
        if known < FEW_ROWS or distinct <= known / 2:
            return False
        sample = column.labels[:200]
        is_prose = sum(label.count(" ") for label in sample) >= 3 * len(sample)
        return bool(is_prose or distinct >= 0.9 * known)
    cells = column.cells
    if cells[0] in (0, 1) and cells[-1] - cells[0] == size - 1 and (np.diff(cells) == 1).all():
        return True
    if not (_ID_NAME.search(column.name) or column.unnamed):
        return False
    if not (cells == np.trunc(cells)).all():
        return False
    # Ids too long for a float may have been rounded to the same one.
    return bool(cells.min() > 2.0**53 or len(np.unique_counts(cells).values) == size)


def holds_classes(column: Column) -> bool:
    """Whether the column's values are classes, not a continuous quantity."""
    if column.kind == "nominal":
        return True
    values, counts = np.unique(column.cells[~column.is_missing()], return_counts=True)
    repeats = counts.sum() / max(1, len(values))
    if any(map(is_code, column.written.values())):
        return bool(repeats >= 2)
    if column.kind != "numeric":  # Time slots and months may be classes, but not days.
        is_short = all(
            len(word) <= len("2024-01") + (column.kind == "time")
            for word in column.written.values()
        )
        return bool(column.written and is_short and len(values) <= MANY_CLASSES and repeats >= 2)
    if not (values == np.trunc(values)).all():
        return bool(len(values) <= 10 and repeats >= 3)
    if len(values) <= 2 or (len(values) <= MANY_CLASSES and repeats >= 2):
        return True
    # Classes that were numbered from 0 or 1, without a break.
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(numbered and (len(values) <= 10 or counts.min() >= 3))
