"""Are digits with leading zeros quantities, as hours are, or codes, as postcodes are?"""

import re

from rulecover.errors import quoted
from rulecover.reading.columns.raw import RawColumn
from rulecover.table.formats.numbers import is_code

FEW_CODES = 8
_CODE_NAME = re.compile(
    r"(?:^|[\W_])(?i:id|no|nr|num|number|key|ref|sku|plz|fips|isbn|ssn|account|branch|store)(?:$|[\W_])"
    r"|[a-z](?:Id|ID|No)$|(?i:zip|code|postal|phone)"
)


def holds_codes(raw: RawColumn, words: list[str | None]) -> bool:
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
    kind, other = ("labels", "--numeric") if are_codes else ("numbers", "--nominal")
    raw.note(f"read zero-padded cells such as {example} as {kind}; {other} overrides")
    return bool(are_codes)
