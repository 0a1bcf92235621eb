"""Decide when two spellings are the same label."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from rulecover.table.formats.numbers import is_plain
from rulecover.table.formats.text import MISSING_WORDS, TRUTH_OF, TRUTHS, tidy

MISSING_LABELS = ("", "?")


def fold(text: str) -> str:
    """Return a key that ignores a label's case, spacing, width, and a final "." or ".0"."""
    key = " ".join(unicodedata.normalize("NFKC", tidy(text)).lower().split())
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    return key[:-2] if key.endswith(".0") and key[:-2].lstrip("-").isdigit() else key


@dataclass(frozen=True)
class LabelFormat:
    kind: ClassVar[str] = "nominal"
    noun: ClassVar[str] = "label"

    labels: tuple[str, ...] = ()
    missing_markers: tuple[str, ...] = ()
    """Further cells that mean a missing value."""
    ordered: bool = False
    """The labels run from low to high."""
    complete: bool = True
    """False in a hand-written model, which knows only the labels that its rules name."""

    def read(self, text: str) -> str | None:
        """Return the known label that a cell means, or else its tidied text; None if missing."""
        if text in self.code_of:
            return text
        word = tidy(text)
        if word in self.code_of:
            return word
        if word in self.missing_words or (self.by_number and word.lower() in MISSING_WORDS):
            return None
        if self.by_number and is_plain(word) and float(word) in self.by_number:
            return self.by_number[float(word)]
        if (key := fold(word)) not in self.by_key and len(word) > 1 and word[0] == word[-1] == "'":
            return self.read(word.strip("'"))  # As Weka saves it, and as another program loaded it.
        return self.by_key.get(key, word)

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.labels)}

    @cached_property
    def missing_words(self) -> list[str]:
        return [
            word
            for word in dict.fromkeys(MISSING_LABELS + self.missing_markers)
            if word not in self.code_of
        ]

    @cached_property
    def by_key(self) -> dict[str, str]:
        """Labels by folded spelling, without those that only their exact spelling tells apart."""
        keyed = [(fold(label), label) for label in self.labels]
        users = Counter(key for key, _ in keyed)
        found = {
            key: label for key, label in keyed if users[key] == 1 and key not in MISSING_LABELS
        }
        if not (len(found) == len(keyed) and is_boolean(set(found))):
            return found
        meaning = {TRUTH_OF[key]: label for key, label in found.items()}
        return {word: meaning[truth] for word, truth in TRUTH_OF.items() if truth in meaning}

    @cached_property
    def by_number(self) -> dict[float, str]:
        """The labels by value, if each is another number. Then 1.50 is 1.5, and NA is missing."""
        if not all(map(is_plain, self.labels)):
            return {}
        found = {float(label): label for label in self.labels}
        return found if len(found) == len(self.labels) else {}


def is_boolean(keys: set[str]) -> bool:
    """Tell whether labels mean yes and no. One letter or digit alone may mean anything."""
    return any(keys == set(pair) or (keys < set(pair) and len(pair[0]) > 1) for pair in TRUTHS)
