"""Join columns of cells into lines of CSV or JSON, without visiting each cell in Python."""

import re
import string
from collections.abc import Callable, Sequence
from itertools import repeat

from rulecover.reading.cells import Cells, TextCells
from rulecover.table.formats.numbers import read_number
lazy from rulecover.reading.arrow_cells import ArrowCells, join_with_arrow

MIN_CELLS_FOR_ARROW = 50_000
_FORMULA_SIGNS = "=+-@"
_UNQUOTED = (string.ascii_letters + string.digits + " ._:/?" + _FORMULA_SIGNS).encode()
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def csv_cell(text: str, *, raw: bool = False) -> str:
    """Quote a cell for CSV. Unless it is `raw`, a formula is made text by an apostrophe."""
    is_signed = len(text) > 1 and text[0] in _FORMULA_SIGNS
    if not raw and is_signed and read_number(text) == (None, None):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def needs_no_escaping(cells: Cells) -> bool:
    """Tell whether the cells can stand in CSV, or between JSON's quotes, just as they are."""
    if isinstance(cells, TextCells):
        return False  # They are few enough to escape one by one.
    if not isinstance(cells, ArrowCells) or cells.array.null_count:
        return False
    if not cells.holds_only(_UNQUOTED):
        return False
    starts = cells.first_bytes()
    return not any(ord(sign) in starts for sign in _FORMULA_SIGNS) or cells.numbers() is not None


def escaped(cells: Cells, escape: Callable[[str | None], str]) -> Cells:
    return cells.distinct().mapped(escape)


def join_rows(parts: Sequence[Cells | str], size: int, separator: str = "") -> bytes:
    """Join each row's parts end to end. A `str` part is the same in every row."""
    if size * len(parts) > MIN_CELLS_FOR_ARROW:
        return join_with_arrow(parts, separator)
    columns = [repeat(p, size) if isinstance(p, str) else p.distinct().to_list() for p in parts]
    return "".join(map(separator.join, zip(*columns, strict=True))).encode()
