"""Let long work report how far it has come, if anything is watching."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, float, float | None], None]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report(activity: str, done: float = 0, total: float | None = None) -> None:
    if watch := watcher.get():
        watch(activity, done, total)
