"""Spell a pandas period as pandas would in a CSV file. A file stores only its number from 1970."""

import json

import numpy as np
import pyarrow as pa

from rulecover.table.features import WEEKDAYS

_NUMPY_UNITS = {"A": "Y", "H": "h", "min": "m", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def period_frequency(column: pa.Field) -> str | None:
    """Return a frequency such as M or Q-DEC if the column holds periods, and otherwise None."""
    name, details = (
        (column.metadata or {}).get(f"ARROW:extension:{key}".encode())
        for key in ("name", "metadata")
    )
    if name == b"pandas.period":
        return str(json.loads(details or b"{}").get("freq", "D"))
    # If pandas has been imported, Arrow has already made a type of those details.
    is_period = getattr(column.type, "extension_name", None) == "pandas.period"
    return str(column.type.freq) if is_period else None


def period_text(ordinal: int, frequency: str) -> str:
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        last = 7 * ordinal - 4 + (WEEKDAYS.index((anchor or "Sun").title()) + 1) % 7
        return f"{np.datetime64(last - 6, 'D')}/{np.datetime64(last, 'D')}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), ordinal))
    text = str(np.datetime64(ordinal, _NUMPY_UNITS.get(unit, unit))).replace("T", " ")  # type: ignore[call-overload]
    return text + ":00" * (unit in ("h", "H"))
