"""Long work says how far it has come to whoever is watching, which is usually nobody."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, float, float | None], None]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report(activity: str, done: float = 0, total: float | None = None) -> None:
    if watch := watcher.get():
        watch(activity, done, total)
