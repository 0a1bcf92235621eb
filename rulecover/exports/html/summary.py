"""Work out what the page shows of a confusion matrix: its tiles, and the matrix itself."""

from typing import NamedTuple

import numpy as np

from rulecover.errors import plural
from rulecover.model.metrics import Confusion, Ranking, share
from rulecover.model.residuals import Errors, spelled_amount
from rulecover.model.rule import round_count
from rulecover.reports.document import amount, decimal, percent

WIDEST = 100
PRINTED_COLUMNS, MOST_MISTAKES = 9, 8


class Tile(NamedTuple):
    title: str
    figure: str
    detail: str


def flag_tiles(confusion: Confusion, positive: str, ranking: Ranking | None) -> list[Tile]:
    at, rows = confusion.classes.index(positive), confusion.rows
    caught, real, flagged = (
        round_count(x)
        for x in (
            confusion.matrix[at, at],
            confusion.matrix[at].sum(),
            confusion.matrix[:, at].sum(),
        )
    )
    baseline = f"Picking at random: {percent(real / rows)}."
    if flagged or not (real and ranking):
        last = Tile("Flags that are right", percent(share(caught, flagged)), baseline)
    else:
        last = Tile(
            "In the riskiest tenth",
            percent(ranking.recall_at(0.1)),
            "of the real cases. At random: 10%.",
        )
    return [
        Tile("Flagged", amount(flagged), f"{percent(flagged / rows)} of all {amount(rows)} rows"),
        Tile(
            "Caught",
            percent(share(caught, real)),
            f"{amount(caught)} of the {amount(real)} real cases",
        ),
        Tile(
            "Missed",
            percent(share(real - caught, real)),
            f"{amount(round_count(real - caught))} real cases are not flagged",
        ),
        last,
    ]


def class_tiles(confusion: Confusion) -> list[Tile]:
    right, rows = round_count(confusion.matrix.trace()), confusion.rows
    present = [score for score in confusion.per_class if score.rows]
    hardest = min(present, key=lambda score: score.recall or 0)
    commonest = max(present, key=lambda score: score.rows)
    return [
        Tile("Right", percent(confusion.accuracy), f"{amount(right)} of all {amount(rows)} rows"),
        Tile("Wrong", percent(1 - confusion.accuracy), plural(round_count(rows - right), "row")),
        Tile(
            "Without rules",
            percent(confusion.baseline),
            f"right by always saying {commonest.label}",
        ),
        Tile(
            "Hardest class", percent(hardest.recall), f"of the rows of {hardest.label} are caught"
        ),
    ]


def error_tiles(errors: Errors) -> list[Tile]:
    mean, deviation = (spelled_amount(x, errors) for x in (errors.actual, errors.deviation))
    return [
        Tile("R²", decimal(errors.r2), "of the variation is explained. Without rules: 0."),
        Tile(
            "Off by",
            spelled_amount(errors.mae),
            f"on average, in {amount(round_count(errors.rows))} rows",
        ),
        Tile("Mean true value", mean, f"with a standard deviation of {deviation}"),
        Tile("Mean prediction", spelled_amount(errors.predicted, errors), "for the same rows"),
    ]


class MatrixCell(NamedTuple):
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
                MatrixCell(amount(round_count(counts[a, p])), f"{shades[a, p]:.2f}", a == p)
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
