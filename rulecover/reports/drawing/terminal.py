"""Draw a report: with rich on a terminal, and as aligned plain lines anywhere else."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate

from rulecover.reports.drawing.document import Document, Grid, Line

MOST_RICH_CELLS = 2500  # Beyond this, rich's layout takes longer than learning did.
WIDEST_PADDING = 120
LEAST_WRAPPED_WIDTH = 16
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def defused(text: str) -> str:
    """Spell out the characters that would give orders to a terminal."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def plain_text(document: Document) -> str:
    """Nothing is cut or wrapped."""
    blocks = [_plain_grid(block) if isinstance(block, Grid) else _text(block) for block in document]
    return defused("\n".join(blocks)) + "\n"


def draw(document: Document, write: Callable[[str], object]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(force_terminal=True, highlight=False)
    for block in document:
        if isinstance(block, Grid) and len(block.rows) * len(block.titles) > MOST_RICH_CELLS:
            write(plain_text([block]))
            continue
        with console.capture() as captured:
            if isinstance(block, Line):
                console.print(Text(defused(_text(block)), block.style))
            elif fitting := _fitted(block, console.width):
                console.print(_rich_table(fitting))
            else:
                console.print(*_stacked(block, console.width), sep="\n")
        # rich keeps bold and dim when NO_COLOR is set.
        write(re.sub(r"\x1b\[[\d;]*m", "", captured.get()) if console.no_color else captured.get())


def _text(line: Line) -> str:
    return f"  - {line.text}" if line.bullet else line.text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _widths(grid: Grid) -> list[int]:
    return [max(map(_width, set(column))) for column in zip(grid.titles, *grid.rows, strict=True)]


def _plain_grid(grid: Grid) -> str:
    widths = [min(width, WIDEST_PADDING) for width in _widths(grid)]
    rows = [grid.titles, ["-" * width for width in widths], *grid.rows]
    columns = []
    for cells, width, side in zip(zip(*rows, strict=True), widths, grid.alignment, strict=True):
        pad = str.rjust if side == ">" else str.ljust
        padded = {cell: pad(cell, width + len(cell) - _width(cell)) for cell in set(cells)}
        columns.append(map(padded.__getitem__, cells))
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _fitted(grid: Grid, width: int) -> Grid | None:
    narrower = accumulate(grid.spare, Grid.without, initial=grid)
    return next((one for one in narrower if _fits(one, width)), None)


def _fits(grid: Grid, width: int) -> bool:
    """rich would cut numbers short in a terminal that is too narrow for them."""
    sized = zip(_widths(grid), grid.alignment, strict=True)
    least = sum(2 + (min(own, LEAST_WRAPPED_WIDTH) if side == "<" else own) for own, side in sized)
    return least - 2 <= width


def _stacked(grid: Grid, width: int) -> Iterator[object]:
    """Each row as a paragraph, with every cell after its title."""
    from rich.text import Text

    for row in grid.rows:
        paragraph, used = Text(), 0
        for title, cell in zip(map(defused, grid.titles), map(defused, row), strict=True):
            if cell:
                size = _width(title) + _width(cell) + 1
                gap = "" if not used else "\n  " if used + 2 + size > width else "  "
                paragraph.append(f"{gap}{title} ", "dim").append(cell)
                used = size + len(gap) + (0 if "\n" in gap else used)
        yield paragraph


def _rich_table(grid: Grid) -> object:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for title, side in zip(grid.titles, grid.alignment, strict=True):
        table.add_column(
            Text(defused(title)),
            justify="right" if side == ">" else "left",
            no_wrap=side != "<",
            overflow="fold",
        )
    for number, row in enumerate(grid.rows):
        cells = [Text(defused(cell)) for cell in row]
        if grid.styles and grid.styles[number]:
            cells[grid.styled_column].stylize(grid.styles[number])
        table.add_row(*cells)
    return table
