"""Define the kinds of condition, and what each means.

A missing value fails every condition but `is missing`. A label that the model has never seen passes
only `!=`, `not in` and `is known`. The SQL and Python exports are tested against these.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from rulecover.arrays import Ints, Mask
from rulecover.model.words import Value, feature_word, set_words, value_word
from rulecover.table.column import MISSING, Column, as_cell
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import Quantity
from rulecover.table.table import Table

type Inequality = Literal["<", "<=", ">", ">="]
INEQUALITIES: tuple[Inequality, ...] = ("<", "<=", ">", ">=")
_COMPARE = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_NO_SUCH_LABEL = MISSING - 1

# Long lists repeat a few conditions many times.
_spelled = lru_cache(maxsize=100_000)(str)


@dataclass(frozen=True)
class _Test:
    feature: Feature

    @property
    def attribute(self) -> str:
        return self.feature.name

    @property
    def terms(self) -> int:
        """How much there is to read."""
        return 1

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that the condition names."""
        return ()

    @property
    def compared_with(self) -> tuple[Value, ...]:
        """The values that a cell is compared with."""
        return ()


@dataclass(frozen=True)
class IsMissing(_Test):
    """x is missing; x is known"""

    missing: bool = True
    value = None

    @property
    def operator(self) -> str:
        return "is missing" if self.missing else "is known"

    def holds(self, table: Table, rows: Ints | None = None) -> Mask:
        is_missing = table.feature(self.feature).is_missing(rows)
        return is_missing if self.missing else ~is_missing

    def implies(self, other: Condition) -> bool:
        return other == self

    def __str__(self) -> str:
        return f"{feature_word(self.feature)} {self.operator}"


@dataclass(frozen=True)
class InSet(_Test):
    """x = a; x != a; x in [a, b]; x not in [a, b]"""

    values: tuple[Value, ...] = field(compare=False)
    negated: bool = False
    members: frozenset[Value] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "members", frozenset(self.values))

    @property
    def operator(self) -> str:
        return (("=", "!=") if len(self.values) == 1 else ("in", "not in"))[self.negated]

    @property
    def value(self) -> Value | list[Value]:
        return self.values[0] if len(self.values) == 1 else list(self.values)

    @property
    def terms(self) -> int:
        return len(self.values)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(value for value in self.values if isinstance(value, str))

    @property
    def compared_with(self) -> tuple[Value, ...]:
        return self.values

    def holds(self, table: Table, rows: Ints | None = None) -> Mask:
        column = table.feature(self.feature)
        found = _is_in(column, self.values, rows)
        return ~(found | column.is_missing(rows)) if self.negated else found

    def implies(self, other: Condition) -> bool:
        if isinstance(other, InSet) and other.feature == self.feature:
            if self.negated:
                return other.negated and other.members <= self.members
            shared = self.members & other.members
            return not shared if other.negated else shared == self.members
        return other == IsMissing(self.feature, missing=False)

    def __str__(self) -> str:
        values = value_word(self.values[0]) if len(self.values) == 1 else set_words(self.values)
        return f"{feature_word(self.feature)} {self.operator} {values}"


@dataclass(frozen=True)
class _Inequality(_Test):
    operator: Inequality

    @property
    def is_upper(self) -> bool:
        return self.operator[0] == "<"


@dataclass(frozen=True)
class Comparison(_Inequality):
    """x <= 25, for a number, a date or a time."""

    value: Quantity

    @property
    def compared_with(self) -> tuple[Value, ...]:
        return (self.value,)

    def holds(self, table: Table, rows: Ints | None = None) -> Mask:
        cells = table.feature(self.feature).at(rows)
        passes: Mask = _COMPARE[self.operator](cells, self._cell)
        return passes

    @cached_property
    def _cell(self) -> float:
        """Whole numbers are compared fastest with an int."""
        cell = float(as_cell(self.value))
        return int(cell) if cell.is_integer() and abs(cell) < 2**15 else cell

    def implies(self, other: Condition) -> bool:
        if not (isinstance(other, Comparison) and other.feature == self.feature):
            return other == IsMissing(self.feature, missing=False)
        within = _COMPARE[other.operator](as_cell(self.value), as_cell(other.value))
        return self == other or (self.is_upper == other.is_upper and bool(within))

    def __str__(self) -> str:
        return f"{feature_word(self.feature)} {self.operator} {value_word(self.value)}"


@dataclass(frozen=True)
class OrdinalComparison(_Inequality):
    """wear > mild, for labels that have an order."""

    value: str
    passing: tuple[str, ...]

    @classmethod
    def within(
        cls, order: tuple[str, ...], feature: Feature, side: Inequality, label: str
    ) -> OrdinalComparison:
        at = order.index(label) + (side in ("<=", ">"))
        return cls(feature, side, label, order[:at] if side[0] == "<" else order[at:])

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.value,)

    @property
    def compared_with(self) -> tuple[Value, ...]:
        return self.passing

    def holds(self, table: Table, rows: Ints | None = None) -> Mask:
        return _is_in(table.feature(self.feature), self.passing, rows)

    def implies(self, other: Condition) -> bool:
        if isinstance(other, OrdinalComparison):
            other = InSet(other.feature, other.passing)
        return InSet(self.feature, self.passing).implies(other)

    def __str__(self) -> str:
        return f"{feature_word(self.feature)} {self.operator} {value_word(self.value)}"


type Condition = IsMissing | InSet | Comparison | OrdinalComparison
type Conditions = tuple[Condition, ...]


def _is_in(column: Column, values: tuple[Value, ...], rows: Ints | None) -> Mask:
    code_of, cells = column.code_of, column.at(rows)
    wanted = [code_of.get(v, _NO_SUCH_LABEL) if isinstance(v, str) else as_cell(v) for v in values]
    if len(wanted) == 1:
        passes: Mask = cells == wanted[0]
        return passes
    if column.kind != "nominal":
        return np.isin(cells, wanted)
    is_wanted = np.zeros(
        len(code_of) + 2, bool
    )  # The last two stand for an unknown and a missing label.
    is_wanted[np.array(wanted, np.intp)] = True
    return is_wanted.take(cells)


def phrases(conditions: Conditions) -> list[str]:
    """Return what a rule says between its ANDs. Two bounds on one feature make one phrase."""
    if len({condition.feature for condition in conditions}) == len(conditions):
        return list(map(_spelled, conditions))
    return [
        f"{value_word(low.value)} {low.operator.replace('>', '<')} {high}" if low else str(high)
        for low, high in ranges(conditions)
    ]


def simplified(conditions: Conditions) -> Conditions:
    """Drop the conditions that others imply, and put the two bounds of a range together."""
    if len({condition.feature for condition in conditions}) == len(conditions):
        return conditions
    kept: list[Condition] = []
    for condition in conditions:
        if not any(earlier.implies(condition) for earlier in kept):
            kept = [condition if condition.implies(earlier) else earlier for earlier in kept]
            kept = list(dict.fromkeys([*kept, condition]))
    return tuple(bound for pair in ranges(tuple(kept)) for bound in pair if bound)


def ranges(conditions: Conditions) -> list[tuple[Comparison | OrdinalComparison | None, Condition]]:
    """Pair each upper bound with its lower one. Any other condition is paired with None."""
    found: list[tuple[Comparison | OrdinalComparison | None, Condition]] = []
    for new in conditions:
        for at, (low, old) in enumerate(found):
            if low or not (
                isinstance(old, Comparison | OrdinalComparison)
                and isinstance(new, Comparison | OrdinalComparison)
            ):
                continue
            if old.feature == new.feature and old.is_upper != new.is_upper:
                found[at] = (old, new) if new.is_upper else (new, old)
                break
        else:
            found.append((None, new))
    return found
