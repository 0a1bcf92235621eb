"""Restate a scorecard's rules on one column as bands: sets of values that do not overlap.

A learned card is already in bands, except that it leaves out the one worth 0. An older or
hand-written card may have steps that overlap, and a band then has the points of several rules.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    IsMissing,
    OrdinalComparison,
    phrases,
)
from rulecover.table.column import MISSING, Column, Format, as_cell
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.quantities import Quantity
from rulecover.table.table import Table


class Band(NamedTuple):
    conditions: Conditions
    rules: tuple[int, ...]
    """The positions of the rules that hold in it."""
    with_new_labels: Conditions | None = None
    """If labels that the model never saw fall in it too, a wording that includes them."""

    @property
    def text(self) -> str:
        return " AND ".join(phrases(self.conditions))

    @property
    def exact_text(self) -> str:
        return " AND ".join(phrases(self.with_new_labels or self.conditions))


class Cut(NamedTuple):
    """A boundary between two ranges. Cuts sort from low to high."""

    cell: float
    is_above: bool
    """It lies just above its value, as in `<=` and `>`."""
    value: Quantity


def rules_by_feature(premises: Sequence[Conditions]) -> dict[Feature, list[int]]:
    """Return the positions of the rules that test only one feature, by that feature."""
    positions = defaultdict(list)
    for at, premise in enumerate(premises):
        if len({condition.feature for condition in premise}) == 1:
            positions[premise[0].feature].append(at)
    return dict(positions)


def bands_by_feature(
    premises: Sequence[Conditions], formats: Mapping[str, Format]
) -> dict[Feature, list[Band]]:
    """Return each feature's bands in order. The last is that of missing values."""
    return {
        feature: _bands(
            feature,
            PARTS[feature.part] if feature.part else formats[feature.column],
            {at: premises[at] for at in positions},
        )
        for feature, positions in rules_by_feature(premises).items()
    }


def banded_terms(premises: Sequence[Conditions]) -> int:
    """Count the terms of a scorecard, in which bands that share a cut count it once."""
    banded = {at for positions in rules_by_feature(premises).values() for at in positions}
    cuts: set[tuple[Feature, object, bool]] = set()
    terms = 0
    for at, premise in enumerate(premises):
        for c in premise:
            if at in banded and isinstance(c, Comparison | OrdinalComparison):
                cuts.add((c.feature, c.value, c.operator in ("<=", ">")))
            else:
                terms += c.terms
    return terms + len(cuts)


def _bands(feature: Feature, format: Format, premises: Mapping[int, Conditions]) -> list[Band]:
    def holding(cells: Iterable[float], own: Format = format) -> list[tuple[int, ...]]:
        """Return, for each of some cells, the rules that hold for it."""
        column = Column("", own, np.array(list(cells), int if own.kind == "nominal" else float))
        table = Table("", (column,), len(column.cells))
        holds = [
            np.all([replace(c, feature=Feature("")).holds(table) for c in premise], axis=0)
            for premise in premises.values()
        ]
        return [tuple(np.compress(row, list(premises)).tolist()) for row in np.transpose(holds)]

    conditions = [condition for premise in premises.values() for condition in premise]
    if isinstance(format, LabelFormat):
        with_new = replace(format, labels=(*format.labels, "\0"))
        *by_label, new, missing = holding([*range(len(with_new.labels)), MISSING], with_new)
        is_ranked = format.ordered and not any(isinstance(c, InSet) for c in conditions)
        known = list(
            _runs(feature, format, by_label) if is_ranked else _sets(feature, format, by_label, new)
        )
    else:
        if isinstance(format, NumberFormat) and format.flag:
            ranges = [((InSet(feature, (value,)),), value) for value in (0.0, 1.0)]
        else:
            ranges = list(_ranges(feature, conditions))  # type: ignore[arg-type]
        *by_range, missing = holding([*(cell for _, cell in ranges), math.nan])
        known = [Band(own, rules) for (own, _), rules in zip(ranges, by_range, strict=True)]
    if len({band.rules for band in known}) < 2 and known:
        known = [Band((IsMissing(feature, missing=False),), known[0].rules)]
    return [*known, Band((IsMissing(feature),), missing)]


def _ranges(feature: Feature, conditions: list[Condition]) -> Iterator[tuple[Conditions, float]]:
    """Yield the ranges between the conditions' cuts, each with a cell that lies in it."""
    cuts = {
        Cut(as_cell(value), is_above, value)
        for c in conditions
        for value in c.compared_with
        if not isinstance(value, str)
        for is_above in (
            [c.operator in ("<=", ">")] if isinstance(c, Comparison) else [False, True]
        )
    }
    for low, high in pairwise([None, *sorted(cuts), None]):
        bounds: list[Condition] = []
        if low:
            bounds.append(Comparison(feature, ">" if low.is_above else ">=", low.value))
        if high:
            bounds.append(Comparison(feature, "<=" if high.is_above else "<", high.value))
        if low and high and low.cell == high.cell:
            bounds = [InSet(feature, (low.value,))]
        cell = -math.inf if low is None else low.cell
        yield tuple(bounds), math.nextafter(cell, math.inf) if low and low.is_above else cell


def _runs(feature: Feature, format: LabelFormat, by_label: list[tuple[int, ...]]) -> Iterator[Band]:
    """Yield the runs of ordered labels for which the same rules hold."""
    labels, start = format.labels, 0
    for rules, run in groupby(by_label):
        stop = start + len(list(run))
        above = [OrdinalComparison.within(labels, feature, ">", labels[start - 1])] * (start > 0)
        up_to = [OrdinalComparison.within(labels, feature, "<=", labels[stop - 1])]
        yield Band((*above, *up_to * (stop < len(labels))), rules)
        start = stop


def _sets(
    feature: Feature, format: LabelFormat, by_label: list[tuple[int, ...]], new: tuple[int, ...]
) -> Iterator[Band]:
    """Yield the sets of labels for which the same rules hold. `new` hold for an unknown label."""
    sets: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for label, rules in zip(format.labels, by_label, strict=True):
        sets[rules].append(label)
    if not format.complete:
        sets.setdefault(new, [])
    for rules, labels in sets.items():
        others = tuple(x for x, own in zip(format.labels, by_label, strict=True) if own != rules)
        rest = (InSet(feature, others, negated=True),) if rules == new else None
        if rest and (len(others) < len(labels) or not format.complete):
            yield Band(rest, rules, rest)
        else:
            yield Band((InSet(feature, tuple(labels)),), rules, rest)
