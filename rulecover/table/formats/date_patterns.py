"""Read dates by a stated pattern: strptime's "%d/%m/%Y", or Java's "dd/MM/yyyy" for ARFF."""

import re
from datetime import datetime, timedelta, timezone
from functools import cache

FIRST_YEAR = 1969
"""Two-digit years run from here, as in POSIX."""

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4,
    "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
ZONE = rf"(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?|{'|'.join(_ZONE_HOURS)}"
_WORD_FIELDS = {"M": "[a-z]{3,9}", "E": "[a-z]{3,9}", "a": "AM|PM", "G": "AD", "z": ZONE}
_NUMBER_FIELDS = "yMdDHkKhmsS"
_SAME_FIELD = {"L": "M", "Z": "z", "X": "z"}
_HOURS = {"H": (0, 23), "k": (1, 24), "K": (0, 11), "h": (1, 12)}
_JAVA_PART = re.compile(r"''|'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)


def read_pattern(text: str, pattern: str, first_year: int = FIRST_YEAR) -> datetime | None:
    try:
        if "%" not in pattern:
            found = java_expression(pattern).fullmatch(text)
            return _java_moment(found.groupdict(), pattern, first_year) if found else None
        if "%z" in pattern:
            text = re.sub(r"(?:UTC|GMT)(?:(?=[-+])|(\b))", lambda m: "Z" * (m[1] is not None), text)
        moment = datetime.strptime(text, pattern)
        return moment.replace(_full_year(moment.year, first_year)) if "%y" in pattern else moment
    except (ValueError, OverflowError, re.error):
        return None


@cache
def java_expression(pattern: str) -> re.Pattern[str]:
    """Translate a Java date pattern to a regular expression, or raise ValueError."""
    parts = [found[0] for found in _JAVA_PART.finditer(pattern)]
    expression = ""
    for part, following in zip(parts, [*parts[1:], " "], strict=False):
        letter = _SAME_FIELD.get(part[0], part[0])
        if not (letter.isascii() and letter.isalpha()):
            expression += re.escape(
                part if len(part) == 1 else part[1:-1].replace("''", "'") or "'"
            )
            continue
        if _is_number_field(part):
            # As in Java, a width counts only where another number follows at once.
            field = rf"\d{{{len(part)}}}" if _is_number_field(following) else r"\d{1,9}"
        elif letter in _WORD_FIELDS:
            field = _WORD_FIELDS[letter]
        else:
            raise ValueError(f"the letter {letter!r} is not supported")
        if f"(?P<{letter}>" in expression:
            raise ValueError(f"the letter {letter!r} stands twice")
        expression += f"(?P<{letter}>{field})"
    return re.compile(expression, re.IGNORECASE | re.ASCII)


def _is_number_field(part: str) -> bool:
    letter = _SAME_FIELD.get(part[0], part[0])
    return letter in _NUMBER_FIELDS and (letter != "M" or len(part) < 3)


def _java_moment(found: dict[str, str], pattern: str, first_year: int) -> datetime:
    number = {letter: int(text) for letter, text in found.items() if text.isdigit()}
    year = number.get("y", 1970)
    if len(found.get("y", "")) == 2 and "yyy" not in pattern:
        year = _full_year(year, first_year)
    month = number["M"] if "M" in number else 1 + MONTHS.index(found.get("M", "Jan")[:3].title())
    hour = 12 * (found.get("a", "").upper() == "PM")
    for letter in sorted(_HOURS.keys() & number.keys()):
        low, high = _HOURS[letter]
        if not low <= number[letter] <= high:
            raise ValueError("no such hour")
        hour = number[letter] % 24 if high > 12 else hour + number[letter] % 12
    clock = hour, number.get("m", 0), number.get("s", 0), 1000 * number.get("S", 0)
    moment = datetime(
        year, month, number.get("d", 1), *clock, read_zone(found.get("z", "Z").upper())
    )
    if "D" in number and "d" not in number:
        moment = moment.replace(month=1) + timedelta(number["D"] - 1)
    if moment.year != year:
        raise ValueError("no such day")
    return moment


def read_zone(text: str) -> timezone:
    if (offset := re.search(r"([-+])(\d\d??):?(\d\d)?$", text)) is None:
        return timezone(timedelta(hours=_ZONE_HOURS[text]))
    span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(-span if offset[1] == "-" else span)


def _full_year(year: int, first_year: int) -> int:
    return first_year + (year - first_year) % 100
