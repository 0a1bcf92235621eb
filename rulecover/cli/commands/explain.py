from typing import Any

import click

from rulecover.api import explain as explain_row
from rulecover.cli import parameters
from rulecover.cli.output import show_result, tell_notes


@click.command()
@parameters.model_argument
@parameters.data_argument
@click.option("--row", type=int, required=True, help="Which data row, counting from 1.")
@parameters.format_option("table", "json")
@parameters.reading_options
def explain(model: str, data: str, row: int, style: str, **reading: Any) -> None:
    """Say why one row got its prediction.

    \b
    Example:
      rulecover explain loans.rules new.csv --row 17
    """
    parameters.check_files(model, data)
    explanation = explain_row(model, data, row, **reading)
    tell_notes(explanation.notes)
    show_result(explanation, style)
