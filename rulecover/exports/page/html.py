"""A model as one self-contained page."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rulecover.assessing.confusion import Confusion, share
from rulecover.assessing.samples import Survey
from rulecover.assessing.trial import rarer_class
from rulecover.exports.page.matrix import Matrix
from rulecover.exports.page.prose import case_of, in_words
from rulecover.exports.page.summary import class_tiles, flag_tiles, gains_points
from rulecover.exports.templating import render
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel, Scorecard
from rulecover.model.ranking import Ranking
from rulecover.model.rule import Rule
from rulecover.model.words import percent_word
from rulecover.reports.document import amount, decimal, percent
from rulecover.reports.models.odds import score_table

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c00", "#666666")
GOLDEN_ANGLE = 137.508


def to_html(model: RuleModel, data: Survey | None = None) -> str:
    """The counts are those of the surveyed table if there is one, else those of the model."""
    saved, model = model, data.tally.recounted if data else model
    odds = model if isinstance(model, OddsModel) else None
    positive = odds.positive if odds else rarer_class(saved)
    confusion = data.tally.confusion if data else Confusion.of_counts(model)
    ranking = odds.ranking() if odds else None
    tiles = []
    if confusion and confusion.rows:
        tiles = flag_tiles(confusion, positive, ranking) if positive else class_tiles(confusion)
    source = data and data.tally.application.source
    return render(
        "page.html.jinja",
        model=model,
        odds=odds,
        positive=positive,
        case=positive and case_of(model, positive),
        flag_line=odds and percent_word(odds.flag_above),
        tiles=tiles,
        rules=list(_rules(model, positive, data)),
        table_name=source and (source.name if source.origin else source.name.rpartition("/")[2]),
        line_word=source and not source.origin and source.line_word,
        is_training=saved.algorithm and _same_counts(saved, model),
        caveat=model.caveat(),
        gains=_gains(ranking, odds.flag_above) if odds and ranking and ranking.has_both else None,
        scores=isinstance(model, Scorecard) and ranking and ranking.has_both and score_table(model),
        columns=_columns(model, data),
        has_losses=bool(data and data.losses),
        matrix=confusion and confusion.rows and Matrix(confusion),
        colours=_colours(model, positive),
    )


def _same_counts(saved: RuleModel, now: RuleModel) -> bool:
    then, found = ([r.counts and r.counts[:2] for r in m.with_default] for m in (saved, now))
    return all(old is None or old == new for old, new in zip(then, found, strict=True)) and (
        not (saved.reference and now.reference) or saved.reference.rows == now.reference.rows
    )


def _rules(
    model: RuleModel, positive: str | None, survey: Survey | None
) -> Iterator[dict[str, Any]]:
    column_number = {name: number for number, name in enumerate(model.tested)}
    class_number = {label: number for number, label in enumerate(model.classes)}
    widest = (
        max((rule.counts.covered for rule in model.with_default if rule.counts), default=0) or 1
    )
    places, so_far = range(len(model.with_default)), 0.0
    for position in places if model.is_ordered else [-1, *places[:-1]]:
        rule = model.with_default[position]
        covered, solid = rule.counts[:2] if rule.counts else (0, 0)
        if isinstance(model, OddsModel) and rule.counts:
            solid = model.positives(rule)
        so_far += covered
        yield {
            "number": position + 1 if rule.conditions else "",
            "phrases": in_words(rule.conditions),
            "label": rule.conclusion if isinstance(model, OddsModel) else rule.label,
            "points": rule.points,
            "is_flagged": rule.label == positive,
            "class_number": class_number[rule.label],
            "columns": " ".join(str(column_number[c.feature.column]) for c in rule.conditions),
            "covered": amount(covered if rule.counts else None),
            "rate": percent(share(solid, covered)),
            "widths": [f"{100 * part / widest:.1f}" for part in (solid, covered - solid)],
            "so_far": percent(share(so_far, model.rows or 0)),
            "samples": survey.samples[position] if survey else [],
        }


def _gains(ranking: Ranking, line: float) -> dict[str, Any]:
    points = gains_points(ranking)
    return {
        "points": " ".join(f"{x},{100 - y:.2f}" for x, y in points),
        "flag": points[int((ranking.probability > line).sum())],
        "tenth": percent(ranking.caught(0.1)),
        "half": percent(ranking.caught(0.5)),
    }


def _columns(model: RuleModel, survey: Survey | None) -> list[tuple[str, int, str, str]]:
    """Each tested column with its rules, its figure and a bar's width; the weightiest first."""
    uses: Counter[str] = Counter()
    rows: dict[str, float] = dict.fromkeys(model.tested, 0)
    for rule in model.rules:
        for name in {condition.feature.column for condition in rule.conditions}:
            uses[name] += 1
            rows[name] += _weight(model, rule)
    weights = (survey and survey.losses) or rows
    shown = amount if weights is rows else decimal if isinstance(model, OddsModel) else percent
    most = max([*weights.values(), 1e-9])
    ranked = sorted(weights, key=lambda name: (-weights[name], -uses[name]))
    return [
        (n, uses[n], shown(weights[n]), f"{100 * max(weights[n], 0) / most:.1f}") for n in ranked
    ]


def _weight(model: RuleModel, rule: Rule) -> float:
    if rule.points is not None or rule.counts is None:
        return abs(rule.points or 0)
    return model.positives(rule) if isinstance(model, OddsModel) else rule.counts.covered


def _colours(model: RuleModel, positive: str | None) -> list[str]:
    if positive is not None:
        return [PALETTE[5 if label == positive else 0] for label in model.classes]
    if len(model.classes) <= len(PALETTE):
        return list(PALETTE)
    return [
        f"hsl({at * GOLDEN_ANGLE % 360:.0f} 65% {(32, 48, 62)[at % 3]}%)"
        for at in range(len(model.classes))
    ]
