"""The encoded table that every reader produces and every learner consumes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rulecover.arrays import Floats, Ints
from rulecover.table.column import Column
from rulecover.table.features import Feature, calendar_part
from rulecover.table.names import Names


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    size: int
    counts: Floats | None = None
    """How many real rows each row stands for; None if each is one."""
    notes: tuple[str, ...] = ()
    """What the reader decided or skipped, for the user to see."""
    declared_target: str | None = None
    read_with: Mapping[str, Any] = field(default_factory=dict)
    """The reading options that were given."""
    stands_for: Floats | None = None
    """In a sample: each row's part in the whole table, which `counts` already includes."""

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def names(self) -> Names:
        return Names(self.by_name, self.name)

    @cached_property
    def _features(self) -> dict[Feature, Column]:
        return {}

    def __getitem__(self, name: str) -> Column:
        return self.by_name[name]

    def feature(self, feature: Feature) -> Column:
        if (found := self._features.get(feature)) is None:
            column = self.by_name[feature.column]
            found = calendar_part(column, feature.part) if feature.part else column
            self._features[feature] = found
        return found

    def only(self, names: Iterable[str]) -> "Table":
        return replace(self, columns=tuple(self.by_name[name] for name in names))

    def take(self, rows: Ints | slice) -> "Table":
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            size=len(range(self.size)[rows] if isinstance(rows, slice) else rows),
            counts=None if self.counts is None else self.counts[rows],
            stands_for=None if self.stands_for is None else self.stands_for[rows],
        )
