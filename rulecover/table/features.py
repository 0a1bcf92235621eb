"""Define what a condition can test: a column, or a calendar part of a column of dates."""

from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.table.column import MISSING, Column, Format
from rulecover.table.formats.date_patterns import MONTHS
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
PARTS: dict[str, Format] = {
    "hour": NumberFormat(),
    "weekday": LabelFormat(WEEKDAYS, ordered=True),
    "month": LabelFormat(MONTHS, ordered=True),
}


class Feature(NamedTuple):
    column: str
    part: str | None = None

    @property
    def name(self) -> str:
        return f"{self.part}({self.column})" if self.part else self.column


def calendar_part(dates: Column, part: str) -> Column:
    """Return one part of each date, by its local clock. An infinite date has no parts."""
    missing = ~np.isfinite(dates.cells)
    hours = (np.where(missing, 0, _local_clock(dates)) // 3600).astype(np.int64)
    if part == "hour":
        cells = np.where(missing, np.nan, hours % 24)
    elif part == "weekday":
        cells = np.where(missing, MISSING, (hours // 24 + WEEKDAYS.index("Thu")) % 7).astype(
            np.int8
        )
    else:
        months = hours.astype("datetime64[h]").astype("datetime64[M]").astype(np.int64)
        cells = np.where(missing, MISSING, months % 12).astype(np.int8)
    return Column(Feature(dates.name, part).name, PARTS[part], cells)


def calendar_parts_of(column: Column) -> list[str]:
    """List the calendar parts that a column's cells are exact enough to have."""
    if column.kind != "date":
        return []
    known = _local_clock(column)[np.isfinite(column.cells)]
    days = (known // 86400).astype(np.int64).astype("datetime64[D]")
    has_days = (days != days.astype("datetime64[M]")).any()
    return ["hour"] * bool((known % 86400).any()) + ["weekday"] * bool(has_days) + ["month"]


def _local_clock(dates: Column) -> Floats:
    return dates.cells if dates.offsets is None else dates.cells + dates.offsets
