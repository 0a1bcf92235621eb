"""Ask the engine what some columns hold, and so read them in SQL just as `predict` would."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import batched, islice
from typing import Any

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.relation import Relation
from rulecover.errors import UnsafeInSql
from rulecover.model.conditions import Condition
from rulecover.model.counts import Binned, bin_edges
from rulecover.model.distributions import QUANTILES, is_watched
from rulecover.model.model import RuleModel
from rulecover.reading.cells import TextCells
from rulecover.reading.columns.conforming import ColumnReader, LabelReader, QuantityReader
from rulecover.reading.source import Chunk, Source
from rulecover.sql.dialects import SqlColumn
from rulecover.sql.labels import ListedLabelColumn
from rulecover.sql.predicates import AbsentColumn, ColumnInSql, Predicates, values_named
from rulecover.sql.quantities import QuantityColumn, TypedQuantityColumn
from rulecover.table.column import Column
from rulecover.table.formats.dates import read_date
from rulecover.table.formats.numbers import shortest_float32

MAX_TEXTS = 1_000_000
COLUMNS_AT_ONCE = 60
BINNED_AT_ONCE = 20
"""Each bin is a column of the result, and PostgreSQL allows 1,664 of those."""
FIRST_ROWS = 200_000
Texts = dict[str | None, float]


class ColumnProfiler:
    def __init__(
        self,
        relation: Relation,
        source: Source,
        readers: Mapping[str, ColumnReader],
        conditions: Iterable[Condition] = (),
    ) -> None:
        """Profile the readers' columns. A column that has no reader is missing in every row."""
        self._source, self._relation, self._readers = source, relation, readers
        self._named = values_named(conditions)
        self._labels = {n: r for n, r in readers.items() if isinstance(r, LabelReader)}
        self._numbers = {n: r for n, r in readers.items() if isinstance(r, QuantityReader)}
        own = map(source.names.require, self._labels)
        relation.texts |= self._texts([name for name in own if name not in relation.texts], "1")
        self._with_nan: set[str] = set()
        self._spans = self._measure("1")
        self._with_nan = {
            name for name, span in self._spans.items() if math.isnan(span[2]) and span[0]
        }
        if self._with_nan:
            self._spans = self._measure("1")

    def predicates(self) -> Predicates:
        names = dict.fromkeys([*self._named, *self._readers])
        return Predicates(
            self._relation.dialect, {n: (self.cell(n), self._in_sql(n)) for n in names}
        )

    def cell(self, name: str) -> SqlColumn:
        return self._relation.cell(self._source.names.find(name) if name in self._readers else None)

    def value(self, name: str) -> str:
        """Return the value of a column of quantities, in SQL."""
        reader = self._in_sql(name)
        assert isinstance(reader, QuantityColumn)
        return reader.value

    def texts(self, name: str) -> Texts:
        return self._relation.texts[self._source.names.require(name)]

    def chunk(self, texts: Sequence[str | None], counts: Floats | None = None) -> Chunk:
        """Return some texts as a chunk that the reader of any one column can take."""
        return Chunk([TextCells.of(texts)] * len(self._source.fields), range(len(texts)), counts)

    def columns(self, amount: str = "1") -> Iterator[tuple[Column, Floats]]:
        """Yield each column as a few cells with their counts, where a row counts for `amount`.

        A column of quantities has only its least value, its greatest, and a missing one.
        """
        own = {name: self._source.names.require(name) for name in self._labels}
        texts = (
            self._relation.texts if amount == "1" else self._texts(list(set(own.values())), amount)
        )
        for name, reader in self._labels.items():
            counts = np.array(list(texts[own[name]].values()))
            yield reader.read(self.chunk(list(texts[own[name]]), counts)), counts
        for name, (known, low, high, missing) in (
            self._spans if amount == "1" else self._measure(amount)
        ).items():
            cells = np.array([low, high, np.nan])
            yield Column(name, self._numbers[name].format, cells), np.array([known, 0, missing])

    def binned(self, model: RuleModel, amount: str, rows: int) -> dict[str, Binned]:
        """Count each column of quantities in the model's bins, or in bins for its first rows."""
        relation, found = self._relation, {}
        for name, reader in self._numbers.items():
            if not is_watched(reader.format):
                continue
            edges = bin_edges(model, name, partial(self._quantiles, name, amount))
            column, value = self._in_sql(name), self.value(name)
            assert isinstance(column, QuantityColumn)
            limits = [column.literal(reader.format.value(edge)) for edge in edges]
            tests = [*(f"{value} <= {limit}" for limit in limits), f"{value} IS NOT NULL"]
            found[name] = edges, [total_of(amount, where=test) for test in tests]
        # Running totals need one scan for many columns, where GROUP BY needs one for each.
        clause, binned = relation.engine.sampling_clause(rows), {}
        for some in batched(found.items(), BINNED_AT_ONCE, strict=False):
            parts = aliased(part for _, (_, own) in some for part in own)
            (row,) = relation.engine.rows(f"SELECT {parts} FROM {relation.sql} {clause}", "Binning")
            totals = (float(total or 0) for total in row)
            for name, (edges, own) in some:
                binned[name] = edges, np.diff([0, *islice(totals, len(own))])
        return binned

    def _quantiles(self, name: str, amount: str) -> list[float]:
        """Return what `quantiles_of` would for the first rows."""
        relation, value = self._relation, self.value(name)
        cells = (
            f"SELECT {value} AS v, {amount} AS n FROM {relation.sql} "
            f"WHERE {value} > -1e300 AND {value} < 1e300 AND {amount} > 0 LIMIT {FIRST_ROWS}"
        )
        ranked = (
            "SELECT v, SUM(n) OVER (ORDER BY v) AS below, SUM(n) OVER () AS total "
            f"FROM ({cells}) AS cells"
        )
        least = (
            f"MIN(CASE WHEN below >= {share} * total - 1e-6 THEN v END)" for share in QUANTILES
        )
        (row,) = relation.engine.rows(
            f"SELECT {aliased(least)} FROM ({ranked}) AS ranked", "Binning"
        )
        values = [float(cell) for cell in row if cell is not None]
        is_short = relation.types[self._source.names.require(name)].kind == "float32"
        return list(map(shortest_float32, values)) if is_short else values

    def _in_sql(self, name: str) -> ColumnInSql:
        cell = self.cell(name)
        if name in self._labels:
            read = self._labels[name].format.read
            return ListedLabelColumn(
                cell, {text: read(text) for text in self.texts(name) if text is not None}
            )
        if name not in self._numbers:
            return AbsentColumn()
        format, options = self._numbers[name].format, self._source.options
        kind = self._relation.types[self._source.names.require(name)].kind
        if kind in {"date": ("date",), "numeric": ("exact", "double", "float32")}.get(
            format.kind, ()
        ):
            return TypedQuantityColumn(
                cell, format, float32=kind == "float32", has_nan=name in self._with_nan
            )
        if options.decimal == "," or options.date_format:
            raise UnsafeInSql(name)
        return QuantityColumn(
            cell, format, [x for x in self._named.get(name, ()) if not isinstance(x, str)]
        )

    def _texts(self, names: list[str], amount: str) -> dict[str, Texts]:
        relation, found = self._relation, {name: dict[str | None, float]() for name in names}
        for some in batched(names, COLUMNS_AT_ONCE, strict=False):
            query = f"{_grouped(relation, some, amount)} LIMIT {MAX_TEXTS}"
            if len(rows := relation.engine.rows(query, "Listing labels")) == MAX_TEXTS:
                places = [int(row[0]) for row in rows]
                raise UnsafeInSql(some[np.bincount(places).argmax()], "has very many labels")
            for at, text, total in sorted(rows, key=lambda row: row[1] or ""):
                found[some[int(at)]][text] = float(total or 0)
        return found

    def _measure(self, amount: str) -> dict[str, tuple[float, float, float, float]]:
        """Return each quantity's known rows, least and greatest value, and missing rows."""
        spans = {}
        for name, figures in self._aggregates(amount):
            rows, known, low, high, unsafe_cases = figures
            if unsafe_cases and float(unsafe_cases):
                raise UnsafeInSql(name)
            is_date = self._numbers[name].format.kind == "date"
            ends: Iterator[float] = (_as_cell(end, is_date) for end in (low, high))
            if self._relation.types[self._source.names.require(name)].kind == "float32":
                ends = map(shortest_float32, ends)
            spans[name] = (
                float(known or 0),
                next(ends),
                next(ends),
                float(rows or 0) - float(known or 0),
            )
        return spans

    def _aggregates(self, amount: str) -> Iterator[tuple[str, Sequence[Any]]]:
        relation = self._relation
        for some in batched(self._numbers, COLUMNS_AT_ONCE, strict=False):
            parts = [total_of(amount)]
            for name in some:
                value, unsafe = self.value(name), self._in_sql(name).unsafe
                value = f"CASE WHEN {unsafe} THEN NULL ELSE {value} END" if unsafe else value
                known = (
                    f"COUNT({value})"
                    if amount == "1"
                    else total_of(amount, where=f"{value} IS NOT NULL")
                )
                unsafe_cases = total_of("1", where=unsafe) if unsafe else "0"
                ends = [f"MIN({value})", f"MAX({value})"]
                if self._numbers[name].format.kind == "date" and relation.dialect.has_infinity:
                    ends = [f"CAST({end} AS TEXT)" for end in ends]  # Python has no such date.
                parts += [known, *ends, unsafe_cases]
            ((rows, *figures),) = relation.engine.rows(
                f"SELECT {aliased(parts)} FROM {relation.sql}", "Measuring"
            )
            yield from (
                (name, (rows, *figures[4 * at : 4 * at + 4])) for at, name in enumerate(some)
            )


def total_of(amount: str, where: str | None = None) -> str:
    """Return the aggregate that counts rows, of which each counts for `amount`."""
    if where:  # DuckDB is slow with many FILTER clauses.
        return f"{'COUNT' if amount == '1' else 'SUM'}(CASE WHEN {where} THEN {amount} END)"
    return "COUNT(*)" if amount == "1" else f"SUM({amount})"


def aliased(values: Iterable[str], stem: str = "c") -> str:
    return ", ".join(f"{value} AS {stem}{at}" for at, value in enumerate(values))


def _grouped(relation: Relation, names: Sequence[str], amount: str) -> str:
    """Return a query for each column's position, its distinct texts, and their rows."""
    texts = list(map(relation.label_text, names))
    if not relation.engine.has_grouping_sets or len(names) == 1:
        parts = (
            f"SELECT {aliased([str(at), text, total_of(amount)])} FROM {relation.sql} GROUP BY 2"
            for at, text in enumerate(texts)
        )
        return " UNION ALL ".join(parts)
    own = [f"c{at}" for at in range(len(names))]
    place = " ".join(f"WHEN GROUPING({column}) = 0 THEN {at}" for at, column in enumerate(own))
    return (
        f"SELECT CASE {place} END AS place, COALESCE({', '.join(own)}) AS label, "
        "SUM(amount) AS total "
        f"FROM (SELECT {aliased(texts)}, {amount} AS amount FROM {relation.sql}) AS texts "
        f"GROUP BY GROUPING SETS ({', '.join(f'({column})' for column in own)})"
    )


def _as_cell(value: Any, is_date: bool) -> float:
    if value is None:
        return math.nan
    if not is_date:
        return float(value)
    if isinstance(value, float):  # SQLite's Julian day.
        return round((value - 2440587.5) * 86400, 3)
    return math.nan if (seconds := read_date(str(value)).first) is None else seconds
