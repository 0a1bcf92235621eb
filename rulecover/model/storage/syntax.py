"""Split a line of a model into words, and read conditions from them."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from rulecover.errors import quoted, suggestion
from rulecover.model.words import CALENDAR_PART
from rulecover.table.features import PARTS, Feature

STRING = r'"(?:[^"\\]++|\\.)*+"'
_SET = rf'\[(?:{STRING}|[^\]"#]++)*+\]'
_TOKEN = re.compile(
    rf'{STRING}|#.*|[=<>!]+|(?i:in)\s*+{_SET}|(?i:{"|".join(PARTS)})\({STRING}\)|[^\s"#,=<>!]+|"'
)
_SET_TOKEN = re.compile(rf"(?i:in)\s*({_SET})")
_MEMBER = re.compile(rf'{STRING}|[^\s",]++(?:\s++[^\s",]++)*+')


class ModelError(Exception):
    """Something is wrong in a model. The reader that catches this adds the place."""


class Test(NamedTuple):
    """A condition as it is written."""

    feature: Feature
    operator: str
    texts: tuple[str, ...]


def tokens_of(line: str) -> tuple[list[str], str]:
    """Split a line into its words and its comment."""
    tokens = _TOKEN.findall(line)
    comment = tokens.pop() if tokens and tokens[-1][0] == "#" else ""
    if '"' in tokens:
        raise ModelError("a quote is never closed")
    return tokens, comment


def text_of(token: str) -> str:
    if token[0] in "'=<>!":
        raise ModelError(f'put {quoted(token.strip(chr(39)))} in "double quotes"')
    if token[0] != '"':
        return token
    try:
        text: str = json.loads(token, strict=False)
        text.encode()
    except ValueError:
        raise ModelError(f"bad escape in {quoted(token)}; write a backslash as \\\\") from None
    return text


def read_tests(
    tokens: list[str], at: int, columns: Collection[str] | None
) -> tuple[list[Test], int]:
    """Read the one condition, or the two of a range, that start here, and say where they end.

    A word such as hour(x) is a calendar part, unless it is among `columns` or they are None.
    """
    name, operator, value, after, last = (*tokens[at : at + 5], "", "", "", "", "")[:5]
    if not operator:
        raise ModelError("the rule is incomplete; write IF column = value THEN class")
    negated = operator.lower() == "not"
    if members := _SET_TOKEN.fullmatch(value if negated else operator):
        texts = tuple(map(text_of, _MEMBER.findall(members[1][1:-1])))
        return [Test(_feature(name, columns), "not " * negated + "in", texts)], at + 2 + negated
    if operator.lower() == "is":
        return [Test(_feature(name, columns), f"is {value.lower()}", ())], at + 3
    if re.match(r"in\b", value if negated else operator, re.IGNORECASE):
        raise ModelError("put a set in square brackets, as in: region in [north, west]")
    if operator[0] not in "=<>!" or not value:
        raise ModelError(
            f"expected an operator and a value after {quoted(name)}; use =, !=, <, <=, >, >=, in, "
            'not in, is missing or is known, and put a name with spaces in "double quotes"'
        )
    if not (last and after[0] in "<>"):
        return [Test(_feature(name, columns), operator, (text_of(value),))], at + 3
    if operator[0] != after[0]:
        raise ModelError("a range runs one way, as in 18 < age <= 25")
    feature, mirrored = _feature(value, columns), operator.translate(str.maketrans("<>", "><"))
    return [
        Test(feature, mirrored, (text_of(name),)),
        Test(feature, after, (text_of(last),)),
    ], at + 5


def _feature(token: str, columns: Collection[str] | None) -> Feature:
    may_be_part = token[-1] == ")" and columns is not None and token not in columns
    if may_be_part and (part := CALENDAR_PART.fullmatch(token)):
        return Feature(text_of(part[2]), part[1].lower())
    return Feature(text_of(token))


def unexpected(token: str) -> ModelError:
    advice = suggestion(token, ["AND", "THEN"])
    if token.lower() == "or":
        advice = "write a rule for each alternative, or a set such as: region in [north, west]"
    elif advice.startswith("choose"):
        advice = 'put a value with spaces in "double quotes"'
    return ModelError(f"expected AND or THEN, not {quoted(token)}; {advice}")
