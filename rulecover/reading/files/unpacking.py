"""Read bytes from a file or pipe, decompress them if need be, and hold them to the limits."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from io import RawIOBase
from typing import Any, BinaryIO, Protocol
lazy from tempfile import SpooledTemporaryFile
lazy from zipfile import BadZipFile, ZipFile, ZipInfo

from rulecover.errors import InputError, listed
from rulecover.table import limits

HEAD_BYTES = 1 << 20
SPOOL_BYTES = 8 << 20
_PACKINGS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", lambda file: import_module("gzip").open(file)),
    "bzip2": (rb"BZh[1-9]1AY&SY", lambda file: import_module("bz2").open(file)),
    "xz": (rb"\xfd7zXZ", lambda file: import_module("lzma").open(file)),
    "zstd": (
        rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18",
        lambda file: import_module("pyarrow").CompressedInputStream(file, "zstd"),
    ),
}
_NO_TABLE = re.compile(r"(?:^|/)(?:\.|__MACOSX|readme|licen[cs]e)|(?:/|\.md|\.pdf|\.names)$", re.I)


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class ByteStream:
    """A binary stream that can look ahead."""

    def __init__(self, file: BinaryIO, name: str, most: int | None = None) -> None:
        self.name = name
        self._most = most
        self._stored = _Counted(file)
        self._delivered = 0
        start = self._stored.ahead
        self.packing = next(
            (n for n, (sign, _) in _PACKINGS.items() if re.match(sign, start)), None
        )
        self._read = (
            _PACKINGS[self.packing][1](self._stored) if self.packing else self._stored
        ).read
        self.head = b""
        self.head = self.read(HEAD_BYTES)

    def read(self, size: int) -> bytes:
        if self.head:
            head, self.head = self.head, b""
            return head
        try:
            data: bytes = self._read(size)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has errors of its own.
            damage = f"the {self.packing or 'zip'} data is truncated or damaged; copy it again"
            is_system = isinstance(error, OSError) and error.errno
            raise InputError(f"{self.name}: {error if is_system else damage}") from None
        self._delivered += len(data)
        refuse_decompression_bomb(self.name, self._delivered, self._stored.count)
        if self._most is not None and self._delivered > self._most:
            raise InputError(f"{self.name}: more than {self._most >> 20:,} MB, the limit")
        return data


class _Counted(RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self.ahead = file.read(10)
        self.count = 0
        self._file = file

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        first, self.ahead = self.ahead[:size], self.ahead[size:]
        data = first + self._file.read(size - len(first))
        self.count += len(data)
        return data


def refuse_decompression_bomb(name: str, unpacked: int, stored: int) -> None:
    if unpacked > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * stored):
        raise InputError(
            f"{name}: expands more than {limits.EXPANSION} times, the limit for compressed input; "
            "if it is a real table, unpack it first"
        )


def spooled(stream: Readable, stack: ExitStack) -> BinaryIO:
    """Copy a pipe so that it can be read again: to memory if it is small, or else to a file."""
    copy = stack.enter_context(SpooledTemporaryFile(SPOOL_BYTES))  # noqa: SIM115
    while data := stream.read(SPOOL_BYTES):
        copy.write(data)
        if copy.tell() > limits.TABLE_BYTES:
            raise InputError(f"the input is over {limits.TABLE_BYTES >> 20:,} MB, the limit")
    copy.seek(0)
    return copy  # type: ignore[return-value]


def open_zip(file: BinaryIO, name: str) -> ZipFile:
    """Open an archive, if what it claims to hold is within the limits."""
    try:
        archive = ZipFile(file)
    except BadZipFile, OSError, ValueError, NotImplementedError:
        raise InputError(f"{name}: the zip archive or workbook is truncated or damaged") from None
    members = archive.infolist()
    refuse_decompression_bomb(
        name, sum(m.file_size for m in members), sum(m.compress_size for m in members)
    )
    return archive


def only_table(archive: ZipFile, name: str) -> ZipInfo:
    members = [member for member in archive.infolist() if not _NO_TABLE.search(member.filename)]
    if len(members) != 1:
        found = listed([member.filename for member in members]) or "none"
        raise InputError(f"{name}: a zip archive must hold one table, and this has {found}")
    return members[0]


def open_member(archive: ZipFile, member: ZipInfo, name: str) -> BinaryIO:
    try:
        opened = archive.open(member)
        opened.peek(10)  # type: ignore[attr-defined]
    except Exception:
        problem = (
            "has a password" if member.flag_bits & 1 else "is damaged, or packed in a rare way"
        )
        raise InputError(f"{name}: the archive {problem}; unpack it first") from None
    return opened  # type: ignore[return-value]
