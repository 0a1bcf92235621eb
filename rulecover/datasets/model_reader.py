"""Read a table's rows in a model's formats, apply the model, and note what does not fit it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from rulecover.arrays import Ints, product_of
from rulecover.datasets.roles import row_amounts
from rulecover.errors import InputError, listed, option, plural, quoted, suggestion
from rulecover.model.counts import Batch, Labels, labelled_batch
from rulecover.model.firing import Firing
from rulecover.model.model import RuleModel
from rulecover.model.targets import yes_or_no
from rulecover.reading.columns.conforming import (
    ColumnReader,
    LabelReader,
    QuantityReader,
    column_reader,
    refuse_mixed_marks,
)
from rulecover.reading.source import Chunk, Source
from rulecover.table import limits
from rulecover.table.column import MISSING, Column
from rulecover.table.features import Feature
from rulecover.table.formats.dates import MONTH_FIRST, DateFormat
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.times import TimeFormat
from rulecover.table.table import ColumnNames, Table

MAX_NEW_CLASSES = 100
LINES_PER_RULE = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class RowBatch(Batch):
    """A batch that still has its rows."""

    chunk: Chunk
    table: Table
    """The columns that the rules test."""


class ModelReader:
    """Turns each chunk of a source into a batch.

    If `labelled`, it also reads the true classes. `alone` and `by` then ask for those parts of a
    batch. If `forgiving`, a tested column that is absent, or a cell of the wrong kind, is read as
    missing and listed in `problems`. With `no_labels`, rows are counted as if all were of the
    first class. With `by_month`, groups that are dates are pooled by month.
    """

    def __init__(
        self,
        model: RuleModel,
        source: Source,
        *,
        labelled: bool = False,
        alone: bool = False,
        by: str | None = None,
        by_month: bool = False,
        forgiving: bool = False,
        no_labels: bool = False,
    ) -> None:
        self.model, self.source, self.alone, self.by_month = model, source, alone, by_month
        self.columns: dict[str, ColumnReader] = {}
        self.rows = self.rows_with_unseen = 0
        self._absent_columns: list[str] = []
        for name, format in model.tested.items():
            try:
                self.columns[name] = column_reader(source, name, format, forgiving=forgiving)
            except InputError as error:
                if not forgiving:
                    raise
                self._absent_columns.append(str(error))
        for name in {c.feature.column for c in model.conditions if c.feature.part}:
            if isinstance(dates := self.columns.get(name), QuantityReader):
                dates.refuse_lost_clocks()
        self.label_columns = [r for r in self.columns.values() if isinstance(r, LabelReader)]
        self.complete_label_columns = [r for r in self.label_columns if r.format.complete]
        """Those of which the model knows every label, so that it can tell a new one."""
        self.classes = list(model.classes)
        self.target = TargetReader(model, source, self.classes, not no_labels) if labelled else None
        known = model.columns.get(by or "")
        labels = known if isinstance(known, LabelFormat) else LabelFormat()
        self.groups = LabelReader(source, by, labels) if by else None
        self.wrong_lines: dict[int, list[int]] = defaultdict(list)
        """For each rule, the first few lines on which it was wrong."""
        self.first_line_of: dict[str, int] = {}
        """For each new class, the line on which it first stands."""

    def __iter__(self) -> Iterator[RowBatch]:
        return map(self.read, self.source.chunks)

    def read(self, chunk: Chunk) -> RowBatch:
        size, readers = len(chunk.lines), self.columns
        columns = tuple(
            readers[name].read(chunk) if name in readers else Column.all_missing(name, format, size)
            for name, format in self.model.tested.items()
        )
        refuse_mixed_marks(self.source, list(readers.values()))
        table = Table(self.source.name, columns, size)
        has_unseen = np.zeros(size, bool)
        for reader in self.complete_label_columns:
            has_unseen |= reader.is_new(table[reader.name])
        self.rows += size
        self.rows_with_unseen += int(np.count_nonzero(has_unseen))
        if self.target is None:
            return RowBatch(self.model.fire(table), chunk=chunk, table=table)
        batch = labelled_batch(self.model, table, self.target.read(chunk), alone=self.alone)
        self._note_lines(batch, chunk)
        groups = self.read_groups(chunk) if self.groups else None
        parts: dict[str, Any] = vars(batch) | {"groups": groups, "has_unseen": has_unseen}
        return RowBatch(**parts, chunk=chunk, table=table)

    def read_groups(self, chunk: Chunk) -> Column:
        assert self.groups
        column = self.groups.read(chunk)
        if not self.by_month:
            return column
        known = self.model.formats.get(self.groups.name)
        format, options = (
            known if isinstance(known, DateFormat) else DateFormat(),
            self.source.options,
        )
        if options.date_format:
            spelling = None if options.date_pattern else options.date_format
            format = DateFormat(spelling, pattern=options.date_pattern)
        names = [_month_of(label, format) for label in column.labels]
        pooled = LabelFormat(tuple(dict.fromkeys(names)))
        codes = np.array([*(pooled.code_of[name] for name in names), MISSING])
        return Column(column.name, pooled, codes.take(column.cells))

    def needed_columns(self) -> set[str]:
        """Return the source's own names for the columns that are read."""
        readers = [*self.columns.values(), self.groups]
        if self.target:
            readers += self.target.amounts.values()
            readers += [self.target.column] if self.target.has_labels else []
        return {self.source.names.require(reader.name) for reader in readers if reader}

    def output_names(self) -> list[str]:
        """Name the columns that `predict` adds, with a suffix if the input has them already."""
        source, names, copy = self.source, list(self.model.outputs), 1
        taken = {name.lower() if source.in_database else name for name in source.position}
        while any(name in taken for name in names):
            copy += 1
            names = [f"{stem}_{copy}" for stem in self.model.outputs]
        if copy > 1:
            source.notes.append(f"the input has such columns already, so added {', '.join(names)}")
        return names

    @property
    def new_classes(self) -> list[str]:
        return self.classes[len(self.model.classes) :]

    def problems(self) -> list[str]:
        """Return the errors that were forgiven."""
        cells = (r.problem for r in self.columns.values() if isinstance(r, QuantityReader))
        return [*self._absent_columns, *filter(None, cells)]

    def unseen_labels(self, column: str | None = None) -> list[str]:
        """Return a phrase for each column that holds labels which training never saw."""
        return [
            f"column {quoted(r.name)} has {listed(list(dict(r.new_values.most_common())), 5)}"
            for r in self.complete_label_columns
            if r.new_values and column in (None, r.name)
        ]

    def absent_labels(self) -> list[str]:
        """Return a phrase for each label that a rule names and no row has held."""
        phrases = []
        for reader in self.label_columns:
            labels, feature = reader.format.labels, Feature(reader.name)
            held = [*(labels[code] for code in np.flatnonzero(reader.seen)), *reader.new_values]
            named = {x for c in self.model.conditions if c.feature == feature for x in c.labels}
            absent = [
                labels[code] for code in np.flatnonzero(~reader.seen) if labels[code] in named
            ]
            phrases += [
                f"a rule tests {quoted(reader.name)} for {quoted(label)}, which no row holds; "
                f"{suggestion(label, held)}"
                for label in absent[:5]
            ]
        return phrases

    def notes(self, *, with_target: bool = True) -> list[str]:
        """Return what the user should know about the rows that were read."""
        notes = list(dict.fromkeys(self.source.notes))
        if self.rows_with_unseen:
            rows, values = plural(self.rows_with_unseen, "row"), "; ".join(self.unseen_labels()[:5])
            notes.append(f"{rows} with a value not seen in training: {values}")
        return notes + (self.target.notes() if self.target and with_target else [])

    def _note_lines(self, batch: Batch, chunk: Chunk) -> None:
        assert batch.labels
        actual, counts = batch.labels.classes, batch.labels.labelled_counts
        if self.model.aggregation.order_matters:  # Otherwise no one rule is to blame.
            is_wrong = self.model.predicted_codes(batch.firing) != actual
            wrong = np.flatnonzero(is_wrong if counts is None else is_wrong & (counts > 0))
            for position, row in first_rows_per_rule(batch.firing, wrong):
                if len(self.wrong_lines[position]) < LINES_PER_RULE:
                    self.wrong_lines[position].append(int(chunk.lines[row]))
        for code, label in enumerate(self.new_classes, len(self.model.classes)):
            if label not in self.first_line_of and (actual == code).any():
                self.first_line_of[label] = int(chunk.lines[int(np.argmax(actual == code))])


class TargetReader:
    """Reads each row's true class, count and weight. It appends new classes to `classes`."""

    def __init__(
        self, model: RuleModel, source: Source, classes: list[str], has_labels: bool
    ) -> None:
        self._model, self._source, self._classes = model, source, classes
        self.has_labels, name = has_labels, model.target.column
        if has_labels:
            self.column = column_reader(source, name, model.columns[name])
        self.amounts: dict[str, QuantityReader] = {}
        """The readers of the "count" and "weight" columns, if there are any."""
        self.unlabelled = 0
        self._code = cache(self._code_of)
        for role in ("count", "weight"):
            if not isinstance(own := model.settings.get(role), str):
                continue
            if source.names.find(own):
                self.amounts[role] = QuantityReader(source, own, self._amount_format(own))
            else:
                source.notes.append(f"no {role} column {quoted(own)}, so all rows are alike")

    def read(self, chunk: Chunk) -> Labels:
        classes = np.zeros(len(chunk.lines), np.intp)
        values = np.zeros(len(classes)) if self._model.is_numeric else None
        if self.has_labels and self._model.is_numeric:
            values = self.column.read(chunk).cells.astype(float)
            classes[~(np.abs(values) <= limits.TARGET_SIZE)] = MISSING
        elif self.has_labels:
            column = self.column.read(chunk)
            if condition := self._model.target.condition:
                column = yes_or_no(condition, Table("", (column,), len(column.cells)))
            classes = self.class_codes(column)
        self.unlabelled += int(np.count_nonzero(classes == MISSING))
        amounts = {
            role: row_amounts(reader.read(chunk), role, self._source.name)
            for role, reader in self.amounts.items()
        }
        counts = product_of(amounts.get("count"), chunk.counts)
        weights = product_of(amounts["weight"], counts) if "weight" in amounts else None
        return Labels(classes, counts, weights, values)

    def class_codes(self, column: Column) -> Ints:
        """Convert a column of labels to positions in `classes`."""
        if self._model.is_numeric:
            return column.cells
        # A header may declare a class that no row has, and that is no new class.
        pairs = zip(column.labels, column.label_counts().tolist(), strict=True)
        codes = [self._code(label) if rows else MISSING for label, rows in pairs]
        return np.array([*codes, MISSING]).take(column.cells)

    def notes(self) -> list[str]:
        rows, target = plural(self.unlabelled, "row"), quoted(self._model.target.name)
        return [f"skipped {rows} with no {target}"] if self.unlabelled else []

    def _code_of(self, label: str) -> int:
        if (meant := self._class_with_same_value(label)) is None:
            return MISSING
        if (known := self._model.target.class_of(meant)) is not None:
            return self._classes.index(known)
        if len(self._classes) >= len(self._model.classes) + MAX_NEW_CLASSES:
            label = "(others)"
        if label not in self._classes:
            self._classes.append(label)
        return self._classes.index(label)

    def _class_with_same_value(self, label: str) -> str | None:
        """Match a label by value where the classes are numbers, dates or times. None is missing."""
        target, markers = self._model.target.format, self.column.format.missing_markers
        lenient = self._model.settings.get("unreadable") == "gap"
        for kind in () if label in target.code_of else (NumberFormat, TimeFormat, DateFormat):
            for spelling in kind.spellings:
                format = kind(spelling, markers, lenient)
                try:
                    value, values = format.read(label), list(map(format.read, target.labels))
                except ValueError:
                    break
                if len(set(values)) < len(values) or any(map(math.isnan, values)):
                    break
                if math.isnan(value) or value in values:
                    return None if math.isnan(value) else target.labels[values.index(value)]
        return label

    def _amount_format(self, name: str) -> NumberFormat:
        formats = self._model.formats
        format = formats.get(ColumnNames(formats, "").find(name) or name)
        return format if isinstance(format, NumberFormat) else NumberFormat()


def _month_of(label: str, format: DateFormat) -> str:
    """Return the month of a label that is a date, such as 2024-01. Any other stays as it is."""
    if re.match(r"\d{4}-\d\d-\d\d", label):
        return label[:7]
    first, second = format.readings(label)
    if format.spelling is None and None not in (first, second) and first != second:
        raise InputError(
            f"{option('by')}: is the day or the month first in {quoted(label)}? "
            f"Give {option('date_format')}"
        )
    seconds = second if first is None or (second and format.spelling == MONTH_FIRST) else first
    return label if seconds is None else f"{format.value(seconds):%Y-%m}"


def first_rows_per_rule(firing: Firing, rows: Ints) -> list[tuple[int, int]]:
    """Return pairs of a rule and a row, in order, that include each rule's first few rows."""
    ordered = rows[firing.pattern_of_row[rows].argsort(kind="stable")]
    patterns = firing.pattern_of_row[ordered]
    is_early = np.ones(len(ordered), bool)
    is_early[LINES_PER_RULE:] = patterns[LINES_PER_RULE:] != patterns[:-LINES_PER_RULE]
    early = sorted(zip(ordered[is_early].tolist(), patterns[is_early].tolist(), strict=True))
    return [(position, row) for row, pattern in early for position in firing.fired(pattern)]


def cells_as_written(
    source: Source, chunk: Chunk, rows: list[int], names: Iterable[str]
) -> list[dict[str, str | None]]:
    """Return the text of some rows' cells, in those of the named columns that the source has."""
    records: list[dict[str, str | None]] = [{} for _ in rows]
    for name in names if rows else ():
        if (found := source.names.find(name)) is not None:
            cells = chunk.cells[source.position[found]].distinct()
            for record, code in zip(records, cells.codes[rows].tolist(), strict=True):
                record[name] = cells.texts[code]
    return records
