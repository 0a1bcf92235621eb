"""Write a model's conditions as SQL predicates, with the guards that must come before them."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeAlias, assert_never

from rulecover.model.conditions import Comparison, Condition, InSet, IsMissing, OrdinalComparison
from rulecover.model.model import RuleModel
from rulecover.model.words import Value
from rulecover.sql.dialects import Dialect, SqlColumn, among
from rulecover.sql.labels import LabelColumn, ListedLabelColumn
from rulecover.sql.quantities import QuantityColumn
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number


class AbsentColumn:
    """A column that the table lacks, which is missing in every row."""

    unsafe = ""


ColumnInSql: TypeAlias = LabelColumn | ListedLabelColumn | QuantityColumn | AbsentColumn


class Predicates:
    """The SQL for each condition. A predicate that is NULL does not hold."""

    def __init__(
        self, dialect: Dialect, readers: Mapping[str, tuple[SqlColumn, ColumnInSql]]
    ) -> None:
        self.dialect, self._readers = dialect, readers
        self.of = cache(self._predicate)

    @classmethod
    def for_any_table(cls, model: RuleModel, dialect: Dialect, table: list[str]) -> "Predicates":
        # SQLite takes an unknown "name" for a string unless it is qualified.
        owner = f"{table[-1]}." * (dialect.name == "sqlite")
        readers: dict[str, tuple[SqlColumn, ColumnInSql]] = {}
        with_parts = {c.feature.column for c in model.conditions if c.feature.part}
        for name, named in values_named(model.conditions).items():
            cell, format = SqlColumn(dialect, owner + dialect.identifier(name)), model.tested[name]
            if isinstance(format, LabelFormat):
                readers[name] = (
                    cell,
                    LabelColumn(cell, format, [x for x in named if isinstance(x, str)]),
                )
            else:
                quantities = [x for x in named if not isinstance(x, str)]
                readers[name] = (
                    cell,
                    QuantityColumn(cell, format, quantities, has_parts=name in with_parts),
                )
        return cls(dialect, readers)

    def premises(self, model: RuleModel) -> list[str]:
        return ["\n     AND ".join(map(self.of, rule.conditions)) for rule in model.rules]

    def guards(self) -> list[tuple[str, str]]:
        """Return, for each tested column, a test for a cell that might be misread, and an error."""
        guards = []
        for name, (cell, reader) in self._readers.items():
            start = self.dialect.string(f"rulecover cannot read this cell of {name}: ")
            message = self.dialect.concat(start, cell.text)
            guards += [(reader.unsafe, self.dialect.fail.format(message=message))] * bool(
                reader.unsafe
            )
        return guards

    def _predicate(self, condition: Condition) -> str:
        _, reader = self._readers[condition.feature.column]
        if isinstance(reader, AbsentColumn):
            return f"1 = {int(condition == IsMissing(condition.feature))}"
        if isinstance(reader, QuantityColumn):
            return self._on_quantity(condition, reader)
        match condition:
            case IsMissing():
                is_missing = f"COALESCE({reader.is_missing()}, 1 = 1)"
                return is_missing if condition.missing else f"NOT {is_missing}"
            case InSet(negated=True):
                return f"NOT ({reader.is_among(condition.labels)} OR {reader.is_missing()})"
            case InSet():
                return reader.is_among(condition.labels)
            case OrdinalComparison():
                return reader.is_among(condition.passing)
            case Comparison():
                raise TypeError("labels have no bounds")
            case _:
                assert_never(condition)

    def _on_quantity(self, condition: Condition, reader: QuantityColumn) -> str:
        part = condition.feature.part
        value = getattr(self.dialect, part).format(moment=reader.clock) if part else reader.value
        literals = [
            self._part_number(condition.feature, x) if isinstance(x, str) else reader.literal(x)
            for x in condition.compared_with
        ]
        match condition:
            case IsMissing():
                return f"{value} IS {'' if condition.missing else 'NOT '}NULL"
            case InSet():
                return among(value, literals, negated=condition.negated)
            case OrdinalComparison():
                return among(value, literals)
            case Comparison():
                return f"{value} {condition.operator} {literals[0]}"
            case _:
                assert_never(condition)

    def _part_number(self, feature: Feature, label: str) -> str:
        format = PARTS[feature.part or ""]
        assert isinstance(format, LabelFormat)
        place = format.code_of[label]
        return format_number(self.dialect.week[place] if feature.part == "weekday" else place + 1)


def values_named(conditions: Iterable[Condition]) -> dict[str, list[Value]]:
    """Return, for each tested column, the values that its own cells are compared with."""
    values: dict[str, dict[Value, None]] = {}
    for condition in conditions:
        own = values.setdefault(condition.feature.column, {})
        own |= dict.fromkeys([] if condition.feature.part else condition.compared_with)
    return {name: list(own) for name, own in values.items()}
