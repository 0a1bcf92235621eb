"""Find a table, which may be a file, a pipe, a folder or pattern of files, or a data frame."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol
lazy from glob import glob

from rulecover.errors import InputError
from rulecover.reading.files.unpacking import spooled
from rulecover.reading.source import RowProvider
from rulecover.table.table import Table
lazy from rulecover.reading.files.arrow import to_arrow_table


class Frame(Protocol):
    """A pandas, polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class RereadableFile(NamedTuple):
    """An open file that can be read more than once."""

    file: BinaryIO
    name: str
    start: int


_NOT_DATA = (".md", ".crc", ".log", ".rules")

type Location = str | os.PathLike[str]
type Data = Location | RereadableFile | Frame | Table | RowProvider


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
    found = re.match(r"(?:duckdb|sqlite)(?:\+\w+)?:///([^?]+)", url, re.IGNORECASE)
    return found[1] if found else None


def is_many_files(location: Location) -> bool:
    path = Path(location)
    return path.is_dir() if os.path.lexists(path) else bool(set(os.fspath(location)) & set("*?["))


def files_at(location: Location) -> list[Path]:
    """List the data files of a folder and its subfolders, or of a pattern, in order of name."""
    tops = [Path(location)]
    if not tops[0].is_dir():
        spelled = tops[0].parts
        matches = map(Path, sorted(glob(os.fspath(location), recursive=True)))  # noqa: PTH207
        tops = [path for path in matches if not any(map(_is_hidden, {*path.parts} - {*spelled}))]
        for folder in {folder for path in tops for folder in path.parents}:
            _refuse_delta_table(folder)
    visited: set[Path] = set()
    found = list(dict.fromkeys(file for top in tops for file in _files_below(top, visited)))
    if not any(map(_is_parquet, found)):
        problem = (
            "a directory with no" if Path(location).is_dir() else "no such file; it matches no"
        )
        raise InputError(f"{os.fspath(location)}: {problem} Parquet files")
    return found


def _files_below(path: Path, visited: set[Path]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.resolve() not in visited:  # A link may lead back to a folder above it.
        visited.add(path.resolve())
        _refuse_delta_table(path)
        for child in sorted(path.iterdir()):
            if not _is_hidden(child.name) and child.suffix.lower() not in _NOT_DATA:
                yield from _files_below(child, visited)


def _is_hidden(name: str) -> bool:
    """Tell whether a file or folder holds no data, by the rule that Spark follows."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _refuse_delta_table(folder: Path) -> None:
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder}: a Delta table's files include deleted rows; export it first")


def _is_parquet(path: Path) -> bool:
    with open_binary(path) as (file, _):
        return file.read(4) == b"PAR1"
