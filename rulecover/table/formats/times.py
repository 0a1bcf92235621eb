"""Read times of day and durations as seconds: 14:30, 2:30 PM, 1:03:10 or 2 days 3:00:00."""

import re
from dataclasses import dataclass
from datetime import timedelta

from rulecover.table.formats.quantities import UNREADABLE, QuantityFormat, Readings

HOURS_FIRST, MINUTES_FIRST = "hours-first", "minutes-first"
_TIME = re.compile(
    r"(?P<minus>-?)(?:(?P<days>\d{1,6}) days?(?:$|,? \+?))?"
    r"(?:(?P<lead>\d{1,6}):(?P<middle>[0-5]\d)(?::(?P<last>[0-5]\d))?(?P<fraction>\.\d+)?"
    r"(?: ?(?P<half>[ap])m)?)?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class TimeFormat(QuantityFormat):
    kind, noun, example = "time", "time", "1:03:10"
    spellings, usual_spelling = (HOURS_FIRST, MINUTES_FIRST), HOURS_FIRST

    def readings(self, word: str) -> Readings:
        """Return the value if 3:10 is hours and minutes, and if it is minutes and seconds."""
        time = _TIME.fullmatch(word)
        if not time or not (time["days"] or time["lead"]):
            return UNREADABLE
        days, lead, middle, last, fraction = (
            float(time[part] or 0) for part in ("days", "lead", "middle", "last", "fraction")
        )
        if time["half"]:
            if not 1 <= lead <= 12:
                return UNREADABLE
            lead = lead % 12 + 12 * (time["half"].lower() == "p")
        sign = -1 if time["minus"] else 1
        clocks = [3600 * lead + 60 * middle + last] * 2
        if not (time["last"] or time["half"] or time["days"]):
            clocks[0 if time["fraction"] else 1 :] = [60 * lead + middle] * (
                1 + bool(time["fraction"])
            )
        # In "-1 days +23:00:00", as pandas and Python write it, only the days are negative.
        clock_sign = 1 if time["days"] else sign
        return Readings(
            *(round(sign * 86400 * days + clock_sign * (c + fraction), 6) for c in clocks)
        )

    def literal(self, text: str) -> float | None:
        return self.readings(text)[self.spelling == MINUTES_FIRST]

    def value(self, number: float) -> timedelta:
        return timedelta(seconds=number)


def format_time(time: timedelta) -> str:
    if timedelta(-1) < time < timedelta():
        return f"-{-time}"
    text = str(time).replace(",", "")
    return text.removesuffix(" 0:00:00").rstrip("0" if time.microseconds else "")
