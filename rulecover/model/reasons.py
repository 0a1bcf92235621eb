"""Rank what can count against a row on a scorecard, by the points that it costs.

The cost is measured from the average of the counted rows, which is one of the methods in the
commentary on 12 CFR 1002.9(b)(2). A card with no counts measures from each column's best band.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from rulecover.model.bands import Band, bands_by_feature
from rulecover.model.rule import Rule
from rulecover.model.words import feature_word
from rulecover.table.column import Format
from rulecover.table.features import Feature

MAX_REASONS = 4


class Reason(NamedTuple):
    """It applies to a row for which, `among` some rules, just those `holding` hold."""

    text: str
    holding: frozenset[int]
    among: frozenset[int]
    feature: Feature | None = None
    """Set if the rules alone cannot tell whether this feature is missing."""
    is_missing: bool = False

    def applies(self, fired: Collection[int], missing: Collection[Feature]) -> bool:
        return self.among.intersection(fired) == self.holding and (
            self.feature is None or (self.feature in missing) == self.is_missing
        )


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
