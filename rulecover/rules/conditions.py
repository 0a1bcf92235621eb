"""What a condition means. Everything that restates it is tested against this."""

import json
import re
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rulecover.arrays import Ints, Mask
from rulecover.table.formats.dates import format_date, to_seconds
from rulecover.table.formats.numbers import format_number
from rulecover.table.table import MISSING, Column

Operator: TypeAlias = Literal["=", "!=", "<=", ">", "is missing", "is known"]
OPERATORS: tuple[Operator, ...] = ("=", "!=", "<=", ">", "is missing", "is known")
Value: TypeAlias = str | float | datetime | None

_KEYWORDS = frozenset({"if", "and", "or", "not", "then", "else", "is", "missing", "known"})
_BARE = re.compile(r"""[^\s"'#,;=<>!\\]+""")
_COMPARE = {"=": np.equal, "!=": np.not_equal, "<=": np.less_equal, ">": np.greater}
_NO_SUCH_LABEL = MISSING - 1


class Condition(NamedTuple):
    attribute: str
    operator: Operator
    value: Value = None

    def holds(self, column: Column, rows: Ints | None = None) -> Mask:
        """A gap fails every test but `is missing`; an unknown label passes only `!=`."""
        value = self.value
        if value is None:
            gaps = column.gaps(rows)
            return gaps if self.operator == "is missing" else ~gaps
        if isinstance(value, str):
            value = column.code_of.get(value, _NO_SUCH_LABEL)
        elif isinstance(value, datetime):
            value = to_seconds(value)
        cells = column.cells if rows is None else column.cells.take(rows)
        passes: Mask = _COMPARE[self.operator](cells, value)
        return passes & ~column.gaps(rows) if self.operator == "!=" else passes

    def __str__(self) -> str:
        test = f"{word(self.attribute)} {self.operator}"
        return test if self.value is None else f"{test} {format_value(self.value)}"


def format_value(value: str | float | datetime) -> str:
    if isinstance(value, str):
        return word(value)
    return format_date(value) if isinstance(value, datetime) else format_number(value)


def word(text: str) -> str:
    """A name or label as a rule spells it: bare if that is unambiguous, else as a JSON string."""
    if _BARE.fullmatch(text) and text.isprintable() and text.lower() not in _KEYWORDS:
        return text
    literal = json.dumps(text, ensure_ascii=False)
    if literal.isprintable():
        return literal
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in literal)
