"""Read a stream of bytes as blocks of whole UTF-8 lines."""

import codecs
import re
from io import BytesIO
from typing import BinaryIO

import numpy as np
lazy from charset_normalizer import from_bytes

from rulecover.errors import InputError, option
from rulecover.reading.files.unpacking import ByteStream
from rulecover.table import limits

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
FIRST_BLOCK_BYTES = 1 << 20
BLOCK_BYTES = 8 << 20
BYTES_PER_COLUMN = 8 << 10


class LineBlocks:
    """Whole lines as UTF-8, a few megabytes at a time."""

    def __init__(self, stream: ByteStream, encoding: str | None, notes: list[str]) -> None:
        self.name = stream.name
        self.line = 1
        """The number of the first line that `take` will return."""
        self._size = BLOCK_BYTES
        self.ended = False
        self._stream, self._notes = stream, notes
        self._decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self._unfinished = self._returned = b""

    def fit(self, width: int) -> None:
        """Give a wide table larger blocks, since each column of each block has a fixed cost."""
        self._size = min(max(BLOCK_BYTES, width * BYTES_PER_COLUMN), limits.LINE_BYTES)

    def take(self) -> bytes:
        """Return the next block, which is empty at the end."""
        block, self._returned = self._returned, b""
        block = block or self.more()
        self.line += count_lines(block)
        return block

    def read(self, _: int) -> bytes:
        return self.take()

    def give_back(self, lines: bytes, *, with_more: bool = False) -> None:
        self.line -= count_lines(lines)
        self._returned = lines + self.more() if with_more else lines

    def more(self) -> bytes:
        text = self._unfinished
        while not self.ended:
            data = self._stream.read(self._size)
            self.ended = not data
            text += self._as_utf8(data)
            # A final CR may be half of a CRLF.
            cut = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
            if cut and len(text) >= FIRST_BLOCK_BYTES:
                self._unfinished = text[cut:]
                return text[:cut].removeprefix(codecs.BOM_UTF8)
            if len(text) > limits.LINE_BYTES:
                raise InputError(
                    f"{self.name}, line {self.line}: longer than {limits.LINE_BYTES >> 20} MB, "
                    "the limit; is this a table?"
                )
        self._unfinished = b""
        return text.removeprefix(codecs.BOM_UTF8)

    def _as_utf8(self, data: bytes) -> bytes:
        if self._decoder is None:
            if data.isascii():
                return data
            self._decoder = codecs.getincrementaldecoder(self._detect(data))()
        try:
            return self._decoder.decode(data, final=not data).encode()
        except UnicodeError as error:
            line = self.line + data.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{self.name}, line {line}: not valid {getattr(error, 'encoding', 'text')}; "
                f"name the file's encoding with {option('encoding')}"
            ) from None

    def _detect(self, data: bytes) -> str:
        if len(data) >= FIRST_BLOCK_BYTES:
            data = _whole_characters(data)
        fits = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
        if not fits:
            raise InputError(
                f"{self.name}: binary data, or text that is not UTF-8, UTF-16 or Windows-1252; "
                f"if it is text, give {option('encoding')}"
            )
        encoding = min((fit.encoding for fit in fits), key=ENCODINGS.index)
        if encoding != "utf_8":
            name = "UTF-16" if encoding == "utf_16" else "Windows-1252 (cp1252)"
            self._notes.append(f"read {self.name} as {name}; {option('encoding')} overrides")
        return encoding


def _whole_characters(data: bytes) -> bytes:
    """Cut bytes at the end of a character, which two ASCII bytes at an even offset ensure."""
    end = len(data) & ~1
    while end and not data[end - 2 : end].isascii():
        end -= 2
    return data[:end]


def count_lines(block: bytes) -> int:
    characters = np.frombuffer(block, np.uint8)
    is_feed = characters == ord("\n")
    count = np.count_nonzero(is_feed)
    if b"\r" in block:
        count += np.count_nonzero((characters[:-1] == ord("\r")) & ~is_feed[1:])
    return int(count) + (len(block) > 0 and not block.endswith(b"\n"))


def refuse_binary(block: bytes, name: str) -> None:
    sample = block[:4096]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]", sample)) > 2 + len(sample) / 20:
        raise InputError(
            f"{name}: binary data, not a table; if it is UTF-16 text, give "
            f"{option('encoding', 'utf-16-le')}"
        )


def read_text(file: BinaryIO, name: str) -> str:
    """Read a whole text file, such as a model."""
    blocks = LineBlocks(ByteStream(file, name, limits.MODEL_BYTES), None, [])
    text = BytesIO()
    while block := blocks.take():
        text.write(block)
    return text.getvalue().decode()
