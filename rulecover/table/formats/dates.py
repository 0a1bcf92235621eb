"""Dates as people write them, held as seconds since 1970. A time with no zone counts as UTC."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from rulecover.table.formats.numbers import Readings

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = -62135596800.0, 253402300799.0  # The years 1 and 9999.

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[-+][\d:]+)?)?")
_DAY_AND_TIME = re.compile(r"(.{6,30}?)(?:(?:T|,? +)(\d\d?:\d\d.{0,24}))?")
_NAMED_DAYS = [
    spelling.replace("%b", month)
    for spelling in ("%d %b %Y", "%b %d %Y", "%d %b %y", "%a %d %b %Y", "%A %b %d %Y", "%b %Y")
    for month in ("%b", "%B")
]
_TIMES = [
    clock + zone
    for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p")
    for zone in ("", "%z")
]
_JAVA_FIELDS = {
    "yy": "%y", "y": "%Y", "Y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j",
    "H": "%H", "k": "%H", "h": "%I", "K": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p",
    "EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%z", "w": "%W", "u": "%u",
}  # fmt: skip


def to_seconds(moment: datetime) -> float:
    return (moment - (EPOCH.replace(tzinfo=UTC) if moment.tzinfo else EPOCH)).total_seconds()


def to_moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=min(max(seconds, _FIRST), _LAST))


def format_date(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def read_iso(text: str) -> float | None:
    try:
        return to_seconds(datetime.fromisoformat(text)) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def read_formatted(text: str, *patterns: str) -> float | None:
    """The date by the first strptime pattern that fits."""
    if any("%z" in pattern for pattern in patterns):
        text = re.sub(r"(?:UTC|GMT)(?:(?=[-+])|(\b))", lambda m: "Z" * (m[1] is not None), text)
    for pattern in patterns:
        try:
            return to_seconds(datetime.strptime(text, pattern))
        except (ValueError, re.error):
            continue
    return None


def read_date(text: str) -> Readings:
    """The cell's value if the day comes first, and if the month does."""
    if (seconds := read_iso(text)) is not None:
        return Readings(seconds, seconds)
    parts = _DAY_AND_TIME.fullmatch(text)
    time = None if parts is None else _read_time(parts[2]) if parts[2] else 0.0
    if parts is None or time is None:
        return Readings(None, None)
    return Readings(*(None if day is None else day + time for day in _read_day(parts[1])))


# Days and times of day repeat even where timestamps do not, and strptime is slow.
@lru_cache(maxsize=100_000)
def _read_day(text: str) -> Readings:
    if re.fullmatch(r"\d\d?([-/])\d\d?\1(?:\d\d|\d{4})", text):
        text = text.replace("-", "/")
        return Readings(
            read_formatted(text, "%d/%m/%Y", "%d/%m/%y"),
            read_formatted(text, "%m/%d/%Y", "%m/%d/%y"),
        )
    words = " ".join(re.split(r"[-/., ]+", text))
    day = None
    if re.fullmatch(r"\d{4}([-/.])\d\d?\1\d\d?", text):
        day = read_formatted(words, "%Y %m %d")
    elif re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d", text):
        day = read_formatted(words, "%d %m %Y", "%d %m %y")
    elif re.search(r"\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)", words, re.I):
        day = read_formatted(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", words), *_NAMED_DAYS)
    return Readings(day, day)


@lru_cache(maxsize=100_000)
def _read_time(text: str) -> float | None:
    seconds = read_formatted("".join(text.split()), *_TIMES)
    return None if seconds is None else seconds - to_seconds(datetime(1900, 1, 1))


def strptime_pattern(pattern: str) -> str:
    """Translate Java's "dd/MM/yyyy", which ARFF uses. A strptime pattern is left as it is."""

    def translate(part: re.Match[str]) -> str:
        if part[0].startswith("'"):
            return part[0][1:-1] or "'"
        return _JAVA_FIELDS.get(part[0][:4]) or _JAVA_FIELDS.get(part[0][0], part[0])

    if "%" in pattern or pattern in (DAY_FIRST, MONTH_FIRST):
        return pattern
    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern)
