"""Read a sheet of a workbook. It goes by way of CSV, so its layout is found in the same way."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO, StringIO
from itertools import product
from typing import Any, BinaryIO
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rulecover.errors import InputError, listed, option, quoted, suggestion
from rulecover.reading.files.blocks import LineBlocks
from rulecover.reading.files.csv_rows import open_csv
from rulecover.reading.files.sheet_details import (
    Place,
    column_number,
    is_open_document,
    sheet_details,
)
from rulecover.reading.files.unpacking import ByteStream, open_member
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source
from rulecover.table import limits
from rulecover.table.formats.numbers import format_number
from rulecover.table.formats.text import MISSING_WORDS
from rulecover.table.formats.times import format_time

_FAR_COLUMN = re.compile(rb'c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_ROW = re.compile(rb'.*c r="[A-Z]+(\d+)"[^>/]*>', re.DOTALL)
_ISO_DURATION = re.compile(r"(-?)P(?:(\d{1,5})D)?T(\d{1,7})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
_DAY_ZERO = datetime(1899, 12, 30)
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def open_workbook(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    notes: list[str] = []
    file.seek(0)
    try:
        sheet = _Sheet(file, _chosen_sheet(file, name, options.sheet, notes))
    except InputError, KeyboardInterrupt, MemoryError:
        raise
    except BaseException as error:  # A panic in the library is no Exception.
        raise InputError(f"{name}: cannot be read as a workbook: {quoted(str(error))}") from None
    text, columns, numeric = StringIO(), [], []
    for cells in zip(*sheet.rows, strict=True):
        numeric.append(_is_fractional(cells))
        columns.append(_texts(cells, is_numeric=numeric[-1]))
    csv.writer(text).writerows(zip(*columns, strict=True))
    blocks = LineBlocks(
        ByteStream(BytesIO(text.getvalue().encode(errors="replace")), name), "utf-8", notes
    )
    source = open_csv(blocks, replace(options, delimiter=","), notes, quote='"')
    source.line_word, source.delimiter = "row", None
    for at, field in enumerate(source.fields):
        kind, problem = "numeric" if numeric[at] else None, sheet.problems.get(at)
        source.fields[at] = replace(field, kind=kind, stored=sheet.stored.get(at), problem=problem)
    return source


class _Sheet:
    """A sheet's cells as a person sees them."""

    def __init__(self, file: BinaryIO, sheet: Any) -> None:
        # Empty rows above stay, so that messages give the sheet's own row numbers.
        self.rows: list[list[Any]] = [[""] * sheet.width for _ in range(sheet.start[0])]
        self.rows += sheet.to_python(preserve_errors=True)
        self.stored: dict[int, dict[str, str]] = defaultdict(dict)
        """For each column, the fraction behind each percentage."""
        self.problems: dict[int, str] = {}
        self._left, self._width = sheet.start[1], sheet.width
        has_times = any(time in map(type, row) for row in self.rows)
        details = sheet_details(file, sheet, has_times=has_times)
        for row, column in self._inside(details.percentages):
            if type(cell := self.rows[row][column]) in (int, float):
                self.rows[row][column] = shown = _percentage(cell)
                self.stored[column][shown] = format_number(cell)
        for row, column in self._inside(details.negative):
            if type(self.rows[row][column]) is time:
                days = details.negative[row, column + self._left]
                self.rows[row][column] = _DAY_ZERO + timedelta(seconds=round(days * 86400))
        for row, column in reversed(details.uncalculated):
            self.problems[column - self._left] = (
                f"has formulas that were never calculated, from row {row + 1}; "
                "open the workbook in a spreadsheet program and save it"
            )
        for first, last in details.merged:
            self._fill(first, last)

    def _inside(self, places: Iterable[Place]) -> Iterator[Place]:
        """Convert places in the sheet to places in `rows`, and leave out those beyond."""
        for row, column in places:
            if row < len(self.rows) and 0 <= column - self._left < self._width:
                yield row, column - self._left

    def _fill(self, first: Place, last: Place) -> None:
        """Give a merged cell's value to its whole range, unless it is a title or a footnote."""
        rows = range(first[0], min(last[0] + 1, len(self.rows)))
        for top, left in self._inside([first]):
            if last[1] == first[1] or sum(cell != "" for cell in self.rows[top]) > 1:
                for row, column in self._inside(product(rows, range(first[1], last[1] + 1))):
                    self.rows[row][column] = self.rows[top][left]


def _percentage(fraction: float) -> str:
    text = f"{Decimal(f'{fraction:.15g}').scaleb(2).normalize():f}"
    return text + "0" * bool(_LIKE_THOUSANDS.fullmatch(text)) + "%"


def refuse_oversized_sheets(archive: ZipFile, name: str) -> None:
    """Refuse a sheet whose cells lie far apart, since the library fills in the space between."""
    if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
        raise InputError(
            f"{name}: more than {limits.WORKBOOK_BYTES >> 20:,} MB unpacked, the limit"
        )
    for member in archive.infolist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
            stream, width, height = ByteStream(open_member(archive, member, name), name), 26, 0
            while block := stream.read(1 << 22):
                width = max(
                    [width, *(column_number(x.decode()) for x in set(_FAR_COLUMN.findall(block)))]
                )
                height = int(last[1]) if (last := _LAST_ROW.match(block)) else height
            _refuse_oversized(name, width * height)


def _refuse_oversized(name: str, cells: int) -> None:
    if cells > limits.SHEET_CELLS:
        raise InputError(
            f"{name}: a sheet spans more than {limits.SHEET_CELLS:,} cells, the limit; "
            "delete stray cells far from the table, or save it as CSV"
        )


def _chosen_sheet(file: BinaryIO, name: str, wanted: str | None, notes: list[str]) -> Any:
    book: Any = CalamineWorkbook.from_filelike(file)
    has_merged = not is_open_document(file)  # For that, the library knows no merged cells.
    names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        offered = [own for own in names if own in shown]
    else:
        offered = [own for own in names if own.lower() == wanted.lower()]
        offered = offered or [own for place, own in enumerate(names, 1) if str(place) == wanted]
        if not offered:
            raise InputError(f"{name}: no sheet {quoted(wanted)}; {suggestion(wanted, names)}")
    # A sheet of one column is more often a cover note than the table.
    for least_width, own in product((2, 1), offered):
        if (
            sheet := book.get_sheet_by_name(own, load_merged_cells=has_merged)
        ).width >= least_width:
            _refuse_oversized(name, (sheet.end[0] + 1) * (sheet.end[1] + 1))
            if wanted is None and (others := [other for other in offered if other != own]):
                notes.append(
                    f"read sheet {quoted(own)} of {name}; "
                    f"{option('sheet')} chooses {listed(others)}"
                )
            return sheet
    raise InputError(f"{name}: the {'workbook' if wanted is None else 'sheet'} is empty")


def _is_fractional(cells: tuple[Any, ...]) -> bool:
    """Tell whether a column holds fractions below its heading, which makes it numeric."""
    first = next((at for at, cell in enumerate(cells) if type(cell) in (int, float)), len(cells))
    others = (cell for cell in cells[first:] if type(cell) not in (int, float))
    has_fraction = any(type(cell) is float and not cell.is_integer() for cell in cells)
    return has_fraction and all(str(cell).lower() in MISSING_WORDS for cell in others)


def _texts(cells: tuple[Any, ...], *, is_numeric: bool) -> list[str]:
    def text(cell: Any) -> str:
        if isinstance(cell, float):
            number = (
                str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else format_number(cell)
            )
            return number + "0" if not is_numeric and _LIKE_THOUSANDS.fullmatch(number) else number
        if isinstance(cell, date | time):
            return cell.isoformat()
        if isinstance(cell, bool | timedelta):
            return str(cell).upper() if isinstance(cell, bool) else format_time(cell)
        return cell.value if isinstance(cell, CellError) else str(cell)

    return [_without_iso_duration(cell) if type(cell) is str else text(cell) for cell in cells]


def _without_iso_duration(text: str) -> str:
    """Restate a duration such as PT30H10M00S, which is how OpenDocument stores a long one."""
    if not (text.endswith("S") and (found := _ISO_DURATION.fullmatch(text))):
        return text
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    duration = timedelta(days, hours=hours, minutes=minutes, seconds=seconds)
    return format_time(-duration if found[1] else duration)
