"""Find the command, run it, and turn every failure into a line and a status."""

from collections.abc import Sequence
from importlib import import_module

import click

from rulecover.errors import (
    InputError,
    command_line_messages,
    quoted,
    suggestion,
    without_passwords,
)
from rulecover.version import __version__
lazy from rulecover.cli.output import tell

COMMANDS = (
    "learn",
    "predict",
    "show",
    "recount",
    "update",
    "describe",
    "evaluate",
    "check",
    "diff",
    "explain",
    "export",
)
BAD_INPUT, INTERRUPTED = 2, 130


class _Commands(click.Group):
    """Imports only the command that runs, since imports are most of a small run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = getattr(
                import_module(f"rulecover.cli.commands.{cmd_name}"), cmd_name
            )
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise InputError(f"no command {quoted(cmd_name)}; {suggestion(cmd_name, COMMANDS)}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="rulecover", message="%(prog)s %(version)s")
def rulecover() -> None:
    """Learn short, readable IF-THEN rules from tables in files and databases.

    \b
    Examples:
      rulecover learn loans.csv --target approved -o loans.rules
      rulecover predict loans.rules new.csv
      rulecover check loans.rules this-month.csv
    """


@command_line_messages()
def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        return (
            rulecover.main(arguments, "rulecover", standalone_mode=False, windows_expand_args=False)
            or 0
        )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "rulecover"
        message = " ".join(error.format_message().split())
        is_pattern = "extra argument" in message and ".parquet" in message
        _complain(
            f"{message} ({'put a pattern in quotes' if is_pattern else f'see {command} --help'})"
        )
    except InputError as error:
        _complain(str(error))
    except MemoryError:
        _complain("out of memory; use fewer rows or columns")
    except OSError as error:
        _complain(str(error.strerror or error).lower())
    except click.Abort, KeyboardInterrupt:
        return INTERRUPTED
    return BAD_INPUT


def _complain(message: str) -> None:
    tell(f"error: {without_passwords(message)}")
