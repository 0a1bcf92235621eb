"""Signals, helpers that die, and other people's pools."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from rulecover.cli.output import write
from rulecover.evaluation.workers import in_parallel
from tests.support import PROGRAM, ROOT, TENNIS, cli, noisy_csv

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def start(*command):
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip


def eventually(test):
    for _ in range(3000):
        if result := test():
            return result
        time.sleep(0.01)
    raise AssertionError("it never happened")


def helper_of(process):
    def children():
        stats = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if b"LokyProcess" in (path.parent / "cmdline").read_bytes():
                    stats.append(
                        (int(path.parent.name), path.read_text().rpartition(")")[2].split())
                    )
        return [pid for pid, stat in stats if int(stat[1]) == process.pid]

    return eventually(children)[0]


def is_gone(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_parent_alone_leaves_no_helper(file, sent):
    table = file(noisy_csv(20_000, noise=0.5))
    with start(*PROGRAM, "evaluate", table, "-a", "prism", "--jobs", "2") as process:
        helper = helper_of(process)
        process.send_signal(sent)
        assert process.communicate()[1].strip() == b""
    assert process.returncode == (-sent if sent == signal.SIGKILL else 128 + sent)
    assert eventually(lambda: is_gone(helper))


def test_ctrl_c_while_a_worker_starts_is_quiet(file):
    table = file(noisy_csv(20_000, noise=0.5))
    with start(*PROGRAM, "evaluate", table, "-a", "prism", "--jobs", "2") as process:
        helper = helper_of(process)
        time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert [text.strip() for text in process.communicate()] == [b"", b""]
    assert eventually(lambda: is_gone(helper))


def test_workers_do_not_run_the_callers_script_again(file):
    call = (
        f"rulecover.evaluate({str(file(noisy_csv(5000, noise=0.5)))!r}, algorithm='prism', jobs=2)"
    )
    with start(
        sys.executable, file(f"import rulecover; print('once'); {call}", "script.py")
    ) as process:
        assert process.communicate() == (b"once\n", b"")


def die_unless_parent(task):
    if os.environ["PARENT"] != str(os.getpid()):
        Path(os.environ["WITNESS"]).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    eventually(Path(os.environ["WITNESS"]).exists)
    return task * task


def test_a_killed_helpers_task_is_done_by_the_parent(tmp_path, monkeypatch):
    monkeypatch.setenv("WITNESS", str(tmp_path / "died"))
    monkeypatch.setenv("PARENT", str(os.getpid()))
    assert dict(in_parallel(die_unless_parent, range(4), 2)) == {0: 0, 1: 1, 2: 4, 3: 9}


def test_evaluate_inside_a_pool(file):
    table = file(noisy_csv(1500))
    script = (
        "import multiprocessing, rulecover\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        f"    print(pool.apply(rulecover.evaluate, [{str(table)!r}], dict(jobs=2)).accuracy)"
    )
    with start(sys.executable, "-W", "error", "-c", script) as process:
        out, errors = process.communicate()
    assert (float(out), errors) == (
        cli("evaluate", table, "--format", "json").json["accuracy"],
        b"",
    )


@pytest.mark.parametrize("module", ["click", "numpy._core._multiarray_umath", "rulecover.model"])
def test_ctrl_c_during_the_imports(module):
    script = (
        "import os, sys\n"
        f"is_due = lambda event, given: event == 'import' and given[0] == {module!r}\n"
        "sys.addaudithook(lambda *event: is_due(*event) and os.kill(os.getpid(), 2))\n"
        "from rulecover.__main__ import run; run()"
    )
    with start(sys.executable, "-c", script, "learn", TENNIS) as process:
        out, errors = process.communicate()
    assert (process.returncode, out, errors.strip()) == (130, b"", b"")


def test_a_closed_pipe_as_windows_reports_it(tmp_path, monkeypatch):
    class Closed(io.FileIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    with io.TextIOWrapper(Closed(tmp_path / "out", "w")) as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        assert write("text") is False
