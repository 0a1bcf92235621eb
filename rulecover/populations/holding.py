"""Hold a table in memory if that is sensible, and otherwise a sample of it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rulecover.datasets.connecting import connected
from rulecover.errors import TableTooLarge
from rulecover.learning.settings import Roles, Settings
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data, rereadable
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import RowProvider
from rulecover.table.table import Table

if TYPE_CHECKING:
    from rulecover.populations.outside import Outside

HELD_CELLS = 60_000_000


@contextmanager
def reopenable(data: Data, reading: ReadOptions) -> Iterator[Data]:
    with connected(data, reading) as rows, rereadable(rows) as again:
        yield again


def whole_or_sample(
    data: Data, reading: ReadOptions, roles: Roles, settings: Settings, needed: Collection[str] = ()
) -> tuple[Table, "Outside | None"]:
    """If the table is a sample, it comes with the way to the other rows."""
    if not isinstance(data, RowProvider):
        if settings.is_exact or settings.sample == "all":
            return load_table(data, reading, roles.ignore, needed), None
        with suppress(TableTooLarge):
            return load_table(data, reading, roles.ignore, needed, HELD_CELLS), None
    from rulecover.populations.outside import Outside

    outside = Outside(data, reading, roles, settings, needed)
    return (outside.sample(), outside) if outside.size else (outside.whole(), None)
