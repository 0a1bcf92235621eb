"""Find a column by the name that a person typed."""

from collections.abc import Iterable, Sequence

from rulecover.errors import InputError, quoted, suggestion
from rulecover.table.formats.text import name_key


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
