"""A column's format as the words that follow its kind in a model, and back."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rulecover.errors import quoted, suggestion
from rulecover.model.storage.syntax import ModelError
from rulecover.reading.options import pattern_problem
from rulecover.table.column import Format
from rulecover.table.formats.date_patterns import FIRST_YEAR
from rulecover.table.formats.dates import VARIES, DateFormat
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.quantities import QuantityFormat

_ZONE = re.compile(rf"zone (?:[-+][01]\d:[0-5]\d|{VARIES})")
_SWITCHES = ("comma-separated", "dotted", "abbreviated", "flag", "float32")


def format_words(format: Format) -> list[str]:
    if isinstance(format, LabelFormat):
        return []
    words = [format.spelling]
    if isinstance(format, NumberFormat):
        words.append(format.unit and f"unit {format.unit}")
        words += [word for word in _SWITCHES if getattr(format, word.replace("-", "_"))]
    elif isinstance(format, DateFormat):
        words.append(format.pattern)
        words += [f"years from {format.first_year}"] * (format.first_year != FIRST_YEAR)
        words.append(format.zone and f"zone {format.zone}")
    return [word for word in words if word]


def with_words(format: QuantityFormat, words: Sequence[str]) -> QuantityFormat:
    for word in words:
        if word in format.spellings:
            format = replace(format, spelling=word)
        elif isinstance(format, NumberFormat) and word.startswith("unit "):
            format = replace(format, unit=word.removeprefix("unit "))
        elif isinstance(format, NumberFormat) and word in _SWITCHES:
            format = replace(format, **{word.replace("-", "_"): True})  # type: ignore[arg-type]
        elif isinstance(format, DateFormat) and (
            year := re.fullmatch(r"years from (\d{1,4})", word)
        ):
            format = replace(format, first_year=int(year[1]))
        elif isinstance(format, DateFormat) and _ZONE.fullmatch(word):
            format = replace(format, zone=word.removeprefix("zone "))
        elif isinstance(format, DateFormat) and not pattern_problem(word):
            format = replace(format, pattern=word)
        else:
            raise ModelError(
                f"unknown spelling {quoted(word)}; {suggestion(word, format.spellings)}"
            )
    return format
