"""Declare the options that override what a reader would work out for itself."""

from dataclasses import dataclass
from typing import ClassVar

from rulecover.errors import InputError, option, quoted
from rulecover.options import Options, declare
from rulecover.table.formats.date_patterns import java_expression
from rulecover.table.formats.dates import DateFormat
from rulecover.table.formats.text import name_key


@dataclass(frozen=True)
class ReadOptions(Options):
    # A model does not remember how one file was stored, only what its cells meant.
    delimiter: str | None = declare(str, "The CSV separator, or 'tab'.", "CHAR", remembered=False)
    encoding: str | None = declare(
        str, "The text encoding, such as cp1250.", "NAME", remembered=False
    )
    sheet: str | None = declare(
        str, "A workbook's sheet. [default: the first with a table]", "NAME", remembered=False
    )
    table: str | None = declare(
        str, "A database's table, such as sales.loans.", "NAME", remembered=False
    )
    query: str | None = declare(str, "Or a SELECT that gives its rows.", "SQL", remembered=False)
    no_header: bool = declare(bool, "Line 1 is data; columns are column1, ...", remembered=False)
    missing: tuple[str, ...] = declare(tuple, "A cell that means a missing value.", "[COLUMN=]TEXT")
    unreadable: str | None = declare(
        str,
        "What a stray word among numbers or dates is. [default: error]",
        choices=("error", "gap"),
    )
    nominal: tuple[str, ...] = declare(
        tuple, "Read these as labels, exactly as written.", "COLUMNS"
    )
    numeric: tuple[str, ...] = declare(tuple, "Read these as numbers, even 007.", "COLUMNS")
    ordered: tuple[str, ...] = declare(tuple, "Labels from low to high.", "COLUMN=A,B,C")
    date_format: str | None = declare(str, "Such as %d/%m/%Y, or day-first.", "PATTERN")
    first_year: int | None = declare(
        int, "Two-digit years run from this one.", "YEAR", span=(1, 9900)
    )
    decimal: str | None = declare(str, "The decimal mark: '.' or ','.", "MARK")

    keep_blank_rows: bool = False
    """A row of bare separators is a row of missing values, for commands that answer row by row."""

    CHOOSE_KINDS: ClassVar = ("nominal", "numeric", "ordered")
    """These have no say where a model gives each column's kind."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f"{option('delimiter')} takes one character other than a quote, or 'tab'"
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')} takes '.' or ','")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise InputError(
                f"unknown encoding {quoted(str(self.encoding))}; try utf-8, utf-16 or cp1252"
            ) from None
        if self.date_pattern and (problem := pattern_problem(self.date_pattern)):
            raise InputError(f"{option('date_format')}: {problem}")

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
    """Return the markers for missing values that apply to one column."""
    parts = [text.partition("=") for text in missing]
    own = [text for name, sign, text in parts if sign and name_key(name) == name_key(column)]
    return tuple(dict.fromkeys([*missing, *own]))
