"""Leave out the row of totals that often ends a spreadsheet."""

import math
import re
from collections.abc import Iterator

import numpy as np

from rulecover.arrays import Floats
from rulecover.reading.cells import Cells
from rulecover.reading.source import Chunk, Source
from rulecover.table.formats.numbers import read_number

FEWEST_ADDENDS = 3
MAX_COLUMNS = 200
_LABEL = re.compile(r"(?:grand )?total[esi]?:?|sum(?:me|a)?:?|gesamt|totaal|合计|合計|итого", re.I)


def without_totals(chunks: Iterator[Chunk], source: Source) -> Iterator[Chunk]:
    """Pass the chunks on. One that may end in totals waits, to see whether it is the last."""
    chunk, is_first = next(chunks, None), True
    while chunk is not None:
        if _ends_in_totals(chunk, is_first=is_first):
            if (following := next(chunks, None)) is None:
                last = len(chunk.lines) - 1
                source.notes.append(
                    f"skipped {source.line_word} {chunk.lines[last]} of {source.name}, "
                    "which holds totals"
                )
                yield from [chunk.take(np.arange(last))] * (last > 0)
                return
            yield chunk
        else:
            yield chunk
            following = next(chunks, None)
        chunk, is_first = following, False


def _ends_in_totals(chunk: Chunk, *, is_first: bool) -> bool:
    """Tell whether the last row is named as a total, or holds the exact sum of each column."""
    columns, last = chunk.cells[:MAX_COLUMNS], np.array([len(chunk.lines) - 1])
    texts = [(cells.take(last).distinct().texts[0] or "").strip() for cells in columns]
    numbers = {at: x for at, text in enumerate(texts) if not math.isnan(x := _number(text))}
    words = [at for at, text in enumerate(texts) if text and at not in numbers]
    is_named = bool(words) and bool(_LABEL.fullmatch(texts[words[0]]))
    if not (is_named or (is_first and numbers)) or any(_recurs(columns[at]) for at in words[:1]):
        return False
    if is_named:  # Total may also be a company's name, in a row like any other.
        sums = (abs(x) >= 0.999 * abs(_addends(columns[at]).sum()) for at, x in numbers.items())
        return ("" in texts and len(words) == 1) or any(sums)
    are_sums = (_is_sum(total, columns[at], len(chunk.lines)) for at, total in numbers.items())
    # One small sum may be an accident.
    has_proof = "" in texts or len(numbers) > 1 or max(map(abs, numbers.values())) >= 100
    return has_proof and all(are_sums) and not any(_recurs(columns[at]) for at in words)


def _is_sum(total: float, cells: Cells, rows: int) -> bool:
    first = _addends(cells.take(np.arange(min(50, rows))))
    if (first >= 0).all() and first.sum() > total * (1 + 1e-9):  # Most tables stop here.
        return False
    addends = _addends(cells)
    return bool(np.count_nonzero(addends) >= FEWEST_ADDENDS) and math.isclose(addends.sum(), total)


def _addends(cells: Cells) -> Floats:
    """Return the numbers above a column's last cell."""
    if (numbers := cells.numbers()) is None:
        distinct = cells.distinct()
        numbers = np.array([_number(text or "") for text in distinct.texts]).take(distinct.codes)
    return np.asarray(numbers[:-1][np.isfinite(numbers[:-1])])


def _number(text: str) -> float:
    return next((x for x in read_number(text.strip()) if x is not None), math.nan)


def _recurs(cells: Cells) -> bool:
    """Tell whether a column's last cell also stands above."""
    codes = cells.distinct().codes
    return bool((codes[:-1] == codes[-1]).any())
