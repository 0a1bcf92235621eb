"""Decide what a whole column is, and encode it."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from rulecover.errors import InputError, listed, quoted
from rulecover.reading.ambiguity import Parsed, RawColumn, reader
from rulecover.reading.files.fast_parser import MANY_VALUES
from rulecover.table import limits
from rulecover.table.formats.dates import strptime_pattern
from rulecover.table.formats.labels import GAPS, fold, tidy
from rulecover.table.formats.numbers import COMMA, POINT, is_code, shared_unit
from rulecover.table.table import MISSING, Column, Kind, code_type, shrunk

NOUNS = {"numeric": "number", "date": "date"}
_YES_NO_LETTERS = {"y", "n", "t", "f", "m", "no", "ok"}


def parse_column(raw: RawColumn) -> Parsed | None:
    """The column as numbers or dates; None if it is nominal."""
    declared = raw.field.kind
    if declared == "nominal":
        return None
    if declared:
        parsed = Parsed(raw, declared)
        refuse_unreadable(parsed)
        return parsed
    sample = raw.sample()
    # A stated date format may be all digits.
    order: list[Kind] = (
        ["date", "numeric"] if raw.source.options.date_format else ["numeric", "date"]
    )
    for kind in order:
        unit = shared_unit(sample) if kind == "numeric" else None
        read = reader(raw.source, raw.field, kind, unit)
        if not sample or 2 * sum(read(word) != (None, None) for word in sample) < len(sample):
            continue
        if kind == "numeric" and any(map(is_code, filter(None, raw.words))):
            return None
        parsed = Parsed(raw, kind, unit)
        if not parsed.unreadable.any():
            return parsed
        if kind != "date" or order[0] != "date" or not all(map(str.isdigit, sample)):
            _report_stray_words(parsed)
    return None


def refuse_unreadable(parsed: Parsed) -> None:
    if parsed.unreadable.any():
        fix = "correct it, or name it with --missing"
        if parsed.kind == "date" and not parsed.column.field.date_format:
            fix = "correct it, or give --date-format"
        raise parsed.column.error(parsed.unreadable, f"is not a {NOUNS[parsed.kind]}; {fix}")


def _report_stray_words(parsed: Parsed) -> None:
    """Tell a typo among measurements from labels such as 2, 3, 4, 5more."""
    raw, noun = parsed.column, NOUNS[parsed.kind]
    counts = np.bincount(raw.cells.codes, minlength=len(parsed.words))
    values, strays = parsed.readable.sum(), parsed.unreadable.sum()
    stray_cells = counts[parsed.unreadable].sum()
    rare = stray_cells <= max(1, counts[parsed.readable].sum() / 20)
    if (values > 30 and strays <= values / 5) or (values >= 5 and rare):
        raise raw.error(
            parsed.unreadable,
            f"is not a {noun} like the rest; correct it, name it with --missing, "
            "or give the column to --nominal or --ignore",
        )
    if rare or values > 30:
        line, text = raw.earliest(parsed.unreadable)
        raw.source.notes.append(
            f"column {quoted(raw.field.name)} is read as nominal because {quoted(text)} "
            f"({raw.source.line_word} {line}) is not a {noun}"
        )


def ordered_column(parsed: Parsed, elsewhere: set[str]) -> Column:
    """Ambiguous cells follow the rest of their column, or else the file's other columns."""
    raw = parsed.column
    own = parsed.evident_spellings()
    if len(own) > 1 and (parsed.kind == "date" or parsed.ambiguous.any()):
        rarer = min(sorted(own), key=lambda spelling: int(parsed.proves[spelling].sum()))
        raise raw.error(parsed.proves[rarer], f"is {rarer}, unlike other cells; use one spelling")
    evident = own or (elsewhere & set(parsed.proves))
    assumed = parsed.assumed_spelling()
    spelling = next(iter(evident)) if len(evident) == 1 else assumed
    values = parsed.values(spelling)

    # A model need only remember what one cell alone would not tell it.
    remembered = parsed.remembered
    if parsed.kind == "date":
        stated = raw.source.options.date_format
        remembered = raw.field.date_format or (stated and strptime_pattern(stated)) or None
        remembered = remembered or (spelling if own or parsed.ambiguous.any() else None)
    elif not remembered and raw.source.options.decimal and not raw.field.kind:
        remembered = COMMA if raw.source.options.decimal == "," else POINT
    elif not remembered and parsed.ambiguous.any() and spelling != assumed:
        remembered = spelling
    written = {}
    if parsed.kind == "numeric" and len(values) <= MANY_VALUES:
        pairs = sorted(
            zip(parsed.words, values.tolist(), strict=True), key=lambda p: -len(p[0] or "")
        )
        written = {value: word for word, value in pairs if word is not None}
    cells = (shrunk(values) if parsed.kind == "numeric" else values).take(raw.cells.codes)
    return Column(raw.field.name, parsed.kind, cells, (), remembered, written, raw.field.unnamed)


def nominal_column(raw: RawColumn, *, merge: bool) -> Column:
    """Labels are as declared, or else sorted."""
    texts, missing = raw.cells.texts, raw.source.options.missing
    if len(texts) > limits.VALUES_IN_COLUMN:
        raise InputError(
            f"{raw.source.name}: column {quoted(raw.field.name)} has more than "
            f"{limits.VALUES_IN_COLUMN:,} values, the limit; leave it out with --ignore"
        )
    if not raw.source.verbatim:
        missing += GAPS
        texts = [text and tidy(text) for text in texts]
    texts = [None if text in missing else text for text in texts]
    if merge and not raw.source.verbatim:
        texts = _merged(replace(raw, cells=replace(raw.cells, texts=texts)))
    labels = raw.field.labels
    if labels is None:
        labels = tuple(sorted({text for text in texts if text is not None}))
    code_of: dict[str | None, int] = {label: code for code, label in enumerate(labels)}
    code_of[None] = MISSING
    if raw.field.labels is not None and not all(text in code_of for text in texts):
        undeclared = np.array([text not in code_of for text in texts])
        raise raw.error(undeclared, f"is not declared; the header lists {listed(labels, 5)}")
    codes = np.array([code_of[text] for text in texts], code_type(len(labels)))
    return Column(raw.field.name, "nominal", codes.take(raw.cells.codes), labels)


def _merged(raw: RawColumn) -> list[str | None]:
    """Give labels that differ only in case or spacing their commonest spelling."""
    texts = raw.cells.texts
    distinct = {text for text in texts if text is not None}
    if len(set(map(fold, distinct))) == len(distinct):
        return texts
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    counts = np.bincount(raw.cells.codes, minlength=len(texts)).tolist()
    for text, count in zip(texts, counts, strict=True):
        if text is not None:
            groups[fold(text)][text] += count
    ranked = [sorted(g.items(), key=lambda item: (-item[1], item[0])) for g in groups.values()]
    clashes = sorted(group for group in ranked if len(group) > 1)
    example = f"{quoted(clashes[0][1][0])} and {quoted(clashes[0][0][0])}"
    where = f"column {quoted(raw.field.name)}"
    # In short codes, such as the genotypes AA, Aa and aa, case is the meaning.
    are_codes = all(len(key) <= 2 for key in groups) and not set(groups) <= _YES_NO_LETTERS
    if are_codes and all(4 * group[1][1] >= group[0][1] for group in clashes):
        raw.source.notes.append(f"{where}: kept {example} apart, as codes that differ in case")
        return texts
    raw.source.notes.append(
        f"{where}: merged labels that differ only in case or spacing, such as {example}; "
        "--nominal keeps them apart"
    )
    usual = {text: group[0][0] for group in ranked for text, _ in group}
    return [text if text is None else usual[text] for text in texts]
