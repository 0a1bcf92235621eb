"""The program as a process: pipes, signals, locales and terminals."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rulecover
from rulecover.cli.main import COMMANDS
from tests.support import LENSES, LOANS, PROGRAM, ROOT, TENNIS, cli, noisy_csv

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and terminal")
ODD = 'x,class\n[red]é[/red],\x1b[2Jyes\nplain,"no\r"\n'


def shell(line, **environment):
    line = line.replace("rulecover ", shlex.join(PROGRAM) + " ")
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        capture_output=True, cwd=ROOT, env=os.environ | environment, check=False,
    )  # fmt: skip


def on_terminal(*arguments, **environment):
    import pty

    reader, writer = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    with subprocess.Popen(
        [*PROGRAM, *arguments], stdout=writer, stderr=writer, env=environment, cwd=ROOT
    ):
        os.close(writer)
        screen = b""
        try:
            while data := os.read(reader, 65536):
                screen += data
        except OSError:  # Linux reports the end of a terminal as an error.
            pass
    os.close(reader)
    return screen.decode()


def test_pipes(file):
    model = file(str(rulecover.learn(file(noisy_csv(200)))), "model.rules")
    large = file(noisy_csv(30_000), "large.csv")
    done = shell(f"cat {large} | rulecover predict {model} - | head -2")
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, b"", 2)
    done = shell(f"rulecover learn {TENNIS} --format rules | rulecover predict - <(gzip <{TENNIS})")
    assert len(done.stdout.splitlines()) == 15


def test_a_closed_pipe_hides_neither_a_failed_check_nor_a_model(file, tmp_path):
    table, model = file(noisy_csv(300)), tmp_path / "model.rules"
    assert shell(f"rulecover learn {table} -a prism --trace -o {model} | head -1").stderr == b""
    assert (
        shell(f"rulecover check {model} {table} --min-accuracy 1 --missing 3 | true").returncode
        == 1
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk():
    done = shell(f"rulecover learn {TENNIS} >/dev/full")
    assert (done.returncode, done.stderr) == (
        2,
        b"error: cannot write the output: no space left on device\n",
    )


def test_ctrl_c_is_quiet_and_keeps_the_old_model(file):
    model = file("old", "model.rules")
    command = [*PROGRAM, "learn", file(noisy_csv(3000)), "-a", "prism", "--trace", "-o", model]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert (process.returncode, errors.strip(), model.read_text()) == (130, b"", "old")


def test_output_never_replaces_an_input(file, tmp_path):
    table = file(TENNIS.read_bytes())
    (tmp_path / "link.csv").symlink_to(table)
    assert cli("learn", table, "-o", tmp_path / "link.csv").refused("also an input")
    assert shell(f"rulecover learn - -o {table} <{table}").returncode == 2
    assert table.read_bytes() == TENNIS.read_bytes()


def test_the_same_bytes_in_any_locale_and_hash_order(file):
    table = file(noisy_csv(300).replace("red", "röd"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Asia/Tokyo"}
    first = shell(f"rulecover learn {table} --format rules", PYTHONHASHSEED="1").stdout
    assert "röd".encode() in first
    assert (
        shell(f"rulecover learn - --format rules <{table}", PYTHONHASHSEED="2", **ascii_only).stdout
        == first
    )


def test_a_terminal_gets_colour_but_no_orders_from_the_data(file):
    table = file(ODD)
    screen = on_terminal("learn", table, COLUMNS="100")
    assert "\x1b[1m" in screen
    assert "[red]é[/red]" in screen
    assert "\x1b[2J" not in screen
    assert "\x1b" not in on_terminal("learn", table, NO_COLOR="1")
    model = file(cli("learn", table, "--format", "rules").out, "model.rules")
    assert "\x1b" not in on_terminal("predict", model, table)


@pytest.mark.parametrize("width", [40, 70])
def test_a_narrow_terminal_loses_nothing(width):
    screen = on_terminal("learn", LENSES, COLUMNS=str(width), NO_COLOR="1")
    assert "…" not in screen
    assert len(re.findall(r"\bAND\b", screen)) == 26 - 9
    assert max(map(len, screen.splitlines())) <= width


@pytest.mark.parametrize("more", [[], ["--trace"]])
def test_lines_break_between_conditions(more):
    screen = on_terminal("learn", LENSES, *more, COLUMNS="80", NO_COLOR="1")
    assert max(map(len, screen.splitlines())) <= 80
    table = rulecover.read(LENSES)
    whole = "|".join(rf"{c.name} = {label}\b" for c in table.columns for label in c.labels)
    assert len(re.findall(whole, screen)) == screen.count("=") >= 26


def test_the_trace_lists_the_rows_that_remain():
    step = cli("learn", LENSES, "--trace-rows").out.split("step 2")[1].split("step 3")[0]
    assert re.findall(r"^ *(\d+) .* yes +normal", step, re.M) == ["4", "8", "12", "16", "20", "24"]


def test_a_small_run_imports_nothing_heavy():
    imports = shell(f"rulecover learn {TENNIS}", PYTHONPROFILEIMPORTTIME="1").stderr.decode()
    assert "rulecover.learning" in imports
    assert not re.search(
        r"\| +(pyarrow|sqlglot|jinja2|charset_normalizer|arff|pandas|python_calamine)\b", imports
    )


def test_version_and_completion():
    assert cli("--version").out == f"rulecover {rulecover.__version__}\n"
    words = {
        "_RULECOVER_COMPLETE": "bash_complete",
        "COMP_WORDS": "rulecover learn -a thr",
        "COMP_CWORD": "3",
    }
    assert shell("rulecover ", **words).stdout.split() == [b"plain,threshold"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"rulecover {command} " in cli(command, "--help").out.partition("Example")[2]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["learn", "absent.csv"], "absent.csv: no such file"),
        (["learn", ROOT / "docs"], "directory"),
        (["lern"], "did you mean 'learn'?"),
        (["learn"], "DATA"),
        (["learn", TENNIS, "--treshold", "1"], "--threshold"),
        (["learn", TENNIS, "-o", "absent/model.rules"], "cannot write"),
        (["learn", TENNIS, "--encoding", "klingon"], "encoding"),
        (["show", TENNIS], "line 1"),
    ],
)
def test_bad_usage(arguments, phrase):
    assert cli(*arguments).refused(phrase)


def test_a_risk_list_stays_a_table_in_80_columns():
    screen = on_terminal("learn", LOANS, "-a", "risk", COLUMNS="80", NO_COLOR="1")
    assert screen.count("Lift") == 1
