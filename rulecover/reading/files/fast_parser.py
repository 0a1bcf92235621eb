"""Parse a large block with Arrow, if every line of it is one complete, ordinary row.

It never reports an error. On any doubt it returns None, and the format's general parser, which
knows the odd cases and the line numbers, reads that block instead.
"""

lazy import pyarrow as pa
lazy from pyarrow import csv

from rulecover.reading.cells import Cells
from rulecover.table import limits
lazy from rulecover.reading.arrow_cells import ArrowCells

MIN_BYTES_FOR_ARROW = 150_000
MANY_VALUES = 1000
MIN_TEXTS_TO_DECODE = 50_000


class FastParser:
    def __init__(
        self, width: int, delimiter: str, quote: str | None, null: str | None = None
    ) -> None:
        self._names = [str(index) for index in range(width)]
        self._delimiter, self._quote, self._null = delimiter, quote, null
        self._many_valued: set[str] = set()

    def suits(self, block: bytes) -> bool:
        return len(block) >= MIN_BYTES_FOR_ARROW and self._delimiter.isascii()

    def parse(self, block: bytes, line_count: int) -> list[Cells] | None:
        if not self.suits(block):
            return None
        if _may_hold_long_line(block) and _longest_line(block) > limits.CELL_CHARACTERS:
            return None
        coded, text = pa.dictionary(pa.int32(), pa.string()), pa.string()
        try:
            table = csv.read_csv(
                arrow_file(block),
                csv.ReadOptions(
                    column_names=self._names,
                    block_size=len(block) // 2 + limits.CELL_CHARACTERS // 8,
                ),
                csv.ParseOptions(delimiter=self._delimiter, quote_char=self._quote or False),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types={
                        n: text if n in self._many_valued else coded for n in self._names
                    },
                    null_values=[] if self._null is None else [self._null],
                    strings_can_be_null=self._null is not None,
                    quoted_strings_can_be_null=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != line_count:
            return None
        cells: list[Cells] = []
        for name, column in zip(self._names, table.columns, strict=True):
            array = column.combine_chunks()
            if name in self._many_valued:
                cells.append(ArrowCells(array))
                continue
            values = len(array.dictionary)
            if values > min(MANY_VALUES, 16 + line_count // 4):
                self._many_valued.add(name)
            if name in self._many_valued and values * len(self._names) > MIN_TEXTS_TO_DECODE:
                cells.append(ArrowCells(array.dictionary.take(array.indices)))
            else:
                cells.append(ArrowCells(array).distinct())
        return cells


def arrow_file(block: bytes) -> object:
    # Arrow's threads must not hold Python's memory, or they can outlive the interpreter.
    buffer = pa.allocate_buffer(len(block))
    memoryview(buffer).cast("B")[:] = block
    return pa.BufferReader(buffer)


def _may_hold_long_line(block: bytes) -> bool:
    step = limits.CELL_CHARACTERS // 2
    return any(block.find(b"\n", at, at + step) < 0 for at in range(0, len(block) - step, step))


def _longest_line(block: bytes) -> int:
    return max(map(len, block.splitlines()))
