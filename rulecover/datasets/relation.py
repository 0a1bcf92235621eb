"""Offer one table or query of an engine, with its columns as SQL and its rows as a source."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace

import pyarrow as pa
import sqlglot

from rulecover.datasets.engines.engine import HASHES, Engine
from rulecover.errors import InputError, UnsafeInSql, option
from rulecover.reading.files.arrow import source_of_batches
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import RowProvider, Source
from rulecover.sql.dialects import SqlColumn


class Relation(RowProvider):
    def __init__(self, engine: Engine, table: str | None, query: str | None) -> None:
        self.engine, self.dialect = engine, engine.dialect
        if (table is None) == (query is None):
            raise InputError(f"{engine.name}: give either {option('table')} or {option('query')}")
        inner = (
            ".".join(self.dialect.table(table or "")) if query is None else self._subquery(query)
        )
        self.sql = f"{inner} AS given"
        self.name = engine.name if engine.own_table else f"{table or 'the query'} in {engine.name}"
        schema, types = engine.columns(f"SELECT * FROM {self.sql}")
        self.types = dict(zip(schema.names, types, strict=True))
        self._schema = pa.schema(
            (column.name, pa.string() if own.kind == "other" else column.type)
            for column, own in zip(schema, types, strict=True)
        )
        self.texts: dict[str, dict[str | None, float]] = {}
        """For the columns that have been profiled, each text and its rows."""
        self._clause, self._is_long = "", True

    def cell(self, name: str | None) -> SqlColumn:
        """Return a column as SQL. None stands for a column that the table lacks."""
        return SqlColumn(
            self.dialect, "NULL" if name is None else f"given.{self.dialect.identifier(name)}"
        )

    def label_text(self, name: str) -> str:
        if self.types[name].kind == "date":  # Each engine spells a moment in its own way.
            raise UnsafeInSql(name)
        return self.cell(name).text

    def values(self) -> list[str]:
        """Return every column as SQL, in a type that the reader knows."""
        cells = ((self.cell(name), own.kind) for name, own in self.types.items())
        return [cell.text if kind == "other" else cell.column for cell, kind in cells]

    def in_order(self) -> Relation:
        """Sort the rows, so that a small table is the same however it is stored."""
        return self.with_clause(f"ORDER BY {ordinals(len(self.types))}")

    def head(self, rows: int) -> Relation:
        return self.with_clause(f"LIMIT {rows}")

    def share(self, share: float) -> Relation:
        if share >= 1:
            return self.with_clause("")
        return self.with_clause(
            f"WHERE {self.engine.hashed(self.values())} < {int(share * HASHES)}"
        )

    def open(self, options: ReadOptions) -> Source:
        def batches() -> Iterator[pa.RecordBatch]:
            needed = self.types if source.needed is None else source.needed
            pairs = enumerate(zip(self.types, self.values(), strict=True))
            fetched = {at: value for at, (name, value) in pairs if name in needed or not at}
            columns = ", ".join(f"{value} AS c{at}" for at, value in fetched.items())
            query = f"SELECT {columns} FROM {self.sql} {self._clause}"
            # A column that is not needed is never read, so the first can stand in for it.
            places = [
                list(fetched).index(at) if at in fetched else 0 for at in range(len(self.types))
            ]
            for batch in self.engine.batches(query, "Reading", is_long=self._is_long):
                yield batch.select(places)

        source = self.source_of(batches(), options)
        source.in_database = True
        return source

    def source_of(self, batches: Iterable[pa.RecordBatch], options: ReadOptions) -> Source:
        """Return some rows that have all these columns as a source."""
        source = source_of_batches(self.name, self._schema, batches, options)
        for at, field in enumerate(source.fields):
            if order := list((own := self.types[field.name]).order):
                source.fields[at] = replace(field, kind="nominal", order=order)
            elif own.is_instant:
                source.fields[at] = replace(field, has_lost_zone=True)
        return source

    def with_clause(self, clause: str, *, is_long: bool = False) -> Relation:
        """Filter or sort the rows. If it `is_long`, the result may be more than memory holds."""
        other = copy(self)
        other._clause, other._is_long = clause, is_long
        return other

    def _subquery(self, query: str) -> str:
        """Put a query in brackets, where a single statement can only read."""
        try:
            tokens = sqlglot.tokenize(query, self.dialect.name)
        except sqlglot.errors.TokenError:
            raise InputError(
                f"{option('query')} has a quote or a comment that does not end"
            ) from None
        while tokens and tokens[-1].token_type == sqlglot.TokenType.SEMICOLON:
            query = query[: tokens.pop().start]
        if any(token.token_type == sqlglot.TokenType.SEMICOLON for token in tokens):
            raise InputError(f"{option('query')} takes one SELECT, not several statements")
        return f"(\n{query}\n)"


def ordinals(count: int) -> str:
    return ", ".join(map(str, range(1, count + 1)))
