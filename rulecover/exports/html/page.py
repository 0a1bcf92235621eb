"""Export a model as one self-contained HTML page."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from rulecover.exports.html.measuring import Measurements
from rulecover.exports.html.scorecard import card_parts
from rulecover.exports.html.summary import Matrix, class_tiles, error_tiles, flag_tiles
from rulecover.exports.html.wording import Piece, case_of, in_words, words_for
from rulecover.exports.templating import render
from rulecover.model.metrics import Confusion, Ranking, share
from rulecover.model.model import RuleModel
from rulecover.model.residuals import spelled_amount
from rulecover.model.rule import Head, Rule
from rulecover.reports.document import Line, amount, metric_text, percent
from rulecover.reports.show import score_table
from rulecover.reports.targets import target_view

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c00", "#666666")
SHARES_PICKED = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5)
GOLDEN_ANGLE = 137.508


def to_html(model: RuleModel, data: Measurements | None = None) -> str:
    """Return the page, with the counts of the measured table if there is one, else the model's."""
    saved, positive, model = model, model.positive, data.scan.recounted if data else model
    confusion, ranking = data.scan.confusion if data else model.confusion(), model.ranking()
    tiles, confusion = (
        error_tiles(model.errors) if model.errors else [],
        None if model.is_numeric else confusion,
    )
    if confusion and confusion.rows:
        tiles = flag_tiles(confusion, positive, ranking) if positive else class_tiles(confusion)
    source = data and data.scan.reader.source
    return render(
        "page.html.jinja",
        model=model,
        words=words_for(model),
        case=positive and case_of(model.target, positive),
        tiles=tiles,
        rules=list(_rules(model, positive, data)),
        table_name=source
        and (source.name if source.in_database else source.name.rpartition("/")[2]),
        line_word=source and not source.in_database and source.line_word,
        is_training=saved.algorithm and not (model.reference and model.reference.recounted),
        expected=saved.held_out
        and [*target_view(saved).warning(), *map(Line, target_view(saved).headline()[:1])],
        card=card_parts(model.aggregation, model),
        gains=_gains(ranking, confusion, positive)
        if ranking and confusion and ranking.has_both_classes
        else None,
        scores=score_table(model.aggregation, target_view(model)),
        calibration=_calibration(model),
        columns=_columns(model, data),
        has_importance=bool(data and data.importance),
        matrix=confusion and confusion.rows and Matrix(confusion),
        colours=_colours(model, positive),
    )


def _rules(
    model: RuleModel, positive: str | None, data: Measurements | None
) -> Iterator[dict[str, Any]]:
    """Yield what the template shows of each rule."""
    column_number = {name: number for number, name in enumerate(model.tested)}
    class_number = {label: number for number, label in enumerate(model.classes)}
    widest = max((r.counts.covered for r in model.with_default if r.counts), default=0) or 1
    so_far = caught = 0.0
    all_hits = sum(map(model.target.hits, model.with_default)) if model.is_counted else 0
    for position in model.aggregation.reading_order(model.with_default):
        rule = model.with_default[position]
        covered, hits = (rule.counts.covered, model.target.hits(rule)) if rule.counts else (0, 0)
        so_far, caught = so_far + covered, caught + hits
        yield {
            "number": "" if rule.is_default else position + 1,
            "phrases": in_words(rule.conditions) or ([[Piece("Every row")]] if rule.slope else []),
            "head": rule.label if type(rule.head) is Head else str(rule.head),
            "strength": abs(rule.points or 0),
            "is_flagged": rule.label == positive,
            "class_number": class_number[rule.label],
            "columns": " ".join(str(column_number[name]) for name in rule.columns),
            "covered": amount(covered if rule.counts else None),
            "rate": spelled_amount(model.target.hit_rate(rule), model.errors)
            if model.is_numeric
            else percent(share(hits, covered)),
            "widths": [f"{100 * part / widest:.1f}" for part in (hits, covered - hits)],
            "so_far": percent(share(so_far, model.rows or 0)),
            "caught": percent(share(caught, all_hits)),
            "examples": data.examples[position] if data else [],
        }


def _gains(ranking: Ranking, confusion: Confusion, positive: str | None) -> dict[str, Any]:
    """Return the gains chart: the rows reached and the positives caught, in percent."""
    reached, caught = (100 * x.cumsum() / x.sum() for x in (ranking.rows, ranking.positives))
    points = [(0, 0), *zip(reached.round(2).tolist(), caught.round(2).tolist(), strict=True)]
    rows, rate = ranking.rows.sum(), ranking.rate
    flagged = confusion.matrix[:, confusion.classes.index(str(positive))].sum()
    return {
        "points": " ".join(f"{x},{100 - y:.2f}" for x, y in points),
        "flag": points[int((ranking.rows.cumsum() <= flagged * (1 + 1e-9)).sum())],
        "tenth": percent(ranking.recall_at(0.1)),
        "half": percent(ranking.recall_at(0.5)),
        "shares": [
            (f"{top:.0%}", amount(round(top * rows)), percent(recall), percent(recall * rate / top))
            for top in SHARES_PICKED
            for recall in [ranking.recall_at(top)]
        ],
        "script": {"groups": ranking.entries.tolist()},
    }


def _calibration(model: RuleModel) -> dict[str, Any] | None:
    """Return the chart of true values against predictions, with places in percent."""
    if not (model.reference and (errors := model.errors) and errors.deviation):
        return None
    bins = list(model.reference.errors.values())
    ends = [
        x
        for own in bins
        for x in (own.predicted, own.actual - own.deviation, own.actual + own.deviation)
    ]
    least = max(min(ends), 0) if "never below" in model.header() else min(ends)
    span = max(ends) - least or errors.deviation
    step = next(
        x
        for digit in (1, 2, 5, 10)
        if (x := digit * 10 ** math.floor(math.log10(span / 5))) >= span / 5
    )
    ticks = range(math.floor(least / step), math.ceil((least + span) / step) + 1)

    def place(value: float) -> float:
        return round(100 * max(0, value / step - ticks[0]) / (len(ticks) - 1), 2)

    return {
        "ticks": [(place(at * step), f"{at * step:,.10g}") for at in ticks],
        "points": [
            [
                place(own.predicted),
                *(100 - place(own.actual + side * own.deviation) for side in (0, -1, 1)),
            ]
            for own in bins
        ],
        "rows": [
            [
                amount(own.rows),
                *(spelled_amount(x, errors) for x in (own.predicted, own.actual, own.mae)),
            ]
            for own in bins
        ],
    }


def _columns(model: RuleModel, data: Measurements | None) -> list[tuple[str, int, str, str]]:
    """Return each tested column with its rules, figure and bar width, the weightiest first."""
    uses: Counter[str] = Counter()
    weights: dict[str, float] = dict.fromkeys(model.tested, 0)
    for rule in model.rules:
        for name in rule.columns:
            uses[name] += 1
            weights[name] += _weight(model, rule)
    shown: Callable[[float], str] = amount
    if data and data.importance:
        weights, shown = data.importance, partial(metric_text, model.target.metric)
    most = max([*weights.values(), 1e-9])
    ranked = sorted(weights, key=lambda name: (-weights[name], -uses[name]))
    return [
        (n, uses[n], shown(weights[n]), f"{100 * max(weights[n], 0) / most:.1f}") for n in ranked
    ]


def _weight(model: RuleModel, rule: Rule) -> float:
    """Return a rule's points, or else its rows of the classes that the model is about."""
    if rule.points is not None or rule.counts is None:
        return abs(rule.points or 0)
    return model.target.hits(rule) if "probability" in model.outputs else rule.counts.covered


def _colours(model: RuleModel, positive: str | None) -> list[str]:
    if positive is not None:
        return [PALETTE[5 if label == positive else 0] for label in model.classes]
    if len(model.classes) <= len(PALETTE):
        return list(PALETTE)
    return [
        f"hsl({at * GOLDEN_ANGLE % 360:.0f} 65% {(32, 48, 62)[at % 3]}%)"
        for at in range(len(model.classes))
    ]
