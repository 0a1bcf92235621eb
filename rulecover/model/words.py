"""Spell names and values as a rule does."""

import json
import re
from decimal import Decimal

from rulecover.table.column import format_quantity
from rulecover.table.features import PARTS, Feature
from rulecover.table.formats.quantities import Quantity

Value = str | Quantity
CALENDAR_PART = re.compile(rf"({'|'.join(PARTS)})\((.+)\)", re.IGNORECASE | re.DOTALL)
_KEYWORDS = frozenset({"if", "and", "or", "not", "then", "else", "is", "missing", "known"})
_BARE = re.compile(r"""[^\s"'#,;=<>!\\]+""")


def word(text: str) -> str:
    """Spell a name or label: bare if that is unambiguous, or else as a JSON string."""
    if _BARE.fullmatch(text) and text.isprintable() and text.lower() not in _KEYWORDS:
        return in_quotes(text) if text.lower().startswith("in[") else text
    return in_quotes(text)


def in_quotes(text: str) -> str:
    literal = json.dumps(text, ensure_ascii=False)
    if literal.isprintable():
        return literal
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in literal)


def percent_word(share: float) -> str:
    return f"{Decimal(repr(float(share))).scaleb(2).normalize():f}%"


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else format_quantity(value)


def value_word(value: Value) -> str:
    return word(value_text(value))


def set_words(values: tuple[Value, ...]) -> str:
    texts = map(value_text, values)
    return f"[{', '.join(in_quotes(t) if '[' in t or ']' in t else word(t) for t in texts)}]"


def feature_word(feature: Feature) -> str:
    if feature.part:
        return f"{feature.part}({word(feature.column)})"
    return (in_quotes if CALENDAR_PART.fullmatch(feature.column) else word)(feature.column)
