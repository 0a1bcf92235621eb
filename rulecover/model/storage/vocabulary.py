"""Make conditions from words, and check them against the columns that a model knows."""

from collections.abc import Sequence
from dataclasses import replace

from rulecover.errors import quoted, suggestion
from rulecover.model.conditions import (
    INEQUALITIES,
    Comparison,
    Condition,
    Inequality,
    InSet,
    IsMissing,
    OrdinalComparison,
)
from rulecover.model.storage.syntax import ModelError
from rulecover.model.words import Value, word
from rulecover.table.column import Format
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.quantities import Quantity, QuantityFormat
from rulecover.table.formats.times import TimeFormat

OPERATORS = ("=", "!=", "in", "not in", *INEQUALITIES, "is missing", "is known")
_MEANT = {"==": "=", "<>": "!=", "=<": "<=", "=>": ">="}


class Vocabulary:
    """A column that is not declared gets the kind that its first test suggests."""

    def __init__(self) -> None:
        self.declared: dict[str, Format] = {}
        self.is_closed = False
        """A column that is not declared is a mistake."""
        self._implied: dict[str, Format | None] = {}
        self._named: dict[str, dict[str, None]] = {}
        self._made: dict[tuple[Feature, str, tuple[str, ...]], Condition] = {}

    def formats(self) -> dict[str, Format]:
        implied = {n: f or LabelFormat(complete=False) for n, f in self._implied.items()}
        formats = self.declared | implied
        for name, labels in self._named.items():
            formats[name] = LabelFormat(tuple(labels), complete=False)
        return formats

    def format_of(self, name: str) -> Format | None:
        return self.declared.get(name) or self._implied.get(name)

    def condition(self, feature: Feature, operator: str, texts: tuple[str, ...]) -> Condition:
        key = (feature, operator, texts)
        if (made := self._made.get(key)) is None:
            _check_shape(operator, texts)
            made = self._made[key] = self._make(feature, operator, texts)
        return made

    def label(self, name: str, label: str, noun: str = "value") -> str:
        format = self.declared.get(name)
        if not (isinstance(format, LabelFormat) and format.complete):
            self._named.setdefault(name, {})[label] = None
        elif label not in format.code_of:
            raise ModelError(
                f"the model has never seen the {noun} {quoted(label)} in column {quoted(name)}; "
                f"{suggestion(label, format.labels)} (If it is new, add it to that 'column' line.)"
            )
        return label

    def _make(self, feature: Feature, operator: str, texts: tuple[str, ...]) -> Condition:
        format = self._format(feature, operator, texts)
        if format is None or not texts:
            return IsMissing(feature, operator == "is missing")
        side = next((side for side in INEQUALITIES if side == operator), None)
        values: list[Value]
        if isinstance(format, QuantityFormat):
            if side:
                return Comparison(feature, side, quantity(feature.name, format, texts[0]))
            values = [quantity(feature.name, format, text) for text in texts]
        elif side:
            return self._rank(feature, format, side, texts[0])
        else:
            values = [self._label(feature, format, text) for text in texts]
        return InSet(feature, tuple(dict.fromkeys(values)), operator in ("!=", "not in"))

    def _rank(
        self, feature: Feature, format: LabelFormat, side: Inequality, text: str
    ) -> OrdinalComparison:
        if not format.ordered:
            name = word(feature.column)
            kind = "numeric" if feature.column not in self.declared else "ordered: low, ..., high"
            raise ModelError(
                f"column {quoted(feature.name)} is nominal; test it with =, != or in, "
                f"or declare it with 'column {name} {kind}'"
            )
        return OrdinalComparison.within(
            format.labels, feature, side, self._label(feature, format, text)
        )

    def _label(self, feature: Feature, format: LabelFormat, text: str) -> str:
        if not feature.part:
            return self.label(feature.column, text)
        if feature.part == "month" and text in map(str, range(1, 13)):
            return format.labels[int(text) - 1]
        if (short := text[:3].title()) not in format.code_of:
            raise ModelError(
                f"no {feature.part} {quoted(text)}; {suggestion(short, format.labels)}"
            )
        return short

    def _format(self, feature: Feature, operator: str, texts: tuple[str, ...]) -> Format | None:
        name = feature.column
        if name not in self.declared and self.is_closed:
            raise ModelError(
                f"no column {quoted(name)}; {suggestion(name, self.declared)} "
                "(A new column needs a 'column' line.)"
            )
        if (format := self.format_of(name)) is None:
            format = DateFormat() if feature.part else _suggested(operator, texts)
            self._implied[name] = format
        if feature.part and not isinstance(format, DateFormat):
            raise ModelError(f"{feature.part}() needs a date, and column {quoted(name)} is not one")
        return PARTS[feature.part] if feature.part else format


def quantity(name: str, format: QuantityFormat, text: str) -> Quantity:
    if (number := replace(format, spelling=None).literal(text)) is None:
        raise ModelError(
            f"column {quoted(name)} must be compared with a {format.noun}, such as "
            f"{format.example}, not {quoted(text)}"
        )
    return format.value(number)


def _suggested(operator: str, texts: Sequence[str]) -> Format | None:
    if operator not in INEQUALITIES:
        return LabelFormat(complete=False) if texts else None
    formats = (DateFormat(), TimeFormat())
    return next((f for f in formats if f.literal(texts[0]) is not None), NumberFormat())


def _check_shape(operator: str, texts: Sequence[str]) -> None:
    if operator not in OPERATORS:
        advice = suggestion(_MEANT.get(operator, operator), OPERATORS)
        raise ModelError(f"unknown operator {quoted(operator)}; {advice}")
    if bool(texts) == operator.startswith("is "):
        raise ModelError(f"{operator!r} takes {'no' if texts else 'a'} value")
    if len(texts) > 1 and not operator.endswith("in"):
        raise ModelError(f"{operator!r} takes one value; for several, use 'in' or 'not in'")
