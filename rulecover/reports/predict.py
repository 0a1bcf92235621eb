"""Write each input row with what the model says of it: as CSV, JSON lines or a grid."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
lazy import pyarrow as pa

from rulecover.arrays import Ints
from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.model.outputs import Output, Outputs
from rulecover.model.residuals import spelled_amount
from rulecover.reading.cells import Cells, TextCells
from rulecover.reports.csv_output import csv_cell, escaped, join_rows, needs_no_escaping
from rulecover.reports.document import Grid
from rulecover.reports.terminal import MAX_RICH_CELLS, padded
from rulecover.table.formats.numbers import format_number
lazy from rulecover.reading.arrow_cells import spelled_numbers

MANY_NUMBERS = 5000
_json = json.JSONEncoder(ensure_ascii=False).encode
Figure = str | float | None


class PredictionWriter:
    def __init__(self, reader: ModelReader, rows: Iterable[RowBatch]) -> None:
        self._reader, self._rows, source = reader, rows, reader.source
        self._missing = "?" if source.verbatim else ""
        self._own = ["" if field.unnamed else field.name for field in source.fields]
        self._outputs, self._added = reader.model.outputs, reader.output_names()
        self._number: Callable[[float], str] = format_number if reader.model.is_numeric else str

    def csv(self, *, raw: bool) -> Iterator[bytes]:
        def escape(text: str | None) -> str:
            return self._missing if text is None else csv_cell(text, raw=raw)

        def cell(_: str, figure: Figure) -> str:
            return (
                escape(figure)
                if isinstance(figure, str)
                else ""
                if figure is None
                else self._number(figure)
            )

        header = ",".join(map(escape, self._own + self._added)).encode() + b"\n"
        for batch in self._rows:
            columns = [c if needs_no_escaping(c) else escaped(c, escape) for c in batch.chunk.cells]
            # The header waits for the first rows, so that an early error leaves no output.
            yield header + join_rows(
                [*columns, *self._added_cells(batch, cell, ",", "\n")], batch.table.size, ","
            )
            header = b""
        yield header

    def json_lines(self) -> Iterator[bytes]:
        def cell(name: str, figure: Figure) -> str:
            return starts[name] + (repr(figure) if isinstance(figure, float) else _json(figure))

        starts = {
            stem: f", {_json(name)}: "
            for stem, name in zip(self._outputs, self._added, strict=True)
        }

        keys = list(map(_json, self._reader.source.position))
        for batch in self._rows:
            parts: list[Cells | str] = ["{"]
            for key, cells in zip(keys, batch.chunk.cells, strict=True):
                key = ", " * (len(parts) > 1) + key
                if needs_no_escaping(cells):
                    parts += [f'{key}: "', cells, '"']
                else:
                    parts += [f"{key}: ", escaped(cells, _json)]
            yield join_rows([*parts, *self._added_cells(batch, cell, "", "}\n")], batch.table.size)

    def grids(self) -> Iterator[Grid | bytes]:
        """Yield a grid for each chunk of the input. A long one is already drawn as text."""

        def shown(figure: Figure) -> str:
            if not isinstance(figure, float):
                return _one_line(str(figure))
            return spelled_amount(figure, model.errors) if model.is_numeric else f"{figure:.3f}"

        model = self._reader.model

        titles = list(map(_one_line, self._own + self._added))
        words = ["reasons"] if model.is_numeric else ["prediction", "reasons"]
        alignment = "=" * len(self._own) + "".join(
            "=" if x in words else ">" for x in self._outputs
        )
        for batch in self._rows:
            columns = [
                cells.distinct().mapped(
                    lambda text: self._missing if text is None else _one_line(text)
                )
                for cells in batch.chunk.cells
            ]
            for figures, of_row in self._predict(batch).values():
                texts: list[str | None] = ["" if x is None else shown(x) for x in figures]
                columns.append(TextCells(texts, of_row))
            if batch.table.size * len(columns) > MAX_RICH_CELLS:
                yield _drawn(titles, alignment, columns)
            else:
                rows = zip(*(map(str, column.to_list()) for column in columns), strict=True)
                yield Grid(titles, alignment, list(rows))

    def arrow(self, *, with_cells: bool) -> tuple[Ints, Any, Any]:
        """Return the rows' line numbers, and as Arrow tables their own cells and the outputs."""
        lines, own, added = [np.zeros(0, int)], [], []
        for batch in self._rows:
            columns = [
                pa.array(
                    list(map(str, x)) if name == "rule" else x,
                    "double" if name in ("low", "high") else None,
                ).take(of_row)
                for name, (x, of_row) in self._predict(batch).items()
            ]
            added.append(pa.table(columns, self._added))
            texts = (cells.distinct() for cells in batch.chunk.cells if with_cells)
            cells = [pa.array(column.texts, "string").take(column.codes) for column in texts]
            own.append(pa.table(cells, list(self._reader.source.position)[: len(cells)]))
            lines.append(np.asarray(batch.chunk.lines))
        if not added:
            names = list(self._reader.source.position), self._added
            own, added = ([pa.table({name: [] for name in part})] for part in names)
        joined = partial(pa.concat_tables, promote_options="default")
        return np.concatenate(lines), joined(own), joined(added)

    def _predict(self, batch: RowBatch) -> Outputs:
        outputs = self._reader.model.predict(batch.firing, batch.table)
        for name in outputs.keys() & {"confidence", "probability"}:
            values, of_row = outputs[name]
            outputs[name] = Output([value and round(value, 6) for value in values], of_row)
        return outputs

    def _added_cells(
        self, batch: RowBatch, cell: Callable[[str, Figure], str], separator: str, ending: str
    ) -> list[Cells | str]:
        """Spell the outputs. Neighbours whose rows share values in the same way become one part."""
        parts: list[Cells | str] = []
        for _, group in groupby(self._predict(batch).items(), lambda item: id(item[1].of_row)):
            names, outputs = zip(*group, strict=True)
            end = ending * (names[-1] == self._outputs[-1])
            if not end and (numbers := _spelled_at_once(outputs)):
                for name, cells in zip(names, numbers, strict=True):
                    parts += [cells] if separator else [cell(name, 0.0).removesuffix("0.0"), cells]
                continue
            texts = [map(partial(cell, n), x.values) for n, x in zip(names, outputs, strict=True)]
            joined: list[str | None] = [
                separator.join(own) + end for own in zip(*texts, strict=True)
            ]
            parts.append(TextCells(joined, outputs[0].of_row))
        return parts


def _spelled_at_once(outputs: Sequence[Output]) -> Sequence[Cells]:
    """Spell outputs that are many numbers without visiting each. Other outputs give nothing."""
    if any(
        len(own.values) < MANY_NUMBERS or not isinstance(own.values[0], float) for own in outputs
    ):
        return []
    found = [spelled_numbers(np.array(own.values), own.of_row) for own in outputs]
    return [cells for cells in found if cells] * all(found)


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
