"""List every candidate test, and count the rows that pass each of them at once.

Each cell is encoded once as a slot. A column has a slot for each label or numeric bin, and one for
missing values. A histogram of the slots of some rows then gives the count for every test, because a
test passes a run of slots, less at most one.
"""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache, reduce
from itertools import pairwise
from operator import and_
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask, total
from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.cuts import round_cuts, roundest, threshold_between
from rulecover.learning.counting.histogram import Histogram
from rulecover.model.conditions import (
    Comparison,
    Condition,
    Inequality,
    InSet,
    IsMissing,
    OrdinalComparison,
)
from rulecover.table.column import as_cell
from rulecover.table.features import Feature, calendar_parts_of
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.quantities import Quantity

RARE_SHARE, RARE_EDGES, MOST_RARE = 0.002, 9, 4
FEW_VALUES = 0.7
FEWEST_MASKS, MASK_BYTES = 100, 32 << 20


class Language(NamedTuple):
    """Which tests an algorithm may use, beyond =, <=, > and `is missing`."""

    bins: int
    not_equal: bool = False
    natural: bool = False
    """What a person would say: `is known`, sets, ranks, calendar parts and `flag = 1`."""
    monotone: frozenset[str] = frozenset()
    """Columns that may be tested only by thresholds and for missing values."""
    round_cuts: bool = False
    """Cut at the roundest value in each bin, and not at its edge."""


class _Family(NamedTuple):
    """The tests of one column with one operator."""

    column: int
    operator: str
    values: Ints
    start: Ints | int
    stop: Ints | int
    without: Ints | int = 0

    def only(self, tests: Mask) -> _Family:
        parts = (own[tests] if isinstance(own, np.ndarray) else own for own in self[2:])
        return _Family(self.column, self.operator, *parts)  # type: ignore[arg-type]


class Candidates:
    """The tests, numbered by column, then operator, then value. Ties go to the lower number."""

    def __init__(self, data: TrainingData, language: Language) -> None:
        self.data, self.weights = data, data.weights
        self.table = table = data.table
        self.language = language
        self.features = [
            Feature(name, part)
            for name in data.features
            for part in (
                *(
                    calendar_parts_of(table[name])
                    if language.natural and name not in language.monotone
                    else ()
                ),
                None,
            )
        ]
        if language.natural:  # A tie goes to a plain column, and not to a calendar part.
            self.features.sort(key=lambda feature: table[feature.column].kind == "date")
        self.columns = [table.feature(feature) for feature in self.features]
        masks = max(FEWEST_MASKS, MASK_BYTES // (table.size + 200))
        self.mask = lru_cache(masks)(lambda test: test.holds(table))
        """The rows that pass a condition."""
        self.binned: set[int] = set()
        """Columns with more values than bins, where a test only approximates the best cut."""
        self._edges: dict[int, tuple[Array, Array]] = {}
        self._round: dict[int, dict[float, Quantity]] = {}
        """For each binned column, its round cuts, by the greatest value at or below each."""
        self._conditions: dict[int, Condition] = {}
        self._extra: dict[Condition, int] = {}
        self._slot_bounds = [1]  # Slot 0 stays empty, for tests that leave no slot out.
        families: list[_Family] = []
        self._rare = _rare_classes(data) if language.natural else []
        most_bins = language.bins * (1 + language.round_cuts) + 2 * RARE_EDGES * len(self._rare)
        most_slots = 1 + sum(2 + (len(c.labels) or most_bins) for c in self.columns)
        slots = np.empty((len(self.columns), table.size), np.min_scalar_type(most_slots))
        for index in range(len(self.columns)):
            slots[index] = self._encode(index, language, families)
        self._histogram = Histogram(slots, self._slot_bounds)

        self._number_tests(families)

    def _number_tests(self, families: Iterable[_Family]) -> None:
        self._families = [family for family in families if len(family.values)]
        sizes = [len(family.values) for family in self._families]
        self.size = sum(sizes)
        self.family = np.repeat(np.arange(len(sizes)), sizes)
        self.family_bounds: list[int] = np.cumsum([0, *sizes]).tolist()
        self.family_starts = np.array(self.family_bounds[:-1], np.intp)
        self.column = self._spread("column")
        self._start, self._stop = self._spread("start") - 1, self._spread("stop") - 1
        self._without = without if (without := self._spread("without")).any() else None
        self._single_slots = self._without is None and bool((self._stop - self._start == 1).all())
        ordered = [family.operator in ("<=", ">") for family in self._families]
        self.thresholds: Mask | None = np.repeat(ordered, sizes) if any(ordered) else None

    def _spread(self, part: str) -> Ints:
        spread = np.empty(self.size, np.intp)
        for start, family in zip(self.family_bounds, self._families, strict=False):
            spread[start : start + len(family.values)] = getattr(family, part)
        return spread

    def _encode(self, index: int, language: Language, families: list[_Family]) -> Ints:
        column, first = self.columns[index], self._slot_bounds[-1]
        missing = column.is_missing()
        if column.kind == "nominal":
            codes, missing_slot = column.cells, first + len(column.labels)
            seen = np.flatnonzero(column.label_counts())
            is_free = column.name not in language.monotone
            is_free &= len(seen) > 1 or not self.features[index].part
            if is_free:
                families.append(_Family(index, "=", seen, first + seen, first + seen + 1))
            if is_free and language.not_equal and len(seen) > 2:
                families.append(_Family(index, "!=", seen, first, missing_slot, first + seen))
            if language.natural and len(seen) > 1 + is_free and self._is_ranked(index):
                families.append(_Family(index, "<=", seen[:-1], first, first + seen[:-1] + 1))
                families.append(_Family(index, ">", seen[:-1], first + seen[:-1] + 1, missing_slot))
            is_constant = False
        else:
            codes, bins = self._bin(index, missing, language.bins)
            missing_slot, cuts = first + bins, np.arange(bins - 1)
            families.append(_Family(index, "<=", cuts, first, first + cuts + 1))
            families.append(_Family(index, ">", cuts, first + cuts + 1, missing_slot))
            is_constant = bins == 1
        if missing.any() and not missing.all() and not self.features[index].part:
            families.append(
                _Family(index, "is missing", np.arange(1), missing_slot, missing_slot + 1)
            )
            if language.natural or is_constant:
                families.append(_Family(index, "is known", np.arange(1), first, missing_slot))
        self._slot_bounds.append(max(missing_slot + int(missing.any()), first + 1))
        return np.where(missing, missing_slot, codes + np.int32(first))

    def _is_ranked(self, index: int) -> bool:
        """Tell whether labels have an order. Weekdays and months come round again, so have none."""
        format = self.columns[index].format
        return isinstance(format, LabelFormat) and format.ordered and not self.features[index].part

    def _bin(self, index: int, missing: Mask, most: int) -> tuple[Ints, int]:
        """Give each value a bin if they are few, and otherwise make bins of about equal weight."""
        cells = self.columns[index].cells
        order = cells.argsort(kind="stable" if cells.itemsize < 4 else None)
        order = order[: len(order) - np.count_nonzero(missing)]  # NaN sorts last.
        ordered = cells[order]
        ends = np.flatnonzero(ordered[1:] != ordered[:-1])
        if len(ends) >= (most * FEW_VALUES if self.language.round_cuts else most):
            self.binned.add(index)
            weights = np.ones(len(order)) if self.weights is None else self.weights[order]
            if self.language.round_cuts:
                cuts = round_cuts(self.columns[index].kind, ordered, weights, most)
                last = ordered.searchsorted(list(map(as_cell, cuts)), "right") - 1
                self._round[index] = dict(zip(ordered[last].tolist(), cuts, strict=True))
                chosen = ends.searchsorted(last)
            else:
                running = weights.cumsum()
                chosen = np.searchsorted(running[ends], np.arange(1, most) * (running[-1] / most))
            for code in self._rare:
                own = np.flatnonzero(self.data.actual[order] == code)
                marks = own[np.linspace(0, len(own) - 1, RARE_EDGES * bool(len(own))).astype(int)]
                chosen = np.concatenate([chosen, *(ends.searchsorted(marks) - [[0], [1]])])
            ends = ends[np.unique_counts(chosen.clip(0, len(ends) - 1)).values]
            ends.sort()
        self._edges[index] = ordered[ends], ordered[ends + 1]
        codes = np.zeros(len(cells), np.int32)
        codes[order] = np.repeat(np.arange(len(ends) + 1), np.diff([-1, *ends, len(order) - 1]))
        return codes, len(ends) + 1

    def reweighted(self, weights: Floats | None) -> Candidates:
        """Return the same tests, to be counted with other weights."""
        other = copy(self)
        other.weights = weights
        return other

    def only(self, tests: Mask) -> Candidates:
        """Return just some of the tests, numbered afresh. Their columns are all that is counted."""
        other, kept = copy(self), np.flatnonzero(tests)
        spans = zip(self._families, pairwise(self.family_bounds), strict=True)
        families = (own.only(tests[start:stop]) for own, (start, stop) in spans)
        other._histogram = self._histogram.only(np.unique(self.column[kept]).tolist())
        other._conditions, other._extra = {}, {}
        other._number_tests(families)
        return other

    def count(self, rows: Ints) -> Floats:
        """Return, for each test, the weight of those rows that pass it."""
        return self._by_test(self._histogram.of(rows, self.weights))

    def count_by_group(self, rows: Ints, amounts: Floats, groups: Ints, size: int) -> Floats:
        """Count as `count` does, for each of several amounts and each of `size` groups of rows."""
        return self._by_test(self._histogram.by_group(rows, amounts, groups, size))

    def _by_test(self, histogram: Array) -> Floats:
        if self._single_slots:
            return np.asarray(histogram.take(self._stop, -1), float)
        running = histogram.cumsum(-1)
        counts: Array = running.take(self._stop, -1) - running.take(self._start, -1)
        if self._without is not None:
            counts -= histogram.take(self._without, -1)
        return counts.astype(float, copy=False)

    def of_family(self, feature: Feature, operator: str) -> range:
        """Return the numbers of one feature's tests with one operator."""
        spans = zip(self._families, pairwise(self.family_bounds), strict=True)
        wanted = self.features.index(feature), operator
        return next((range(*span) for family, span in spans if family[:2] == wanted), range(0))

    def covers(self, conditions: Iterable[Condition]) -> Mask:
        masks = list(map(self.mask, conditions))
        return reduce(and_, masks) if masks else np.ones(self.table.size, bool)

    def weigh(self, rows: Ints) -> float:
        return total(self.weights, rows)

    def passing(self, condition: Condition, rows: Ints) -> Ints:
        return rows.compress(condition.holds(self.table, rows))

    def is_approximate(self, test: int) -> bool:
        return bool(self.binned) and self.column[test] in self.binned

    def is_binned(self, condition: Condition) -> bool:
        return bool(self.binned) and self.features.index(condition.feature) in self.binned

    def describe(self, row: Ints) -> list[Condition]:
        """Return the most specific conditions that one row satisfies."""
        passed: dict[int, int] = {}
        for test in np.flatnonzero(self.count(row)).tolist():
            family = int(self.family[test])
            # Thresholds ascend, so the first <= and the last > are the tightest.
            if family not in passed or self._families[family].operator == ">":
                passed[family] = test
        return [self.condition(test) for test in passed.values()]

    def condition(self, test: int) -> Condition:
        if test not in self._conditions:
            number = self.family[test]
            family = self._families[number]
            at = family.values[test - self.family_bounds[number]]
            self._conditions[test] = self._spell(family, at)
        return self._conditions[test]

    def label_tests(self) -> list[tuple[int, range]]:
        """List each nominal feature's position, with the numbers of its `=` tests."""
        spans = zip(self._families, pairwise(self.family_bounds), strict=True)
        return [(family.column, range(*span)) for family, span in spans if family.operator == "="]

    def number_of(self, condition: Condition) -> int:
        """Give a number, after those of the fixed tests, to a set that a search has made."""
        number = self._extra.setdefault(condition, self.size + len(self._extra))
        self._conditions[number] = condition
        return number

    def _spell(self, family: _Family, at: int) -> Condition:
        feature, column = self.features[family.column], self.columns[family.column]
        if family.operator in ("is missing", "is known"):
            return IsMissing(feature, family.operator == "is missing")
        if family.operator in ("=", "!="):
            return InSet(feature, (column.labels[at],), family.operator == "!=")
        side: Inequality = "<=" if family.operator == "<=" else ">"
        if column.kind == "nominal":
            return OrdinalComparison.within(column.labels, feature, side, column.labels[at])
        if self.language.natural and isinstance(column.format, NumberFormat) and column.format.flag:
            return InSet(feature, (float(side == ">"),))
        below, above = self._edges[family.column]
        if (threshold := self._round.get(family.column, {}).get(below[at])) is None:
            between = roundest if self.language.natural else threshold_between
            threshold = between(column.kind, float(below[at]), float(above[at]))
        return Comparison(feature, side, threshold)


def _rare_classes(data: TrainingData) -> list[int]:
    """List the classes that may lie within one bin, so that their own rows mark edges too."""
    weights, rows = (
        data.class_weights(),
        np.bincount(data.actual, None, len(data.classes)),
    )
    rare = np.flatnonzero((weights < RARE_SHARE * weights.sum()) & (rows >= 5))
    return rare.tolist() if len(rare) <= MOST_RARE else []
