"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, $1 234.50."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

POINT, COMMA = "decimal-point", "decimal-comma"

GAP_WORDS = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat", "\\n"})
"""Missing in a numeric or date column. Among labels, only the first two are."""

_PLAIN = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity)", re.I | re.A)
_CODE = re.compile(r"0\d+|\+?\d{16,}")
_DRESSED = re.compile(r"(\(?)([-+]?)[$€£¥]? ?([-+]?[\d.,][\d.,' ]*(?:[eE][-+]?\d+)?)[$€£¥%]?(\)?)")
_GROUPED = r"[-+]?(?:[1-9]\d{{0,2}}(?:[{0}' ]\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}}|\d*)"
_WITH_POINT = re.compile(_GROUPED.format(",") + r"(?:\.\d+)?(?:[eE][-+]?\d+)?")
_WITH_COMMA = re.compile(_GROUPED.format(r"\.") + r"(?:,\d+)?(?:[eE][-+]?\d+)?")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]{0,20} ?(°?[^\W\d_]{1,8}(?:/[^\W\d_]{1,3})?)")
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


class Readings(NamedTuple):
    """A cell's value under each of two spellings; None where that spelling cannot read it."""

    first: float | None
    second: float | None


def read_number(text: str) -> Readings:
    """The cell's value if the decimal mark is a point, and if it is a comma."""
    if _PLAIN.fullmatch(text):
        value = float(text)
        if "." not in text:
            return Readings(value, value)
        grouped = text[-4:-3] == "." and _POINT_OR_THOUSANDS.fullmatch(text)
        return Readings(value, float(text.replace(".", "")) if grouped else None)
    tidy = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    dressed = _DRESSED.fullmatch(tidy) if len(tidy) < 100 else None
    if not dressed or bool(dressed[1]) != bool(dressed[4]):
        return Readings(None, None)
    # Accountants bracket a negative amount.
    digits = ("-" if dressed[1] else "") + dressed[2] + dressed[3].rstrip()
    bare = digits.replace("'", "").replace(" ", "")
    return Readings(
        float(bare.replace(",", "")) if _WITH_POINT.fullmatch(digits) else None,
        float(bare.replace(".", "").replace(",", ".")) if _WITH_COMMA.fullmatch(digits) else None,
    )


def shared_unit(texts: Sequence[str]) -> str | None:
    """The spelling "unit kg" if there are many texts, and nearly all are a number and then kg."""
    found = _WITH_UNIT.fullmatch(texts[len(texts) // 2]) if len(texts) >= 8 else None
    if not found:
        return None
    fitting = sum(
        (other := _WITH_UNIT.fullmatch(t)) is not None and other[1] == found[1] for t in texts
    )
    return f"unit {found[1]}" if fitting >= 0.9 * len(texts) else None


def unit_of(spelling: str | None) -> str:
    return spelling.removeprefix("unit ") if spelling and spelling.startswith("unit ") else ""


def plain_number(text: str) -> float | None:
    return float(text) if _PLAIN.fullmatch(text) else None


def missing_numbers(words: Iterable[str]) -> list[float]:
    """A gap that is given as -999 may be written -999.0."""
    return [float(word) for word in words if _PLAIN.fullmatch(word) and abs(float(word)) < 1e300]


def is_plain(text: str) -> bool:
    """A number as a program writes it."""
    return _PLAIN.fullmatch(text) is not None and not is_code(text)


def is_code(text: str) -> bool:
    """Digits that a number would spoil: 007, or more of them than a float holds."""
    return _CODE.fullmatch(text) is not None


def format_number(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")
