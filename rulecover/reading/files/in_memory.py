"""A table that is already in memory, offered as a source so that a model can be applied to it."""

from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Floats
from rulecover.reading.cells.text import Cells, TextCells
from rulecover.reading.source import Chunk, Field, ReadOptions, Source
from rulecover.table.formats.dates import format_date, to_moment
from rulecover.table.table import MISSING, Column, Table


def open_table(table: Table, options: ReadOptions) -> Source:
    fields = [Field(c.name, None if c.kind == "nominal" else c.kind) for c in table.columns]
    cells: list[Cells] = [_ColumnCells(column) for column in table.columns]
    chunk = Chunk(cells, range(1, table.size + 1), table.weights)
    return Source(table.name, fields, options, [], iter([chunk]), line_word="row")


@dataclass(frozen=True)
class _ColumnCells:
    column: Column

    def distinct(self) -> TextCells:
        column = self.column if self.column.kind == "nominal" else self.column.as_nominal()
        texts: list[str | None] = [*column.labels]
        if self.column.kind == "date":
            texts = [format_date(to_moment(float(seconds))) for seconds in column.labels]
        codes = np.where(column.cells == MISSING, len(texts), column.cells)
        return TextCells([*texts, None], codes)

    def numbers(self) -> Floats | None:
        return None if self.column.kind == "nominal" else self.column.cells

    def holds_only(self, characters: bytes) -> bool:
        return False
