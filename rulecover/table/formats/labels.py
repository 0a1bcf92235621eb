"""When two spellings are the same label, or the same column name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from rulecover.errors import InputError, quoted, suggestion
from rulecover.table.formats.numbers import GAP_WORDS, is_plain

GAPS = ("", "?")


def tidy(text: str) -> str:
    """Drop what nobody can see: outer spaces, padding NULs and how accents are stored."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").lstrip("\ufeff")
    return text.strip("\0").strip()


def fold(text: str) -> str:
    """Equal for labels that differ only in case, spacing, width, or a final "." or ".0"."""
    key = " ".join(unicodedata.normalize("NFKC", tidy(text)).lower().split())
    if key.endswith(".") and key[-2:-1].isalpha():
        return key[:-1]
    return key[:-2] if key.endswith(".0") and key[:-2].lstrip("-").isdigit() else key


class Vocabulary:
    """Finds the known label that a cell means."""

    def __init__(self, labels: Iterable[str], missing: Iterable[str] = ()) -> None:
        self.code_of = {label: code for code, label in enumerate(labels)}
        keyed = [(fold(label), label) for label in self.code_of]
        users = Counter(key for key, _ in keyed)
        self.loose = {key: label for key, label in keyed if users[key] == 1 and key not in GAPS}
        """Each label by its key, without those that only their exact spelling tells apart."""
        self.key_of = {label: key for key, label in self.loose.items()}
        self.gaps = [word for word in dict.fromkeys([*GAPS, *missing]) if word not in self.code_of]
        self.numbered = bool(keyed) and all(is_plain(label) for label in self.code_of)
        """Among numbers, NA and its like are gaps too."""

    def match(self, text: str) -> str | None:
        """The known label, else the tidied text; None for a gap."""
        if text in self.code_of:
            return text
        word = tidy(text)
        if word in self.code_of:
            return word
        if word in self.gaps or (self.numbered and word.lower() in GAP_WORDS):
            return None
        return self.loose.get(fold(word), word)


def name_key(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", tidy(name).lower())


class Names:
    """Finds columns by name, forgiving case and separators where only one column fits."""

    def __init__(self, names: Iterable[str], owner: str) -> None:
        self._names = dict.fromkeys(names)
        self._owner = owner
        self._by_key: dict[str, list[str]] = {}

    def find(self, name: str) -> str | None:
        if name in self._names:
            return name
        if not self._by_key:
            for own in self._names:
                self._by_key.setdefault(name_key(own), []).append(own)
        fits = self._by_key.get(name_key(name), [])
        return fits[0] if len(fits) == 1 else None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self._owner}: no column {quoted(name)}; {suggestion(name, self._names)}"
            )
        return found

    def require_all(self, names: Sequence[str]) -> list[str]:
        """Each item is a name, or several with commas between them."""
        return [
            self.require(part)
            for name in names
            for part in (name.split(",") if self.find(name) is None else [name])
        ]
