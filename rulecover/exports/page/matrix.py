"""The confusion matrix as a page shows it."""

from typing import NamedTuple

import numpy as np

from rulecover.assessing.confusion import Confusion
from rulecover.model.rule import round_count
from rulecover.reports.document import amount, percent

WIDEST = 100
PRINTED_COLUMNS, MOST_MISTAKES = 9, 8


class Cell(NamedTuple):
    text: str
    shade: str
    """From 0 to 1. Mistakes have their own scale, or none would show."""
    is_right: bool


class Matrix:
    def __init__(self, confusion: Confusion) -> None:
        self.classes, counts = confusion.classes, confusion.matrix
        size = len(self.classes)
        mistakes = confusion.commonest_mistakes(MOST_MISTAKES) if size > 2 else []
        self.mistakes = [
            (actual, said, amount(round_count(rows))) for actual, said, rows in mistakes
        ]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        right = np.eye(size, dtype=bool)
        shades = np.where(right, shares, shares / max(shares[~right].max(initial=0), 0.2))
        self.rows = [
            [
                Cell(amount(round_count(counts[a, p])), f"{shades[a, p]:.2f}", a == p)
                for p in range(size)
            ]
            for a in range(size * (size <= WIDEST))
        ]
        self.actual, self.said = (
            [amount(round_count(x)) for x in counts.sum(axis=axis)] for axis in (1, 0)
        )
        self.accuracy, self.baseline = percent(confusion.accuracy), percent(confusion.baseline)
        self.total = amount(confusion.rows)
        # Paper cannot scroll, so there the columns come a few at a time.
        self.blocks = [
            range(size)[at : at + PRINTED_COLUMNS] for at in range(0, size, PRINTED_COLUMNS)
        ]
