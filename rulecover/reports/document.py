"""Hold a report as lines and grids, before it is drawn for a terminal or as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rulecover.model.metrics import Metric

BAR_WIDTH = 20


class Line(NamedTuple):
    text: str
    style: str = ""
    """A rich style, such as "bold"."""
    bullet: bool = False


@dataclass(frozen=True)
class Grid:
    titles: Sequence[str]
    alignment: str
    """A character for each column: < text that may wrap, > a number, = text that may not."""
    rows: Sequence[Sequence[str]]
    styles: Sequence[str] = ()
    """A style for each row, applied to `styled_column`."""
    styled_column: int = 0
    spare: Sequence[str] = ()
    """The titles of columns that a narrow terminal may leave out, in that order."""

    def extended(
        self, titles: Sequence[str], alignment: str, rows: Sequence[Sequence[str]]
    ) -> Grid:
        """Return the grid with more columns at its right."""
        wider = [[*old, *new] for old, new in zip(self.rows, rows, strict=True)]
        return replace(
            self, titles=[*self.titles, *titles], alignment=self.alignment + alignment, rows=wider
        )

    def without(self, title: str) -> Grid:
        at = self.titles.index(title)
        titles, *rows = ([*row[:at], *row[at + 1 :]] for row in (self.titles, *self.rows))
        alignment = self.alignment[:at] + self.alignment[at + 1 :]
        return replace(self, titles=titles, alignment=alignment, rows=rows)


type Document = Sequence[Line | Grid]


def percent(share: float | None) -> str:
    """Format a share, which is never rounded to 100% or 0% unless it is that."""
    if share is None:
        return "-"
    if 0.9995 <= share < 1 - 1e-9:
        return "99.9%"
    return "<0.1%" if 1e-9 < share < 0.0005 else f"{share:z.1%}"


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"


def metric_text(metric: Metric, value: float | None) -> str:
    return decimal(value) if metric in (Metric.AUC, Metric.R2) else percent(value)


def times(lift: float | None) -> str:
    return "-" if lift is None else f"{lift:.1f}x"


def amount(weight: float | None) -> str:
    if weight is None:
        return "-"
    if isinstance(weight, int):
        return f"{weight:,}"
    return f"{weight:,.1f}".removesuffix(".0") if weight >= 1 else f"{weight:.2g}"


def bar(share: float, width: int = BAR_WIDTH) -> str:
    full, eighths = divmod(max(round(share * width * 8), int(share > 0)), 8)
    return "█" * full + " ▏▎▍▌▋▊▉"[eighths].strip()
