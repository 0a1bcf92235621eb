"""What every reader offers: the fields of a table, then its rows a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, quoted
from rulecover.reading.cells.text import Cells
from rulecover.table import limits
from rulecover.table.formats.labels import Names
from rulecover.table.table import Kind


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what a reader would otherwise work out."""

    delimiter: str | None = None
    encoding: str | None = None
    no_header: bool = False
    missing: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    date_format: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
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


@dataclass(frozen=True)
class Field:
    """A column as the file declares it. CSV declares only a name."""

    name: str
    kind: Kind | None = None
    labels: tuple[str, ...] | None = None
    date_format: str | None = None
    unnamed: bool = False


@dataclass(frozen=True, eq=False)
class Chunk:
    cells: Sequence[Cells]
    lines: Ints | range
    """The line of the file on which each row starts."""
    weights: Floats | None = None


@dataclass(eq=False)
class Source:
    name: str
    fields: list[Field]
    options: ReadOptions
    notes: list[str]
    chunks: Iterator[Chunk] = field(default_factory=lambda: iter(()))
    delimiter: str | None = None
    verbatim: bool = False
    """The format quotes and marks gaps itself, so its labels need no tidying."""
    line_word: str = "line"
    declared_target: str | None = None
    rows_ahead: int = 0
    """Rows known to be coming, so that a table too large to hold can be refused early."""
    keep_empty_rows: bool = False
    """Read a row of bare separators as a row of gaps. Set it before the first chunk."""

    def __post_init__(self) -> None:
        if len(self.fields) > limits.COLUMNS:
            raise InputError(f"{self.name}: more than {limits.COLUMNS:,} columns, the limit")
        self.position: dict[str, int] = {}
        for index, column in enumerate(self.fields):
            if (first := self.position.setdefault(column.name, index)) != index:
                raise InputError(
                    f"{self.name}: duplicate column name {quoted(column.name)} in the header "
                    f"(columns {first + 1} and {index + 1}); rename one"
                )
        self.names = Names(self.position, self.name)

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.line_word} {line}: {problem}")
