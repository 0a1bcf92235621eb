"""Turn the rules that a search found into a scorecard: bands, with whole points."""

from collections.abc import Callable, Iterator

import numpy as np

from rulecover.arrays import Array, Floats
from rulecover.learning.binary.context import POSITIVE, SearchContext
from rulecover.learning.decision_threshold import Quota
from rulecover.learning.logistic import RIDGE, fit_logistic, log_likelihood, regression
from rulecover.learning.wording import worded
from rulecover.model.bands import Band, bands_by_feature, rules_by_feature
from rulecover.model.conditions import Comparison, Conditions, InSet, IsMissing, OrdinalComparison
from rulecover.model.matching import all_matches
from rulecover.model.rule import PointsHead, Rule
from rulecover.table.features import Feature


def as_steps(rules: list[Conditions], context: SearchContext) -> list[Conditions]:
    """Restate the rules on each column so that its median or commonest band is the one worth 0.

    A missing value or a new label then gets what is usual. Cuts become steps away from that band,
    each of which can be fitted, and held to a direction, on its own.
    """
    steps: list[Conditions] = []
    for *bands, missing in _bands(rules, context).values():
        rows = np.array([context.weights @ context.candidates.covers(b.conditions) for b in bands])
        if isinstance(bands[0].conditions[0], Comparison | OrdinalComparison):
            usual = [int(rows.cumsum().searchsorted(rows.sum() / 2))]
        else:  # Of two that are about as common, the first wins, whatever the sample.
            usual = (-rows * 0.8 ** np.arange(len(rows))).argsort(kind="stable").tolist()
        choices = [(list(_steps_from(at, bands, context)), rows[at] / rows.sum()) for at in usual]
        steps += min(choices, key=lambda choice: _awkwardness(*choice))[0]
        if any(isinstance(rules[at][0], IsMissing) for at in (*missing.rules, *bands[0].rules)):
            steps.append(missing.conditions)
    return steps + [rule for rule in rules if not rules_by_feature([rule])]


def _awkwardness(steps: list[Conditions], share_at_zero: float) -> tuple[int, bool]:
    """Rate a wording by its terms, and then by a negation, unless that names the exception."""
    tests = [step[0] for step in steps]
    has_negation = any(isinstance(test, InSet) and test.negated for test in tests)
    return sum(test.terms for test in tests), has_negation and share_at_zero < 0.7


def _steps_from(zero: int, bands: list[Band], context: SearchContext) -> Iterator[Conditions]:
    for at, band in enumerate(bands):
        if at != zero and isinstance(band.conditions[0], Comparison | OrdinalComparison):
            yield band.conditions[-1:] if at < zero else band.conditions[:1]
        elif at != zero:
            yield (
                worded(band.conditions, context.candidates)
                if band.conditions[0].labels
                else band.conditions
            )


def _bands(rules: list[Conditions], context: SearchContext) -> dict[Feature, list[Band]]:
    return bands_by_feature(rules, {c.name: c.format for c in context.data.table.columns})


def with_points(steps: list[Conditions], context: SearchContext, quota: Quota | None) -> list[Rule]:
    """Fit whole points on all the rows, and return the card with its starting points last.

    The kept rules come first in `steps`, and stay as they are. A step that breaks a limit goes.
    """
    data, settings, fixed = context.all_rows, context.settings, len(context.settings.kept)
    scale = settings.scale
    patterns, pattern_of_row = all_matches(steps, data.table)
    design, p, n = regression(patterns, pattern_of_row, data, data.weights)
    exact = fit_logistic(design, p, n, RIDGE)[0] / scale.log_odds_per_point
    exact[-1] += scale.even_score

    def fit_of(points: Floats) -> float:
        log_odds = (design @ points - scale.even_score) * scale.log_odds_per_point
        bonus = quota.bonus_by_score(log_odds, p, n) if quota else 0
        return float(log_likelihood(log_odds, p, n)) + bonus

    points = _rounded(exact, fit_of)
    rows = np.bincount(pattern_of_row, data.counts, len(design))
    lines = list(_lines(steps[fixed:], points[fixed:-1], context))
    unfit = [
        at
        for at in range(fixed, len(steps))
        if np.sign(points[at]) * scale.direction not in context.directions.signs_allowed(steps[at])
    ]
    for _, _, own in lines:  # A band's rows are those for which just its own steps hold.
        rivals = [fixed + at for at in _on_the_same_feature(steps[fixed:], own[0])]
        inside = (patterns[:, rivals] == np.isin(rivals, fixed + np.array(own))).all(axis=1)
        if rows @ inside < (settings.min_coverage or 0):
            unfit.append(fixed + min(own, key=lambda at: rows @ patterns[:, fixed + at]))
    if not unfit and fixed + len(lines) > (settings.max_rules or np.inf):
        effects = np.abs(points) * np.sqrt(np.minimum(rows @ design, rows @ (1 - design)))
        unfit.append(fixed + int(effects[fixed:-1].argmin()))
    if unfit:
        return with_points(steps[: unfit[0]] + steps[unfit[0] + 1 :], context, quota)

    def rule(conditions: Conditions, own: float) -> Rule:
        return Rule(conditions, PointsHead(data.classes[POSITIVE], int(own), scale.direction))

    kept = map(rule, steps[:fixed], points, strict=False)
    return [*kept, *_by_column([rule(*line[:2]) for line in lines]), rule((), points[-1])]


def _rounded(exact: Floats, fit_of: Callable[[Floats], float]) -> Array:
    """Round each number of points up or down, whichever then fits better."""
    points = np.rint(exact)
    for at in (*range(len(points)), -1):
        trials = np.tile(points, (2, 1))
        trials[:, at] = np.floor(exact[at]), np.ceil(exact[at])
        points = max(trials, key=fit_of)
    return points


def _lines(
    steps: list[Conditions], points: Floats, context: SearchContext
) -> Iterator[tuple[Conditions, float, tuple[int, ...]]]:
    """Yield each band that has points, and each rule on several columns, with its steps."""
    for bands in _bands(steps, context).values():
        for band in bands:
            if total := points[list(band.rules)].sum():
                is_set = isinstance(band.conditions[0], InSet)  # Then its step is worded already.
                yield steps[band.rules[0]] if is_set else band.conditions, total, band.rules
    for at, step in enumerate(steps):
        if not rules_by_feature([step]):
            yield step, points[at], (at,)


def _on_the_same_feature(steps: list[Conditions], at: int) -> list[int]:
    return next((own for own in rules_by_feature(steps).values() if at in own), [at])


def _by_column(rules: list[Rule]) -> list[Rule]:
    """Put bands first, the column with the widest points at the top, and then the other rules."""
    spans: dict[Feature, list[int]] = {}
    for rule in rules:
        for condition in rule.conditions:
            spans.setdefault(condition.feature, [0]).append(rule.points or 0)
    order = sorted(spans, key=lambda feature: min(spans[feature]) - max(spans[feature]))
    led = [
        rule._replace(
            conditions=tuple(sorted(rule.conditions, key=lambda c: order.index(c.feature)))
        )
        for rule in rules
    ]
    return sorted(
        led,
        key=lambda r: (not rules_by_feature([r.conditions]), order.index(r.conditions[0].feature)),
    )
