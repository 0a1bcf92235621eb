from typing import Any

import click

from rulecover.api import describe as describe_data
from rulecover.cli import parameters
from rulecover.cli.output import show_result, tell_notes
from rulecover.cli.progress import ProgressBar
from rulecover.datasets.roles import Roles
from rulecover.reading.options import ReadOptions


@click.command()
@parameters.data_argument
@parameters.format_option("table", "json")
@parameters.options_of(Roles)
@parameters.options_of(ReadOptions)
def describe(data: str, style: str, **options: Any) -> None:
    """Show how a table is read.

    That is its kinds, missing cells, values and classes.

    \b
    Examples:
      rulecover describe loans.csv --target approved
      rulecover describe export.csv --missing=-999 --date-format %d/%m/%Y
    """
    with ProgressBar():
        description = describe_data(data, **options)
    tell_notes(description.notes)
    show_result(description, style)
