"""Share some numbered tasks between this process and helpers.

The helpers are fresh interpreters on pipes. Unlike multiprocessing, that needs no fork, which is
unsafe once Arrow has threads; it works inside another pool's worker; it never runs the caller's
script again; and a helper ends when its pipe closes, so none outlives a parent that was killed.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from rulecover.assessing.workers import serve; serve()"
)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def share_out(work: Callable[[int], T], tasks: range, jobs: int) -> Iterator[tuple[int, T]]:
    """Each task with its result, in any order. Whatever a helper fails to do is done here."""
    waiting, left = deque(tasks), len(tasks)
    finished: SimpleQueue[tuple[int, list[T]]] = SimpleQueue()
    helpers = [_start_helper() for _ in range(min(jobs, left) - 1)]
    try:
        for helper in helpers:
            Thread(target=_keep_busy, args=(helper, work, waiting, finished), daemon=True).start()
        for _ in range(left):
            if finished.empty() and (task := _next(waiting)) is not None:
                yield task, work(task)
            else:
                task, results = finished.get()
                yield task, results[0] if results else work(task)
    finally:
        waiting.clear()
        for helper in helpers:
            helper.kill()
            helper.wait()


def _start_helper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-c", _START, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
    )


def _next(waiting: deque[int]) -> int | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _keep_busy(
    helper: "subprocess.Popen[bytes]",
    work: Callable[[int], T],
    waiting: deque[int],
    finished: SimpleQueue[tuple[int, list[T]]],
) -> None:
    assert helper.stdin and helper.stdout
    with suppress(Exception), helper.stdin as orders, helper.stdout as replies:

        def ask(message: object) -> Any:
            pickle.dump(message, orders, pickle.HIGHEST_PROTOCOL)
            orders.flush()
            return pickle.load(replies)

        ask(work)  # No task is held up by a helper that is still starting.
        while (task := _next(waiting)) is not None:
            results = []
            try:
                results.append(ask(task))
            finally:
                finished.put((task, results))


def serve() -> None:
    """A helper's whole life."""
    orders: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    work, reply = orders.get(), None
    try:
        while True:
            pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
            sys.stdout.buffer.flush()
            reply = work(orders.get())
    finally:
        os._exit(1)
