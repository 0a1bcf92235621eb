"""Read each row's true class, and how much the row counts."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.errors import quoted
from rulecover.learning.preparing.roles import row_amounts
from rulecover.model.model import RuleModel
from rulecover.model.question import answers
from rulecover.reading.columns.conforming import QuantityReader, column_reader
from rulecover.reading.source import Chunk, Source
from rulecover.table.column import MISSING, Column
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.times import TimeFormat
from rulecover.table.table import ColumnNames, Table

MOST_NEW_CLASSES = 100


class Truth(NamedTuple):
    classes: Ints
    """MISSING for a row that has none."""
    counts: Floats | None
    importance: Floats | None


class Answers:
    """New classes are added to `classes` as they come."""

    def __init__(self, model: RuleModel, source: Source, classes: list[str]) -> None:
        self.classes = classes
        self.unlabelled = 0
        self._model, self._source = model, source
        name = model.answer_column
        self.target = column_reader(source, name, model.formats[name])
        self._code = cache(self._code_of)
        self.amounts: dict[str, QuantityReader] = {}
        for role in ("count", "weight"):
            if not isinstance(column := model.settings.get(role), str):
                continue
            if source.names.find(column):
                self.amounts[role] = QuantityReader(source, column, _amount_format(model, column))
            else:
                source.notes.append(f"no {role} column {quoted(column)}, so all rows are alike")

    def read(self, chunk: Chunk) -> Truth:
        column = self.target.read(chunk)
        if question := self._model.question:
            column = answers(question, Table("", (column,), len(column.cells)))
        classes = self.classes_of(column)
        self.unlabelled += int(np.count_nonzero(classes == MISSING))
        amounts = {
            role: row_amounts(reader.read(chunk), role, self._source.name)
            for role, reader in self.amounts.items()
        }
        counts = chunk.counts
        if "count" in amounts:
            counts = amounts["count"] * (1 if counts is None else counts)
        return Truth(classes, counts, amounts.get("weight"))

    def classes_of(self, column: Column) -> Ints:
        return np.array([*map(self._code, column.labels), MISSING]).take(column.cells)

    def _code_of(self, label: str) -> int:
        if (meant := self._by_value(label)) is None:
            return MISSING
        if (known := self._model.class_of(meant)) is not None:
            return self.classes.index(known)
        if len(self.classes) >= len(self._model.classes) + MOST_NEW_CLASSES:
            label = "(others)"
        if label not in self.classes:
            self.classes.append(label)
        return self.classes.index(label)

    def _by_value(self, label: str) -> str | None:
        """Classes that were read as quantities may be spelled in any way that those may."""
        target = self._model.formats[self._model.target]
        assert isinstance(target, LabelFormat)
        gaps, lenient = (
            self.target.format.missing_markers,
            self._model.settings.get("unreadable") == "gap",
        )
        for kind in () if label in target.code_of else (NumberFormat, TimeFormat, DateFormat):
            for spelling in kind.spellings:
                format = kind(spelling, gaps, lenient)
                try:
                    value, values = format.read(label), list(map(format.read, target.labels))
                except ValueError:
                    break
                if len(set(values)) < len(values) or any(map(math.isnan, values)):
                    break
                if math.isnan(value) or value in values:
                    return None if math.isnan(value) else target.labels[values.index(value)]
        return label


def _amount_format(model: RuleModel, name: str) -> NumberFormat:
    format = model.formats.get(ColumnNames(model.formats, "").find(name) or name)
    return format if isinstance(format, NumberFormat) else NumberFormat()
