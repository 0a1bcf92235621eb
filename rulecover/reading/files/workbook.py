"""Read a sheet of a workbook. It goes by way of CSV, so its layout is found in the same way."""

import csv
import re
from dataclasses import replace
from datetime import date, time, timedelta
from io import BytesIO, StringIO
from itertools import product
from typing import Any, BinaryIO
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rulecover.errors import InputError, listed, option, quoted, suggestion
from rulecover.reading.files.blocks import LineBlocks
from rulecover.reading.files.csv_rows import open_csv
from rulecover.reading.files.unpacking import ByteStream, open_member
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source
from rulecover.table import limits
from rulecover.table.formats.numbers import format_number
from rulecover.table.formats.text import MISSING_WORDS
from rulecover.table.formats.times import format_time

_FAR_COLUMN = re.compile(rb'c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_ROW = re.compile(rb'.*c r="[A-Z]+(\d+)"[^>/]*>', re.DOTALL)
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def open_workbook(file: BinaryIO, name: str, options: ReadOptions) -> Source:
    notes: list[str] = []
    file.seek(0)
    try:
        rows = _chosen_sheet(CalamineWorkbook.from_filelike(file), name, options.sheet, notes)
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in the library is no Exception.
        raise InputError(f"{name}: cannot be read as a workbook: {quoted(str(error))}") from None
    text, columns, numeric = StringIO(), [], []
    for cells in zip(*rows, strict=True):
        numeric.append(_is_fractional(cells))
        columns.append(_texts(cells, is_numeric=numeric[-1]))
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    blocks = LineBlocks(
        ByteStream(BytesIO(text.getvalue().encode(errors="replace")), name), "utf-8", notes
    )
    source = open_csv(blocks, replace(options, delimiter=","), notes, quote='"')
    source.line_word, source.delimiter = "row", None
    for at, field in enumerate(source.fields):
        source.fields[at] = replace(field, kind="numeric") if numeric[at] else field
    return source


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
                width = max([width, *map(_column_number, set(_FAR_COLUMN.findall(block)))])
                height = int(last[1]) if (last := _LAST_ROW.match(block)) else height
            _refuse_oversized(name, width * height)


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))


def _refuse_oversized(name: str, cells: int) -> None:
    if cells > limits.SHEET_CELLS:
        raise InputError(
            f"{name}: a sheet spans more than {limits.SHEET_CELLS:,} cells, the limit; "
            "delete stray cells far from the table, or save it as CSV"
        )


def _chosen_sheet(book: Any, name: str, wanted: str | None, notes: list[str]) -> list[list[Any]]:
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
        if (sheet := book.get_sheet_by_name(own, load_merged_cells=False)).width >= least_width:
            _refuse_oversized(name, (sheet.end[0] + 1) * (sheet.end[1] + 1))
            if wanted is None and (others := [other for other in offered if other != own]):
                notes.append(
                    f"read sheet {quoted(own)} of {name}; "
                    f"{option('sheet')} chooses {listed(others)}"
                )
            # Empty rows above stay, so that messages give the sheet's own row numbers.
            return [[""] * sheet.width] * sheet.start[0] + sheet.to_python(preserve_errors=True)  # type: ignore[no-any-return]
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

    return [cell if type(cell) is str else text(cell) for cell in cells]
