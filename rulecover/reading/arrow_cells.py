"""Hold cells in Arrow's memory, for tables too large to visit cell by cell in Python.

Arrays cross between Arrow and NumPy as bare buffers, because pyarrow's own conversions import
pandas whenever it is installed, which takes longer than most runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

from rulecover.arrays import Array, Floats, Ints, Mask
from rulecover.reading.cells import Cells, TextCells
from rulecover.table.column import code_type
from rulecover.table.formats.text import MISSING_WORDS
from rulecover.table.formats.times import format_time

LONGEST_NUMBER = 1e15
"""Longer runs of digits are codes, which a float would spoil."""
_TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_STARTS_NUMBER = np.zeros(256, bool)
_STARTS_NUMBER[list(b"0123456789+-.")] = True


@dataclass(frozen=True, eq=False)
class ArrowCells:
    array: pa.Array

    def distinct(self) -> TextCells:
        array = self.array
        if not pa.types.is_dictionary(array.type):
            array = array.dictionary_encode()
        words = array.dictionary
        if pa.types.is_duration(words.type):
            times = np.asarray(ArrowCells(words).numbers()).tolist()
            texts: list[str | None] = [format_time(timedelta(seconds=time)) for time in times]
        else:
            texts = (words if words.type == pa.string() else words.cast(pa.string())).to_pylist()
        if pa.types.is_timestamp(words.type) or pa.types.is_date(words.type):
            for at in np.flatnonzero(np.isinf(seconds := _seconds(words))).tolist():
                texts[at] = "infinity" if seconds[at] > 0 else "-infinity"
        codes = _view(array.indices).astype(code_type(len(texts)))
        if array.null_count:
            codes[~_known(array)] = len(texts)
            texts.append(None)
        return TextCells(texts, codes)

    def take(self, rows: Ints) -> ArrowCells:
        array = self.array.take(_wrap(rows))
        return ArrowCells(
            array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        )

    def numbers(self) -> Floats | None:
        array = self.array
        if array.type == pa.string():
            return _plain_numbers(array)
        if pa.types.is_timestamp(array.type) or pa.types.is_date(array.type):
            return _seconds(array)
        if pa.types.is_duration(array.type):
            ticks = _floats(array.view(pa.int64()).cast(pa.float64(), safe=False))
            return (ticks / _TICKS_PER_SECOND[array.type.unit]).round(6)
        if pa.types.is_integer(array.type):
            whole = _floats(array.cast(pa.float64(), safe=False))
            return None if (np.abs(whole) >= LONGEST_NUMBER).any() else whole
        if pa.types.is_decimal(array.type) or array.type == pa.float32():
            # By way of the shortest decimal, so that a float32's 0.1 is a CSV file's 0.1.
            array = array.cast(pa.string())
        elif not pa.types.is_floating(array.type):
            return None
        return _floats(array.cast(pa.float64(), safe=False))

    def offsets(self) -> Floats | None:
        array = self.array
        if not pa.types.is_timestamp(array.type) or array.type.tz in (None, "UTC"):
            return None
        seconds, offsets = _seconds(array), np.zeros(len(array))
        rows = np.flatnonzero(np.isfinite(seconds))
        offsets[rows] = _seconds(pc.local_timestamp(array.take(_wrap(rows)))) - seconds[rows]
        return offsets.round()

    def points(self) -> tuple[int, int]:
        if self.array.type != pa.string():
            return 0, 0
        offsets, content = text_bytes(self.array)
        lengths = np.diff(offsets)
        first = content.take(offsets[:-1], mode="clip")
        signed = (first == ord("-")) | (first == ord("+"))
        doubtful = content.take(offsets[1:] - 4, mode="clip") == ord(".")
        doubtful &= (lengths - signed >= len("1.234")) & (lengths - signed <= len("123.456"))
        doubtful &= content.take(offsets[:-1] + signed, mode="clip") != ord("0")
        points = np.count_nonzero(content[offsets[0] : offsets[-1]] == ord("."))
        return int(doubtful.sum()), int(points - doubtful.sum())

    def holds_only(self, characters: bytes) -> bool:
        if self.array.type != pa.string():
            return False
        offsets, content = text_bytes(self.array)
        empty = offsets[1:] == offsets[:-1]
        if (empty & _known(self.array) if self.array.null_count else empty).any():
            return False
        return not content[offsets[0] : offsets[-1]].tobytes().translate(None, characters)

    def first_bytes(self) -> bytes:
        """Return the first byte of each text that has one."""
        offsets, content = text_bytes(self.array)
        return content.take(offsets[:-1][offsets[1:] > offsets[:-1]]).tobytes()


def text_bytes(array: pa.Array) -> tuple[Ints, Array]:
    """Return a string array as the offsets of its cells and the bytes that they point into."""
    _, offsets, content = array.buffers()
    return (
        np.frombuffer(offsets, np.int32, len(array) + 1, array.offset * 4),
        np.frombuffer(content or b"\0", np.uint8),
    )


def join_with_arrow(parts: Sequence[Cells | str], separator: str) -> bytes:
    def as_arrow(part: Cells | str) -> pa.Array | pa.Scalar:
        if isinstance(part, str):
            return strings([part])[0]
        if isinstance(part, ArrowCells):
            return part.array
        cells = part.distinct()
        return strings([text or "" for text in cells.texts]).take(_wrap(cells.codes))

    lines = pc.binary_join_element_wise(*map(as_arrow, [*parts, separator]))
    assert not lines.null_count, "a null would take its whole row with it"
    offsets, content = text_bytes(lines)
    return content[offsets[0] : offsets[-1]].tobytes()


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def _plain_numbers(array: pa.Array) -> Floats | None:
    offsets, content = text_bytes(array)
    first = content.take(offsets[:-1], mode="clip")
    lengths = np.diff(offsets)
    if ((first == ord(" ")) & (lengths > 0)).any():
        return _plain_numbers(pc.ascii_trim_whitespace(array))
    is_number = _STARTS_NUMBER.take(first) & (lengths > 0)
    if not is_number.all():
        words = array.take(_wrap(np.flatnonzero(~is_number))).unique()
        if len(words) > 50 or any(
            (w or "").lower() not in MISSING_WORDS for w in words.to_pylist()
        ):
            return None
        if not is_number.any():
            return np.full(len(array), np.nan)
        array = array.take(_wrap(np.flatnonzero(is_number)))
    second = content[1:].take(offsets[:-1], mode="clip") if len(content) > 1 else first
    if ((first == ord("0")) & (second >= ord("0")) & (second <= ord("9")) & (lengths > 1)).any():
        return None
    try:
        array.slice(0, 16).cast(pa.float64())  # Arrow is slow to fail on a whole column.
        known = _view(array.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if not -LONGEST_NUMBER < known.min() <= known.max() < LONGEST_NUMBER:
        return None
    if len(known) == len(is_number):
        return known
    numbers = np.full(len(is_number), np.nan)
    numbers[is_number] = known
    return numbers


def _seconds(dates: pa.Array) -> Floats:
    """Return seconds since 1970. DuckDB stores an infinite date as the largest number that fits."""
    if dates.type == pa.date32():
        ticks = _floats(dates.view(pa.int32()).cast(pa.float64()))
        return np.where(np.abs(ticks) >= 2**31 - 1, np.copysign(np.inf, ticks), ticks * 86400)
    ticks = _floats(dates.view(pa.int64()).cast(pa.float64(), safe=False))
    microseconds = dates.cast(pa.timestamp("us"), safe=False).view(pa.int64())
    seconds = _floats(microseconds.cast(pa.float64(), safe=False)) / 1e6
    return np.where(np.abs(ticks) >= 2.0**63, np.copysign(np.inf, ticks), seconds)


def _floats(array: pa.Array) -> Floats:
    return np.where(_known(array), _view(array), np.nan) if array.null_count else _view(array)


def _view(array: pa.Array) -> Array:
    kind = np.dtype(str(array.type))
    return np.frombuffer(array.buffers()[1] or b"", kind, len(array), array.offset * kind.itemsize)


def _wrap(numbers: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def _known(array: pa.Array) -> Mask:
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def spelled_numbers(numbers: Floats, of_row: Ints) -> ArrowCells | None:
    """Spell many numbers as `format_number` does, or return None if one needs an exponent."""
    sizes = np.abs(numbers)
    if not ((sizes < 1e10) & ((sizes >= 1e-4) | (sizes == 0))).all():
        return None
    return ArrowCells(_wrap(numbers).cast(pa.string()).take(_wrap(of_row)))
