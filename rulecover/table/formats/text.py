"""Tidy text as people type it: stray spaces, words for a missing value, and names' case."""

import re
import unicodedata

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "nat", "\\n"})
"""Missing among quantities. Among labels, only the first two are."""

TRUTHS = (("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"), ("1", "0"))
TRUTH_OF = {word: word == pair[0] for pair in TRUTHS for word in pair}


def tidy(text: str) -> str:
    """Drop what nobody can see: outer spaces, padding NULs and how accents are stored."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").lstrip("\ufeff")
    return text.strip("\0").strip()


def name_key(name: str) -> str:
    """Return a key that ignores a column name's case and separators."""
    return re.sub(r"[\s_.-]+", "", tidy(name).lower())
