"""Lay out a model as `learn`, `show` and `recount` print it: as a report, or as CSV."""

from collections.abc import Mapping
from dataclasses import replace
from functools import singledispatch
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rulecover.errors import plural
from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.metrics import Reference, share
from rulecover.model.model import RuleModel
from rulecover.model.points_table import points_table
from rulecover.model.rule import ClassPointsHead, Rule, Slope
from rulecover.model.scale import Scale
from rulecover.model.scorecards import (
    POINTS_TO_DOUBLE,
    BinaryCard,
    MulticlassCard,
    NumericCard,
    ScoreCutoff,
)
from rulecover.model.words import word
from rulecover.reports.csv_output import csv_cell
from rulecover.reports.document import Document, Grid, Line, amount, percent
from rulecover.reports.targets import TargetView, target_view
from rulecover.table.formats.numbers import format_number

SCORE_BANDS = 8
MULTICLASS_IN_WORDS = (
    "Add up each class's points from every line that holds. The highest total wins, and "
    f"{POINTS_TO_DOUBLE} more points make a class twice as likely as another."
)


def rules_report(model: RuleModel) -> Document:
    view = target_view(model)
    size = f"{plural(len(model.rules), 'rule')}, {plural(model.condition_count, 'condition')}"
    if model.terms != model.condition_count:
        size += f", {plural(model.terms, 'term')}"
    origin = model.algorithm or "hand-written"
    if model.reference and not model.is_counted:
        origin += ", edited"
    lines = [*view.warning(), Line(f"{view.title}: {size} ({origin})", "bold"), Line("")]
    if figures := view.headline():
        lines += [Line(figures[0], "bold"), *map(Line, figures[1:]), Line("")]
    return [*lines, *view.opening(), *_rules(model.aggregation, view), *view.closing()]


@singledispatch
def _rules(aggregation: Aggregation, view: TargetView) -> Document:
    """Lay out the rules themselves."""
    raise NotImplementedError


@_rules.register
def _(aggregation: FirstMatch, view: TargetView) -> Document:
    rules = view.model.with_default
    names = [[str(number), rule.premise] for number, rule in enumerate(rules[:-1], 1)]
    grid = Grid(["#", "IF"], "><", [*names, ["", "(default)"]])
    return [view.with_figures(grid, [str(rule.head) for rule in rules], view.model.groups or rules)]


@_rules.register
def _(aggregation: BinaryCard, view: TargetView) -> Document:
    model = view.model
    cutoff = aggregation.cutoff(model.with_default, model.target)
    how = f"Add the points of every line that holds. {scale_in_words(aggregation.scale)}"
    report: list[Line | Grid] = [_points_grid(model), Line("")]
    report.append(Line(f"{how}; {cutoff} is flagged."))
    if model.is_counted and model.rules:
        report.append(
            Line("WoE, the weight of evidence, is above 0 where a band is safer than all rows.")
        )
    scores = score_table(aggregation, view)
    return [*report, Line(""), scores] if scores else report


@_rules.register
def _(aggregation: MulticlassCard, view: TargetView) -> Document:
    model, lines = view.model, _lines(view.model)
    grid = lines.extended(["Points"], "<", [[str(r.head)] for r in (model.default, *model.rules)])
    if model.is_counted:
        rows = [[amount(r.counts and r.counts.covered)] for r in (model.default, *model.rules)]
        grid = grid.extended(["Rows"], ">", rows)
    return [grid, Line(""), Line(MULTICLASS_IN_WORDS)]


@_rules.register
def _(aggregation: NumericCard, view: TargetView) -> Document:
    rules = view.model.default, *view.model.rules
    grid = view.with_figures(_lines(view.model), [str(rule.head) for rule in rules], rules)
    grid = replace(grid, alignment=grid.alignment[:2] + "<" + grid.alignment[3:])
    notes = [
        "Add the amounts of every line that holds.",
        *map(slope_in_words, view.model.slopes.values()),
    ]
    return [grid, Line(""), *map(Line, notes)]


def _lines(model: RuleModel) -> Grid:
    """Name the lines of a scorecard, of which the start is the first."""
    names = [[str(at), rule.premise or "(always)"] for at, rule in enumerate(model.rules, 1)]
    return Grid(["#", "IF"], "><", [["", "(start)"], *names])


def slope_in_words(slope: Slope) -> str:
    low, high, median = map(format_number, slope[1:])
    clipped = f"counts only from {low} to {high}, and " * (slope[:3] != Slope(slope.column)[:3])
    return f"{word(slope.column)} {clipped}counts as {median} if it is missing."


def scale_in_words(scale: Scale) -> str:
    points = format_number(abs(scale.pdo))
    if scale == Scale():
        return f"0 is even odds, and {points} more doubles them"
    score, odds = format_number(scale.base_score), format_number(scale.base_odds)
    return (
        f"Higher is safer: {score} is odds of {odds} to 1 against, and {points} more doubles them"
    )


def _points_grid(model: RuleModel) -> Grid:
    start = model.default
    figures = [amount(start.counts and start.counts.covered), percent(model.target.hit_rate(start))]
    rows = [["", "(start)", *figures, "", str(start).split()[-1]]]
    for _, lines in groupby(points_table(model), lambda line: line.feature):
        rows.append([""] * 6)
        for line in lines:
            rate = None if line.positives is None else share(line.positives, line.rows or 0)
            evidence = line.weight_of_evidence
            rows.append([
                " ".join(str(at + 1) for at in line.band.rules),
                line.band.text,
                amount(line.rows),
                percent(rate),
                "-" if evidence is None else f"{evidence:+z.2f}",
                f"{line.points:+}" if line.points else "0",
            ])  # fmt: skip
    grid = Grid(["#", "IF", "Rows", "Rate", "WoE", "Points"], "><>>>>", rows)
    return grid if model.is_counted else grid.without("Rows").without("Rate").without("WoE")


class _Band(NamedTuple):
    low: int
    high: int
    positives: float
    rows: float


@singledispatch
def score_table(aggregation: Aggregation, view: TargetView) -> Grid | None:
    """Tabulate the counted rows by bands of their score, if the model has scores."""
    return None


@score_table.register
def _(aggregation: BinaryCard, view: TargetView) -> Grid | None:
    model, ranking = view.model, view.model.ranking()
    if not (model.reference and ranking and ranking.positives.any()):
        return None
    weights = model.reference.weights
    bands = _score_bands(model.reference, aggregation.cutoff(model.with_default, model.target))
    banded = model.reference._replace(
        scores={band.low: band[2:] for band in bands},
        weights={band.low: _within(band, weights) for band in bands} if weights else {},
    )
    ends = [dict.fromkeys([band.low, band.high]) for band in bands]
    return view.with_figures(
        Grid(["Score"], ">", [[" to ".join(map(str, own))] for own in ends]),
        [" to ".join(percent(aggregation.scale.probability(end)) for end in own) for own in ends],
        model.groups_of(banded),
    )


def _within(band: _Band, by_score: Mapping[int, tuple[float, float]]) -> tuple[float, float]:
    pairs = [pair for score, pair in by_score.items() if band.low <= score <= band.high]
    return sum(positives for positives, _ in pairs), sum(rows for _, rows in pairs)


def _score_bands(reference: Reference, cutoff: ScoreCutoff) -> list[_Band]:
    """Band the scores from the riskiest, about equal in positives, with none across the cutoff."""
    scores = sorted(reference.scores.items(), reverse=cutoff.operator == ">=")
    enough_positives, enough_rows = np.sum([pair for _, pair in scores], axis=0) / (SCORE_BANDS, 4)
    bands: list[_Band] = []
    for score, (positives, rows) in scores:
        last = bands[-1] if bands and len(scores) > SCORE_BANDS else None
        has_room = last and last.positives < enough_positives and last.rows < enough_rows
        if last and has_room and cutoff.flags(score) == cutoff.flags(last.low):
            ends = min(score, last.low), max(score, last.high)
            bands[-1] = _Band(*ends, last.positives + positives, last.rows + rows)
        else:
            bands.append(_Band(score, score, positives, rows))
    return bands


def rules_csv(model: RuleModel, *, raw: bool) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float | int):
            return format_number(value)
        return "" if value is None else csv_cell(str(value), raw=raw)

    records = [
        {"rule": model.number(at), "conditions": rule.premise, **_fields(model, rule)}
        for at, rule in enumerate(model.with_default)
    ]
    lines = [",".join(map(cell, record.values())) for record in records]
    return "\n".join([",".join(records[0]), *lines, ""])


def _fields(model: RuleModel, rule: Rule) -> dict[str, object]:
    """Return a rule's cells in CSV, after its conditions."""
    counts = rule.counts
    if model.is_numeric:
        slope = {} if model.aggregation.order_matters else {"per": rule.slope and rule.slope.column}
        return {
            **rule.head.numbers,
            **slope,
            "covered": counts and counts.covered,
            "mean": counts and counts.mean,
        }
    numbers: list[float | None] = [None] * 5
    if counts:
        accuracy = counts.accuracy and round(counts.accuracy, 6)
        numbers = [counts.covered, counts.correct, accuracy, *(counts.alone or (None, None))]
    names = "covered", "correct", "accuracy", "covered_alone", "correct_alone"
    points = {"points": rule.head} if isinstance(rule.head, ClassPointsHead) else {}
    return {
        "class": rule.label,
        **dict(zip(names, numbers, strict=True)),
        **rule.head.numbers,
        **points,
    }
