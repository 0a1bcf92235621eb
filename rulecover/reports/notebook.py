"""Show a result in a notebook, from the same document that the terminal shows."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, Self
lazy from html import escape

from rulecover.errors import plural
from rulecover.model.storage.json_writer import json_text
from rulecover.reports.document import Document, Grid, Line
from rulecover.reports.terminal import escape_controls, plain_text

MAX_ROWS = 200
"""A longer table would only slow the page down."""


class Displayed(ABC):
    """A result that IPython and Jupyter show as its tables."""

    @classmethod
    def like(cls, result: Any) -> Self:
        """Return a copy of a dataclass from which this class derives."""
        return cls(**{field.name: getattr(result, field.name) for field in fields(result)})

    @abstractmethod
    def report(self) -> Document:
        """Return the lines and tables that the command prints."""

    @abstractmethod
    def json_document(self) -> dict[str, Any]: ...

    def to_dict(self) -> dict[str, Any]:
        """Return what the command prints with `--format json`, in plain lists and dicts."""
        return dict(json.loads(json_text(self.json_document())))

    def __str__(self) -> str:
        return self._as_text()

    def _as_text(self) -> str:
        return plain_text(self.report()).rstrip("\n")

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(self._as_text())

    def _repr_html_(self) -> str:
        notes = (Line(f"Note: {note}") for note in dict.fromkeys(getattr(self, "notes", ())))
        blocks = "\n".join(map(_html, [*self.report(), *notes]))
        # Without these classes, Jupyter reads the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{blocks}\n</div>'


def _html(block: Line | Grid) -> str:
    if isinstance(block, Line):
        text = "• " * block.bullet + _escaped(block.text.strip())
        return text and f"<p>{f'<b>{text}</b>' if 'bold' in block.style else text}</p>"
    head = _row("th", block.titles, block.alignment)
    body = "".join(_row("td", cells, block.alignment) for cells in block.rows[:MAX_ROWS])
    table = f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}</tbody>\n</table>"
    if len(block.rows) <= MAX_ROWS:
        return table
    return f"{table}\n<p>And {plural(len(block.rows) - MAX_ROWS, 'more row')}.</p>"


def _row(tag: str, cells: Iterable[str], alignment: Sequence[str]) -> str:
    sides = ("right" if side == ">" else "left" for side in alignment)
    tagged = (
        f'<{tag} style="text-align: {side}">{_escaped(cell)}</{tag}>'
        for cell, side in zip(cells, sides, strict=False)
    )
    return f"<tr>{''.join(tagged)}</tr>\n"


def _escaped(text: str) -> str:
    return escape(escape_controls(text))
