"""Define what can be asked of a table, wherever it is: batches, counts, a sample and a profile."""

import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from rulecover.arrays import Floats, total
from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.datasets.roles import Roles
from rulecover.datasets.selection import Selection
from rulecover.errors import InputError, quoted
from rulecover.model.counts import Batch, CountTable
from rulecover.model.metrics import Confusion
from rulecover.model.model import RuleModel
from rulecover.model.rule import round_count
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data
from rulecover.reading.opening import open_source
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source, chunks_with_progress
from rulecover.table.column import Column
from rulecover.table.table import Table

type Inspector = Callable[[ModelReader, RowBatch], None]


@dataclass(frozen=True)
class Scan:
    """The result of one pass over labelled rows."""

    counts: CountTable
    reader: ModelReader
    """It knows what did not fit the model, and on which lines."""

    @property
    def model(self) -> RuleModel:
        return self.reader.model

    @cached_property
    def confusion(self) -> Confusion:
        return self.counts.confusion()

    @cached_property
    def recounted(self) -> RuleModel:
        """The model with the counts of these rows."""
        then, now = self.model, self.counts.counted_model()
        assert now.reference
        pairs = zip(then.with_default, now.with_default, strict=True)
        is_same = all(
            a.counts is None or (b.counts and a.counts.covered == b.counts.covered)
            for a, b in pairs
        )
        if was := then.reference:
            totals = ({c: n for c, (_, n) in r.recalls.items()} for r in (was, now.reference))
            is_same &= not was.recounted and was.rows == now.reference.rows
            is_same &= not was.recalls or operator.eq(*totals)
            if (old := was.all_errors) and (new := now.reference.all_errors):
                is_same &= abs(old.actual - new.actual) <= 1e-3 * old.deviation
        return replace(
            now, reference=now.reference._replace(recounted=bool(then.algorithm) and not is_same)
        )


@dataclass(frozen=True)
class SampleDesign:
    """What a dataset must know to load or sample rows for learning."""

    roles: Roles
    size: Callable[[int, int], int | None]
    """The sample size for so many rows and columns, or None if all the rows are wanted."""
    needed: Collection[str] = ()
    """Columns that must be read properly even if they are ignored."""


@dataclass(frozen=True)
class ColumnProfile:
    """What one column holds."""

    column: Column
    missing: float | None
    """None if the column was not counted."""
    values: dict[str, float] = field(default_factory=dict)
    """The rows of each label."""
    span: tuple[float, float] | None = None
    """The least and the greatest finite quantity."""

    @classmethod
    def of(cls, column: Column, counts: Floats | None) -> ColumnProfile:
        missing = round_count(total(counts, np.flatnonzero(column.is_missing())))
        if column.kind == "nominal":
            rows = column.label_counts(counts).tolist()
            rows = rows if counts is None else map(round_count, rows)
            return cls(column, missing, dict(zip(column.labels, rows, strict=True)))
        finite = column.cells[np.isfinite(column.cells)]
        span = (float(finite.min()), float(finite.max())) if len(finite) else None
        return cls(column, missing, {}, span)

    def __add__(self, more: ColumnProfile) -> ColumnProfile:
        values = Counter(self.values)
        values.update(more.values)
        ends = [*(self.span or ()), *(more.span or ())]
        missing = round_count((self.missing or 0) + (more.missing or 0))
        span = (min(ends), max(ends)) if ends else None
        return ColumnProfile(self.column, missing, dict(values), span)


class Profile(NamedTuple):
    rows: int
    columns: list[ColumnProfile]
    notes: Sequence[str] = ()


class Dataset(ABC):
    """A table in memory, in a file or in a database. `open_dataset` chooses the subclass."""

    def __init__(self, data: Data, reading: ReadOptions) -> None:
        self.data, self.reading = data, reading

    def open(self, *, keep_blank_rows: bool = False) -> AbstractContextManager[Source]:
        """Start a pass over the rows. Blank ones matter where every row must get an answer."""
        return open_source(self.data, replace(self.reading, keep_blank_rows=keep_blank_rows))

    @contextmanager
    def apply(self, model: RuleModel) -> Iterator[ModelReader]:
        """Start a pass that gives every row a prediction."""
        with self.open(keep_blank_rows=True) as source:
            yield ModelReader(model, source)

    @contextmanager
    def select(
        self, model: RuleModel, selection: Selection
    ) -> Iterator[tuple[ModelReader, Iterable[RowBatch]]]:
        """Start a pass, and give its reader with the batches of the selected rows."""
        selection = selection.for_model(model, self.size)
        with self.selected(model, selection).apply(model) as reader:
            yield reader, selection.batches(reader)

    def batches(self, readers: Sequence[ModelReader]) -> Iterator[Sequence[Batch]]:
        """Pass over the readers' source, and yield a batch for each reader at every step."""
        return self.row_batches(readers)

    def row_batches(self, readers: Sequence[ModelReader]) -> Iterator[Sequence[RowBatch]]:
        """Do as `batches` does, but with the rows themselves, wherever they are."""
        source = readers[0].source
        source.needed = {name for reader in readers for name in reader.needed_columns()}
        for chunk in chunks_with_progress(source, "Counting"):
            yield [reader.read(chunk) for reader in readers]

    def count(
        self,
        model: RuleModel,
        *,
        by: str | None = None,
        inspect: Inspector | None = None,
        **how: bool,
    ) -> Scan:
        """Count a model on all the rows.

        `inspect` sees the rows themselves, or some of them if they stay in a database. The other
        options are those of `ModelReader`.
        """
        with self.open() as source:
            reader = ModelReader(model, source, labelled=True, by=by, **how)
            counts = CountTable(model, reader.classes)
            for (batch,) in self.batches([reader]):
                counts.add(batch)
                if inspect and isinstance(batch, RowBatch):
                    inspect(reader, batch)
                elif inspect and counts.has_labelled_rows:
                    self._inspect_some_rows(reader, inspect)
        if not counts.rows:
            raise InputError(f"{source.name}: no data rows below the header")
        if not counts.has_labelled_rows:
            raise InputError(
                f"{source.name}: no row has a {quoted(model.target.name)} to compare with"
            )
        return Scan(counts, reader)

    def median(self, scan: Scan, name: str) -> float | None:
        """Estimate the median of a tested column of quantities."""
        cells, counts = np.vstack(scan.counts.some_values[name]).T
        if not (is_known := ~np.isnan(cells) & (counts > 0)).any():
            return None
        return float(
            np.quantile(cells[is_known], 0.5, weights=counts[is_known], method="inverted_cdf")
        )

    def selected(self, model: RuleModel, selection: Selection) -> Dataset:
        """Return a dataset that holds at least the selected rows, and that may be smaller."""
        return self

    def size(self) -> int:
        """Count the rows that would get a prediction."""
        with self.open(keep_blank_rows=True) as source:
            source.needed = set(islice(source.position, 1))
            return sum(len(chunk.lines) for chunk in chunks_with_progress(source, "Counting"))

    def with_reading(self, reading: ReadOptions) -> Self:
        """Return the same rows, to be read with other options."""
        other = copy(self)
        other.reading = reading
        return other

    def load(self, ignored: Sequence[str] = (), needed: Collection[str] = ()) -> Table:
        """Read all the rows into memory."""
        return load_table(self.data, self.reading, ignored, needed)

    @abstractmethod
    def for_learning(self, design: SampleDesign) -> tuple[Dataset, Table]:
        """Return the whole table if it is sensible to hold it, and otherwise a sample.

        It comes with the dataset to use from then on, which is in memory if the table is.
        """

    @abstractmethod
    def sample(self, design: SampleDesign, models: Sequence[RuleModel] = ()) -> Table:
        """Draw a sample, stratified by class and by what each of the models predicts."""

    @abstractmethod
    def profile(self, table: Table, roles: Roles) -> Profile:
        """Summarise each column over all the rows. `table` is what `for_learning` returned."""

    def _inspect_some_rows(self, counted: ModelReader, inspect: Inspector) -> None:
        """Show an inspector some of the rows. Only a dataset whose batches hold none needs this."""
        raise NotImplementedError
