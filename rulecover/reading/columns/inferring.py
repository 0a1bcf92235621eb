"""Decide from all of a column's cells whether they are quantities, and in which format."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from rulecover.errors import option, quoted
from rulecover.reading.columns.parsing import ParsedColumn, RawColumn, with_options
from rulecover.reading.files.fast_parser import MANY_VALUES
from rulecover.table.column import Column, downcast
from rulecover.table.formats.date_patterns import FIRST_YEAR
from rulecover.table.formats.dates import MONTH_PATTERN, VARIES, DateFormat, to_moment
from rulecover.table.formats.numbers import COMMA, MAGNITUDES, POINT, NumberFormat, is_code
from rulecover.table.formats.quantities import UNREADABLE, QuantityFormat
from rulecover.table.formats.times import HOURS_FIRST, MINUTES_FIRST, TimeFormat

_WITH_UNIT = re.compile(r"[-+]?[$€£¥]?\d[\d.,]{0,20}( ?)(°?[^\W\d_]{1,8}(?:/[^\W\d_]{1,3})?)")

FEW_CODES = 8
LATEST_BIRTH, LATEST_MIDDLE = 2035, 2045
"""A run of two-digit years is moved back a century if its end, or its middle, is later."""
_BIRTH_NAME = re.compile(r"birth|born|(?:^|[\W_])dob(?:$|[\W_])", re.IGNORECASE)
_VERSION_NAME = re.compile(r"version|release|chapter|section|clause", re.IGNORECASE)
_CODE_NAME = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|key|ref|sku|plz|fips|isbn|ssn|account|branch|store)(?:$|[\W_])"
    r"|[a-z](?:Id|ID|No)$|(?i:zip|code|postal|phone)"
)


def parse_column(raw: RawColumn, *, numeric: bool = False) -> ParsedColumn | None:
    """Parse a column as quantities, or return None if it holds labels.

    With `numeric`, the user has said that it holds numbers.
    """
    declared = "numeric" if numeric else raw.field.kind
    if declared == "nominal":
        return None
    # A sample, so that a column of ids is not read in vain.
    texts = raw.cells.texts[:: len(raw.cells.texts) // 100 + 1]
    plain = with_options(NumberFormat(), raw.source, raw.field)
    sample = [word for text in texts if (word := plain.word(text or ""))]
    are_months = bool(sample) and all(re.fullmatch(r"(19|20)\d\d-\d\d", word) for word in sample)
    dates = DateFormat(pattern=MONTH_PATTERN if are_months else None)
    formats: list[QuantityFormat] = [_number_format(sample), dates, TimeFormat()]
    if raw.source.options.date_format:  # It may be all digits.
        formats[:2] = formats[1::-1]
    for format in (with_options(format, raw.source, raw.field) for format in formats):
        if format.kind == declared:
            if (parsed := ParsedColumn(raw, format)).errors.any():
                raise parsed.unreadable_error()
            return parsed
        if declared or not _fits_most(format, sample):
            continue
        parsed = ParsedColumn(raw, format)
        if format.kind == "numeric" and (holds_codes(raw, parsed.words) or _holds_versions(parsed)):
            return None
        if not parsed.unreadable.any() or _has_typos(parsed, sample):
            return parsed
    return None


def _fits_most(format: QuantityFormat, sample: list[str]) -> bool:
    return 2 * sum(format.readings(word) != UNREADABLE for word in sample) >= max(1, len(sample))


def _number_format(sample: list[str]) -> NumberFormat:
    """Choose a format by the cells' suffixes: K or M abbreviate, and kg is a unit."""
    found = [match for word in sample if (match := _WITH_UNIT.fullmatch(word))]
    if len(sample) < 8 or not found:
        return NumberFormat()
    # Seats 12B and 14B are no billions, and 300 K is a temperature.
    suffixes = Counter(match[1] + match[2] for match in found)
    if suffixes.keys() <= MAGNITUDES.keys() and suffixes.keys() != {"B"}:
        return NumberFormat(abbreviated=True)
    ((unit, users),) = Counter(match[2] for match in found).most_common(1)
    return NumberFormat(unit=unit if users >= 0.9 * len(sample) else "")


def _has_typos(parsed: ParsedColumn, sample: list[str]) -> bool:
    """Tell a typo among measurements from labels such as 2, 3, 4, 5more, or 2011-12, 2012-13."""
    raw, noun = parsed.raw, parsed.format.noun
    if noun == "date" and all(re.fullmatch(r"\d+|\d{4}-\d\d", word) for word in sample):
        return False
    values, strays = parsed.readable.sum(), parsed.unreadable.sum()
    cells, stray_cells = (raw.rows_per_text[m].sum() for m in (parsed.readable, parsed.unreadable))
    rare = stray_cells <= max(1, cells / 20)
    if not parsed.errors.any() and (rare or values > 30 or strays <= values / 5):
        return True
    if (values > 30 and strays <= values / 5) or (values >= 5 and rare):
        raise parsed.unreadable_error(
            f", give the column to {option('nominal')} or {option('ignore')}"
        )
    if rare or values > 30:
        line, text = raw.earliest(parsed.unreadable)
        raw.note(f"read as labels, as {quoted(text)} ({raw.source.line_word} {line}) is no {noun}")
    return False


def quantity_column(parsed: ParsedColumn, elsewhere: set[str]) -> Column:
    """Encode a parsed column. `elsewhere` are the spellings that other columns prove."""
    parsed.refuse_mixed(parsed.currencies())
    raw, spelling = parsed.raw, _spelling(parsed, elsewhere)
    parsed = _with_likely_century(parsed, spelling)
    values, offsets = parsed.values(spelling), parsed.offsets()
    format = replace(parsed.format, spelling=_spelling_to_save(parsed, spelling, elsewhere))
    if isinstance(format, NumberFormat) and format.spelling == COMMA:
        dotted = any(word and "." in word and "," not in word for word in parsed.words)
        format = replace(format, comma_separated=raw.source.delimiter == ",", dotted=dotted)
    elif isinstance(format, NumberFormat):
        format = replace(format, float32=raw.field.float32)
    _note_guesses(parsed, format)
    written = {}
    if len(values) <= MANY_VALUES:
        pairs = sorted(
            zip(parsed.words, values.tolist(), strict=True), key=lambda p: -len(p[0] or "")
        )
        written = {value: word for word, value in pairs if word is not None}
    cells = (downcast(values) if format.kind == "numeric" else values).take(raw.cells.codes)
    offsets = None if offsets is None else offsets.take(raw.cells.codes)
    return Column(raw.field.name, format, cells, written, raw.field.unnamed, offsets)


def with_zone(column: Column) -> Column:
    """Note in a column's format how far its clocks are from UTC, which a database would forget."""
    if column.offsets is None or not isinstance(column.format, DateFormat):
        return column
    offsets = column.offsets[np.isfinite(column.cells)]
    if not offsets.any():
        return replace(column, offsets=None)
    hours, minutes = divmod(abs(round(offsets[0] / 60)), 60)
    zone = f"{'-' if offsets[0] < 0 else '+'}{hours:02}:{minutes:02}"
    return replace(column, format=replace(column.format, zone=VARIES if np.ptp(offsets) else zone))


def _with_likely_century(parsed: ParsedColumn, spelling: str | None) -> ParsedColumn:
    """Read two-digit years as one run, which ends where the longest gap between them starts."""
    raw, format = parsed.raw, parsed.format
    if not isinstance(format, DateFormat) or raw.source.options.first_year:
        return parsed
    if not _short_year(parsed):
        return parsed
    values = parsed.values(spelling)
    earlier = ParsedColumn(raw, replace(format, first_year=FIRST_YEAR - 400)).values(spelling)
    days = values[np.isfinite(values) & (values != earlier)] // 86400
    years = sorted({to_moment(86400 * day).year for day in set(days.tolist())})
    gaps = np.diff(years, prepend=years[-1] - 100).tolist()
    # The usual window stands if it does not cut through a run.
    at = 0 if gaps[0] >= min(max(gaps), 10) else gaps.index(max(gaps))
    first, last = years[at], years[at] + 100 - int(gaps[at])
    is_birth = _BIRTH_NAME.search(raw.field.name)
    if last > LATEST_BIRTH if is_birth else (first + last) / 2 > LATEST_MIDDLE:
        first -= 100
    elif at == 0:
        return parsed
    # Most of the gap is left after the run, since new rows tend to be later.
    return ParsedColumn(raw, replace(format, first_year=first - int(gaps[at]) // 5))


def _short_year(parsed: ParsedColumn) -> str | None:
    """Return one of the first dates that has a two-digit year, if any has."""
    format = parsed.format
    assert isinstance(format, DateFormat)
    earlier = replace(format, first_year=format.first_year - 400)
    words = islice(filter(None, parsed.words), 50)
    return next((word for word in words if earlier.readings(word) != format.readings(word)), None)


def with_flag(column: Column) -> Column:
    """Mark a numeric column that holds only 0 and 1."""
    if not isinstance(column.format, NumberFormat):
        return column
    for cells in (column.cells[:50], column.cells):
        if ((cells != 0) & (cells != 1) & ~np.isnan(cells)).any():
            return column
    return replace(column, format=replace(column.format, flag=not column.is_missing().all()))


def _spelling(parsed: ParsedColumn, elsewhere: set[str]) -> str | None:
    """Choose how to read ambiguous cells: by their column, other columns, or the separator."""
    raw, kind, own = parsed.raw, parsed.format.kind, parsed.evident_spellings()
    if kind == "time":
        return _time_spelling(parsed)
    if len(own) > 1 and (kind == "date" or parsed.ambiguous.any()):
        rarer = min(sorted(own), key=lambda spelling: int(parsed.proves[spelling].sum()))
        raise raw.error(parsed.proves[rarer], f"is {rarer}, unlike other cells; use one spelling")
    evident = own or (elsewhere & set(parsed.proves))
    if parsed.stated or len(evident) == 1:
        return parsed.stated or evident.pop()
    if kind == "date" or not parsed.ambiguous.any():
        return None
    if parsed.has_ambiguous_comma():
        return parsed.separators_spelling()
    # Semicolons are the mark of countries where 2.283 is two thousand.
    return None if raw.source.delimiter == ";" else POINT


def _time_spelling(parsed: ParsedColumn) -> str:
    """Choose how to read 59:10: as minutes beside 1:03:10, and otherwise as hours."""
    short = parsed.values(HOURS_FIRST)[parsed.ambiguous]
    longer = [w for w, two in zip(parsed.words, parsed.ambiguous, strict=True) if w and not two]
    mixed = len(short) > 0 and any(word.count(":") == 2 or "." in word for word in longer)
    return MINUTES_FIRST if mixed and np.nanmax(short, initial=0) > 86400 else HOURS_FIRST


def _spelling_to_save(
    parsed: ParsedColumn, spelling: str | None, elsewhere: set[str]
) -> str | None:
    """Return the spelling that a model should remember, if there is one.

    A decimal point is not remembered, since it says nothing of how another file marks thousands.
    """
    if parsed.raw.field.kind == "numeric" or spelling == HOURS_FIRST:
        return None
    if spelling == POINT and not parsed.stated:
        has_commas = any("," in word for word in parsed.words if word)
        return POINT if has_commas or COMMA in elsewhere else None
    return None if parsed.raw.field.kind else spelling


def _note_guesses(parsed: ParsedColumn, format: QuantityFormat) -> None:
    raw, words = parsed.raw, [word for word in parsed.words[:1000] if word]
    parsed.note_missing()
    if isinstance(format, NumberFormat) and format.abbreviated:
        raw.note(
            "read K, M and B as thousands, millions and billions; "
            f"{option('nominal')} keeps the text"
        )
    is_mixed = parsed.ambiguous.any() and any(word.count(":") == 2 for word in words)
    if isinstance(format, TimeFormat) and is_mixed:
        units = "minutes and seconds" if format.spelling else "hours and minutes"
        raw.note(f"read cells such as {quoted(raw.earliest(parsed.ambiguous)[1])} as {units}")
    is_guess = not raw.source.options.first_year
    if is_guess and isinstance(format, DateFormat) and (short := _short_year(parsed)):
        raw.note(
            f"read two-digit years, as in {quoted(short)}, as {format.first_year} to "
            f"{format.first_year + 99}; {option('first_year')} chooses another run"
        )


def _holds_versions(parsed: ParsedColumn) -> bool:
    """Tell whether cells are version numbers, among which 1.10 follows 1.9 and is not 1.1."""
    words = set(filter(None, parsed.words)) if len(parsed.words) <= MANY_VALUES else set()
    if not all(re.fullmatch(r"\d+(?:\.(?:0|[1-9]\d?))?", word) for word in words):
        return False
    padded = sorted(word for word in words if re.search(r"\.[1-9]0$", word))
    twin = next((word for word in padded if word[:-1] in words), None)
    later = sorted({int(word[-2:]) for word in words if word[-3:-2] == "."})
    counts_on = later == list(range(10, 10 + len(later)))
    if padded and (_VERSION_NAME.search(parsed.raw.field.name) or (twin and counts_on)):
        example = quoted(twin or padded[0])
        parsed.raw.note(f"read cells such as {example} as versions; {option('numeric')} overrides")
        return True
    if twin:
        parsed.raw.note(
            f"read {twin[:-1]} and {twin} as one number; {option('nominal')} keeps them apart"
        )
    return False


def holds_codes(raw: RawColumn, words: list[str | None]) -> bool:
    """Tell whether a column of digits holds codes, such as 01234, and not quantities."""
    codes = {at: word for at, word in enumerate(words) if word and is_code(word)}
    if not codes:
        return False
    widths = {len(word) for word in codes.values()}
    if max(widths) > 15:
        return True
    known = {at: word for at, word in enumerate(words) if word}
    share = raw.rows_per_text[list(codes)].sum() / raw.rows_per_text[list(known)].sum()
    width = min(widths)
    if _CODE_NAME.search(raw.field.name):
        are_codes = True
    elif len(widths) > 1 or any(len(word) < width for word in known.values()):
        are_codes = share > 1 / 20  # Padding is not the column's habit, as in 007 beside 7.
    elif len(codes) == 1 and any(len(word) > width for word in known.values()):
        are_codes = False
    else:
        # Quantities that need padding are mostly small, and most postcodes have no zero in front.
        are_codes = width > 2 and (len(known) < FEW_CODES or (width > 4 and share < 1 / 3))
    example = quoted(next(iter(codes.values())))
    kind, other = ("labels", option("numeric")) if are_codes else ("numbers", option("nominal"))
    raw.note(f"read zero-padded cells such as {example} as {kind}; {other} overrides")
    return bool(are_codes)
