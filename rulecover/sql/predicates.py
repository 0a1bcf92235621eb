"""Write a model's conditions as SQL predicates, with the guards that must come before them."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import assert_never

from rulecover.model.conditions import Comparison, Condition, InSet, IsMissing, OrdinalComparison
from rulecover.model.model import RuleModel
from rulecover.model.rule import Slope
from rulecover.model.words import Value
from rulecover.sql.dialects import Dialect, SqlColumn, among, double
from rulecover.sql.labels import LabelColumn, ListedLabelColumn, PlainLabelColumn
from rulecover.sql.quantities import QuantityColumn, TypedQuantityColumn
from rulecover.sql.steps import Steps
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number


class AbsentColumn:
    """A column that the table lacks, which is missing in every row."""

    unsafe = ""


type ColumnInSql = (
    LabelColumn | ListedLabelColumn | PlainLabelColumn | QuantityColumn | AbsentColumn
)


class Predicates:
    """The SQL for each condition. A predicate that is NULL does not hold."""

    def __init__(
        self, dialect: Dialect, readers: Mapping[str, tuple[SqlColumn, ColumnInSql]]
    ) -> None:
        self.dialect, self._readers = dialect, readers
        self.of = cache(self._predicate)

    @classmethod
    def for_any_table(
        cls, model: RuleModel, dialect: Dialect, table: list[str], *, typed: bool = False
    ) -> Predicates:
        """Read each column from any type, or if `typed`, take it to have the type that suits it."""
        # SQLite takes an unknown "name" for a string unless it is qualified.
        owner = f"{table[-1]}." * (dialect.name == "sqlite")
        readers: dict[str, tuple[SqlColumn, ColumnInSql]] = {}
        with_parts = {c.feature.column for c in model.conditions if c.feature.part}
        values = values_named(model.conditions)
        for name, format in model.tested.items():
            cell, named = SqlColumn(dialect, owner + dialect.identifier(name)), values.get(name, [])
            reader: ColumnInSql
            if isinstance(format, LabelFormat):
                labels = [x for x in named if isinstance(x, str)]
                reader = _typed_labels(cell, format) if typed else LabelColumn(cell, format, labels)
            elif (
                typed and format.kind != "time"
            ):  # Engines have no one type for times and durations.
                reader = TypedQuantityColumn(cell, format, float32=False, has_nan=False)
            else:
                quantities = [x for x in named if not isinstance(x, str)]
                reader = QuantityColumn(cell, format, quantities, has_parts=name in with_parts)
            readers[name] = cell, reader
        return cls(dialect, readers)

    def converted_once(self, model: RuleModel, steps: Steps) -> Predicates:
        """Convert each column in a first step, and return predicates on the results."""
        readers, named = dict(self._readers), values_named(model.conditions)
        with_parts = {c.feature.column for c in model.conditions if c.feature.part}
        for name, (cell, reader) in self._readers.items():
            if isinstance(reader, LabelColumn):
                labels = [x for x in named[name] if isinstance(x, str)]
                value = PlainLabelColumn.converting(self.dialect, reader, labels)
                readers[name] = (
                    cell,
                    PlainLabelColumn(self.dialect, steps.define("read", name, value)),
                )
            elif isinstance(reader, QuantityColumn):
                clock = (
                    steps.define("read", f"{name} clock", reader.clock)
                    if name in with_parts
                    else ""
                )
                readers[name] = cell, reader.named(steps.define("read", name, reader.value), clock)
        return Predicates(self.dialect, readers)

    def premises(self, model: RuleModel) -> list[str]:
        return [" AND ".join(map(self.of, rule.conditions)) or "1 = 1" for rule in model.rules]

    def slope(self, slope: Slope) -> str:
        """Return a slope's column, clipped and with its missing values filled."""
        low, high, median = map(double, slope[1:])
        if not isinstance(reader := self._readers[slope.column][1], QuantityColumn):
            return median
        value = f"COALESCE(CAST({reader.value} AS {self.dialect.double}), {median})"
        return self.dialect.least([high, self.dialect.greatest([low, value])])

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
        if isinstance(reader, PlainLabelColumn):
            if isinstance(condition, IsMissing):
                return f"{reader.value} IS {'' if condition.missing else 'NOT '}NULL"
            labels = [x for x in condition.compared_with if isinstance(x, str)]
            return reader.is_among(
                labels, negated=isinstance(condition, InSet) and condition.negated
            )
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


def _typed_labels(cell: SqlColumn, format: LabelFormat) -> PlainLabelColumn:
    # A collation matters only if it could take one label for another.
    value = cell.text if len(format.by_key) < len(format.labels) else cell.column
    for marker in format.missing_markers:
        value = f"NULLIF({value}, {cell.dialect.string(marker)})"
    return PlainLabelColumn(cell.dialect, value)


def values_named(conditions: Iterable[Condition]) -> dict[str, list[Value]]:
    """Return, for each tested column, the values that its own cells are compared with."""
    values: dict[str, dict[Value, None]] = {}
    for condition in conditions:
        own = values.setdefault(condition.feature.column, {})
        own |= dict.fromkeys([] if condition.feature.part else condition.compared_with)
    return {name: list(own) for name, own in values.items()}
