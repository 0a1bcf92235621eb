"""Declare the arguments and options that several commands share."""

import os
import re
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from rulecover.errors import InputError, flag
from rulecover.model.storage.files import refuse_replacing_data
from rulecover.options import Option, Options
from rulecover.reading.locating import database_file, files_at, is_database, is_many_files
from rulecover.reading.options import ReadOptions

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


def options_of(group: type[Options], without: Collection[str] = ()) -> Callable[[Command], Command]:
    declared = [item for item in group.declared().items() if item[0] not in without]
    return _together(*(_as_click_option(*item) for item in declared))


def _as_click_option(name: str, option: Option) -> Callable[[Any], Any]:
    details: dict[str, Any] = {"metavar": option.metavar, "multiple": option.kind is tuple}
    if option.kind is bool:
        details = {"is_flag": True}
    elif option.choices:
        details["type"] = click.Choice(option.choices, case_sensitive=False)
    elif option.kind in (int, float):
        details["type"] = option.kind
    help = f"{', '.join(option.algorithms)}: " * bool(option.algorithms) + option.help
    return click.option(*filter(None, [option.short]), flag(name), help=help, **details)


data_argument = click.argument("data", type=FILE)
model_argument = click.argument("model", type=FILE)
raw_option = click.option(
    "--raw", is_flag=True, help="In CSV, put no apostrophe before cells that look like formulas."
)
keep_option = click.option(
    "--keep", type=FILE, metavar="MODEL", help="Hold these rules at the top."
)
save_option = click.option(
    "-o", "--output", type=FILE, help="Save the model; as JSON if FILE.json."
)
reading_options = options_of(ReadOptions, without=ReadOptions.CHOOSE_KINDS)


def check_files(*inputs: str | None, output: str | None = None, query: str | None = None) -> None:
    """Refuse, before any work is done, what would lose data or could not be saved."""
    if inputs.count("-") > 1:
        raise InputError("only one input can be -, since there is one standard input")
    if output is None or output == "-":
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise InputError(f"cannot write {output}: {cause}")
    files = [f for name in filter(None, inputs) for f in _files_of(name)]
    files += re.findall(r"""['"]([^'"\0]{1,250})['"]""", query or "")  # DuckDB reads files by name.
    if path.is_file() and any(_is_same_file(str(file), path) for file in files):
        raise InputError(f"cannot write {output}: it is also an input; choose another name")
    refuse_replacing_data(output)


def _files_of(name: str) -> Sequence[str | Path]:
    if is_database(name):
        return list(filter(None, [database_file(name)]))
    return files_at(name) if is_many_files(name) else [name]


def _is_same_file(name: str, path: Path) -> bool:
    try:
        source = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
    except OSError:
        return False
    return os.path.samestat(source, path.stat())
