from typing import Any

import click

from rulecover.api import diff as diff_models
from rulecover.cli import parameters
from rulecover.cli.output import show_result, tell_notes
from rulecover.cli.progress import ProgressBar


@click.command()
@click.argument("old", type=parameters.FILE)
@click.argument("new", type=parameters.FILE)
@click.option("--data", type=parameters.FILE, help="Also count the rows that change class.")
@parameters.format_option("table", "json", "markdown")
@parameters.reading_options
def diff(old: str, new: str, data: str | None, style: str, **reading: Any) -> int:
    """Compare two models; status 1 if they differ.

    \b
    Examples:
      rulecover diff old.rules new.rules --data loans.csv
      git show main:loans.rules | rulecover diff - loans.rules --format markdown
    """
    parameters.check_files(old, new, data)
    with ProgressBar():
        difference = diff_models(old, new, data, **reading)
    tell_notes(difference.notes)
    show_result(difference, style)
    return 0 if difference.same else 1
