"""Read numbers as people write them: 1234.5, 1,234.5, 1.234,5 or $1 234.50."""

import math
import re
import struct
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from rulecover.table.formats.quantities import UNREADABLE, QuantityFormat, Readings
from rulecover.table.formats.text import TRUTH_OF

POINT, COMMA = "decimal-point", "decimal-comma"
MAGNITUDES = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}

_PLAIN = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity)", re.I | re.A)
_CODE = re.compile(r"0\d+|\+?\d{16,}")
_SYMBOL = r"[A-Z]{0,3}\$|[€£¥₹₩₽₺₪₫₱₦₴฿]"
_CURRENCY_WORD = r"USD|EUR|GBP|CHF|JPY|CNY|INR|BRL|CAD|AUD|SEK|NOK|DKK|PLN|Rs|Rp|kr|zł|Kč"
CURRENCY = re.compile(f"{_SYMBOL}|{_CURRENCY_WORD}")
_DECORATED = re.compile(
    rf"(\(?)([-+]?)(?:{_SYMBOL}|(?:{_CURRENCY_WORD})\.? )? ?"
    rf"([-+]?[\d.,][\d.,' ]*(?:[eE][-+]?\d+)?)(-?) ?(?:{_SYMBOL}|%|(?<= )(?:{_CURRENCY_WORD}))?"
    r"([-)]?)"
)
_GROUPED = r"[-+]?(?:[1-9]\d{{0,2}}(?:[{0}' ]\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}}|\d*)"
_WITH_POINT = re.compile(_GROUPED.format(",") + r"(?:\.\d+)?(?:[eE][-+]?\d+)?")
_WITH_COMMA = re.compile(_GROUPED.format(r"\.") + r"(?:,\d+)?(?:[eE][-+]?\d+)?")
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class NumberFormat(QuantityFormat):
    kind, noun, example = "numeric", "number", "77.5"
    spellings, usual_spelling = (POINT, COMMA), POINT

    unit: str = ""
    abbreviated: bool = False
    """1.7K is 1700."""
    flag: bool = False
    """The column holds 0 and 1, which may also be written as no and yes."""
    comma_separated: bool = False
    """Its decimal commas stood in a comma-separated file, where one would expect points."""
    dotted: bool = False
    """It had thousands such as 2.283, which another program may take for decimals."""
    float32: bool = False
    """It was stored so, and another program may turn its 0.1 into 0.10000000149."""

    def readings(self, word: str) -> Readings:
        if self.flag and word.lower() in TRUTH_OF:
            return Readings(*[float(TRUTH_OF[word.lower()])] * 2)
        for suffix, power in MAGNITUDES.items() if self.abbreviated else ():
            if word.endswith(suffix):
                numbers = read_number(word.removesuffix(suffix))
                return Readings(*(n and float(Decimal(repr(n)).scaleb(power)) for n in numbers))
        return read_number(word.removesuffix(self.unit))

    def literal(self, text: str) -> float | None:
        return float(text) if _PLAIN.fullmatch(text) and math.isfinite(float(text)) else None

    def value(self, number: float) -> float:
        return number


def read_number(text: str) -> Readings:
    """Return a cell's value if the decimal mark is a point, and if it is a comma."""
    if _PLAIN.fullmatch(text):
        value = float(text)
        if "." not in text:
            return Readings(value, value)
        grouped = text[-4:-3] == "." and _POINT_OR_THOUSANDS.fullmatch(text)
        return Readings(value, float(text.replace(".", "")) if grouped else None)
    normal = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    decorated = _DECORATED.fullmatch(normal) if len(normal) < 100 else None
    if not decorated or bool(decorated[1]) != (decorated[5] == ")"):
        return UNREADABLE
    # Accountants bracket a negative amount, or put its sign last.
    digits = "-" * bool(decorated[5]) + decorated[4] + decorated[2] + decorated[3].rstrip()
    bare = digits.replace("'", "").replace(" ", "")
    return Readings(
        float(bare.replace(",", "")) if _WITH_POINT.fullmatch(digits) else None,
        float(bare.replace(".", "").replace(",", ".")) if _WITH_COMMA.fullmatch(digits) else None,
    )


def as_float32(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0]) if abs(number) < 3e38 else number


def shortest_float32(number: float) -> float:
    """Return the shortest decimal that names a float32. Any other number stays as it is."""
    shorter = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return next((short for short in shorter if as_float32(short) == number), number)


def plain_number(text: str) -> float | None:
    return float(text) if _PLAIN.fullmatch(text) else None


def is_plain(text: str) -> bool:
    """Tell whether text is a number as a program writes it."""
    return _PLAIN.fullmatch(text) is not None and not is_code(text)


def is_code(text: str) -> bool:
    """Tell whether a number would spoil some digits, as with 007 or more than a float holds."""
    return _CODE.fullmatch(text) is not None


def format_number(number: float) -> str:
    """Return the shortest text that reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")
