"""A model's conditions as SQL predicates, and the guards that must come before them."""

from functools import cache
from typing import assert_never

from rulecover.rules.conditions import Among, Bound, Condition, Gap, Rank
from rulecover.rules.model import RuleModel
from rulecover.rules.words import Value
from rulecover.sql.cell import Cell, among
from rulecover.sql.dialects import Dialect
from rulecover.sql.labels import LabelCell
from rulecover.sql.quantities import QuantityCell
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number


class Predicates:
    """A predicate that is NULL does not hold, as with a gap."""

    def __init__(self, model: RuleModel, dialect: Dialect, table: list[str]) -> None:
        self._dialect = dialect
        self._cells: dict[str, Cell] = {}
        self._readers: dict[str, LabelCell | QuantityCell] = {}
        values: dict[str, list[Value]] = {name: [] for name in model.tested}
        for condition in model.conditions:
            values[condition.feature.column] += [] if condition.feature.part else _values(condition)
        for name, format in model.tested.items():
            # SQLite takes an unknown "name" for a string unless it is qualified.
            owner = f"{table[-1]}." * (dialect.name == "sqlite")
            self._cells[name] = cell = Cell(dialect, owner + dialect.identifier(name))
            named = list(dict.fromkeys(values[name]))
            if isinstance(format, LabelFormat):
                self._readers[name] = LabelCell(
                    cell, format, [x for x in named if isinstance(x, str)]
                )
            else:
                self._readers[name] = QuantityCell(
                    cell, format, [x for x in named if not isinstance(x, str)]
                )
        self.of = cache(self._predicate)

    def guards(self) -> list[tuple[str, str]]:
        """For each tested column: when a cell might be misread, and what then raises an error."""
        guards = []
        for name, reader in self._readers.items():
            start = self._dialect.string(f"rulecover cannot read this cell of {name}: ")
            message = self._dialect.concat(start, self._cells[name].text)
            guards.append((reader.doubt, self._dialect.fail.format(message=message)))
        return guards

    def _predicate(self, condition: Condition) -> str:
        reader = self._readers[condition.feature.column]
        if isinstance(reader, QuantityCell):
            return self._on_quantity(condition, reader)
        match condition:
            case Gap():
                is_gap = f"COALESCE({reader.is_gap()}, 1 = 1)"
                return is_gap if condition.missing else f"NOT {is_gap}"
            case Among(negated=True):
                return f"NOT ({reader.is_among(condition.labels)} OR {reader.is_gap()})"
            case Among():
                return reader.is_among(condition.labels)
            case Rank():
                return reader.is_among(condition.passing)
            case Bound():
                raise TypeError("labels have no bounds")
            case _:
                assert_never(condition)

    def _on_quantity(self, condition: Condition, reader: QuantityCell) -> str:
        part = condition.feature.part
        value = getattr(self._dialect, part).format(moment=reader.value) if part else reader.value
        literals = [
            self._part_number(condition.feature, x) if isinstance(x, str) else reader.literal(x)
            for x in _values(condition)
        ]
        match condition:
            case Gap():
                return f"{reader.value} IS {'' if condition.missing else 'NOT '}NULL"
            case Among():
                return among(value, literals, negated=condition.negated)
            case Rank():
                return among(value, literals)
            case Bound():
                return f"{value} {condition.operator} {literals[0]}"
            case _:
                assert_never(condition)

    def _part_number(self, feature: Feature, label: str) -> str:
        format = PARTS[feature.part or ""]
        assert isinstance(format, LabelFormat)
        place = format.code_of[label]
        return format_number(self._dialect.week[place] if feature.part == "weekday" else place + 1)


def _values(condition: Condition) -> list[Value]:
    match condition:
        case Gap():
            return []
        case Among():
            return list(condition.values)
        case Rank():
            return list(condition.passing)
        case Bound():
            return [condition.value]
