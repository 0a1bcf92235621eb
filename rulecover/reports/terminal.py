"""Draw a report: with rich on a terminal, and as aligned plain lines anywhere else."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from rulecover.reports.document import Document, Grid, Line
from rulecover.reports.wrapping import cell_width, units, wrapped

MAX_RICH_CELLS = 2500  # Beyond this, rich's layout takes longer than learning did.
WIDEST_PADDING = 120
LEAST_WRAPPED_WIDTH, LONGEST_WHOLE_SET = 16, 44
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Spell out the characters that would give orders to a terminal."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def plain_text(document: Document) -> str:
    """Draw a report as aligned lines, in which nothing is cut or wrapped."""
    blocks = [_plain_grid(block) if isinstance(block, Grid) else _text(block) for block in document]
    return escape_controls("\n".join(blocks)) + "\n"


def draw(document: Document, write: Callable[[str], object]) -> None:
    console = Console(force_terminal=True, highlight=False)
    for block in document:
        if isinstance(block, Grid) and len(block.rows) * len(block.titles) > MAX_RICH_CELLS:
            write(plain_text([block]))
            continue
        with console.capture() as captured:
            if isinstance(block, Line):
                console.print(
                    Text(
                        wrapped(escape_controls(_text(block)), console.width, 2 * block.bullet),
                        block.style,
                    )
                )
            elif fitting := _fitted(block, console.width):
                console.print(_rich_table(fitting))
            else:
                console.print(*_stacked(block, console.width), sep="\n")
        # rich keeps bold and dim when NO_COLOR is set.
        write(re.sub(r"\x1b\[[\d;]*m", "", captured.get()) if console.no_color else captured.get())


def _text(line: Line) -> str:
    return f"  - {line.text}" if line.bullet else line.text


def _widths(grid: Grid) -> list[int]:
    return [
        max(map(cell_width, set(column))) for column in zip(grid.titles, *grid.rows, strict=True)
    ]


def padded(cells: Iterable[str], side: str) -> tuple[dict[str, str], str]:
    """Pad a column's cells to its width, and return them with the line below its title."""
    widths = {cell: cell_width(cell) for cell in set(cells)}
    width, pad = min(max(widths.values()), WIDEST_PADDING), str.rjust if side == ">" else str.ljust
    return {cell: pad(cell, width + len(cell) - own) for cell, own in widths.items()}, "-" * width


def _plain_grid(grid: Grid) -> str:
    columns = []
    for side, title, *cells in zip(grid.alignment, grid.titles, *grid.rows, strict=True):
        wide, line = padded([title, *cells], side)
        columns.append([wide[title], line, *map(wide.__getitem__, cells)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _fitted(grid: Grid, width: int) -> Grid | None:
    narrower = accumulate(grid.spare, Grid.without, initial=grid)
    return next(filter(None, (_wrapped(one, width) for one in narrower)), None)


def _wrapped(grid: Grid, width: int) -> Grid | None:
    """Break a grid's text into lines that fit, or return None if that would cut a condition."""
    titles, *rows = ([*map(escape_controls, row)] for row in (grid.titles, *grid.rows))
    natural = _widths(grid := replace(grid, titles=titles, rows=rows))
    widths = [
        min(own, max(LEAST_WRAPPED_WIDTH, *(_least(cell, width) for cell in cells)))
        if side == "<"
        else own
        for own, side, cells in zip(
            natural, grid.alignment, zip(titles, *rows, strict=True), strict=True
        )
    ]
    if (room := width + 2 - sum(widths) - 2 * len(widths)) < 0:
        return None
    short = sorted(
        (at for at, own in enumerate(natural) if own > widths[at]), key=natural.__getitem__
    )
    for done, at in enumerate(short):
        more = min(natural[at] - widths[at], room // (len(short) - done))
        widths[at], room = widths[at] + more, room - more
    titles, *rows = (list(map(wrapped, row, widths, strict=False)) for row in (titles, *rows))
    return replace(grid, titles=titles, rows=rows)


def _least(cell: str, width: int) -> int:
    longest = LONGEST_WHOLE_SET if " in [" in cell or " < " in cell else width
    return max((cell_width(unit.strip()) for unit in units(cell, longest)), default=0)


def _stacked(grid: Grid, width: int) -> Iterator[object]:
    """Draw each row as a paragraph, with every cell after its title."""
    for row in grid.rows:
        paragraph, used = Text(), 0
        for title, cell in zip(
            map(escape_controls, grid.titles), map(escape_controls, row), strict=True
        ):
            if cell:
                size = cell_width(title) + cell_width(cell) + 1
                gap = "" if not used else "\n  " if used + 2 + size > width else "  "
                lines = wrapped(cell, width - max(cell_width(title) + 3, 4)).replace("\n", "\n    ")
                paragraph.append(f"{gap}{title} ", "dim").append(lines)
                used = size + len(gap) + (0 if "\n" in gap else used)
        yield paragraph


def _rich_table(grid: Grid) -> object:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for title, side in zip(grid.titles, grid.alignment, strict=True):
        table.add_column(
            Text(title),
            justify="right" if side == ">" else "left",
            no_wrap=True,
        )
    for number, row in enumerate(grid.rows):
        cells = list(map(Text, row))
        if grid.styles and grid.styles[number]:
            cells[grid.styled_column].stylize(grid.styles[number])
        table.add_row(*cells)
    return table
