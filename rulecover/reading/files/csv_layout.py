"""Work out a CSV file's delimiter and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice, takewhile
from typing import NamedTuple

from rulecover.errors import InputError, option, plural, quoted
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Field
from rulecover.table.formats.dates import read_date
from rulecover.table.formats.numbers import read_number
from rulecover.table.formats.quantities import DASHES, UNREADABLE
from rulecover.table.formats.text import MISSING_WORDS, tidy

# The comma is last because it loses ties: it also turns up inside numbers and prose.
DELIMITERS = "\t;|,"
SAMPLE_ROWS = 200
MAX_SUBHEADERS = 3
SAMPLE_CELLS = 200_000


class Dialect(NamedTuple):
    """How a file separates and quotes its cells, in the terms of the csv module."""

    delimiter: str
    quotechar: str
    skipinitialspace: bool
    """Quoted cells start after a space, as in `a, "b"`."""
    escapechar: str | None = None


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    fields: list[Field]
    stored_width: int
    """Cells in a usual row, with any empty ones at its end."""
    lines_above_data: int
    notes: list[str]


class _Row(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The width without empty cells at the end."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)


def find_layout(text: str, name: str, options: ReadOptions, quote: str | None) -> Layout:
    hint = re.match(r'"?sep=([^"\r\n])"?[^\w\r\n]*(?:\r\n?|\n)', text, re.I)
    skipped = 1 if hint else 0
    text = text[hint.end() :] if hint else text
    quote = quote or quote_in_use(text)
    delimiter = options.delimiter or (hint[1] if hint else _likeliest_delimiter(text, quote))
    spaced = re.search(f"{re.escape(delimiter)} +{quote}[^\r\n{re.escape(delimiter)}]", text)
    escape = "\\" if quote == "'" and re.search(r"\\['%]", text) else None
    dialect = Dialect(delimiter, quote, spaced is not None, escape)
    rows = [row for row in _sample(text, dialect) if row.filled]
    if not rows:
        problem = "is empty" if not text.strip(delimiter + " \t\r\n") else "has no readable header"
        raise InputError(f"{name}: the file {problem}")

    start = 0 if options.no_header else _header_position(rows)
    header, body = rows[start], rows[start + 1 :]
    stored_width = _commonest(len(row.cells) for row in body or rows)
    width = min(len(header.cells), max(row.extent for row in rows[start:]))
    if options.no_header:
        fields = [Field(f"column{index + 1}") for index in range(width)]
        return Layout(dialect, fields, stored_width, skipped, [])

    names = header.cells[:width]
    if _has_row_names(header, body):
        names.insert(0, "")
    elif _looks_like_data(names, body):
        raise InputError(
            f"{name}, line {skipped + header.last_line}: this looks like data, not column names; "
            f"add a header with a name for each column, or give {option('no_header', True)}"
        )
    notes = []
    if start:
        title = quoted(next(filter(None, rows[0].cells)))
        notes.append(f"skipped {plural(start, 'line')} above the header of {name}, from {title}")
    for row in takewhile(lambda row: _is_subheader(row, body), body[:MAX_SUBHEADERS]):
        header, example = row, quoted(next(filter(None, row.cells)))
        place = f"line {skipped + row.last_line} of {name}"
        if len(set(filter(None, names))) < len(list(filter(None, names))):
            pairs = zip(names, row.cells, strict=False)
            names = [" ".join(filter(None, dict.fromkeys(pair))) for pair in pairs]
            notes.append(f"joined {place} to the header, whose names repeat")
        else:
            notes.append(f"skipped {place}, which holds units or a second header: {example}")
    fields = [Field(n or f"column{i + 1}", unnamed=not n) for i, n in enumerate(names)]
    return Layout(dialect, fields, stored_width, skipped + header.last_line, notes)


def _sample(text: str, dialect: Dialect) -> list[_Row]:
    reader = csv.reader(StringIO(text, newline=""), **dialect._asdict())
    rows: list[_Row] = []
    budget = SAMPLE_CELLS
    with suppress(csv.Error):  # The reader proper reports it, with its line.
        for cells in reader:
            if cells:
                rows.append(_Row(list(map(tidy, cells)), reader.line_num))
            budget -= len(cells)
            if len(rows) == SAMPLE_ROWS or (budget < 0 and len(rows) > 5):
                break
    return rows


def _likeliest_delimiter(text: str, quote: str) -> str:
    """Choose the delimiter that gives the most rows of one width, and then the widest rows."""

    def evidence(delimiter: str) -> tuple[int, bool, int]:
        rows = [row for row in _sample(text, Dialect(delimiter, quote, True)) if row.filled]
        width = _commonest(len(row.cells) for row in rows if len(row.cells) > 1)
        fitting = [row for row in rows if len(row.cells) == width]
        # A header that lacks the delimiter means that it is part of the cells below.
        if not fitting or (len(rows[0].cells) == 1 and not _names_only(fitting[0].cells)):
            return 0, False, 0
        return len(fitting), _names_only(fitting[0].cells), width

    present = [delimiter for delimiter in DELIMITERS if delimiter in text]
    if len(present) < 2:
        return "".join(present) or ","
    return max(present, key=evidence)


def _header_position(rows: list[_Row]) -> int:
    """Find the header below any titles, which are narrower than the table or set apart from it."""
    width = _commonest(row.extent for row in rows[len(rows) // 2 :])
    for position, row in enumerate(rows[:30]):
        below = rows[min(position + 1, len(rows) - 1)]
        is_comment = row.cells[0].startswith("#") and len(row.cells) != len(below.cells)
        is_narrow = row.filled <= width / 2 and (width > 2 or row.extent == 1 < width)
        set_apart = row.extent < width and any(
            lower.last_line > upper.last_line + 1 and lower.extent >= width > upper.extent
            for upper, lower in zip(rows[position:30], rows[position + 1 :], strict=False)
        )
        if not (is_comment or is_narrow or set_apart):
            return position if _names_only(row.cells) else 0
    return 0


def _is_subheader(row: _Row, body: list[_Row]) -> bool:
    """Tell whether a row holds units or a second header: no cell of it fits its column."""
    below = [other.cells for other in body[MAX_SUBHEADERS:] if len(other.cells) >= row.extent]
    if len(below) < 8 or row.cells in below:
        return False
    misfits, wordy, coarse = 0, 0, 0
    for cell, *cells in islice(zip(row.cells, *below, strict=False), 200):
        known = [other for other in cells if other.lower() not in MISSING_WORDS]
        if cell.lower() in MISSING_WORDS or cell in DASHES or not known:
            continue
        if _is_quantity(cell) or cell.lower() in map(str.lower, known):
            return False
        if all(map(_is_quantity, known[:20])):
            misfits += 1
        elif 2 * len(set(known)) <= len(known):
            coarse += 1
            wordy += " " in cell or len(cell) > 2 * max(map(len, known))
    # A stray word beside a name, or a row of rare labels, is data.
    return misfits > 1 or (misfits > 0 and misfits + coarse == row.filled) or 2 * wordy > coarse > 1


def _is_quantity(cell: str) -> bool:
    return _is_number(cell) or (any(map(str.isdigit, cell)) and read_date(cell) != UNREADABLE)


def _has_row_names(header: _Row, body: list[_Row]) -> bool:
    """Tell whether the rows start with a name that has no header, as R's write.table does."""
    return (
        len(body) > 1
        and all(len(row.cells) == len(header.cells) + 1 for row in body)
        and any(row.cells[-1] for row in body)
        and len({row.cells[0] for row in body}) == len(body)
    )


def _looks_like_data(names: list[str], body: list[_Row]) -> bool:
    rows = [row.cells for row in body if len(row.cells) >= len(names) and row.cells != names]
    columns = list(zip(*rows, strict=False))
    if not columns or len(names) < 2:
        return False
    if len(names) > 2 and all(name in cells for name, cells in zip(names, columns, strict=False)):
        return True
    over_numbers = [n for n, cells in zip(names, columns, strict=False) if _is_number(cells[0])]
    # Years, and the 0, 1, 2 of an unnamed matrix, are numbers that do name columns.
    steps = [int(name) for name in over_numbers if name.isdecimal() and len(name) < 9]
    if len(steps) == len(over_numbers) > 1 and steps == sorted(set(steps)):
        return False
    words = [(n, cells) for n, cells in zip(names, columns, strict=False) if not _is_number(n)]
    return (
        bool(over_numbers)
        and all(map(_is_number, over_numbers))
        and (not words or any(name in cells for name, cells in words))
    )


def _names_only(cells: list[str]) -> bool:
    return sum(map(_is_number, cells[:50])) <= len(cells[:50]) // 2


def _is_number(cell: str) -> bool:
    return read_number(cell) != (None, None)


def _commonest(widths: Iterable[int]) -> int:
    return max(Counter(widths).items(), key=lambda item: (item[1], item[0]), default=(0, 0))[0]


def quote_in_use(text: str) -> str:
    """Return the file's quote, which is single only if that wraps whole cells, as in Weka's."""
    if "'" not in text:
        return '"'
    start, end = r"(?<![^,;\t|\r\n]) *+", r" *+(?![^,;\t|\r\n])"
    rest, wrapped = re.subn(rf"{start}'(?:[^'\\\r\n]++|\\.|'')*+'{end}", "", text)
    return "'" if wrapped and not re.search(f"{start}['\"]", rest) else '"'
