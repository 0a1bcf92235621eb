"""Open a path, pipe or data frame, and choose its reader by content."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, TypeAlias

from rulecover.errors import InputError
from rulecover.reading.files.blocks import BLOCK_BYTES, Blocks, Bytes, refuse_binary
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source
from rulecover.table import limits
from rulecover.table.table import Table


class Frame(Protocol):
    """A pandas, polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class Replay(NamedTuple):
    """An open file that can be read more than once."""

    file: BinaryIO
    name: str
    start: int


Location: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Location | Replay | Frame | Table

_WORKBOOK = "a spreadsheet workbook or zip archive, not a table; save it as CSV"
_REFUSED = {
    b"PK\x03\x04": _WORKBOOK,
    b"\xd0\xcf\x11\xe0": _WORKBOOK,
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"%PDF-": "a PDF document, not a table",
    b"# rulecover ": "a rulecover model, not a table; the model comes first, then the data",
}
_ARFF_START = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.I)


@contextmanager
def open_binary(location: Location | Replay) -> Iterator[tuple[BinaryIO, str]]:
    """The file and a name for messages. "-" is standard input."""
    if isinstance(location, Replay):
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
def replayable(data: Data) -> Iterator[Data]:
    """The same data in a form that can be opened again, even if it is a pipe."""
    if not isinstance(data, str | os.PathLike):
        if hasattr(data, "__arrow_c_stream__"):
            from rulecover.reading.files.arrow import held_in_memory

            data = held_in_memory(data)
        yield data
        return
    with ExitStack() as stack:
        file, name = stack.enter_context(open_binary(data))
        file = file if file.seekable() else _spooled(file, stack)
        yield Replay(file, name, file.tell())


@contextmanager
def open_source(
    data: Data, options: ReadOptions, most_bytes: int | None = None
) -> Iterator[Source]:
    """The table's rows as a stream that can be read once."""
    if isinstance(data, str | os.PathLike | Replay):
        with open_binary(data) as (file, name), ExitStack() as stack:
            yield _source_of_file(file, name, options, stack, most_bytes)
    elif isinstance(data, Table):
        from rulecover.reading.files.in_memory import open_table

        yield open_table(data, options)
    elif hasattr(data, "__arrow_c_stream__"):
        from rulecover.reading.files.arrow import open_frame

        yield open_frame(data, options)
    else:
        raise InputError(f"expected a path or a data frame, not {type(data).__name__}")


def _source_of_file(
    file: BinaryIO, name: str, options: ReadOptions, stack: ExitStack, most: int | None
) -> Source:
    stream = Bytes(file, name, most)
    for signature, problem in _REFUSED.items():
        if stream.head.startswith(signature):
            raise InputError(f"{name}: {problem}")
    if stream.head.startswith(b"PAR1\x15"):
        from rulecover.reading.files.arrow import open_parquet

        # Parquet's index is at its end.
        whole = file if file.seekable() and not stream.zipped else _spooled(stream, stack)
        return open_parquet(whole, name, options)

    notes: list[str] = []
    blocks = Blocks(stream, options.encoding, notes)
    first = blocks.take()
    refuse_binary(first, name)
    blocks.give_back(first)
    if _ARFF_START.match(first):
        from rulecover.reading.files.arff.rows import open_arff

        return open_arff(blocks, options, notes)
    from rulecover.reading.files.csv.rows import open_csv

    return open_csv(blocks, options, notes)


def _spooled(stream: Bytes | BinaryIO, stack: ExitStack) -> BinaryIO:
    """A copy of a pipe that can be read again: in memory if small, else in an unnamed file."""
    from tempfile import SpooledTemporaryFile

    copy = stack.enter_context(SpooledTemporaryFile(BLOCK_BYTES))  # noqa: SIM115
    while data := stream.read(BLOCK_BYTES):
        copy.write(data)
        if copy.tell() > limits.TABLE_BYTES:
            raise InputError(f"the input is over {limits.TABLE_BYTES >> 20:,} MB, the limit")
    copy.seek(0)
    return copy  # type: ignore[return-value]
