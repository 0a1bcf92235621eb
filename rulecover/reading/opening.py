"""Choose a table's reader by its content. Those that need a large library are imported on use."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import BinaryIO

from rulecover.errors import InputError
from rulecover.reading.files.blocks import LineBlocks, refuse_binary
from rulecover.reading.files.csv_rows import open_csv
from rulecover.reading.files.in_memory import open_table
from rulecover.reading.files.json_lines import open_json_lines
from rulecover.reading.files.unpacking import ByteStream, only_table, open_member, open_zip, spooled
from rulecover.reading.locating import Data, RereadableFile, files_at, is_many_files, open_binary
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import RowProvider, Source
from rulecover.table.table import Table
lazy from rulecover.reading.files.arff import open_arff
lazy from rulecover.reading.files.arrow import open_frame
lazy from rulecover.reading.files.parquet import open_ipc, open_parquet, open_parts
lazy from rulecover.reading.files.workbook import open_workbook, refuse_oversized_sheets

_REFUSED = {
    rb"%PDF-": "a PDF document, not a table",
    rb"FEA1\0": "a Feather file of version 1; save it again with a newer library",
    rb'# rulecover |\{\s*"rulecover"': "a model, not a table; the model comes first, then the data",
    rb'\s*\[\s*\{\s*"|\{\s*\n': "JSON, but not an object on each line; convert it with jq -c '.[]'",
    rb'(?:(?:#|//|```).*\s++)++\{\s*"': "JSON Lines below a comment or a fence; delete those lines",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ARFF_START = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@(?:relation|attribute)\s", re.I)
_JSON_START = re.compile(rb'\s*\{\s*(?:"(?:[^"\\]|\\.)*+"\s*:|\})')


@contextmanager
def open_source(
    data: Data, options: ReadOptions, most_bytes: int | None = None
) -> Iterator[Source]:
    """Open a table's rows as a stream that can be read once."""
    if isinstance(data, str | os.PathLike) and is_many_files(data):
        yield open_parts(files_at(data), os.fspath(data), options)
    elif isinstance(data, str | os.PathLike | RereadableFile):
        with open_binary(data) as (file, name), ExitStack() as stack:
            yield _Opener(name, options, stack, most_bytes).open(file)
    elif isinstance(data, RowProvider):
        yield data.open(options)
    elif isinstance(data, Table):
        yield open_table(data, options)
    elif hasattr(data, "__arrow_c_stream__"):
        yield open_frame(data, options)
    else:
        raise InputError(f"expected a path or a data frame, not {type(data).__name__}")


class _Opener:
    def __init__(self, name: str, options: ReadOptions, stack: ExitStack, most: int | None) -> None:
        self._name, self._options, self._stack, self._most = name, options, stack, most

    def open(self, file: BinaryIO, *, in_archive: bool = False) -> Source:
        name, options = self._name, self._options
        is_whole = not in_archive and file.seekable() and file.tell() == 0
        stream = ByteStream(file, name, self._most)
        head = stream.head

        def seekable() -> BinaryIO:
            return file if is_whole and not stream.packing else spooled(stream, self._stack)

        for signature, problem in _REFUSED.items():
            if re.match(signature, head):
                raise InputError(f"{name}: {problem}")
        if head.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")):
            return (open_parquet if head.startswith(b"PAR1") else open_ipc)(
                seekable(), name, options
            )
        if head.startswith(b"PK\x03\x04"):
            return self._zip(seekable(), in_archive=in_archive)
        if head.startswith(b"\xd0\xcf\x11\xe0"):
            return open_workbook(seekable(), name, options)
        if _JSON_START.match(head.removeprefix(b"\xef\xbb\xbf")):
            return self._json_lines(file if is_whole else spooled(stream, self._stack))
        return self._text(stream)

    def _zip(self, file: BinaryIO, *, in_archive: bool) -> Source:
        archive = self._stack.enter_context(open_zip(file, self._name))
        if _WORKBOOK_PARTS & set(archive.namelist()):
            refuse_oversized_sheets(archive, self._name)
            return open_workbook(file, self._name, self._options)
        if in_archive:
            raise InputError(f"{self._name}: an archive inside an archive; unpack it first")
        member = open_member(archive, only_table(archive, self._name), self._name)
        return self.open(self._stack.enter_context(member), in_archive=True)

    def _json_lines(self, file: BinaryIO) -> Source:
        def reopen() -> LineBlocks:
            file.seek(0)
            return LineBlocks(
                ByteStream(file, self._name, self._most), self._options.encoding, notes
            )

        notes: list[str] = []
        return open_json_lines(reopen, self._options, notes)

    def _text(self, stream: ByteStream) -> Source:
        notes: list[str] = []
        blocks = LineBlocks(stream, self._options.encoding, notes)
        first = blocks.take()
        refuse_binary(first, self._name)
        blocks.give_back(first)
        if _ARFF_START.match(first):
            return open_arff(blocks, self._options, notes)
        if _JSON_START.match(first):  # In UTF-16, as PowerShell redirects it.
            self._options = replace(self._options, encoding="utf-8")
            return self._json_lines(spooled(blocks, self._stack))
        return open_csv(blocks, self._options, notes)
