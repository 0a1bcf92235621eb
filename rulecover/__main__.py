"""Start the process. It imports almost nothing until Ctrl-C can end it quietly."""

import gc
import os
import signal
import sys

lazy from rulecover.cli.main import main


def run() -> None:
    stops: list[int] = []

    def stop(number: int, _: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    # Python drops an interrupt that lands in a finaliser, and prints it.
    sys.unraisablehook = lambda lost: (
        os._exit(128 + stops[0]) if stops else sys.__unraisablehook__(lost)
    )
    # Nothing here multiplies large matrices, and starting BLAS's threads is a fifth of a small run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator reserves gigabytes of address space, which `ulimit -v` counts.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # If this process is killed, its workers would warn of the semaphores that they clean up.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    # Almost nothing forms a cycle, so frequent collection only rescans live objects.
    gc.set_threshold(200_000)
    try:
        status = main()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
    except BaseException:
        if not stops:  # A library that is being imported may turn the interrupt into any error.
            raise
    if stops:
        os._exit(128 + stops[0])
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
