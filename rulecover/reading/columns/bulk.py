"""Shortcuts for a column of very many distinct texts. Each gives up on any doubt."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from rulecover.arrays import Floats

MANY_TEXTS = 200
_ISO_LINES = re.compile(
    r"(?:(?:(?:19|20)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?)?\n)*+", re.ASCII
)


def iso_seconds(texts: Sequence[str | None]) -> Floats | None:
    """If each text is empty, or a moment in ISO 8601 and UTC."""
    lines = "\n".join([text or "" for text in texts]) + "\n" if len(texts) >= MANY_TEXTS else "-"
    if _ISO_LINES.fullmatch(lines) and len(cells := lines.replace("Z", "").splitlines()) == len(
        texts
    ):
        with suppress(ValueError):
            moments = np.array(cells, "datetime64[us]")
            return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / 1e6)
    return None


def are_plain_codes(texts: Sequence[str | None]) -> bool:
    """Whether no text needs tidying and no two are spellings of one label, as with ids."""
    whole = "".join(filter(None, texts)) if len(texts) >= MANY_TEXTS else " "
    is_bare = whole.isascii() and whole.isprintable() and not any(x in whole for x in " .'")
    return is_bare and whole in (whole.lower(), whole.upper())
