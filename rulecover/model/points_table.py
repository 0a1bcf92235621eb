"""Work out a scorecard's points table: every band of each column, with its rows and its points."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.model.bands import Band, bands_by_feature, rules_by_feature
from rulecover.model.model import RuleModel
from rulecover.model.rule import round_count
from rulecover.table.features import Feature


class Line(NamedTuple):
    """A band, or a rule on several columns. A figure is None if the saved counts do not tell it."""

    feature: Feature | None
    band: Band
    points: int
    rows: float | None
    positives: float | None
    weight_of_evidence: float | None


def points_table(model: RuleModel) -> Iterator[Line]:
    """Yield the bands, column by column, and then the rules on several columns."""
    premises = [rule.conditions for rule in model.rules]
    parts: list[tuple[Feature | None, list[Band]]] = [
        *bands_by_feature(premises, model.formats).items()
    ]
    parts += [
        (None, [Band(own, (at,))]) for at, own in enumerate(premises) if not rules_by_feature([own])
    ]
    for feature, bands in parts:
        rows, positives = (_counts(model, feature, bands, of_positives=x) for x in (False, True))
        for band, size, hits in zip(bands, rows, positives, strict=True):
            points = sum(model.rules[at].points or 0 for at in band.rules)
            hits = 0 if size == 0 else hits
            yield Line(feature, band, points, size, hits, _weight_of_evidence(model, size, hits))


def weights_of_evidence(
    positives: Floats, negatives: Floats, totals: tuple[float, float]
) -> Floats:
    """Return the log of each group's share of the negatives over its share of the positives.

    A group that lacks a class gets half a row of each, so that the result is finite.
    """
    half = 0.5 * ((positives == 0) | (negatives == 0))
    return np.asarray(
        np.log((negatives + half) / (positives + half)) + math.log(totals[0] / totals[1])
    )


def _weight_of_evidence(
    model: RuleModel, rows: float | None, positives: float | None
) -> float | None:
    if not (rows and positives is not None and model.default.counts):
        return None
    all_positives = model.target.hits(model.default)
    totals = all_positives, model.default.counts.covered - all_positives
    if not all(totals):
        return None
    return float(
        weights_of_evidence(np.array(positives), np.array(max(rows - positives, 0)), totals)
    )


def _counts(
    model: RuleModel, feature: Feature | None, bands: list[Band], *, of_positives: bool
) -> list[float | None]:
    """Solve for each band's rows, given that a rule's rows are the sum of those of its bands."""
    if not (model.is_counted and model.reference):
        return [None] * len(bands)
    totals = [
        model.target.hits(rule) if of_positives else rule.counts.covered
        for rule in model.with_default
        if rule.counts
    ]
    positions = sorted({at for band in bands for at in band.rules})
    equations = [([at in band.rules for band in bands], totals[at]) for at in positions]
    if feature:
        equations.append(([True] * len(bands), totals[-1]))
        missing = model.reference.missing.get(feature.column)
        if missing and of_positives:
            missing = model.reference.missing_positives.get(feature.column)
        if missing is not None:
            equations.append(([band is bands[-1] for band in bands], missing))
    matrix, sums = (np.array(side, float) for side in zip(*equations, strict=True))
    inverse = np.linalg.pinv(matrix)
    is_known = np.isclose((inverse @ matrix).diagonal(), 1)
    solution = (inverse @ sums).round(12 - len(str(int(sums.max())))).clip(0)
    return [round_count(x) if known else None for x, known in zip(solution, is_known, strict=True)]
