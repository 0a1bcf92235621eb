"""A risk list, and a scorecard, as reports."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rulecover.errors import plural
from rulecover.model.odds import POINTS_TO_DOUBLE, OddsModel, RiskList, Scorecard, probability_of
from rulecover.model.ranking import Ranking
from rulecover.model.rule import Rule, round_count
from rulecover.model.words import percent_word, word
from rulecover.reports.document import Document, Grid, Line, amount, bar, percent, times

BAR = 6
BANDS = 8
_FIGURES = ["Rows", "Positives", "Rate", "Lift", "Reached", "Caught", ""]


class Band(NamedTuple):
    low: int
    high: int
    positives: float
    rows: float


def risk_list_report(model: RiskList) -> Document:
    rules = model.with_default
    rows = [
        [str(at + 1) * bool(r.conditions), r.premise or "(default)", r.conclusion]
        for at, r in enumerate(rules)
    ]
    titles, ranking = ["#", "IF", "Risk"], model.ranking()
    if ranking and ranking.positives.any():
        figures = _running([(model.positives(r), r.counts.covered) for r in rules if r.counts])
        rows, titles = [[*a, *b] for a, b in zip(rows, figures, strict=True)], titles + _FIGURES
    flags = [rule.label == model.positive for rule in rules]
    return [
        *_overall(model),
        _with_flag_line(model, titles, "><>>>>>>>=", rows, flags, 1),
        *_flagged(model),
    ]


def scorecard_report(card: Scorecard) -> Document:
    rows = [["", "(start)", card.default.conclusion, *_own_rate(card, card.default)]]
    rows += [
        [str(at + 1), r.premise, r.conclusion, *_own_rate(card, r)]
        for at, r in enumerate(card.rules)
    ]
    width = 5 if any(rule.counts for rule in card.with_default) else 3
    titles = ["#", "IF", "Points", "Rows", "Rate"][:width]
    how = (
        f"Add the points of every line that holds. 0 is even odds, and {POINTS_TO_DOUBLE} more "
        f"doubles them; {card.lowest_flagged_score()} or more is flagged."
    )
    report = [
        *_overall(card),
        Grid(titles, "><>>>"[:width], [row[:width] for row in rows]),
        Line(""),
        Line(how),
    ]
    if not (ranking := card.ranking()) or not ranking.positives.any():
        return report
    return [*report, Line(""), score_table(card), *_flagged(card)]


def score_table(card: Scorecard) -> Grid:
    bands = _bands(card)
    figures = _running([(band.positives, band.rows) for band in bands])
    rows = [[*_band_cells(band), *cells] for band, cells in zip(bands, figures, strict=True)]
    flags = [probability_of(band.low) > card.flag_above for band in bands]
    return _with_flag_line(card, ["Score", "Risk", *_FIGURES], ">>>>>>>>=", rows, flags, 1)


def _bands(card: Scorecard) -> list[Band]:
    """From the highest scores down, about equal in positives, and none across the line."""
    assert card.reference
    scores, line = sorted(card.reference.scores.items(), reverse=True), card.lowest_flagged_score()
    enough = np.sum([pair for _, pair in scores], axis=0) / (BANDS, 4)
    bands: list[Band] = []
    for score, (positives, rows) in scores:
        last = bands[-1] if bands else None
        if (
            last
            and len(scores) > BANDS
            and last.positives < enough[0]
            and last.rows < enough[1]
            and not score < line <= last.low
        ):
            bands[-1] = Band(score, last.high, last.positives + positives, last.rows + rows)
        else:
            bands.append(Band(score, score, positives, rows))
    return bands


def flag_sentence(model: OddsModel) -> str | None:
    if not (ranking := model.ranking()) or not ranking.positives.any():
        return None
    flagged, line = ranking.probability > model.flag_above, percent_word(model.flag_above)
    if not flagged.any():
        return f"Flagging above {line} picks no rows."
    rows, caught = ranking.rows[flagged].sum(), ranking.positives[flagged].sum()
    return (
        f"Flagging above {line} picks {percent(rows / ranking.rows.sum())} of the rows and catches "
        f"{percent(caught / ranking.positives.sum())} of the positives; {percent(caught / rows)} "
        "of those picked are positive."
    )


def _band_cells(band: Band) -> list[str]:
    ends = dict.fromkeys([band.low, band.high])
    return [" to ".join(map(str, ends)), " to ".join(percent(probability_of(end)) for end in ends)]


def _own_rate(model: OddsModel, rule: Rule) -> list[str]:
    if not rule.counts:
        return ["-", "-"]
    rows = rule.counts.covered
    return [amount(rows), percent(model.positives(rule) / rows if rows else None)]


def _running(groups: Sequence[tuple[float, float]]) -> Iterator[list[str]]:
    """For groups from the top down: each one's figures, and the shares so far."""
    all_positives, all_rows = np.maximum(np.sum(groups, axis=0), 1e-9).tolist()
    for (positives, rows), (caught, reached) in zip(
        groups, np.cumsum(groups, axis=0).tolist(), strict=True
    ):
        rate = positives / rows if rows else None
        lift = rate and rate * all_rows / all_positives
        shares = (
            percent(reached / all_rows),
            percent(caught / all_positives),
            bar(caught / all_positives, BAR),
        )
        yield [
            amount(round_count(rows)),
            amount(round_count(positives)),
            percent(rate),
            times(lift),
            *shares,
        ]


def _with_flag_line(
    model: OddsModel,
    titles: list[str],
    alignment: str,
    rows: list[list[str]],
    flags: list[bool],
    place: int,
) -> Grid:
    line = [""] * len(titles)
    line[place] = f"-- flag above {percent_word(model.flag_above)} --"
    at = max((at + 1 for at, is_flagged in enumerate(flags) if is_flagged), default=0)
    styles = ["red" * is_flagged for is_flagged in flags]
    shown = [*rows[:at], line, *rows[at:]]
    styles.insert(at, "dim")
    spare = [title for title in ("Positives", "Rate", "") if title in titles]
    return Grid(titles, alignment[: len(titles)], shown, styles, place, spare)


def _overall(model: OddsModel) -> list[Line | Grid]:
    if not (ranking := model.ranking()) or not len(ranking.rows):
        return []
    name = word(model.positive)
    positives, rows = (
        amount(round_count(ranking.positives.sum())),
        plural(ranking.rows.sum(), "row"),
    )
    return [
        Line(f"Overall rate: {percent(ranking.rate)} ({positives} of {rows} are {name})"),
        Line(""),
    ]


def _flagged(model: OddsModel) -> list[Line]:
    ranking: Ranking | None = model.ranking()
    if not (ranking and ranking.has_both and (sentence := flag_sentence(model))):
        return []
    key = "Reached and Caught are the shares of all rows, and of all positives, down to that line."
    auc = f"Training AUC: {ranking.auc:.3f}, where 0.5 is chance"
    return [Line(""), Line(key), Line(sentence), Line(""), Line(auc, "bold")]
