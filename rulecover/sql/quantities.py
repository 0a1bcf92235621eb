"""A column of numbers, dates or times in SQL: its value, and when that cannot be trusted."""

import re
from collections.abc import Sequence
from datetime import datetime

from rulecover.sql.cell import USUAL_GAPS, Cell, among, any_of
from rulecover.sql.dialects import LOCAL_TIME, PLAIN_NUMBER, ZONE
from rulecover.table.column import as_cell
from rulecover.table.formats.dates import MONTH_PATTERN, DateFormat, read_iso
from rulecover.table.formats.numbers import COMMA, NumberFormat, as_float32, format_number
from rulecover.table.formats.quantities import Quantity, QuantityFormat
from rulecover.table.formats.times import MINUTES_FIRST

_DIGIT = "[0-9]"


class QuantityCell:
    """`value` is NULL for a gap. `doubt` holds for a cell that `predict` may read otherwise."""

    def __init__(self, cell: Cell, format: QuantityFormat, compared: Sequence[Quantity]) -> None:
        self._cell = cell
        if isinstance(format, NumberFormat):
            value, doubts = _number(cell, format)
            exact = [x for x in compared if isinstance(x, float) and format.float32]
            if widened := [as_float32(x) for x in exact if as_float32(x) != x]:
                doubts.append(among(value, map(self.literal, widened)))
        elif isinstance(format, DateFormat):
            value, doubts = _date(cell, format, [self.literal(moment) for moment in compared])
            if any(as_cell(moment) * 1000 % 1 for moment in compared) and not cell.dialect.matches:
                doubts.append(f"{value} IN ({', '.join(map(self.literal, compared))})")
        else:
            value, doubts = _time(cell, format)
        tests = [any_of([f"{value} IS NULL", *doubts])]
        tests.append(cell.among(cell.lowered, [*USUAL_GAPS, "-"], negated=True))
        if format.gaps:
            tests.append(cell.among(cell.trimmed, format.gaps, negated=True))
        if format.lenient and not (isinstance(format, NumberFormat) and format.flag):
            tests.append(
                cell.matches("[0-9]|[^ -~]|[iI][nN][fF]", ["*[0-9]*", "*[^ -~]*", "*[iI][nN][fF]*"])
            )
        self.doubt = "\n     AND ".join(tests)

        if words := [
            w for w in format.gaps if format.literal(w) is None and re.search(r"\d|inf", w, re.I)
        ]:
            value = f"CASE WHEN {cell.among(cell.trimmed, words, negated=True)} THEN {value} END"
        self.value = self.without_gap_values(value, format)

    def without_gap_values(self, value: str, format: QuantityFormat) -> str:
        for number in format.gap_values:
            value = f"NULLIF({value}, {self.literal(format.value(number))})"
        return value

    def literal(self, value: Quantity) -> str:
        if isinstance(value, datetime):
            dialect = self._cell.dialect
            return self._cell.fill(dialect.timestamp, dialect.string(value.isoformat(" ")))
        # A long decimal gets an exponent, which makes it a double everywhere.
        text = format_number(as_cell(value))
        return text + "e0" * (len(text) > 15 and "e" not in text)


def _number(cell: Cell, format: NumberFormat) -> tuple[str, list[str]]:
    dialect, text = cell.dialect, cell.trimmed
    typed = cell.fill(dialect.typed_number or dialect.number)
    doubts = [cell.fill(dialect.inexact)] if dialect.inexact else []
    if format.dotted:
        globs = [f"{lead}.{_DIGIT * 3}" for lead in ("[1-9]", "*[0-9][0-9]", "-[1-9]")]
        thousands = cell.matches("^-?[1-9][0-9]{0,2}[.][0-9]{3}$", globs)
        doubts.append(f"NOT {cell.is_text} AND {thousands}")
    if format.unit:
        text = f"TRIM(REPLACE({text}, {dialect.string(format.unit)}, ''))"
    if format.spelling:
        group, decimal = ".," if format.spelling == COMMA else ",."
        text = f"REPLACE({text}, '{group}', '')"
        text = f"REPLACE({text}, ',', '.')" if decimal == "," else text
        doubts.append(f"{cell.is_text} AND {_is_misgrouped(cell, group, decimal)}")
    elif format.lenient and dialect.matches and not format.unit:
        doubts.append(f"{cell.is_text} AND NOT {cell.matches(PLAIN_NUMBER, [])}")
    if text == cell.trimmed:
        return typed, doubts
    return (
        f"CASE WHEN {cell.is_text} THEN {cell.fill(dialect.number, text)} ELSE {typed} END",
        doubts,
    )


def _is_misgrouped(cell: Cell, group: str, decimal: str) -> str:
    """A thousands mark that is not one, as in 0.5 where decimals have commas."""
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


def _date(cell: Cell, format: DateFormat, compared: list[str]) -> tuple[str, list[str]]:
    dialect, text = cell.dialect, cell.trimmed
    shape, globs = f"{LOCAL_TIME}{ZONE}?$", [f"{_DIGIT * 4}-{_DIGIT * 2}-{_DIGIT * 2}*"]
    if format.pattern == MONTH_PATTERN:
        first_day = dialect.concat(text, "'-01'")
        text = f"CASE WHEN LENGTH({text}) = 7 THEN {first_day} ELSE {text} END"
        shape, globs = f"{shape}|^[0-9]{{4}}-[0-9]{{2}}$", [f"{_DIGIT * 4}-{_DIGIT * 2}*"]
    value, doubts = cell.fill(dialect.moment, text), [f"NOT {cell.matches(shape, globs)}"]
    samples = ["2024-01-02" + clock for clock in ("", " 03:04", " 03:04:05", "T03:04:05")]
    if any(format.readings(sample)[0] != read_iso(sample) for sample in samples):
        doubts.append(cell.is_text)  # The pattern gives ISO's shape another meaning.
    if dialect.zone_doubt:
        doubts.append(cell.fill(dialect.zone_doubt))
    if not dialect.matches:  # SQLite rounds to the millisecond.
        at_edge = [f"{value} = {moment}" for moment in compared] + [cell.matches("", ["*59.999*"])]
        doubts.append(f"{cell.matches('', [f'*.{_DIGIT * 3}*[1-9]*'])} AND {any_of(at_edge)}")
    return value, doubts


def _time(cell: Cell, format: QuantityFormat) -> tuple[str, list[str]]:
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
