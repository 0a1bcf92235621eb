"""Read dates as people write them, as seconds since 1970."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from rulecover.table.formats.date_patterns import FIRST_YEAR, ZONE, read_pattern, read_zone
from rulecover.table.formats.quantities import UNREADABLE, QuantityFormat, Readings

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
MONTH_PATTERN = "%Y-%m"
VARIES = "varies"
EPOCH = datetime(1970, 1, 1)
_EARLIEST, _LATEST = -62135596800.0, 253402300799.0  # The years 1 and 9999.

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[-+][\d:]+)?)?")
_INFINITE = {"infinity": math.inf, "-infinity": -math.inf}
_ZONED_TIME = re.compile(rf"\d:\d\d[\d:.]*+\s*+(?:[AP]M\s*+)?({ZONE})(?::00)?$", re.IGNORECASE)
_DAY_AND_TIME = re.compile(
    r"(.{6,30}?)(?:(?:T|,? +|(?<=[A-Za-z]\d\d):|(?<=[A-Za-z]\d{4}):)(\d\d?:\d\d.{0,24}))?"
)
_NAMED_DAYS = [
    spelling.replace("%b", month)
    for spelling in ("%d %b %Y", "%b %d %Y", "%d %b %y", "%a %d %b %Y", "%A %b %d %Y", "%b %Y")
    for month in ("%b", "%B")
]
_TIMES_OF_DAY = [
    clock + zone
    for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p")
    for zone in ("", "%z")
]


@dataclass(frozen=True)
class DateFormat(QuantityFormat):
    kind, noun, example = "date", "date", "2024-01-31"
    spellings, usual_spelling = (DAY_FIRST, MONTH_FIRST), None

    pattern: str | None = None
    """It is tried before the usual spellings."""
    first_year: int = FIRST_YEAR
    zone: str | None = None
    """The offset that the training cells had, such as +09:00, or VARIES. None if it was UTC."""

    def readings(self, word: str) -> Readings:
        if (
            self.pattern
            and (seconds := _by_patterns(word, [self.pattern], self.first_year)) is not None
        ):
            return Readings(seconds, seconds)
        return read_date(word, self.first_year)

    def offset(self, word: str) -> float:
        """Return by how many seconds the clock that a cell shows is ahead of UTC."""
        if self.pattern and (moment := read_pattern(word, self.pattern, self.first_year)):
            return (moment.utcoffset() or timedelta()).total_seconds()
        found = _ZONED_TIME.search(word)
        return offset_of(found[1].upper()) if found else 0.0

    def literal(self, text: str) -> float | None:
        return read_iso(f"{text}-01" if len(text) == len("2024-01") else text)

    def value(self, number: float) -> datetime:
        return to_moment(number)


def to_seconds(moment: datetime) -> float:
    since = moment.replace(tzinfo=None) - EPOCH
    return (since - (moment.utcoffset() or timedelta())).total_seconds()


def offset_of(zone: str) -> float:
    return read_zone(zone).utcoffset(None).total_seconds()


def to_moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=min(max(seconds, _EARLIEST), _LATEST))


def format_date(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def read_iso(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None
    if moment is None or moment.tzinfo:
        return None if moment is None else to_seconds(moment)
    return (moment - EPOCH).total_seconds()


def read_date(text: str, first_year: int = FIRST_YEAR) -> Readings:
    """Return a cell's value if the day comes first, and if the month does."""
    if (seconds := _INFINITE.get(text.lower()) or read_iso(text)) is not None:
        return Readings(seconds, seconds)
    parts = _DAY_AND_TIME.fullmatch(text)
    time = None if parts is None else _read_time_of_day(parts[2]) if parts[2] else 0.0
    if parts is None or time is None:
        return UNREADABLE
    days = _read_day(parts[1], first_year)
    return Readings(*(None if day is None else day + time for day in days))


def _by_patterns(text: str, patterns: list[str], first_year: int = FIRST_YEAR) -> float | None:
    moments = (read_pattern(text, pattern, first_year) for pattern in patterns)
    return next(map(to_seconds, filter(None, moments)), None)


# Days and times of day repeat even where timestamps do not, and strptime is slow.
@lru_cache(maxsize=100_000)
def _read_day(text: str, first_year: int) -> Readings:
    words = " ".join(re.split(r"[-/., ]+", text))
    words = re.sub(r"^(\d\d?)([A-Za-z]{3})(\d\d|\d{4})$", r"\1 \2 \3", words)  # SAS's 02APR2022.
    if re.fullmatch(r"\d\d?([-/])\d\d?\1(?:\d\d|\d{4})", text):
        return Readings(
            _by_patterns(words, ["%d %m %Y", "%d %m %y"], first_year),
            _by_patterns(words, ["%m %d %Y", "%m %d %y"], first_year),
        )
    patterns = []
    if re.fullmatch(r"\d{4}([-/.])\d\d?\1\d\d?", text):
        patterns = ["%Y %m %d"]
    elif re.fullmatch(r"(?:19|20)\d\d-\d\d", text):
        patterns = ["%Y %m"]
    elif re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d", text):
        patterns = ["%d %m %Y", "%d %m %y"]
    elif re.search(r"\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)", words, re.I):
        words, patterns = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", words), _NAMED_DAYS
    day = _by_patterns(words, patterns, first_year)
    return Readings(day, day)


@lru_cache(maxsize=100_000)
def _read_time_of_day(text: str) -> float | None:
    seconds = _by_patterns("".join(text.split()), _TIMES_OF_DAY)
    return None if seconds is None else seconds - to_seconds(datetime(1900, 1, 1))
