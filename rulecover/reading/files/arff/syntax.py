"""Rewrite the lines that Weka accepts as the canonical ones that liac-arff can parse.

On its own, liac-arff has no weights, trailing comments or space separators, and it hangs on
some headers. So it is only ever given rows: one per data line, and one per header line, whose
cells are that line's words.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import arff

from rulecover.table.formats.numbers import plain_number

_TOKEN = re.compile(
    r"""'(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+" | [{}'"] | %.* | [^\x00-\x20,{}%'"]+""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_KEPT_ESCAPES = frozenset("\\\"'tnrbf%")
_BARE = r"[^\s,{}%'\"\x00-\x20]++"
_CANONICAL_DENSE = re.compile(rf"{_BARE}(?:,{_BARE})*+")
_CANONICAL_SPARSE = re.compile(rf"\{{[0-9]{{1,9}} {_BARE}(?:, ?[0-9]{{1,9}} {_BARE})*+\}}")


class BadLine(Exception):
    """The line is not ARFF. The reader adds the file and line number."""


def tokens_of(line: str) -> list[str]:
    """Words, quoted strings and braces. As in Weka, commas are the same as spaces."""
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise BadLine(
            "a quote is never closed; close it, or put it inside quotes of the other kind"
        )
    return tokens


def unquoted(tokens: list[str]) -> list[str]:
    """The text of each token of a header line."""
    if not any(token[0] in "'\"" for token in tokens):
        return tokens
    row = next(decode_rows([",".join(map(_canonical, tokens))], len(tokens), sparse=False))
    return ["?" if text is None else text for text in row]


def canonical_row(line: str, width: int) -> tuple[str, float | None] | None:
    """A data line as liac-arff wants it, and its weight; None for a comment or blank line."""
    if _CANONICAL_SPARSE.fullmatch(line) or (
        line.count(",") == width - 1 and len(line) < 100_000 and _CANONICAL_DENSE.fullmatch(line)
    ):
        return line, None
    if not (tokens := tokens_of(line)):
        return None
    weight = None
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight = plain_number(tokens[-2])
        if weight is None or not 0 <= weight < 1e100:
            raise BadLine("a row's weight must be a number, 0 or more")
        del tokens[-3:]
    sparse = tokens[0] == "{" and tokens[-1] == "}"
    tokens = tokens[1:-1] if sparse else tokens
    if "{" in tokens or "}" in tokens:
        raise BadLine("a brace is out of place; put quotes around a value that holds one")
    if sparse:
        indexes, values = tokens[::2], tokens[1::2]
        if len(indexes) != len(values) or not all(re.fullmatch("[0-9]{1,9}", i) for i in indexes):
            raise BadLine("a sparse row is pairs of index and value, such as {0 1.5, 3 yes}")
        pairs = (f"{i} {_canonical(value)}" for i, value in zip(indexes, values, strict=True))
        return "{" + ",".join(pairs) + "}", weight
    if len(tokens) != width:
        fix = "write ? for a gap" if len(tokens) < width else "quote values with spaces or commas"
        raise BadLine(f"{len(tokens)} values, but the header declares {width} attributes; {fix}")
    return ",".join(map(_canonical, tokens)), weight


def decode_rows(rows: Iterable[str], width: int, *, sparse: bool) -> Iterator[Any]:
    """Lists of cells, or dicts of them by index. They stay text, to be passed on as written."""
    header = ["@relation r", *(f"@attribute a{index} string" for index in range(width)), "@data"]
    layout = arff.LOD_GEN if sparse else arff.DENSE_GEN
    yield from arff.load([*header, *rows], return_type=layout)["data"]


def _canonical(token: str) -> str:
    if token[0] in "'\"":
        return _ESCAPE.sub(_canonical_escape, token) if "\\" in token else token
    if token.isascii():
        return token
    return "'" + token.replace("\\", "\\\\") + "'"  # liac-arff splits at Unicode spaces.


def _canonical_escape(escape: re.Match[str]) -> str:
    body = escape[1]
    if body in _KEPT_ESCAPES:
        return escape[0]
    code = int(body, 8) if body[0] in "01234567" else int(body[1:], 16) if body[1:] else ord(body)
    if 0xD800 <= code <= 0xDFFF:
        raise BadLine("an escape names half of a character; write the character itself")
    return f"\\u{code:04x}" if code <= 0xFFFF else body
