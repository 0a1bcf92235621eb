"""Select the rows that `predict` writes: those that are flagged, or the highest few."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.errors import InputError, option, plural, quoted, suggestion
from rulecover.model.model import RuleModel
from rulecover.options import Options, declare, refuse_unused
from rulecover.reading.cells import TextCells
from rulecover.reading.source import Chunk


@dataclass(frozen=True)
class Selection(Options):
    """Which rows to write."""

    top: float | None = declare(
        float, "Only the highest N rows, or this share of them if below 1.", "N", span=(1e-12, 1e15)
    )
    flagged: bool = declare(bool, "Only the rows that are predicted positive.")
    positive: str | None = declare(str, "The class that those two look for.", "CLASS")

    @property
    def is_share(self) -> bool:
        """Whether the rows must first be counted."""
        return self.top is not None and self.top < 1

    def for_model(self, model: RuleModel, count_rows: Callable[[], int]) -> Selection:
        """Return the same selection, with its class named and any share turned into rows."""
        top, positive = self.top, model.positive
        if top is None and not self.flagged:
            if self.positive is not None:
                raise InputError(
                    f"{option('positive')} needs {option('top')} or {option('flagged', True)}"
                )
            return self
        if self.flagged and len(model.classes) != 2:
            raise InputError(f"{option('flagged', True)} needs a model of two classes")
        if model.is_numeric:
            refuse_unused({"positive": self.positive}, "a numeric target, which has no classes")
        elif self.positive is not None:
            positive = replace(model.target.format, labels=model.classes).read(self.positive)
            if positive not in model.classes:
                raise InputError(
                    f"no class {quoted(self.positive)}; {suggestion(self.positive, model.classes)}"
                )
        elif top is not None and "probability" not in model.outputs:
            raise InputError(f"{option('top')} on a model of classes needs {option('positive')}")
        if top is not None and top >= 1 and top % 1:
            raise InputError(f"{option('top')} takes a whole number of rows, or a share below 1")
        if top is not None and top < 1:
            top = max(1, math.floor(top * count_rows() + 0.5))
        return Selection(top, self.flagged, positive)

    def ranks(self, model: RuleModel, batch: RowBatch) -> Floats:
        """Return how high each row stands: by its value, or by its chance of being of the class."""
        if model.is_numeric:
            return model.values(batch.firing, batch.table)
        return model.aggregation.ranks(
            model.with_default, model.target, batch.firing, str(self.positive)
        )

    def batches(self, reader: ModelReader) -> Iterator[RowBatch]:
        batches: Iterator[RowBatch] = iter(reader)
        if self.flagged:
            code = reader.model.classes.index(str(self.positive))
            parts = (
                _part(b, np.flatnonzero(reader.model.predicted_codes(b.firing) == code))
                for b in batches
            )
            batches = (part for part in parts if part.table.size)
        return batches if self.top is None else self._highest(reader, batches, int(self.top))

    def _highest(
        self, reader: ModelReader, batches: Iterator[RowBatch], most: int
    ) -> Iterator[RowBatch]:
        """Yield the highest rows in order. Beyond one batch, at most twice as many are held."""
        chunks: list[Chunk] = []
        ranks, floor = np.zeros(0), -math.inf
        # One more is kept, since it shows whether the cut falls inside a tie.
        for batch in batches:
            own = self.ranks(reader.model, batch)
            if len(rows := _best(own, most + 1, floor)):
                chunks.append(batch.chunk.take(rows))
                ranks = np.concatenate([ranks, own[rows]])
            if len(ranks) > 2 * most:
                rows = _best(ranks, most + 1, -math.inf)
                chunks, ranks = [_joined(chunks).take(rows)], ranks[rows]
                floor = ranks[-1]
        rows = _best(ranks, most + 1, -math.inf)
        if len(rows) > most and ranks[rows[-1]] == ranks[rows[-2]]:
            tied = plural(int((ranks[rows[:-1]] == ranks[rows[-1]]).sum()), "row")
            reader.source.notes.append(
                f"the cut falls inside a tie: the last {tied} came first in the input, "
                "but others rank as high"
            )
        if chunks:
            yield ModelReader(reader.model, reader.source).read(_joined(chunks).take(rows[:most]))


def _best(ranks: Floats, most: int, floor: float) -> Ints:
    """Return the places of the highest ranks above a floor, in order. Ties keep their order."""
    rows = np.flatnonzero(ranks > floor)
    return rows[(-ranks[rows]).argsort(kind="stable")[:most]]


def _part(batch: RowBatch, rows: Ints) -> RowBatch:
    return RowBatch(
        batch.firing.take(rows), chunk=batch.chunk.take(rows), table=batch.table.take(rows)
    )


def _joined(chunks: Sequence[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    columns = zip(*(chunk.cells for chunk in chunks), strict=True)
    cells = [TextCells.joined([piece.distinct() for piece in pieces]) for pieces in columns]
    return Chunk(cells, np.concatenate([chunk.lines for chunk in chunks]))
