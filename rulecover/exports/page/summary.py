"""What the first screen says: who is flagged, what that catches, and how far to trust it."""

from typing import NamedTuple

from rulecover.assessing.confusion import Confusion, share
from rulecover.model.ranking import Ranking
from rulecover.model.rule import round_count
from rulecover.reports.document import amount, percent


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
            percent(ranking.caught(0.1)),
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
        Tile("Wrong", percent(1 - confusion.accuracy), f"{amount(round_count(rows - right))} rows"),
        Tile(
            "Without rules",
            percent(confusion.baseline),
            f"right by always saying {commonest.label}",
        ),
        Tile(
            "Hardest class", percent(hardest.recall), f"of the rows of {hardest.label} are caught"
        ),
    ]


def gains_points(ranking: Ranking) -> list[tuple[float, float]]:
    """In percent: the rows reached and the real cases caught, from the riskiest down."""
    reached, caught = (100 * x.cumsum() / x.sum() for x in (ranking.rows, ranking.positives))
    return [(0, 0), *zip(reached.round(2).tolist(), caught.round(2).tolist(), strict=True)]
