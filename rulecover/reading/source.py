"""Define what every reader returns: a table's fields, and then its rows a chunk at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
lazy from concurrent.futures import ThreadPoolExecutor

from rulecover import progress
from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, quoted
from rulecover.reading.cells import Cells
from rulecover.reading.options import ReadOptions
from rulecover.table import limits
from rulecover.table.table import ColumnNames


@dataclass(frozen=True)
class Field:
    """A column as the file declares it. CSV declares only a name."""

    name: str
    kind: str | None = None
    labels: tuple[str, ...] | None = None
    date_format: str | None = None
    unnamed: bool = False
    float32: bool = False
    order: list[str] | None = None
    """An ordered category's labels. A reader may fill it in as its chunks come."""
    has_lost_zone: bool = False
    """A database keeps these moments in UTC, whatever zone they were written in."""
    stored: dict[str, str] | None = None
    """The number that the file stores for each cell that is shown otherwise, as 51% is 0.51."""
    problem: str | None = None
    """Why the column cannot be read. It is an error only if the column is needed."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive rows, column by column."""

    cells: Sequence[Cells]
    lines: Ints | range
    """The line of the file on which each row starts."""
    counts: Floats | None = None

    def take(self, rows: Ints) -> Chunk:
        counts = None if self.counts is None else self.counts[rows]
        lines = rows + self.lines.start if isinstance(self.lines, range) else self.lines[rows]
        return Chunk([cells.take(rows) for cells in self.cells], lines, counts)


@dataclass(eq=False)
class Source:
    """A table that is being read: its fields, what is known of its file, and its chunks."""

    name: str
    fields: list[Field]
    options: ReadOptions
    notes: list[str]
    chunks: Iterator[Chunk] = field(default_factory=lambda: iter(()))
    delimiter: str | None = None
    verbatim: bool = False
    """The format quotes and marks missing values itself, so its labels need no tidying."""
    line_word: str = "line"
    declared_target: str | None = None
    least_rows: int = 0
    """Rows that it is known to have, so that a table too large to hold can be refused early."""
    in_database: bool = False
    needed: set[str] | None = None
    """If set before the first chunk, only these columns matter, and only for what they mean."""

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
        self.names = ColumnNames(self.position, self.name)

    def readable(self, name: str) -> int:
        """Return the position of a column whose cells are needed."""
        position = self.position[self.names.require(name)]
        if problem := self.fields[position].problem:
            raise InputError(f"{self.name}: column {quoted(name)} {problem}")
        return position

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.line_word} {line}: {problem}")


class RowProvider(ABC):
    """Rows that are in no file, and can be opened as often as need be."""

    @abstractmethod
    def open(self, options: ReadOptions) -> Source: ...


@dataclass(frozen=True, eq=False)
class BufferedRows(RowProvider):
    """Some chunks of a source."""

    like: Source
    chunks: list[Chunk]

    def open(self, options: ReadOptions) -> Source:
        return replace(
            self.like,
            chunks=iter(self.chunks),
            notes=list(self.like.notes),
            least_rows=0,
        )


def chunks_with_progress(source: Source, activity: str) -> Iterator[Chunk]:
    rows = 0
    for chunk in source.chunks if source.in_database else _read_ahead(source.chunks):
        rows += len(chunk.lines)
        progress.report(f"{activity}: {rows:,} rows", rows, source.least_rows or None)
        yield chunk


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Parse the next chunk while this one is in use."""
    yield from islice(chunks, 2)
    if (chunk := next(chunks, None)) is None:
        return
    with ThreadPoolExecutor(1) as reader:
        while chunk is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk
            chunk = coming.result()
