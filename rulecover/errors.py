"""The one error that bad input raises, and the words that errors and notes share."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice


class InputError(ValueError):
    """Bad data, a bad model or a bad option. The message names the place, cause and fix."""

    def __init__(self, message: str) -> None:
        super().__init__(without_passwords(message))


class TableTooLarge(InputError):
    """A table that is not to be held in memory."""


class UnsafeInSql(Exception):
    """SQL might misread a column, so the rows must be fetched. The message is a note."""

    def __init__(self, name: str, why: str = "has cells that SQL might misread") -> None:
        self.problem = f"column {quoted(name)} {why}"
        super().__init__(f"{self.problem}, so its rows were fetched and counted here")


def without_passwords(text: str) -> str:
    """A database's URL may turn up wherever a file's name can."""
    if ":/" not in text:
        return text
    text = re.sub(r"(://?[^:/@\s]*:).*@", r"\1***@", text)
    return re.sub(r"(?i)(password|token)=[^&;\s]+", r"\1=***", text)


def quoted(text: str) -> str:
    """A user's text for a message: on one line, and short."""
    text = without_passwords(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def plural(number: float, noun: str) -> str:
    plural = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,.2f}".rstrip("0").rstrip(".") + f" {noun}{plural}"


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """The end of a message: the nearest choice if one is close, else what there is."""
    from difflib import get_close_matches

    by_lowercase = {choice[:80].lower(): choice for choice in islice(choices, 20_000)}
    if close := get_close_matches(wrong[:80].lower(), by_lowercase, n=1):
        return f"did you mean {quoted(by_lowercase[close[0]])}?"
    return f"choose from {listed(list(by_lowercase.values())) or 'nothing'}"
