"""Find a table, which may be a file, a pipe, a folder or pattern of files, or a data frame."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, TypeAlias

from rulecover.errors import InputError
from rulecover.reading.files.unpacking import spooled
from rulecover.reading.source import RowProvider
from rulecover.table.table import Table


class Frame(Protocol):
    """A pandas, polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class RereadableFile(NamedTuple):
    """An open file that can be read more than once."""

    file: BinaryIO
    name: str
    start: int


Location: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Location | RereadableFile | Frame | Table | RowProvider


@contextmanager
def open_binary(location: Location | RereadableFile) -> Iterator[tuple[BinaryIO, str]]:
    """Open a file, and give a name for messages. "-" is standard input."""
    if isinstance(location, RereadableFile):
        location.file.seek(location.start)
        yield location.file, location.name
        return
    if location == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("standard input: nothing is piped in; name a file instead of -")
        yield sys.stdin.buffer, "standard input"
        return
    try:
        file = Path(location).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{os.fspath(location)}: {str(error.strerror).lower()}") from None
    with file:
        yield file, os.fspath(location)


@contextmanager
def rereadable(data: Data) -> Iterator[Data]:
    """Give the same data in a form that can be opened again, even if it is a pipe."""
    if is_database(data):
        yield data
        return
    if not isinstance(data, str | os.PathLike) or is_many_files(data):
        if hasattr(data, "__arrow_c_stream__"):
            from rulecover.reading.files.arrow import to_arrow_table

            data = to_arrow_table(data)
        yield data
        return
    with ExitStack() as stack:
        file, name = stack.enter_context(open_binary(data))
        file = file if file.seekable() else spooled(file, stack)
        yield RereadableFile(file, name, file.tell())


def is_database(data: object) -> bool:
    """Tell whether data is a database's URL or a Spark data frame."""
    if isinstance(data, str):
        return bool(re.match(r"[A-Za-z][\w+.:-]+://", data))
    return type(data).__module__.startswith("pyspark.sql") and hasattr(data, "sparkSession")


def database_file(url: str) -> str | None:
    """Return the file that a URL names. A relative path follows three slashes, as in SQLAlchemy."""
    scheme, _, rest = url.partition(":///")
    return rest if rest and scheme.lower() in ("duckdb", "sqlite") else None


def is_many_files(location: Location) -> bool:
    path = Path(location)
    return path.is_dir() if os.path.lexists(path) else bool(set(os.fspath(location)) & set("*?["))


def files_at(location: Location) -> list[Path]:
    """List the data files of a folder or pattern, in order of name.

    As in Spark, names that start with _ or . are not data.
    """
    from glob import glob

    def parts(path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        if (path / "_delta_log").exists():
            raise InputError(f"{path}: a Delta table's files include deleted rows; export it first")
        for child in sorted(path.iterdir()):
            if "=" in child.name if child.is_dir() else child.name[0] not in "_.":
                yield from parts(child)

    tops = [Path(location)]
    if not tops[0].is_dir():
        matches = map(Path, sorted(glob(os.fspath(location), recursive=True)))  # noqa: PTH207
        tops = [path for path in matches if path.name[:1] not in "_."]
    found = list(dict.fromkeys(file for top in tops for file in parts(top)))
    if not any(map(_is_parquet, found)):
        problem = (
            "a directory with no" if Path(location).is_dir() else "no such file; it matches no"
        )
        raise InputError(f"{os.fspath(location)}: {problem} Parquet files")
    return found


def _is_parquet(path: Path) -> bool:
    with open_binary(path) as (file, _):
        return file.read(4) == b"PAR1"
