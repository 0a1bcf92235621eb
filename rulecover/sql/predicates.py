"""A model's conditions as SQL predicates, and the guards that must come before them."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeAlias, assert_never

from rulecover.rules.conditions import Among, Bound, Condition, Gap, Rank
from rulecover.rules.model import RuleModel
from rulecover.rules.words import Value
from rulecover.sql.cell import Cell, among
from rulecover.sql.dialects import Dialect
from rulecover.sql.known import Gone, ListedLabels
from rulecover.sql.labels import LabelCell
from rulecover.sql.quantities import QuantityCell
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number

Reader: TypeAlias = LabelCell | ListedLabels | QuantityCell | Gone


class Predicates:
    """A predicate that is NULL does not hold, as with a gap."""

    def __init__(self, dialect: Dialect, readers: Mapping[str, tuple[Cell, Reader]]) -> None:
        self.dialect, self._readers = dialect, readers
        self.of = cache(self._predicate)

    @classmethod
    def for_any_table(cls, model: RuleModel, dialect: Dialect, table: list[str]) -> "Predicates":
        # SQLite takes an unknown "name" for a string unless it is qualified.
        owner = f"{table[-1]}." * (dialect.name == "sqlite")
        readers: dict[str, tuple[Cell, Reader]] = {}
        for name, named in values_named(model.conditions).items():
            cell, format = Cell(dialect, owner + dialect.identifier(name)), model.tested[name]
            if isinstance(format, LabelFormat):
                readers[name] = (
                    cell,
                    LabelCell(cell, format, [x for x in named if isinstance(x, str)]),
                )
            else:
                readers[name] = (
                    cell,
                    QuantityCell(cell, format, [x for x in named if not isinstance(x, str)]),
                )
        return cls(dialect, readers)

    def premises(self, model: RuleModel) -> list[str]:
        return ["\n     AND ".join(map(self.of, rule.conditions)) for rule in model.rules]

    def guards(self) -> list[tuple[str, str]]:
        """For each tested column: when a cell might be misread, and what then raises an error."""
        guards = []
        for name, (cell, reader) in self._readers.items():
            start = self.dialect.string(f"rulecover cannot read this cell of {name}: ")
            message = self.dialect.concat(start, cell.text)
            guards += [(reader.doubt, self.dialect.fail.format(message=message))] * bool(
                reader.doubt
            )
        return guards

    def _predicate(self, condition: Condition) -> str:
        _, reader = self._readers[condition.feature.column]
        if isinstance(reader, Gone):
            return f"1 = {int(condition == Gap(condition.feature))}"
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
        value = getattr(self.dialect, part).format(moment=reader.value) if part else reader.value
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
        return format_number(self.dialect.week[place] if feature.part == "weekday" else place + 1)


def values_named(conditions: Iterable[Condition]) -> dict[str, list[Value]]:
    """For each tested column, what its own cells are compared with."""
    values: dict[str, dict[Value, None]] = {}
    for condition in conditions:
        own = values.setdefault(condition.feature.column, {})
        own |= dict.fromkeys([] if condition.feature.part else _values(condition))
    return {name: list(own) for name, own in values.items()}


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
