"""Encode a column of labels: merge stray spellings, and find their order if they have one."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from rulecover.arrays import Ints
from rulecover.errors import InputError, listed, option, quoted, suggestion
from rulecover.reading.columns.parsing import MANY_TEXTS, RawColumn
from rulecover.reading.options import missing_markers_of
from rulecover.table import limits
from rulecover.table.column import MISSING, Column, code_type
from rulecover.table.formats.labels import MISSING_LABELS, LabelFormat, fold, is_boolean
from rulecover.table.formats.text import TRUTH_OF, tidy

MAX_BANDS = 100
_YES_NO_LETTERS = {"y", "n", "t", "f", "m", "no", "ok"}
_AMOUNT = r"[$€£]?(-?\d[\d,]*(?:\.\d+)?|-?inf)(k?)%?"
_BAND = re.compile(
    r"(?P<below><=?|≤|under |below |less than |up to )? ?"
    r"(?P<above>>=?|≥|over |above |more than )? ?"
    rf"[(\[]?{_AMOUNT}(?: ?(?:-|–|to|,) ?{_AMOUNT})?[)\]]?"
    r"(?P<more> ?\+| (?:and|or) (?:over|more|above|older))?(?: ?[a-z/]{1,10})?"
)


def nominal_column(raw: RawColumn, *, merge: bool) -> Column:
    """Encode a column of labels. They keep their declared order, or else are sorted."""
    texts, markers = raw.cells.texts, missing_markers_of(raw.field.name, raw.source.options.missing)
    if len(texts) > limits.VALUES_IN_COLUMN:
        raise InputError(
            f"{raw.source.name}: column {quoted(raw.field.name)} has more than "
            f"{limits.VALUES_IN_COLUMN:,} values, the limit; leave it out with {option('ignore')}"
        )
    as_they_are = raw.source.verbatim or are_plain_codes(texts)
    if not as_they_are:
        texts = [text and tidy(text) for text in texts]
    missing = {*markers, *(() if raw.source.verbatim else MISSING_LABELS)}
    if not missing.isdisjoint(texts):
        texts = [None if text in missing else text for text in texts]
    if merge and not as_they_are:
        texts = _merged(raw, texts)
    labels, codes = _sorted(texts) if raw.field.labels is None else _as_declared(raw, texts)
    column = Column(raw.field.name, LabelFormat(labels, markers), codes.take(raw.cells.codes))
    if raw.field.order:
        return in_order(column, [label for label in raw.field.order if tidy(label) not in missing])
    bands = _bands_in_order(labels) if merge else None
    return in_order(column, bands) if bands else column


def _sorted(texts: list[str | None]) -> tuple[tuple[str, ...], Ints]:
    """Return the distinct texts in order, and each text's code. Ids are too many to look up."""
    known = [at for at, text in enumerate(texts) if text is not None]
    order = np.array(sorted(known, key=cast("list[str]", texts).__getitem__), np.intp)
    words = np.array(texts, object)[order]
    is_first = np.append(True, words[1:] != words[:-1])[: len(words)]
    codes = np.full(len(texts), MISSING, code_type(int(is_first.sum())))
    codes[order] = is_first.cumsum() - 1
    return tuple(words[is_first].tolist()), codes


def _as_declared(raw: RawColumn, texts: list[str | None]) -> tuple[tuple[str, ...], Ints]:
    labels = raw.field.labels or ()
    code_of = {None: MISSING} | {label: code for code, label in enumerate(labels)}
    if (undeclared := np.array([text not in code_of for text in texts])).any():
        raise raw.error(undeclared, f"is not declared; the header lists {listed(labels, 5)}")
    return labels, np.array([code_of[text] for text in texts], code_type(len(labels)))


def in_order(column: Column, order: Sequence[str]) -> Column:
    """Rank a column's labels as given. The order may name labels that the column lacks."""
    column = column.as_nominal().without_unused_labels()
    assert isinstance(column.format, LabelFormat)
    labels = tuple(dict.fromkeys(column.format.read(text) or text for text in order))
    used = (column.labels[code] for code in np.flatnonzero(column.label_counts()))
    if (left_out := next((label for label in used if label not in labels), None)) is not None:
        raise InputError(
            f"{option('ordered')} gives no place to {quoted(left_out)} of column "
            f"{quoted(column.name)}; "
            f"add it, or name it with {option('missing')} ({suggestion(left_out, labels)})"
        )
    return column.with_labels(labels, ordered=True)


def _bands_in_order(labels: tuple[str, ...]) -> list[str] | None:
    """Sort labels such as <18, 18-25 and 65+, if all are ranges and none overlap."""
    if not 3 <= len(labels) <= MAX_BANDS:
        return None
    spans = {}
    for label in labels:
        if not (band := _BAND.fullmatch(label.lower())):
            return None
        low = float(band[3].replace(",", "")) * (1000 if band[4] or band[6] else 1)
        high = float(band[5].replace(",", "")) * (1000 if band[6] else 1) if band[5] else low
        is_top = band["above"] or band["more"]
        spans[label] = (-math.inf if band["below"] else low, math.inf if is_top else high)
    ranked = sorted(spans.values())
    apart = all(a[0] <= a[1] <= b[0] <= b[1] and a != b for a, b in pairwise(ranked))
    # Bare numbers with a letter, such as 1a and 2b, are codes.
    spread = any(low < high for low, high in ranked)
    return sorted(labels, key=spans.__getitem__) if apart and spread else None


def _merged(raw: RawColumn, texts: list[str | None]) -> list[str | None]:
    """Give labels that differ only in case or spacing their commonest spelling."""
    key_of = {text: fold(text) for text in texts if text is not None}
    keys, difference = set(key_of.values()), "differ only in case or spacing"
    if len(keys) > 2 and keys <= TRUTH_OF.keys() and any(is_boolean({key}) for key in keys):
        key_of = {text: str(TRUTH_OF[key]) for text, key in key_of.items()}
        difference = "mean the same"
    elif len(keys) == len(key_of):
        return texts
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for text, count in zip(texts, raw.rows_per_text.tolist(), strict=True):
        if text is not None:
            groups[key_of[text]][text] += count
    ranked = [sorted(g.items(), key=lambda item: (-item[1], item[0])) for g in groups.values()]
    clashes = sorted(group for group in ranked if len(group) > 1)
    example = f"{quoted(clashes[0][1][0])} and {quoted(clashes[0][0][0])}"
    # In short codes, such as the genotypes AA, Aa and aa, case is the meaning.
    are_codes = all(len(key) <= 2 for key in groups) and not set(groups) <= _YES_NO_LETTERS
    if are_codes and all(4 * group[1][1] >= group[0][1] for group in clashes):
        raw.note(f"kept {example} apart, as codes that differ in case")
        return texts
    raw.note(
        f"merged labels that {difference}, such as {example}; {option('nominal')} keeps them apart"
    )
    usual = {text: group[0][0] for group in ranked for text, _ in group}
    if difference == "mean the same" and not is_boolean({fold(text) for text in usual.values()}):
        usual = {text: "yes" if TRUTH_OF[fold(text)] else "no" for text in usual}
    return [text if text is None else usual[text] for text in texts]


def are_plain_codes(texts: Sequence[str | None]) -> bool:
    """Tell whether no text needs tidying and no two spell one label, as with ids."""
    whole = "".join(filter(None, texts)) if len(texts) >= MANY_TEXTS else " "
    is_bare = whole.isascii() and whole.isprintable() and not any(x in whole for x in " .'")
    return is_bare and whole in (whole.lower(), whole.upper())
