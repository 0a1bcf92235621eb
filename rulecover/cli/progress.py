"""Show a progress bar, but only on a terminal and only once a run has taken a while."""

import os
import sys
import time
from typing import Self

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from rulecover.cli.output import is_terminal
from rulecover.learning.cover import Cover
from rulecover.learning.observer import Observer
from rulecover.progress import watcher

PATIENCE_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class ProgressBar(Observer):
    def __init__(self) -> None:
        self._wanted = is_terminal(sys.stderr)
        self._due = time.monotonic() + PATIENCE_SECONDS
        self._bar: Progress | None = None
        self._rows = self._done = self._left = 0.0

    def __enter__(self) -> Self:
        self._token = watcher.set(self.advanced)
        return self

    def __exit__(self, *_: object) -> None:
        watcher.reset(self._token)
        if self._bar:
            self._bar.stop()

    def advanced(self, activity: str, done: float, total: float | None) -> None:
        if self._wanted and time.monotonic() >= self._due:
            self._bar = self._bar or _start()
            self._bar.tasks[0].total = total  # `update` takes None for no change.
            self._bar.update(
                self._bar.task_ids[0],
                description=activity,
                completed=done,
                refresh=True,
            )
            self._due = time.monotonic() + REDRAW_SECONDS

    def began(self, algorithm: str, rows: float) -> None:
        self._rows, self._done, self._left = rows, 0, 0

    def class_began(self, label: str, remaining: Cover) -> None:
        self._done, self._left = self._done + self._left, remaining.p

    def accepted(self, label: str, rule: Cover, remaining: Cover) -> None:
        self._done, self._left = self._done + rule.p, remaining.p
        self.advanced("Covering", self._done, self._rows)


def _start() -> Progress:
    bar = Progress(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, color_system=None if os.environ.get("NO_COLOR") else "auto"),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    bar.start()
    return bar
