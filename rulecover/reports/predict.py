"""Write each input row with what the model says of it: as CSV, JSON lines or a grid."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from rulecover.arrays import Ints
from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.model.model import Case
from rulecover.reading.cells import Cells, TextCells
from rulecover.reports.csv_output import csv_cell, escaped, join_rows, needs_no_escaping
from rulecover.reports.document import Grid
from rulecover.reports.terminal import MAX_RICH_CELLS, padded

_json = json.JSONEncoder(ensure_ascii=False).encode
Figure = str | float | None


class PredictionWriter:
    def __init__(self, reader: ModelReader, rows: Iterable[RowBatch]) -> None:
        self._reader, self._rows, source = reader, rows, reader.source
        self._missing = "?" if source.verbatim else ""
        self._own = ["" if field.unnamed else field.name for field in source.fields]
        self._outputs, self._added = reader.model.outputs, reader.output_names()

    def csv(self, *, raw: bool) -> Iterator[bytes]:
        def escape(text: str | None) -> str:
            return self._missing if text is None else csv_cell(text, raw=raw)

        def ending(figures: list[Figure]) -> str:
            return (
                ",".join(
                    escape(x) if isinstance(x, str) else "" if x is None else str(x)
                    for x in figures
                )
                + "\n"
            )

        header = ",".join(map(escape, self._own + self._added)).encode() + b"\n"
        for batch, endings in self._batches(ending):
            columns = [c if needs_no_escaping(c) else escaped(c, escape) for c in batch.chunk.cells]
            # The header waits for the first rows, so that an early error leaves no output.
            yield header + join_rows([*columns, endings], batch.table.size, ",")
            header = b""
        yield header

    def json_lines(self) -> Iterator[bytes]:
        def ending(figures: list[Figure]) -> str:
            return _json(dict(zip(self._added, figures, strict=True)))[1:] + "\n"

        keys = list(map(_json, self._reader.source.position))
        for batch, endings in self._batches(ending):
            parts: list[Cells | str] = ["{"]
            for key, cells in zip(keys, batch.chunk.cells, strict=True):
                if needs_no_escaping(cells):
                    parts += [f'{key}: "', cells, '", ']
                else:
                    parts += [f"{key}: ", escaped(cells, _json), ", "]
            yield join_rows([*parts, endings], batch.table.size)

    def grids(self) -> Iterator[Grid | bytes]:
        """Yield a grid for each chunk of the input. A long one is already drawn as text."""

        def shown(figure: Figure) -> str:
            return f"{figure:.3f}" if isinstance(figure, float) else _one_line(str(figure))

        titles = list(map(_one_line, self._own + self._added))
        alignment = "=" * (len(self._own) + 1) + "".join(
            "=" if name == "reasons" else ">" for name in self._reader.model.outputs[1:]
        )
        for batch in self._rows:
            patterns, pattern_of_row = self._reader.model.cases(batch.table, batch.firing)
            columns = [
                cells.distinct().mapped(
                    lambda text: self._missing if text is None else _one_line(text)
                )
                for cells in batch.chunk.cells
            ]
            for figures in zip(*map(self._figures, patterns), strict=True):
                texts: list[str | None] = ["" if x is None else shown(x) for x in figures]
                columns.append(TextCells(texts, pattern_of_row))
            if batch.table.size * len(columns) > MAX_RICH_CELLS:
                yield _drawn(titles, alignment, columns)
            else:
                rows = zip(*(map(str, column.to_list()) for column in columns), strict=True)
                yield Grid(titles, alignment, list(rows))

    def arrow(self, *, with_cells: bool) -> tuple[Ints, Any, Any]:
        """Return the rows' line numbers, and as Arrow tables their own cells and the outputs."""
        import pyarrow as pa

        lines, own, added = [np.zeros(0, int)], [], []
        for batch in self._rows:
            cases, case_of_row = self._reader.model.cases(batch.table, batch.firing)
            figures = zip(self._outputs, zip(*map(self._figures, cases), strict=True), strict=True)
            columns = [pa.array(list(map(str, x)) if name == "rule" else x) for name, x in figures]
            added.append(pa.table(columns, self._added).take(case_of_row))
            texts = (cells.distinct() for cells in batch.chunk.cells if with_cells)
            cells = [pa.array(column.texts, "string").take(column.codes) for column in texts]
            own.append(pa.table(cells, list(self._reader.source.position)[: len(cells)]))
            lines.append(np.asarray(batch.chunk.lines))
        if not added:
            names = list(self._reader.source.position), self._added
            own, added = ([pa.table({name: [] for name in part})] for part in names)
        joined = partial(pa.concat_tables, promote_options="default")
        return np.concatenate(lines), joined(own), joined(added)

    def _batches(
        self, ending: Callable[[list[Figure]], str]
    ) -> Iterator[tuple[RowBatch, TextCells]]:
        ending_of = lru_cache(100_000)(lambda case: ending(self._figures(case)))
        for batch in self._rows:
            patterns, pattern_of_row = self._reader.model.cases(batch.table, batch.firing)
            yield batch, TextCells(list(map(ending_of, patterns)), pattern_of_row)

    def _figures(self, case: Case) -> list[Figure]:
        prediction = self._reader.model.predict(*case)
        figures = (getattr(prediction, name) for name in self._outputs)
        return [round(figure, 6) if isinstance(figure, float) else figure for figure in figures]


def _drawn(titles: list[str], alignment: str, columns: list[TextCells]) -> bytes:
    """Draw a long grid quickly, by padding each distinct text once and joining rows as for CSV."""
    heads, parts = [], []
    for title, side, column in zip(titles, alignment, columns, strict=True):
        wide, line = padded([title, *map(str, column.texts)], side)
        if column is columns[-1]:
            wide = {text: cell.rstrip() + "\n" for text, cell in wide.items()}
        heads.append((wide[title], line))
        parts.append(TextCells([wide[str(text)] for text in column.texts], column.codes))
    head = "".join(map("  ".join, zip(*heads, strict=True))) + "\n"
    return head.encode() + join_rows(parts, len(columns[0].codes), "  ")


def _one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]
