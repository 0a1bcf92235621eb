"""Define what numbers, dates and times share: each is a float, and some cells read two ways."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import ClassVar, NamedTuple

from rulecover.table.formats.text import MISSING_WORDS, tidy

Quantity = float | datetime | timedelta
DASHES = ("-", "\u2013", "\u2014")


class Readings(NamedTuple):
    """A cell's value under each of two spellings; None where that spelling cannot read it."""

    first: float | None
    second: float | None


UNREADABLE = Readings(None, None)


@dataclass(frozen=True)
class QuantityFormat:
    kind: ClassVar[str]
    noun: ClassVar[str]
    example: ClassVar[str]
    spellings: ClassVar[tuple[str, str]]
    usual_spelling: ClassVar[str | None]

    spelling: str | None = None
    """Which of `spellings` settles a cell that reads both ways."""
    missing_markers: tuple[str, ...] = ()
    """Further cells that mean a missing value."""
    lenient: bool = False
    """A cell that cannot be read is missing too."""
    as_format_2: bool = False
    """The model is of format 1 or 2. So calendar parts are in UTC, and a workbook's percentage or
    a pandas period is the number that the file stores."""

    def readings(self, word: str) -> Readings:
        raise NotImplementedError

    def literal(self, text: str) -> float | None:
        """Read a value as a rule spells it."""
        raise NotImplementedError

    def value(self, number: float) -> Quantity:
        """Convert a cell to the value that a rule holds."""
        raise NotImplementedError

    def word(self, text: str) -> str | None:
        """Return a cell's text tidied, or None if it is missing."""
        word = tidy(text)
        return (
            None
            if word.lower() in MISSING_WORDS or word in DASHES or word in self.missing_markers
            else word
        )

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The markers that are numbers, since -999 may also be written -999.0."""
        return tuple(
            value for value in map(self.literal, self.missing_markers) if value is not None
        )

    def read(self, text: str) -> float:
        """Return a cell's value, or NaN if it is missing."""
        if (word := self.word(text)) is None:
            return math.nan
        first, second = self.readings(word)
        spelling = self.spelling or self.usual_spelling
        if spelling is None and None not in (first, second) and first != second:
            raise ValueError(f"{text!r} may be {' or '.join(self.spellings)}")
        if first is None or (second is not None and spelling == self.spellings[1]):
            first = second
        if first is None and not self.lenient:
            raise ValueError(f"{text!r} is not a {self.noun}")
        return math.nan if first is None or first in self.missing_numbers else first
