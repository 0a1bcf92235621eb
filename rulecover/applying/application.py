"""Apply a rule list to a stream of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.errors import InputError, counted, listed, quoted
from rulecover.learning.examples import row_weights
from rulecover.reading.conforming import ChangedKind, ColumnReader
from rulecover.reading.source import Chunk, ReadOptions, Source
from rulecover.rules.matching import first_match
from rulecover.rules.rulelist import RuleList
from rulecover.table.table import MISSING, Attribute, Column, Table

MOST_NEW_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Batch:
    chunk: Chunk
    table: Table
    """The columns that the rules test."""
    fired: Ints
    """Each row's rule, as a position in `with_default`."""
    unseen: Mask
    """Rows with a value that training never saw."""


def options_for(options: ReadOptions, *models: RuleList) -> ReadOptions:
    words = [word for model in models for word in model.missing_words]
    return replace(options, missing=tuple(dict.fromkeys([*options.missing, *words])))


class Application:
    """If `lenient`, a column that is gone, or a cell of another kind, is recorded as a gap."""

    def __init__(self, model: RuleList, source: Source, *, lenient: bool = False) -> None:
        self.model, self.source, self._lenient = model, source, lenient
        self.broken: dict[str, str] = {}
        self.readers: dict[str, ColumnReader] = {}
        self.rows = self.unseen_rows = 0
        for name, labels in model.tested.items():
            try:
                attribute = replace(model.attributes[name], labels=labels)
                self.readers[name] = ColumnReader(source, attribute)
            except InputError as error:
                self._give_up_on(name, error)
        source.keep_empty_rows = True

    def __iter__(self) -> Iterator[Batch]:
        return map(self.apply, self.source.chunks)

    def apply(self, chunk: Chunk) -> Batch:
        size = len(chunk.lines)
        columns = tuple(self._read(name, chunk) for name in self.model.tested)
        table = Table(self.source.name, columns, size)
        unseen = np.zeros(size, bool)
        for name, reader in self._with_known_values().items():
            unseen |= reader.is_new(table[name])
        self.unseen_rows += int(np.count_nonzero(unseen))
        self.rows += size
        return Batch(chunk, table, first_match(self.model.rules, table), unseen)

    def _read(self, name: str, chunk: Chunk) -> Column:
        if name in self.readers:
            try:
                return self.readers[name].read(chunk)
            except ChangedKind as error:
                self._give_up_on(name, error)
                return self.readers[name].read(chunk, unreadable_as_gaps=True)
        kind = self.model.attributes[name].kind
        return Column(
            name, kind, np.full(len(chunk.lines), MISSING if kind == "nominal" else np.nan)
        )

    def _give_up_on(self, name: str, error: InputError) -> None:
        if not self._lenient:
            raise error
        self.broken.setdefault(name, str(error))

    def _with_known_values(self) -> dict[str, ColumnReader]:
        attributes = self.model.attributes
        return {n: r for n, r in self.readers.items() if attributes[n].labels is not None}

    def new_values(self) -> list[str]:
        """A phrase for each column that holds values not seen in training."""
        return [
            f"column {quoted(name)} has {listed(list(dict(reader.new_values.most_common())), 5)}"
            for name, reader in self._with_known_values().items()
            if reader.new_values
        ]

    def notes(self) -> list[str]:
        if not self.unseen_rows:
            return self.source.notes
        rows, values = counted(self.unseen_rows, "row"), "; ".join(self.new_values()[:5])
        return [*self.source.notes, f"{rows} with a value not seen in training: {values}"]


class Answers:
    """Reads each row's true class and weight. New classes are added to `classes` as they come."""

    def __init__(self, model: RuleList, source: Source) -> None:
        self.classes = list(model.classes)
        self.predicted = np.array([self.classes.index(rule.label) for rule in model.with_default])
        """The class of each rule."""
        self.unlabelled = 0
        self._known = len(self.classes)
        self._source = source
        self._target = ColumnReader(source, Attribute(model.target, "nominal", model.classes))
        self._weight = None
        if isinstance(name := model.settings.get("weight"), str):
            if source.names.find(name):
                self._weight = ColumnReader(source, Attribute(name, "numeric"))
            else:
                source.notes.append(f"no weight column {quoted(name)}, so each row counts once")

    def read(self, chunk: Chunk) -> tuple[Ints, Mask, Floats]:
        """Each row's class, whether it has one, and its weight."""
        column = self._target.read(chunk)
        codes = [*range(self._known), *map(self._new_code, column.labels[self._known :]), 0]
        known = ~column.gaps()
        self.unlabelled += len(known) - int(np.count_nonzero(known))
        weights = np.ones(len(known)) if chunk.weights is None else chunk.weights
        if self._weight:
            weights = weights * row_weights(self._weight.read(chunk), self._source.name)
        return np.array(codes).take(column.cells), known, weights

    def _new_code(self, label: str) -> int:
        if label not in self.classes:
            label = label if len(self.classes) < self._known + MOST_NEW_CLASSES else "(others)"
        if label not in self.classes:
            self.classes.append(label)
        return self.classes.index(label)
