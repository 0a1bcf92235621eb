"""A report as Markdown, for a pull-request comment. Users' text stays text."""

import re
from collections.abc import Iterable

from rulecover.reports.drawing.document import Document, Grid
from rulecover.reports.drawing.terminal import defused
from rulecover.reports.show import rules_report
from rulecover.rules.rulelist import RuleList

# The lookarounds leave x <= 3 and snake_case readable in the source too.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$&@]|<(?![= ])|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|#(?=\d)|(?<=www)\."
)
_REPLACEMENTS = {"<": "&lt;", "&": "&amp;", "@": "@&#8203;", "#": "#&#8203;", ":": ":&#8203;"}


def rules_markdown(model: RuleList) -> str:
    return to_markdown(rules_report(model))


def to_markdown(document: Document) -> str:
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
    text = defused(text).replace("\n", " ")
    return _ACTIVE.sub(lambda found: _REPLACEMENTS.get(found[0], "\\" + found[0]), text)
