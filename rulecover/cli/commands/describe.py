from typing import Any

import click

from rulecover.assessing import describe as describing
from rulecover.cli import parameters
from rulecover.cli.output import show_json, show_report, tell_notes
from rulecover.learning.settings import Settings
from rulecover.options import learning_options, read_options
from rulecover.reading.loading import load_table
from rulecover.reports.describe import description_document, description_report


@click.command()
@parameters.data_argument
@parameters.format_option("table", "json")
@parameters.column_options
@parameters.reading_options
def describe(data: str, style: str, **options: Any) -> None:
    """Show how a table is read: kinds, gaps, values and classes.

    \b
    Examples:
      rulecover describe loans.csv --target approved
      rulecover describe export.csv --missing=-999 --date-format %d/%m/%Y
    """
    settings = Settings(**learning_options(options))
    table = load_table(data, read_options(options), settings.ignore)
    description = describing.describe(table, settings)
    tell_notes(description.notes)
    if style == "json":
        show_json(description_document(description))
    else:
        show_report(description_report(description))
