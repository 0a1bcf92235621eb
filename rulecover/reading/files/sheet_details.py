"""Find what a sheet shows but the workbook library leaves out, such as its percentages."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import IO, Any, BinaryIO
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile
lazy from io import StringIO

lazy import xlrd

type Place = tuple[int, int]
"""A cell's row and column, from 0."""

_BUILT_IN_PERCENT = {"9", "10"}
_FORMULA = re.compile(rb"[<:]f[ >]")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class SheetDetails:
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    """The first and last cell of each merged range."""
    percentages: list[Place] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)
    """Formulas that were saved without their values."""
    negative: dict[Place, float] = field(default_factory=dict)
    """Numbers below zero. As dates they are before 1900, and the library gives only their time."""


def sheet_details(file: BinaryIO, sheet: Any, *, has_times: bool) -> SheetDetails:
    details = SheetDetails()
    if is_open_document(file):
        with ZipFile(file).open("content.xml") as content:
            _read_ods(content, sheet.name, details)
        return details
    if not is_zipfile(file):
        details.percentages += _xls_percentages(file, sheet.name)
    elif "xl/workbook.xml" in (archive := ZipFile(file)).namelist():
        _read_xlsx(archive, sheet.name, details, has_times=has_times)
    details.merged = sheet.merged_cell_ranges
    return details


def is_open_document(file: BinaryIO) -> bool:
    return is_zipfile(file) and "content.xml" in ZipFile(file).namelist()


def column_number(letters: str) -> int:
    """Convert a column's name to its number, in which A is 1."""
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(letters)))


def _shows_percent(code: str) -> bool:
    """Tell whether a number format multiplies by 100. A quoted or escaped % is only text."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", code)


def _xls_percentages(file: BinaryIO, name: str) -> Iterator[Place]:
    file.seek(0)
    book = xlrd.open_workbook(
        file_contents=file.read(), formatting_info=True, on_demand=True, logfile=StringIO()
    )
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    styles = {at for at, code in enumerate(codes) if _shows_percent(code)}
    sheet = book.sheet_by_name(name)
    places = product(range(sheet.nrows), range(sheet.ncols))
    return (place for place in places if sheet.cell_xf_index(*place) in styles)


def _read_xlsx(archive: ZipFile, name: str, details: SheetDetails, *, has_times: bool) -> None:
    book = fromstring(archive.read("xl/workbook.xml"))
    path, styles = _sheet_path(archive, book, name), _percent_styles(archive)
    with archive.open(path) as content:
        blocks = iter(lambda: content.read(1 << 22), b"")
        if not (styles or has_times or any(map(_FORMULA.search, blocks))):
            return  # Parsing the sheet again would take longer than reading it did.
    formulas: dict[Place, str | None] = {}
    for place, cell in _xlsx_cells(archive.open(path)):
        namespace = cell.tag.removesuffix("c")
        value = cell.findtext(f"{namespace}v")
        if cell.get("s", "0") in styles:
            details.percentages.append(place)
        if cell.find(f"{namespace}f") is not None and cell.get("t") != "str":
            formulas[place] = value
        if has_times and value and value.startswith("-") and cell.get("t", "n") == "n":
            details.negative[place] = float(value)
    # Some programs write 0 for every formula, and ask Excel to calculate them when it opens.
    is_pending = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    are_zeros = is_pending and set(formulas.values()) == {"0"}
    details.uncalculated += [place for place, value in formulas.items() if are_zeros or not value]


def _sheet_path(archive: ZipFile, book: Element, name: str) -> str:
    sheet = next(own for own in book.iterfind("{*}sheets/{*}sheet") if own.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _percent_styles(archive: ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = fromstring(archive.read("xl/styles.xml"))
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    formats = {own.get("numFmtId") for own in custom if _shows_percent(own.get("formatCode", ""))}
    in_use = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(at) for at, own in in_use if own.get("numFmtId") in formats | _BUILT_IN_PERCENT}


def _xlsx_cells(content: IO[bytes]) -> Iterator[tuple[Place, Element]]:
    """Yield each cell with its place. One that does not name its place follows the last."""
    row = 0
    for _, element in iterparse(content):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                yield (row - 1, column - 1), cell
            element.clear()


def _read_ods(content: IO[bytes], name: str, details: SheetDetails) -> None:
    def number(element: Element, attribute: str) -> int:
        return int(element.get(f"{_TABLE}number-{attribute}", 1))

    row, is_chosen = 0, False
    for event, element in iterparse(content, ("start", "end")):
        if element.tag == f"{_TABLE}table" and event == "start":
            row, is_chosen = 0, element.get(f"{_TABLE}name") == name
        if element.tag != f"{_TABLE}table-row" or event == "start":
            continue
        rows, column = range(row, row := row + number(element, "rows-repeated")), 0
        for cell in element if is_chosen else ():
            columns = range(column, column := column + number(cell, "columns-repeated"))
            kind = cell.get(f"{_OFFICE}value-type")
            if kind == "percentage":
                details.percentages += product(rows, columns)
            if kind is None and cell.get(f"{_TABLE}formula") and not len(cell):
                details.uncalculated.append((rows[0], columns[0]))
            down, across = number(cell, "rows-spanned") - 1, number(cell, "columns-spanned") - 1
            if (down or across) and kind:
                details.merged += [((r, c), (r + down, c + across)) for r in rows for c in columns]
        element.clear()
