"""Rank what can count against a row on a scorecard, by the points that it costs.

The cost is measured from the average of the counted rows, which is one of the methods in the
commentary on 12 CFR 1002.9(b)(2). A card with no counts measures from each column's best band.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rulecover.arrays import Floats, Mask
from rulecover.model.aggregations import decimals_of
from rulecover.model.bands import Band, bands_by_feature
from rulecover.model.rule import Rule, Slope
from rulecover.model.words import feature_word, word
from rulecover.table.column import Format
from rulecover.table.features import Feature
from rulecover.table.formats.numbers import format_number
from rulecover.table.table import Table


class Reason(NamedTuple):
    """It applies to a row for which, `among` some rules, just those `holding` hold."""

    text: str
    holding: frozenset[int]
    among: frozenset[int]
    feature: Feature | None = None
    """Set if the rules alone cannot tell whether this feature is missing."""
    is_missing: bool = False

    def applies(self, matches: Mask, missing: Mapping[Feature, Mask]) -> Mask:
        """Tell which rows it applies to, given those that each rule matches."""
        tests = [matches[at] == (at in self.holding) for at in self.among]
        tests += [missing[self.feature] == self.is_missing] if self.feature else []
        return np.asarray(np.all(tests, axis=0))


class Characteristic(NamedTuple):
    """The bands of one column, or one rule on several columns."""

    outcomes: list[tuple[Reason, int]]
    """Each way that a row can fare, with its points."""
    baseline: float


def characteristics(
    rules: Sequence[Rule], formats: Mapping[str, Format], direction: int
) -> list[Characteristic]:
    """Split a card into its characteristics. `rules` ends with the starting points."""
    *lines, start = rules
    banded = bands_by_feature([rule.conditions for rule in lines], formats)
    groups = [list(_of_bands(feature, bands, lines)) for feature, bands in banded.items()]
    taken = {at for group in groups for at in group[0].among}
    for at, rule in enumerate(lines):
        if at not in taken:
            own = frozenset([at])
            groups.append(
                [Reason(rule.premise, own, own), Reason(f"not ({rule.premise})", frozenset(), own)]
            )
    found = []
    for group in groups:
        points = [sum(lines[at].points or 0 for at in reason.holding) for reason in group]
        baseline: float = direction * min(direction * own for own in points)
        if start.counts and start.counts.covered and all(rule.counts for rule in lines):
            own_rules = (lines[at] for at in sorted(group[0].among))
            total = sum((r.points or 0) * r.counts.covered for r in own_rules if r.counts)
            baseline = total / start.counts.covered
        found.append(Characteristic(list(zip(group, points, strict=True)), baseline))
    return found


def ranked_reasons(card: Sequence[Characteristic], direction: int) -> list[Reason]:
    """Return the outcomes that cost points, the costliest first."""
    costs = [
        (reason, round(direction * (points - own.baseline), 9))
        for own in card
        for reason, points in own.outcomes
    ]
    return [reason for reason, cost in sorted(costs, key=lambda pair: -pair[1]) if cost > 0]


def _of_bands(feature: Feature, bands: list[Band], rules: Sequence[Rule]) -> Iterator[Reason]:
    *known, missing = bands
    among = frozenset(
        at for at, r in enumerate(rules) if all(c.feature == feature for c in r.conditions)
    )
    texts: dict[tuple[int, ...], list[str]] = {}
    for band in known:
        texts.setdefault(band.rules, []).append(band.exact_text)
    if missing.rules == ():  # No rule holds for a flag that is neither 0 nor 1, for instance.
        texts.setdefault((), [f"{feature_word(feature)} is unusual"])
    is_shared = missing.rules in texts
    for holding, own in texts.items():
        tested = feature if holding == missing.rules else None
        yield Reason(" or ".join(own), frozenset(holding), among, tested)
    yield Reason(
        missing.text, frozenset(missing.rules), among, feature if is_shared else None, True
    )


@dataclass(frozen=True)
class NumericReason:
    """A rule of a numeric scorecard, whose effect on a row ranks it among the row's reasons.

    Where the rule fires, the effect is `factor`, times the distance of any slope from `origin`.
    It is in units so small that whole ones will do, since those compare alike in every engine.
    """

    text: str
    position: int
    factor: float
    slope: Slope | None = None
    origin: float = 0

    LARGEST: ClassVar[int] = 10**12

    def size(self, table: Table) -> Floats:
        distance = self.slope.values(table) - self.origin if self.slope else np.ones(1)
        return self.factor * distance


def numeric_reasons(rules: Sequence[Rule]) -> list[NumericReason]:
    """List the reasons of a numeric scorecard. A slope gives one for each side of its origin."""
    reasons, unit = [], 10.0 ** (5 - decimals_of(rules[:-1]))
    for at, rule in enumerate(rules[:-1]):
        factor = float(f"{abs(rule.amount) / unit:.12g}")
        if (slope := rule.slope) is None:
            reasons.append(NumericReason(f"{rule.premise} ({rule.head})", at, factor))
            continue
        # A slope that holds for all rows sets one apart only by its distance from the median.
        origin = 0 if rule.conditions else slope.median
        for sign, side, is_reached in (
            (1, ">", slope.high > origin),
            (-1, "<", slope.low < origin),
        ):
            premise = rule.premise or f"{word(slope.column)} {side} {format_number(origin)}"
            reason = NumericReason(f"{premise} ({rule.head})", at, sign * factor, slope, origin)
            reasons += [reason] * is_reached
    return reasons
