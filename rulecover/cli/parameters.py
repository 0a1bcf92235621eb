"""Arguments and options that several commands share."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from rulecover.errors import InputError
from rulecover.learning.settings import CHOICES

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(readable=False, allow_dash=True)  # The readers give better messages than click.


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def format_option(*styles: str) -> Callable[[Command], Command]:
    choice = click.Choice(styles, case_sensitive=False)
    return click.option("--format", "style", type=choice, default=styles[0], show_default=True)


def _choice(name: str, text: str, *short: str) -> Callable[[Any], Any]:
    choice = click.Choice(CHOICES[name], case_sensitive=False)
    return click.option(*short, "--" + name.replace("_", "-"), type=choice, help=text)


def _columns(flag: str, text: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar="COLUMNS", help=text)


data_argument = click.argument("data", type=FILE)
model_argument = click.argument("model", type=FILE)
raw_option = click.option(
    "--raw", is_flag=True, help="In CSV, put no apostrophe before cells that look like formulas."
)
nominal_option = _columns("--nominal", "Read these columns as labels, exactly as written.")

reading_options = _together(
    click.option("--delimiter", metavar="CHAR", help="The CSV separator, or 'tab'."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1250."),
    click.option("--no-header", is_flag=True, help="Line 1 is data; columns are column1, ..."),
    click.option("--missing", multiple=True, metavar="TEXT", help="A cell that means a gap."),
    click.option("--date-format", metavar="PATTERN", help="Such as %d/%m/%Y, or day-first."),
    click.option("--decimal", metavar="MARK", help="The decimal mark: '.' or ','."),
)

column_options = _together(
    click.option("--target", metavar="COLUMN", help="The class to predict. [default: the last]"),
    _columns("--ignore", "Leave these out. Repeat it, or separate names with commas."),
    _columns("--use", "Keep these even if they look like identifiers."),
    nominal_option,
    click.option("--weight", metavar="COLUMN", help="How many rows each row stands for."),
)

learning_options = _together(
    _choice("algorithm", "[default: auto]", "-a"),
    column_options,
    click.option("--balance", is_flag=True, help="Give every class the same total weight."),
    click.option("--max-rules", type=int, help="The most rules, without the default."),
    click.option("--max-conditions", type=int, help="The most conditions in one rule."),
    click.option("--min-coverage", type=int, help="The fewest rows that a rule may cover."),
    click.option("--only-class", metavar="CLASS", help="Learn rules for this class alone."),
    _choice("class_order", "Which class is covered first. [default: rarest]"),
    click.option("--no-negation", is_flag=True, help="Do not use != in conditions."),
    click.option("--keep", type=FILE, metavar="MODEL", help="Hold these rules at the top."),
    click.option(
        "--threshold", type=float, help="threshold: the least performance. [default: 0.8]"
    ),
    _choice("measure", "threshold: what ranks rules. [default: accuracy]"),
    click.option("--m", type=float, help="threshold: the m of the m-estimate. [default: 2]"),
    click.option("--beam", type=int, help="threshold: candidates kept per step. [default: 1]"),
    _choice("search", "prism, threshold: how one rule is found. [default: general]"),
    click.option("--prune", is_flag=True, help="prism, threshold: prune on held-out rows."),
    click.option("--no-restore", is_flag=True, help="prism: covered rows stay removed."),
    reading_options,
)


def check_files(*inputs: str | None, output: str | None = None) -> None:
    """Refuse, before any work is done, what would lose data or could not be saved."""
    if inputs.count("-") > 1:
        raise InputError("only one input can be -, since there is one standard input")
    if output is None or output == "-":
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise InputError(f"cannot write {output}: {cause}")
    if path.is_file() and any(_is_same_file(name, path) for name in filter(None, inputs)):
        raise InputError(f"cannot write {output}: it is also an input; choose another name")


def _is_same_file(name: str, path: Path) -> bool:
    try:
        source = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
    except OSError:
        return False
    return os.path.samestat(source, path.stat())
