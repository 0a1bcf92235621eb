"""Run numbered tasks in this process and in worker processes at the same time.

The workers are loky's. Unlike those of multiprocessing, they are not forked, which is unsafe once
Arrow has threads, and they never run the caller's script again.
"""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar
lazy from concurrent.futures import Executor
lazy from multiprocessing import resource_tracker

lazy from loky import ProcessPoolExecutor

T = TypeVar("T")

_installed: list[Callable[[int], Any]] = []
"""In a worker, the function that runs a task. It is sent once, since it holds a table."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_parallel[T](
    work: Callable[[int], T],
    tasks: range,
    jobs: int | None,
    meanwhile: Callable[[], object] | None = None,
) -> Iterator[tuple[int, T]]:
    """Yield each task with its result, in any order. What a worker fails to do is done here.

    `meanwhile` is called in this process before it takes up any task.
    """
    waiting, workers = deque(tasks), min(jobs or usable_cores(), len(tasks) + bool(meanwhile)) - 1
    meanwhile = meanwhile or object
    if workers < 1:
        meanwhile()
        yield from ((task, work(task)) for task in tasks)
        return
    finished: SimpleQueue[tuple[int, list[T]]] = SimpleQueue()
    environment = {"OPENBLAS_NUM_THREADS": "1"}
    pool = ProcessPoolExecutor(
        workers, initializer=_install, initargs=(work, os.getpid()), env=environment
    )
    is_done = False
    try:
        for _ in range(workers):
            Thread(target=_feed, args=(pool, waiting, finished), daemon=True).start()
        meanwhile()
        for _ in tasks:
            if finished.empty() and (task := _next(waiting)) is not None:
                yield task, work(task)
            else:
                task, results = finished.get()
                yield task, results[0] if results else work(task)
        is_done = True
    finally:
        waiting.clear()
        pool.shutdown(wait=False, kill_workers=not is_done)


def _feed[T](
    pool: Executor, waiting: deque[int], finished: SimpleQueue[tuple[int, list[T]]]
) -> None:
    """Give the pool one task at a time, so that this process is never left waiting with none."""
    with suppress(Exception):  # As in another pool's worker, which may have no children.
        if sys.platform != "win32":
            # Workers inherit this mask, so Ctrl-C reaches only us. Starting the tracker undoes it.
            resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        pool.submit(int).result()  # No task should wait for a worker that is still starting.
        while (task := _next(waiting)) is not None:
            results = []
            try:
                results.append(pool.submit(_run, task).result())
            finally:
                finished.put((task, results))


def _next(waiting: deque[int]) -> int | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _install(work: Callable[[int], Any], parent: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    _installed.append(work)
    if sys.platform != "win32":  # There, a virtual environment's launcher stands between the two.
        Thread(target=exit_with_parent, daemon=True).start()


def _run(task: int) -> Any:
    return _installed[0](task)
