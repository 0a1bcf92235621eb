"""The docs' examples run and print what they show, and the docs name exactly the real options."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import click
import pytest

from rulecover.cli.main import COMMANDS
from rulecover.cli.main import rulecover as program
from tests.support import ROOT

PAGES = {
    p: p.read_text(encoding="utf-8") for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
SESSION = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
OF_THE_BENCHMARKS = {"--plot", "--cache", "--only"}
OF_OTHER_PROGRAMS = {"--help", "--title", "--body-file"}


def pages_with(mark):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if mark in PAGES[p]], ids=lambda p: p.name
    )


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pages_with("```console")
def test_shell_examples(page, workplace):
    def replay(session):
        text = ""
        for command in re.findall(r"^\$ (.*)", session[0], re.MULTILINE):
            done = subprocess.run(
                ["bash", "-c", f"exec 2>&1; {command}"], capture_output=True, check=False
            )
            text += f"$ {command}\n{done.stdout.decode()}"
        return text

    replayed = SESSION.sub(replay, PAGES[page])
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(replayed, encoding="utf-8")
    assert replayed == page.read_text(encoding="utf-8")


@pages_with("```pycon")
def test_python_examples(page, workplace):
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed


def test_the_docs_and_the_program_have_the_same_options():
    commands = [program, *(program.get_command(click.Context(program), name) for name in COMMANDS)]
    real = {flag for c in commands for p in c.params for flag in p.opts if flag[:2] == "--"}

    def named(*texts):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", " ".join(texts)))

    assert real <= named(*(PAGES[ROOT / "docs" / name] for name in ("commands.md", "input.md")))
    assert named(*PAGES.values()) - OF_THE_BENCHMARKS - OF_OTHER_PROGRAMS <= real


@pages_with("](")
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", PAGES[page]):
        path = page.parent / target
        assert path.exists()
        assert (
            not anchor
            or f"# {anchor.replace('-', ' ')}\n" in path.read_text(encoding="utf-8").lower()
        )


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_recipes_for_ci_run_as_written(workplace, monkeypatch):
    def run(script):
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], capture_output=True, text=True, check=False
        )

    scripts = re.findall(r"run: \|\n((?: {10}.*\n)+)", PAGES[ROOT / "docs" / "ci.md"])
    gate, difference, update = map(textwrap.dedent, scripts)
    values = {
        "RUNNER_TEMP": ".",
        "GITHUB_STEP_SUMMARY": "summary",
        "GITHUB_BASE_REF": "main",
        "GITHUB_RUN_ID": "1",
    }
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    start = """cp datasets/loans.rules .; cp datasets/loans.csv latest.csv
        git init -q --bare remote; git init -q -b main; git remote add origin remote
        git add loans.rules
        git -c user.name=a -c user.email=a@example.com commit -qm a; git push -q origin main"""
    assert run(start).returncode == 0
    assert [run(script).returncode for script in (gate, difference, update)] == [0, 0, 0]
    assert "\n\n**No difference" in Path("summary").read_text()
    run("sed 's/;rent;/;tenant;/' datasets/loans.csv > latest.csv")
    failed = run(gate)
    assert (failed.returncode, "FAILED" in failed.stdout) == (1, True)
    assert "pr create" in run(f'gh() {{ echo "$@"; }}\n{update}').stdout
    assert run(difference).returncode == 0
