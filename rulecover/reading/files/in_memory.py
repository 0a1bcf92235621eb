"""Offer a table that is already in memory as a source, so that a model can be applied to it."""

from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError
from rulecover.reading.cells import Cells, TextCells
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Chunk, Field, Source
from rulecover.table.column import MISSING, Column
from rulecover.table.table import Table


def open_table(table: Table, options: ReadOptions) -> Source:
    refuse_late_options(table, options)
    fields = [Field(c.name, None if c.kind == "nominal" else c.kind) for c in table.columns]
    cells: list[Cells] = [_ColumnCells(column) for column in table.columns]
    chunk = Chunk(cells, range(1, table.size + 1), table.counts)
    return Source(table.name, fields, options, [], iter([chunk]), line_word="row")


def refuse_late_options(table: Table, options: ReadOptions) -> None:
    for name, value in options.given().items():
        if table.read_with.get(name) != value:
            raise InputError(
                f"{name}= comes too late: {table.name} has been read already; give it to read()"
            )


@dataclass(frozen=True)
class _ColumnCells:
    column: Column

    def distinct(self) -> TextCells:
        column = self.column.as_nominal()
        codes = np.where(column.cells == MISSING, len(column.labels), column.cells)
        return TextCells([*column.labels, None], codes)

    def take(self, rows: Ints) -> _ColumnCells:
        return replace(self, column=self.column.take(rows))

    def numbers(self) -> Floats | None:
        return None if self.column.kind == "nominal" else self.column.cells

    def offsets(self) -> Floats | None:
        return self.column.offsets

    def points(self) -> tuple[int, int]:
        return 0, 0

    def holds_only(self, characters: bytes) -> bool:
        return False
