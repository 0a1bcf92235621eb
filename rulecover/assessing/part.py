"""What one step of a count hands back."""

from typing import NamedTuple

from rulecover.applying.answers import Truth
from rulecover.arrays import Ints
from rulecover.model.model import Decisions
from rulecover.table.column import Column
from rulecover.table.table import Table


class Part(NamedTuple):
    """Some rows; or, from an engine, groups of rows that are alike."""

    decisions: list[Decisions]
    truths: list[Truth]
    groups: Column | None
    table: Table | None = None
    """The first model's columns, unless these are groups."""
    sizes: Ints | None = None
