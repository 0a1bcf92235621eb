"""Hold a table in memory, and find its columns by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, quoted, suggestion
from rulecover.table.column import Column
from rulecover.table.features import Feature, calendar_part
from rulecover.table.formats.text import name_key


class ColumnNames:
    """Finds columns by name, forgiving case and separators where only one column fits."""

    def __init__(self, names: Iterable[str], owner: str) -> None:
        self._names = dict.fromkeys(names)
        self._owner = owner
        self._by_key: dict[str, list[str]] = {}

    def find(self, name: str) -> str | None:
        if name in self._names:
            return name
        if not self._by_key:
            for own in self._names:
                self._by_key.setdefault(name_key(own), []).append(own)
        fits = self._by_key.get(name_key(name), [])
        return fits[0] if len(fits) == 1 else None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self._owner}: no column {quoted(name)}; {suggestion(name, self._names)}"
            )
        return found

    def require_all(self, names: Sequence[str]) -> list[str]:
        """Each item is a name, or several with commas between them."""
        return [
            self.require(part)
            for name in names
            for part in (name.split(",") if self.find(name) is None else [name])
        ]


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
    sampling_weights: Floats | None = None
    """In a sample, how many rows like it each row stands for."""

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def names(self) -> ColumnNames:
        return ColumnNames(self.by_name, self.name)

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

    def only(self, names: Iterable[str]) -> Table:
        return replace(self, columns=tuple(self.by_name[name] for name in names))

    def take(self, rows: Ints | slice) -> Table:
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            size=len(range(self.size)[rows] if isinstance(rows, slice) else rows),
            counts=None if self.counts is None else self.counts[rows],
            sampling_weights=None if self.sampling_weights is None else self.sampling_weights[rows],
        )
