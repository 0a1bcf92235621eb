"""Read a column of numbers, dates or times in SQL: its value, and when that cannot be trusted."""

import math
import re
from collections.abc import Sequence
from copy import copy
from datetime import datetime
from functools import cached_property
from typing import Self

from rulecover.sql.dialects import (
    INFINITY,
    LOCAL_TIME,
    PLAIN_NUMBER,
    USUAL_MISSING_WORDS,
    ZONE,
    SqlColumn,
    among,
    any_of,
)
from rulecover.table.column import as_cell
from rulecover.table.formats.dates import MONTH_PATTERN, VARIES, DateFormat, offset_of, read_iso
from rulecover.table.formats.numbers import (
    COMMA,
    NumberFormat,
    as_float32,
    format_number,
    shortest_float32,
)
from rulecover.table.formats.quantities import Quantity, QuantityFormat
from rulecover.table.formats.times import MINUTES_FIRST

_DIGIT = "[0-9]"


class QuantityColumn:
    """A column of any type that holds quantities.

    `value` is NULL if the cell is missing. `unsafe` holds for a cell that `predict` may read
    otherwise.
    """

    def __init__(
        self,
        cell: SqlColumn,
        format: QuantityFormat,
        compared: Sequence[Quantity],
        *,
        has_parts: bool = False,
    ) -> None:
        self._cell, self._format = cell, format
        if isinstance(format, NumberFormat):
            value, unsafe_cases = _number(cell, format)
            exact = [x for x in compared if isinstance(x, float) and format.float32]
            if widened := [as_float32(x) for x in exact if as_float32(x) != x]:
                unsafe_cases.append(among(value, map(self.literal, widened)))
        elif isinstance(format, DateFormat):
            value, unsafe_cases = _date(cell, format, [self.literal(moment) for moment in compared])
            if any(as_cell(moment) * 1000 % 1 for moment in compared) and not cell.dialect.matches:
                unsafe_cases.append(f"{value} IN ({', '.join(map(self.literal, compared))})")
            if has_parts and format.zone == VARIES and cell.dialect.is_instant:
                unsafe_cases.append(cell.fill(cell.dialect.is_instant))
        else:
            value, unsafe_cases = _time(cell, format)
        tests = [any_of([f"{value} IS NULL", *unsafe_cases])]
        tests.append(cell.among(cell.lowered, [*USUAL_MISSING_WORDS, "-"], negated=True))
        if format.missing_markers:
            tests.append(cell.among(cell.trimmed, format.missing_markers, negated=True))
        if format.lenient and not (isinstance(format, NumberFormat) and format.flag):
            tests.append(
                cell.matches("[0-9]|[^ -~]|[iI][nN][fF]", ["*[0-9]*", "*[^ -~]*", "*[iI][nN][fF]*"])
            )
        self.unsafe = "\n     AND ".join(tests)

        if words := [
            w
            for w in format.missing_markers
            if format.literal(w) is None and re.search(r"\d|inf", w, re.I)
        ]:
            value = f"CASE WHEN {cell.among(cell.trimmed, words, negated=True)} THEN {value} END"
        self.value = self.without_missing_numbers(value, format)

    def named(self, value: str, clock: str) -> Self:
        """Return the same column, once an earlier step has given names to these two."""
        column = copy(self)
        column.value, column.clock, column.unsafe = value, clock, ""
        return column

    @cached_property
    def clock(self) -> str:
        """The moment as its local clock shows it, from which calendar parts are taken."""
        cell, format, dialect = self._cell, self._format, self._cell.dialect
        assert isinstance(format, DateFormat)
        if format.as_format_2:
            return self.value
        clock = self._clock_as_written()
        if dialect.is_instant:
            seconds = round(offset_of(format.zone)) if format.zone and format.zone != VARIES else 0
            local = dialect.plus_seconds.format(moment=f"({self.value})", seconds=seconds)
            local = local if seconds else self.value
            if local != clock:
                return f"CASE WHEN {cell.fill(dialect.is_instant)} THEN {local} ELSE {clock} END"
        return clock

    def _clock_as_written(self) -> str:
        cell, format = self._cell, self._format
        assert isinstance(format, DateFormat)
        if format.pattern == MONTH_PATTERN:
            return self.value
        without_zone = f"SUBSTR({cell.trimmed}, 1, {len('2024-01-31T12:00')})"
        clock = cell.fill(cell.dialect.moment, without_zone)
        if format.missing_markers or format.lenient:
            return f"CASE WHEN {self.value} IS NOT NULL THEN {clock} END"
        return clock

    def without_missing_numbers(self, value: str, format: QuantityFormat) -> str:
        for number in format.missing_numbers:
            value = f"NULLIF({value}, {self.literal(format.value(number))})"
        return value

    def literal(self, value: Quantity) -> str:
        if isinstance(value, datetime):
            dialect = self._cell.dialect
            return self._cell.fill(dialect.timestamp, dialect.string(value.isoformat(" ")))
        # A long decimal gets an exponent, which makes it a double everywhere.
        text = format_number(as_cell(value))
        return text + "e0" * (len(text) > 15 and "e" not in text)


def _number(cell: SqlColumn, format: NumberFormat) -> tuple[str, list[str]]:
    dialect, text = cell.dialect, cell.trimmed
    typed = cell.fill(dialect.typed_number or dialect.number)
    unsafe_cases = [cell.fill(dialect.inexact)] if dialect.inexact else []
    if format.dotted:
        globs = [f"{lead}.{_DIGIT * 3}" for lead in ("[1-9]", "*[0-9][0-9]", "-[1-9]")]
        thousands = cell.matches("^-?[1-9][0-9]{0,2}[.][0-9]{3}$", globs)
        unsafe_cases.append(f"NOT {cell.is_text} AND {thousands}")
    if format.unit:
        text = f"TRIM(REPLACE({text}, {dialect.string(format.unit)}, ''))"
    if format.spelling:
        group, decimal = ".," if format.spelling == COMMA else ",."
        text = f"REPLACE({text}, '{group}', '')"
        text = f"REPLACE({text}, ',', '.')" if decimal == "," else text
        unsafe_cases.append(f"{cell.is_text} AND {_is_misgrouped(cell, group, decimal)}")
    elif format.lenient and dialect.matches and not format.unit:
        unsafe_cases.append(f"{cell.is_text} AND NOT {cell.matches(PLAIN_NUMBER, [])}")
    if text == cell.trimmed:
        return typed, unsafe_cases
    return (
        f"CASE WHEN {cell.is_text} THEN {cell.fill(dialect.number, text)} ELSE {typed} END",
        unsafe_cases,
    )


def _is_misgrouped(cell: SqlColumn, group: str, decimal: str) -> str:
    """Return a test for a misplaced thousands mark, as in 0.5 where decimals have commas."""
    mark, three = f"[{group}]", _DIGIT * 3
    too_few = [f"{mark}{_DIGIT * digits}" for digits in range(3)]
    elsewhere = [f"{mark}{three}{_DIGIT}", f"{three}{_DIGIT}{mark}"]
    starts = [f"{sign}{zero}{mark}" for sign in ("", "[-+]") for zero in ("", "0")]
    pattern = (
        f"{mark}[0-9]{{0,2}}([^0-9]|$)|{'|'.join(elsewhere)}|^[-+]?0?{mark}|[{decimal}].*{mark}"
    )
    globs = [f"*{part}{end}" for part in too_few for end in ("", "[^0-9]*")]
    globs += [*(f"*{part}*" for part in elsewhere), *(f"{start}*" for start in starts)]
    return cell.matches(pattern, [*globs, f"*[{decimal}]*{mark}*"])


def _date(cell: SqlColumn, format: DateFormat, compared: list[str]) -> tuple[str, list[str]]:
    dialect, text = cell.dialect, cell.trimmed
    shape, globs = f"{LOCAL_TIME}{ZONE}?$", [f"{_DIGIT * 4}-{_DIGIT * 2}-{_DIGIT * 2}*"]
    if format.pattern == MONTH_PATTERN:
        first_day = dialect.concat(text, "'-01'")
        text = f"CASE WHEN LENGTH({text}) = 7 THEN {first_day} ELSE {text} END"
        shape, globs = f"{shape}|^[0-9]{{4}}-[0-9]{{2}}$", [f"{_DIGIT * 4}-{_DIGIT * 2}*"]
    shape += f"|{INFINITY}" * dialect.has_infinity
    value, unsafe_cases = cell.fill(dialect.moment, text), [f"NOT {cell.matches(shape, globs)}"]
    samples = ["2024-01-02" + clock for clock in ("", " 03:04", " 03:04:05", "T03:04:05")]
    if any(format.readings(sample)[0] != read_iso(sample) for sample in samples):
        unsafe_cases.append(cell.is_text)  # The pattern gives ISO's shape another meaning.
    if dialect.may_not_be_utc:
        unsafe_cases.append(cell.fill(dialect.may_not_be_utc))
    if not dialect.matches:  # SQLite rounds to the millisecond.
        at_edge = [f"{value} = {moment}" for moment in compared] + [cell.matches("", ["*59.999*"])]
        unsafe_cases.append(f"{cell.matches('', [f'*.{_DIGIT * 3}*[1-9]*'])} AND {any_of(at_edge)}")
    return value, unsafe_cases


def _time(cell: SqlColumn, format: QuantityFormat) -> tuple[str, list[str]]:
    dialect, text = cell.dialect, cell.trimmed
    colon = cell.fill(dialect.position)
    lead, middle, last = (
        cell.fill(dialect.number, f"SUBSTR({text}, {span})")
        for span in (f"1, {colon} - 1", f"{colon} + 1, 2", f"{colon} + 4")
    )
    sixty = "[0-5][0-9]"
    short, long = (
        cell.matches(f"^[0-9]+{tail}$", [f"{_DIGIT * n}{tail}" for n in (1, 2, 3)])
        for tail in (f":{sixty}", f":{sixty}:{sixty}")
    )
    scale = "" if format.spelling == MINUTES_FIRST else "60 * "
    return (
        f"CASE WHEN {long} THEN 3600 * {lead} + 60 * {middle} + {last} "
        f"WHEN {short} THEN {scale}(60 * {lead} + {middle}) END"
    ), []


class TypedQuantityColumn(QuantityColumn):
    """A column whose type is a number's or a date's."""

    def __init__(
        self, cell: SqlColumn, format: QuantityFormat, *, float32: bool, has_nan: bool
    ) -> None:
        self._cell, self._format, self._float32, self.unsafe = cell, format, float32, ""
        value = cell.column
        if format.kind == "date":
            value = cell.fill(cell.dialect.timestamp, value)
        elif has_nan:  # Engines put it above every number.
            value = f"NULLIF({value}, CAST('NaN' AS FLOAT))"
        if float32:
            value = f"CAST({value} AS {cell.dialect.double})"
        self.value = self.without_missing_numbers(value, format)

    def _clock_as_written(self) -> str:
        return self.value

    def literal(self, value: Quantity) -> str:
        """Write a value that a float32 is on the same side of as its shortest decimal is."""
        if self._float32 and isinstance(value, float) and math.isfinite(near := as_float32(value)):
            shown = shortest_float32(near)
            value = (
                near
                if shown == value
                else math.nextafter(near, math.copysign(math.inf, value - shown))
            )
        return super().literal(value)
