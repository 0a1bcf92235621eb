"""Define the error that bad input raises, and the wording that errors and notes share."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
lazy from difflib import get_close_matches

_in_command_line = False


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


def flag(name: str) -> str:
    """Return an option's flag on the command line."""
    return "--" + name.replace("_", "-")


def option(name: str, value: object = None) -> str:
    """Spell an option for a message as the user would type it: as a flag, or as a keyword.

    The value True stands for a switch that is on.
    """
    if not _in_command_line:
        return f"{name}=" if value is None else f"{name}={value!r}"
    spelled = "-a" if name == "algorithm" and value is not None else flag(name)
    return spelled if value is None or value is True else f"{spelled} {_in_shell(str(value))}"


def _in_shell(text: str) -> str:
    """Quote a value for a shell, with double quotes if possible, since Windows knows no others."""
    if re.fullmatch(r"[\w.,%/=-]+", text):
        return text
    return shlex.quote(text) if set(text) & set('"$`\\!') else f'"{text}"'


@contextmanager
def command_line_messages() -> Iterator[None]:
    """Make `option` spell flags. This holds for every thread, since readers run in threads."""
    global _in_command_line
    _in_command_line = True
    try:
        yield
    finally:
        _in_command_line = False


def without_passwords(text: str) -> str:
    """Hide a URL's password and query, since a URL may turn up wherever a file's name can."""
    if ":/" not in text:
        return text
    text = re.sub(r"(://?[^:/@?\s]*:).*@", r"\1***@", text)
    return re.sub(r"""(\w\w:/[^\s?;]*[?;])(?=[^\s=]+=).*?(?=: |['"](?:\W|$)|$)""", r"\1***", text)


def quoted(text: str) -> str:
    """Quote a user's text for a message, on one line and cut short."""
    text = without_passwords(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def plural(number: float, noun: str) -> str:
    plural = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,.2f}".rstrip("0").rstrip(".") + f" {noun}{plural}"


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """Return the end of a message: the nearest choice if one is close, or else all of them."""
    by_lowercase = {choice[:80].lower(): choice for choice in islice(choices, 20_000)}
    if close := get_close_matches(wrong[:80].lower(), by_lowercase, n=1):
        return f"did you mean {quoted(by_lowercase[close[0]])}?"
    return f"choose from {listed(list(by_lowercase.values())) or 'nothing'}"
