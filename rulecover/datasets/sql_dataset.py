"""Implement a dataset for a table in a database. Only a sample and some counts leave the engine.

Where SQL might misread a column, or is slow, as in SQLite, the rows are fetched and handled as
those of a file are.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.dataset import Dataset, Inspector, SampleDesign, Scan
from rulecover.datasets.engines.engine import HASHES
from rulecover.datasets.model_reader import ModelReader
from rulecover.datasets.relation import Relation, ordinals
from rulecover.datasets.roles import Roles
from rulecover.datasets.sampling import CERTAIN, Draw, Key, Strata, chances_of
from rulecover.datasets.selection import Selection
from rulecover.datasets.sql_counting import amounts_in_sql, count_in_sql
from rulecover.datasets.sql_profile import ColumnProfiler, aliased, total_of
from rulecover.datasets.streamed import (
    HEAD_ROWS,
    MAX_CELLS_TO_LOAD,
    MAX_STRATA,
    StratumSizes,
    StreamedDataset,
    amount_readers,
)
from rulecover.errors import InputError, UnsafeInSql, option
from rulecover.model.counts import Batch
from rulecover.model.model import RuleModel
from rulecover.reading.columns.conforming import ColumnReader, column_reader
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import BufferedRows, Source
from rulecover.sql.outputs import needs_steps, output_columns, rank_of
from rulecover.sql.predicates import Predicates
from rulecover.sql.steps import Steps
from rulecover.table.column import Column
from rulecover.table.table import Table

ROWS_TO_INSPECT = 25_000


class SqlDataset(StreamedDataset):
    def __init__(self, relation: Relation, reading: ReadOptions) -> None:
        super().__init__(relation, reading)
        self._relation = relation
        self._in_engine = self._samples_in_sql = relation.engine.computes_quickly

    def batches(self, readers: Sequence[ModelReader]) -> Iterator[Sequence[Batch]]:
        if not self._in_engine:
            return super().batches(readers)
        try:
            return iter([count_in_sql(self._relation, readers)])
        except UnsafeInSql as unsafe:
            readers[0].source.notes.append(str(unsafe))
            return super().batches(readers)

    def for_learning(self, design: SampleDesign) -> tuple[Dataset, Table]:
        # A table that is small enough to be searched whole is loaded in order, below.
        rows, columns = 0 if self._in_engine else self.size(), len(self._relation.types)
        if design.size(rows, columns) and rows * columns <= MAX_CELLS_TO_LOAD:
            return super().for_learning(design)
        return self._sampled_if_large(design)

    def load(self, ignored: Sequence[str] = (), needed: Collection[str] = ()) -> Table:
        return load_table(self._relation.in_order(), self.reading, ignored, needed)

    def size(self) -> int:
        query = f"SELECT COUNT(*) AS c0 FROM {self._relation.sql}"
        return int(self._relation.engine.rows(query, "Counting")[0][0])

    def median(self, scan: Scan, name: str) -> float | None:
        source = self._relation.share(ROWS_TO_INSPECT / scan.reader.rows).open(self.reading)
        source.needed = {source.names.require(name)}
        reader = column_reader(source, name, scan.model.tested[name], forgiving=True)
        cells = np.concatenate([[], *(reader.read(chunk).cells for chunk in source.chunks)])
        return None if np.isnan(cells).all() else float(np.nanmedian(cells))

    def selected(self, model: RuleModel, selection: Selection) -> Dataset:
        if not (selection.given() and self._in_engine):
            return self
        try:
            with self.apply(model) as reader:
                profiler = ColumnProfiler(
                    self._relation, reader.source, reader.columns, model.conditions
                )
        except UnsafeInSql:
            return self
        clause = self._selecting(model, selection, profiler.predicates(), spare_rows=1)
        return StreamedDataset(self._relation.with_clause(clause, is_long=True), self.reading)

    def _selecting(
        self, model: RuleModel, selection: Selection, predicates: Predicates, spare_rows: int = 0
    ) -> str:
        """Return the clauses that select what `Selection.batches` does."""
        dialect, clause = self._relation.dialect, ""
        if selection.flagged:
            prediction = output_columns(model, predicates, ["prediction"])["prediction"]
            clause = f"WHERE {prediction} = {dialect.string(str(selection.positive))}"
        if selection.top is None:
            return clause
        rank, rows = rank_of(model, predicates, selection.positive), int(selection.top) + spare_rows
        return f"{clause} ORDER BY {rank} DESC, {dialect.row_number} LIMIT {rows}"

    def predict_into(self, model: RuleModel, name: str, selection: Selection) -> list[str]:
        """Create a table with the selected rows and their predictions, and return the notes."""
        relation, dialect = self._relation, self._relation.dialect
        selection = selection.for_model(model, self.size)
        with self.apply(model) as reader:
            try:
                profiler = ColumnProfiler(relation, reader.source, reader.columns, model.conditions)
            except UnsafeInSql as unsafe:
                raise InputError(
                    f"the database cannot predict, as {unsafe.problem}; "
                    f"give it a type in {option('query')}"
                ) from None
            predicates, steps, own, source = profiler.predicates(), Steps(), "given.*", relation.sql
            clause = self._selecting(model, selection, predicates)
            if needs_steps(model, model.outputs):
                steps, own = (
                    Steps(dialect, required=True),
                    ", ".join(relation.cell(n).column for n in relation.types),
                )
                source, clause = f"(SELECT given.* FROM {source} {clause}) AS given", ""
            outputs = output_columns(model, predicates, model.outputs, steps)
            added = ", ".join(
                f"{outputs[stem]} AS {dialect.identifier(title)}"
                for stem, title in zip(model.outputs, reader.output_names(), strict=True)
            )
            table = ".".join(dialect.table(name))
            relation.engine.execute(
                f"CREATE TABLE {table} AS SELECT {own}, {added} "
                f"FROM {steps.around(source, 'given')} {clause}",
                "Scoring",
            )
        list(profiler.columns())  # The readers note new labels as these pass through them.
        unseen = [f"not seen in training: {phrase}" for phrase in reader.unseen_labels()[:5]]
        return [*reader.notes(), *unseen, f"created the table {name}"]

    def _inspect_some_rows(self, counted: ModelReader, inspect: Inspector) -> None:
        source = self._relation.share(ROWS_TO_INSPECT / counted.rows).open(self.reading)
        reader = ModelReader(counted.model, source, labelled=True)
        reader.classes[:] = counted.classes
        for batch in reader:
            inspect(reader, batch)

    def _head(self, roles: Roles) -> Data:
        is_column = roles.target in (None, *self._relation.types)
        return self._relation.head(1 if is_column else HEAD_ROWS)

    def _stratum_sizes(self, strata: Strata, roles: Roles) -> StratumSizes:
        if self._samples_in_sql:
            try:
                keys, amount = self._keys(strata), self._amount(roles)
            except UnsafeInSql:
                self._samples_in_sql = False
        if not self._samples_in_sql:
            return super()._stratum_sizes(strata, roles)
        rows = self._relation.engine.rows(
            f"SELECT {aliased([*keys, 'COUNT(*)', total_of(amount)])} FROM {self._relation.sql} "
            f"GROUP BY {ordinals(len(keys))} LIMIT {MAX_STRATA + 1}",
            "Counting classes",
        )
        return {row[:-2]: (int(row[-2]), float(row[-1])) for row in rows}

    def _draw(
        self, strata: Strata, roles: Roles, rates: Mapping[Key, float], *, by_copies: bool
    ) -> tuple[BufferedRows, Draw]:
        if not self._samples_in_sql:
            return super()._draw(strata, roles, rates, by_copies=by_copies)
        relation, width = self._relation, len(self._relation.types)
        query = self._draw_query(
            self._keys(strata), self._amount(roles), rates, by_copies=by_copies
        )
        batches = list(relation.engine.batches(query, "Sampling"))
        own, copies, amounts = (
            np.array([cell for batch in batches for cell in batch.column(at).to_pylist()], float)
            for at in (1, width + 2, width + 3)
        )
        rows = (batch.select(range(2, width + 2)) for batch in batches)
        source = relation.source_of(rows, self.reading)
        source.line_word, own = "sampled row", own.astype(np.intp)
        chances = chances_of(
            amounts * (copies if by_copies else 1), np.array([*rates.values()])[own]
        )
        drawn = Draw(np.arange(len(own)), own, copies, amounts, chances)
        return BufferedRows(source, list(source.chunks)), drawn

    def _draw_query(
        self, keys: list[str], amount: str, rates: Mapping[Key, float], *, by_copies: bool
    ) -> str:
        """Select each drawn row's hash, stratum, cells, copies and amount."""
        relation, values = self._relation, self._relation.values()
        # A stratum that is taken whole has a floor above every hash.
        cutoffs = ", ".join(
            f"({at}, {rate * HASHES:.17e}, {HASHES * (rate >= CERTAIN)}, "
            f"{', '.join(map(relation.dialect.string, key))})"
            for at, (key, rate) in enumerate(rates.items())
        )
        key_names = ", ".join(f"k{at}" for at in range(len(keys)))
        columns = ", ".join(f"c{at}" for at in range(len(values)))
        cutoff, grouping = "cutoff * amount + least_cutoff", ordinals(len(values) + 2)
        return (
            f"WITH rulecover_strata (stratum, cutoff, least_cutoff, {key_names}) AS (VALUES "
            f"{cutoffs}) "
            f"SELECT row_hash, stratum, {columns}, COUNT(*) AS copies, MAX(amount) AS each_amount "
            f"FROM (SELECT {aliased(values)}, {aliased(keys, 'k')}, {amount} AS amount, "
            f"{relation.engine.hashed(values)} AS row_hash FROM {relation.sql}) AS hashed "
            f"JOIN rulecover_strata USING ({key_names}) "
            + ("" if by_copies else f"WHERE row_hash < {cutoff} ")
            + f"GROUP BY {grouping} "
            + (f"HAVING row_hash < MAX({cutoff}) * COUNT(*) " if by_copies else "")
            + f"ORDER BY {grouping}"
        )

    def _column_parts(
        self, source: Source, readers: dict[str, ColumnReader], counter: ColumnReader | None
    ) -> Iterator[tuple[Column, Floats | None]]:
        if not self._in_engine:
            return super()._column_parts(source, readers, counter)
        try:
            profiler = ColumnProfiler(self._relation, source, readers)
            return iter(list(profiler.columns(profiler.value(counter.name) if counter else "1")))
        except UnsafeInSql as unsafe:
            source.notes.append(str(unsafe))
            return super()._column_parts(source, readers, counter)

    def _keys(self, strata: Strata) -> list[str]:
        """Return the strata's keys as SQL text. None is a constant, which GROUP BY refuses."""
        relation = self._relation
        text = relation.cell(strata.column or next(iter(relation.types))).text
        keys = [f"COALESCE({text if strata.column else f'SUBSTR({text}, 1, 0)'}, '')"]
        for model in strata.models:
            reader = ModelReader(model, relation.open(self.reading))
            profiler = ColumnProfiler(relation, reader.source, reader.columns, model.conditions)
            keys += (
                [output_columns(model, profiler.predicates(), ["prediction"])["prediction"]]
                if model.rules
                else []
            )
        return keys

    def _amount(self, roles: Roles) -> str:
        """Return a row's count times its weight, in SQL."""
        source = self._relation.open(self.reading)
        return (
            " * ".join(
                amounts_in_sql(self._relation, source, amount_readers(source, roles)).values()
            )
            or "1"
        )
