"""From the search's rules to those that are printed: exact cuts, rates and whole points."""

import math

import numpy as np

from rulecover.arrays import Array, Floats
from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.cuts import Cuts
from rulecover.learning.odds.card import CardObjective
from rulecover.learning.odds.falling_list import falling
from rulecover.learning.odds.logistic import NATS_PER_POINT, fit_logistic, likelihood
from rulecover.learning.odds.optimiser import Rules
from rulecover.learning.odds.workshop import POSITIVE, Workshop
from rulecover.learning.settings import Settings
from rulecover.model.conditions import Comparison, Conditions
from rulecover.model.matching import all_matches, first_match
from rulecover.model.rule import PointsHead, ProbabilityHead, Rule

SHARP_EDGE = 3
"""In nats: a cut that gains this over its bin's edge is a real boundary, and not luck."""


def sharpened(
    rules: Rules, fixed: int, workshop: Workshop, log_odds: Floats | None = None
) -> Rules:
    """Move a threshold off its bin's edge, where the raw values show a clear boundary.

    `log_odds` are a scorecard's; without them the rules are a list.
    """
    data, weights, is_positive = workshop.data, workshop.weights, workshop.is_positive
    found = list(rules)
    for position in range(fixed, len(found)):
        inside, outside, reaches = _log_odds_with_and_without(found, position, workshop, log_odds)
        signs = np.where(is_positive, -1, 1)
        gains = weights * (np.logaddexp(0, signs * outside) - np.logaddexp(0, signs * inside))
        for at, bound in enumerate(found[position]):
            if isinstance(bound, Comparison):
                rule = found[position]
                others = (*rule[:at], *rule[at + 1 :])
                rows = np.flatnonzero(reaches & workshop.covers(others) if others else reaches)
                sides = rows[gains[rows] > 0], rows[gains[rows] <= 0]
                cuts = Cuts(data.table, bound, sides, np.abs(gains))
                now = gains[rows[bound.holds(data.table, rows)]].sum()
                if (cut := cuts.best(cuts.p - cuts.n)) and cut.score > now + SHARP_EDGE:
                    found[position] = (*rule[:at], cut.condition, *rule[at + 1 :])
    return tuple(found)


def _log_odds_with_and_without(
    rules: list[Conditions], position: int, workshop: Workshop, log_odds: Floats | None
) -> tuple[Array, Array, Array]:
    """Each row's log-odds if the rule matched it, and if it did not; and whether it gets a say."""
    masks = list(map(workshop.covers, rules))
    if log_odds is not None:
        outside = (
            log_odds[-1] + log_odds[:-1] @ np.array(masks) - log_odds[position] * masks[position]
        )
        return outside + log_odds[position], outside, np.ones(len(outside), bool)
    matching = np.array([*masks, np.ones(len(masks[0]), bool)])
    owner = matching.argmax(axis=0)
    sums = np.bincount(2 * owner + workshop.data.actual, workshop.weights, 2 * len(matching)) + 0.5
    own = np.log(sums[::2] / sums[1::2])
    matching[position] = False
    return own[position], own[matching.argmax(axis=0)], owner >= position


def with_rates(rules: Rules, fixed: int, data: TrainingData, settings: Settings) -> list[Rule]:
    """From all the rows. A learned rule that is no riskier than the next one gives way."""
    label, kept = data.classes[POSITIVE], list(rules)
    while True:
        owner = first_match(kept, data.table)
        sums = np.bincount(2 * owner + data.actual, data.weights, 2 * len(kept) + 2)
        p, n = _smoothed(sums[::2], sums[1::2])
        rates, covered = p / (p + n), np.bincount(owner, data.counts, len(kept) + 1)
        places = range(fixed, len(kept))
        weak = [at for at in places if covered[at] < (settings.min_coverage or 1e-9)]
        weak += [at for at in places if not sums[2 * at]]
        weak += [at for at in places if at == len(kept) - 1 and rates[at] <= rates[-1]]
        if not weak:
            break
        del kept[weak[-1]]
    chances = zip([*kept, ()], falling_rates(sums[::2], sums[1::2], fixed), strict=True)
    return [Rule(rule, ProbabilityHead(label, chance)) for rule, chance in chances]


def falling_rates(p: Floats, n: Floats, fixed: int) -> list[float]:
    """With as few digits as tell them apart. The first `fixed` need not fall."""
    p, n = _smoothed(p, n)
    pools = falling(p[fixed:].tolist(), n[fixed:].tolist())
    chances = [*(p / (p + n))[:fixed], *(a / (a + b) for a, b, size in pools for _ in range(size))]
    roundings = [[_rounded(chance, digits) for chance in chances] for digits in (2, 3, 6)]
    return next((r for r in roundings if len(set(r)) == len(set(chances))), roundings[-1])


def _smoothed(p: Floats, n: Floats) -> tuple[Floats, Floats]:
    """As if one more row were covered, at the overall rate, so that no rule claims certainty."""
    prior = (p.sum() + 0.5) / (p.sum() + n.sum() + 1)
    return p + prior, n + 1 - prior


def _rounded(chance: float, digits: int) -> float:
    """To so many digits of the smaller side, so that 99.96% does not become certainty."""
    return round(float(chance), digits - 1 - math.floor(math.log10(min(chance, 1 - chance))))


def whole_points(rules: Rules, fixed: int, card: CardObjective) -> list[Rule]:
    """Fit the points on all the rows and round them, making up in others for what each loses."""
    workshop, data = card.workshop, card.workshop.everyone
    label = data.classes[POSITIVE]
    patterns, pattern_of_row = all_matches(rules, data.table)
    design = np.column_stack([patterns, np.ones(len(patterns))])
    sums = np.bincount(2 * pattern_of_row + data.actual, data.weights, 2 * len(design))
    p, n = sums[::2], sums[1::2]
    exact = fit_logistic(design, p, n, card.ridge)[0] / NATS_PER_POINT
    points = np.rint(exact)
    for at in (*range(len(points)), -1):  # Each goes up or down, whichever then fits better.
        trials = np.tile(points, (2, 1))
        trials[:, at] = np.floor(exact[at]), np.ceil(exact[at])
        scores = trials @ design.T
        bonuses = [card.bonus(by_pattern, p, n) for by_pattern in scores]
        points = trials[(likelihood(NATS_PER_POINT * scores, p, n) + bonuses).argmax()]
    covered = np.bincount(pattern_of_row, data.counts, len(design)) @ design
    for at in range(fixed, len(rules)):
        is_small = covered[at] < (workshop.settings.min_coverage or 0)
        if is_small or int(np.sign(points[at])) not in workshop.signs_allowed(rules[at]):
            return whole_points(rules[:at] + rules[at + 1 :], fixed, card)
    lines = [
        Rule(rule, PointsHead(label, int(x))) for rule, x in zip([*rules, ()], points, strict=True)
    ]
    return [*lines[:fixed], *_by_column(lines[fixed:-1]), lines[-1]]


def _by_column(rules: list[Rule]) -> list[Rule]:
    """Rules that start with the same column stand together, the weightiest columns first."""
    weight: dict[str, int] = {}
    for rule in rules:
        for name in dict.fromkeys(condition.feature.column for condition in rule.conditions):
            weight[name] = weight.get(name, 0) + abs(rule.points or 0)
    place = {name: at for at, name in enumerate(sorted(weight, key=lambda name: -weight[name]))}
    led = [
        r._replace(conditions=tuple(sorted(r.conditions, key=lambda c: place[c.feature.column])))
        for r in rules
    ]
    return sorted(led, key=lambda r: (place[r.conditions[0].feature.column], -(r.points or 0)))
