"""Columns that the engine has been asked about, so that a query need not guess at their cells."""

import math
from collections.abc import Mapping, Sequence

from rulecover.sql.cell import Cell
from rulecover.sql.quantities import QuantityCell
from rulecover.table.formats.numbers import as_float32, narrowed
from rulecover.table.formats.quantities import Quantity, QuantityFormat


class ListedLabels:
    """`meanings` has every text in the column, with its label, or None if it is a gap."""

    doubt = ""

    def __init__(self, cell: Cell, meanings: Mapping[str, str | None]) -> None:
        self._cell, self._meanings = cell, meanings

    def is_gap(self) -> str:
        return self.is_among([None])

    def is_among(self, labels: Sequence[str | None]) -> str:
        wanted = set(labels)
        texts = (text for text, label in self._meanings.items() if label in wanted)
        return self._cell.among(self._cell.text, texts)


class TypedQuantity(QuantityCell):
    """A column whose type is a number's or a date's."""

    def __init__(self, cell: Cell, format: QuantityFormat, *, float32: bool, has_nan: bool) -> None:
        self._cell, self._float32, self.doubt = cell, float32, ""
        value = cell.column
        if format.kind == "date":
            value = cell.fill(cell.dialect.timestamp, value)
        elif has_nan:  # Engines put it above every number.
            value = f"NULLIF({value}, CAST('NaN' AS FLOAT))"
        if float32:
            value = f"CAST({value} AS {cell.dialect.double})"
        self.value = self.without_gap_values(value, format)

    def literal(self, value: Quantity) -> str:
        """A float32 cell means its shortest decimal, so the literal must fall on the same side."""
        if self._float32 and isinstance(value, float) and math.isfinite(near := as_float32(value)):
            shown = narrowed(near)
            value = (
                near
                if shown == value
                else math.nextafter(near, math.copysign(math.inf, value - shown))
            )
        return super().literal(value)


class Gone:
    """A column that the table lacks, and that is read as gaps."""

    doubt = ""
