"""Overrides for what a reader would otherwise work out."""

from dataclasses import dataclass
from typing import ClassVar

from rulecover.errors import InputError, quoted
from rulecover.options import Options, option
from rulecover.table.formats.date_patterns import java_expression
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.text import name_key


@dataclass(frozen=True)
class ReadOptions(Options):
    # A model does not remember how one file was stored, only what its cells meant.
    delimiter: str | None = option(str, "The CSV separator, or 'tab'.", "CHAR", remembered=False)
    encoding: str | None = option(
        str, "The text encoding, such as cp1250.", "NAME", remembered=False
    )
    sheet: str | None = option(
        str, "A workbook's sheet. [default: the first with a table]", "NAME", remembered=False
    )
    table: str | None = option(
        str, "A database's table, such as sales.loans.", "NAME", remembered=False
    )
    query: str | None = option(str, "Or a SELECT that gives its rows.", "SQL", remembered=False)
    no_header: bool = option(bool, "Line 1 is data; columns are column1, ...", remembered=False)
    missing: tuple[str, ...] = option(tuple, "A cell that means a gap.", "[COLUMN=]TEXT")
    unreadable: str | None = option(
        str,
        "What a stray word among numbers or dates is. [default: error]",
        choices=("error", "gap"),
    )
    nominal: tuple[str, ...] = option(tuple, "Read these as labels, exactly as written.", "COLUMNS")
    numeric: tuple[str, ...] = option(tuple, "Read these as numbers, even 007.", "COLUMNS")
    ordered: tuple[str, ...] = option(tuple, "Labels from low to high.", "COLUMN=A,B,C")
    date_format: str | None = option(str, "Such as %d/%m/%Y, or day-first.", "PATTERN")
    first_year: int | None = option(
        int, "Two-digit years run from this one. [default: 1969]", "YEAR", span=(1, 9900)
    )
    decimal: str | None = option(str, "The decimal mark: '.' or ','.", "MARK")

    keep_blank_rows: bool = False
    """A row of bare separators is a row of gaps, for commands that answer row by row."""

    CHOOSE_KINDS: ClassVar = ("nominal", "numeric", "ordered")
    """These have no say where a model gives each column's kind."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError("--delimiter takes one character other than a quote, or 'tab'")
        if self.decimal not in (None, ".", ","):
            raise InputError("--decimal takes '.' or ','")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"unknown encoding {quoted(str(self.encoding))}; try utf-8, utf-16 or cp1252"
            ) from None
        if self.date_pattern and (problem := pattern_problem(self.date_pattern)):
            raise InputError(f"--date-format: {problem}")

    @property
    def date_pattern(self) -> str | None:
        if self.date_format in (None, *DateFormat.spellings):
            return None
        # Java's YYYY is the year of the week, which nobody who types it means.
        return str(self.date_format).replace("YYYY", "yyyy")


def pattern_problem(pattern: str) -> str | None:
    try:
        java_expression("" if "%" in pattern else pattern)
    except ValueError as error:
        return f"in the date pattern {quoted(pattern)}, {error}"
    return None


def missing_markers_of(column: str, missing: tuple[str, ...]) -> tuple[str, ...]:
    """Of the texts given to --missing, those for every column and those for this one."""
    parts = [text.partition("=") for text in missing]
    own = [text for name, sign, text in parts if sign and name_key(name) == name_key(column)]
    return tuple(dict.fromkeys([*missing, *own]))
