"""Conditions in plain words, with none of a file's quoting."""

from datetime import datetime
from typing import NamedTuple, assert_never

from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    IsMissing,
    OrdinalComparison,
    ranges,
)
from rulecover.model.model import YES, RuleModel
from rulecover.model.words import value_text

_OF_AMOUNTS = {"<": "under", "<=": "at most", ">": "over", ">=": "at least"}
_OF_MOMENTS = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than"}


class Piece(NamedTuple):
    text: str
    role: str = ""
    """"column", "value", or none."""


def in_words(conditions: Conditions) -> list[list[Piece]]:
    """A phrase for each condition or range."""
    phrases = []
    for low, condition in ranges(conditions):
        column, part = condition.feature
        subject = [Piece(f"the {part} of ")] * bool(part) + [Piece(column, "column"), Piece(" is ")]
        phrases.append(
            [*subject, *([*_test(low), Piece(" and ")] if low else []), *_test(condition)]
        )
    return phrases


def case_of(model: RuleModel, label: str) -> list[Piece]:
    """What is true of a row of this class."""
    if model.question is None:
        return [Piece(model.target, "column"), Piece(" is "), Piece(label, "value")]
    return [Piece("it is false that ")] * (label != YES) + in_words((model.question,))[0]


def _test(condition: Condition) -> list[Piece]:
    match condition:
        case IsMissing():
            return [Piece("missing" if condition.missing else "known")]
        case InSet(values=values):
            lead = (("", "not ") if len(values) == 1 else ("one of ", "not one of "))[
                condition.negated
            ]
            listed = [
                p for value in values for p in (Piece(", "), Piece(value_text(value), "value"))
            ]
            return [Piece(lead), *listed[1:]]
        case Comparison() | OrdinalComparison():
            words = _OF_MOMENTS if isinstance(condition.value, datetime) else _OF_AMOUNTS
            return [
                Piece(f"{words[condition.operator]} "),
                Piece(value_text(condition.value), "value"),
            ]
        case _:
            assert_never(condition)
