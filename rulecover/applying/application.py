"""Apply a model to a stream of rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulecover.arrays import Mask
from rulecover.datasets.connecting import connected
from rulecover.errors import InputError, listed, plural, quoted, suggestion
from rulecover.model.model import Decisions, RuleModel
from rulecover.options import refuse_unknown
from rulecover.reading.columns.conforming import (
    ColumnReader,
    LabelReader,
    QuantityReader,
    column_reader,
    refuse_mixed_marks,
)
from rulecover.reading.locating import Data
from rulecover.reading.opening import open_source
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Chunk, Source
from rulecover.table.column import Column
from rulecover.table.features import Feature
from rulecover.table.table import Table


@dataclass(frozen=True, eq=False)
class Batch:
    chunk: Chunk
    table: Table
    """The columns that the rules test."""
    decisions: Decisions
    unseen: Mask
    """Rows with a value that training never saw."""


@contextmanager
def open_rows(
    data: Data, options: Mapping[str, Any], *, each_counts: bool, writing: bool = False
) -> Iterator[Source]:
    """If `each_counts`, every row gets an answer, so even a blank one is kept."""
    refuse_unknown(options, ReadOptions)
    reading = replace(ReadOptions.among(options), keep_blank_rows=each_counts)
    with connected(data, reading, writing=writing) as rows, open_source(rows, reading) as source:
        yield source


class Application:
    """If `forgiving`, a column that is gone, or a cell of another kind, is recorded as a gap."""

    def __init__(self, model: RuleModel, source: Source, *, forgiving: bool = False) -> None:
        self.model, self.source = model, source
        self.readers: dict[str, ColumnReader] = {}
        self.rows = self.unseen_rows = 0
        self._gone: list[str] = []
        for name, format in model.tested.items():
            try:
                self.readers[name] = column_reader(source, name, format, forgiving=forgiving)
            except InputError as error:
                if not forgiving:
                    raise
                self._gone.append(str(error))
        self.label_readers = [r for r in self.readers.values() if isinstance(r, LabelReader)]
        self.judges = [reader for reader in self.label_readers if reader.format.complete]

    def __iter__(self) -> Iterator[Batch]:
        return map(self.apply, self.source.chunks)

    def apply(self, chunk: Chunk) -> Batch:
        size, readers = len(chunk.lines), self.readers
        columns = tuple(
            readers[name].read(chunk) if name in readers else Column.all_missing(name, format, size)
            for name, format in self.model.tested.items()
        )
        refuse_mixed_marks(self.source, list(readers.values()))
        table = Table(self.source.name, columns, size)
        unseen = np.zeros(size, bool)
        for reader in self.judges:
            unseen |= reader.is_new(table[reader.name])
        self.rows += size
        self.unseen_rows += int(np.count_nonzero(unseen))
        return Batch(chunk, table, self.model.decide(table), unseen)

    def added_names(self) -> list[str]:
        """The input may have the model's outputs already, as another model's result does."""
        names, copy = list(self.model.outputs), 1
        taken = (
            {name.lower() for name in self.source.position}
            if self.source.origin
            else self.source.position
        )
        while any(name in taken for name in names):
            copy += 1
            names = [f"{stem}_{copy}" for stem in self.model.outputs]
        if copy > 1:
            self.source.notes.append(
                f"the input has such columns already, so added {', '.join(names)}"
            )
        return names

    def broken(self) -> list[str]:
        """What was forgiven."""
        cells = (r.problem for r in self.readers.values() if isinstance(r, QuantityReader))
        return [*self._gone, *filter(None, cells)]

    def new_values(self, column: str | None = None) -> list[str]:
        """A phrase for each column that holds values not seen in training."""
        return [
            f"column {quoted(r.name)} has {listed(list(dict(r.new_values.most_common())), 5)}"
            for r in self.judges
            if r.new_values and column in (None, r.name)
        ]

    def absent_values(self) -> list[str]:
        """A phrase for each label that a rule names and no row has held."""
        phrases = []
        for reader in self.label_readers:
            labels, own = reader.format.labels, Feature(reader.name)
            held = [*(labels[code] for code in np.flatnonzero(reader.seen)), *reader.new_values]
            named = {x for c in self.model.conditions if c.feature == own for x in c.labels}
            phrases += [
                f"a rule tests {quoted(reader.name)} for {quoted(label)}, which no row holds; "
                f"{suggestion(label, held)}"
                for label in [
                    x
                    for x, seen in zip(labels, reader.seen, strict=True)
                    if not seen and x in named
                ][:5]
            ]
        return phrases

    def notes(self) -> list[str]:
        notes = [*filter(None, [self.model.caveat()]), *dict.fromkeys(self.source.notes)]
        if self.unseen_rows:
            rows, values = plural(self.unseen_rows, "row"), "; ".join(self.new_values()[:5])
            notes.append(f"{rows} with a value not seen in training: {values}")
        return notes
