"""Write a report as Markdown, for a pull-request comment. Users' text stays text."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rulecover.errors import plural
from rulecover.reports.document import Document, Grid, Line
from rulecover.reports.terminal import escape_controls

COMMENT_BYTES = 64_000
# The lookarounds leave x <= 3 and snake_case readable in the source too.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$&@]|<(?![= ])|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|#(?=\d)|(?<=www)\."
)
_REPLACEMENTS = {"<": "&lt;", "&": "&amp;", "@": "@&#8203;", "#": "#&#8203;", ":": ":&#8203;"}


def to_markdown(document: Document) -> str:
    """Write a report, and cut long tables, with a remark, until it fits in a comment."""
    text = _render(document)
    most = max((len(block.rows) for block in document if isinstance(block, Grid)), default=0)
    while len(text.encode()) > COMMENT_BYTES and most > 1:
        most = min(most - 1, most * COMMENT_BYTES // len(text.encode()))
        text = _render([part for block in document for part in _shortened(block, max(1, most))])
    if len(text.encode()) <= COMMENT_BYTES:
        return text
    start = text.encode()[:COMMENT_BYTES].rpartition(b"\n")[0].decode()
    return f"{start}\n\nThe rest does not fit in a comment; `--format table` has it all.\n"


def _shortened(block: Line | Grid, most: int) -> list[Line | Grid]:
    if not isinstance(block, Grid) or len(block.rows) <= most:
        return [block]
    left_out = plural(len(block.rows) - most, "more row")
    return [
        replace(block, rows=block.rows[:most]),
        Line(f"And {left_out}, too many for a comment. The table in a terminal has them all."),
    ]


def _render(document: Document) -> str:
    text = ""
    was_bullet = False
    for block in document:
        if isinstance(block, Grid):
            text += "\n" + _table(block)
        elif block.bullet:
            text += "\n" * (not was_bullet) + f"- {_line(block.text)}\n"
        elif block.text:
            line = _line(block.text)
            text += f"\n**{line}**\n" if "bold" in block.style else f"\n{line}\n"
        was_bullet = not isinstance(block, Grid) and block.bullet
    return text.lstrip("\n")


def _table(grid: Grid) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    rule = row("--:" if side == ">" else ":--" for side in grid.alignment)
    body = "".join(row(map(_escaped, cells)) for cells in grid.rows)
    return row(map(_escaped, grid.titles)) + rule + body


def _line(text: str) -> str:
    return re.sub(r"^(?=[-+#>])", r"\\", _escaped(text.strip()))


def _escaped(text: str) -> str:
    text = escape_controls(text).replace("\n", " ")
    return _ACTIVE.sub(lambda found: _REPLACEMENTS.get(found[0], "\\" + found[0]), text)
