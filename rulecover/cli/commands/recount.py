from typing import Any

import click

from rulecover.api import recount as recount_model
from rulecover.cli import parameters
from rulecover.cli.output import show_model, tell_notes
from rulecover.cli.progress import ProgressBar
from rulecover.learning.settings import Cutoff


@click.command()
@parameters.model_argument
@parameters.data_argument
@parameters.save_option
@parameters.format_option("table", "rules", "json", "csv")
@parameters.raw_option
@parameters.options_of(Cutoff)
@parameters.reading_options
def recount(
    model: str, data: str, output: str | None, style: str, raw: bool, **options: Any
) -> None:
    """Renew a model's counts, and keep its rules and comments.

    \b
    Examples:
      rulecover recount edited.rules loans.csv -o edited.rules
      rulecover recount loans.rules this-month.csv
      rulecover recount churn.rules churn.csv --top 0.1 -o churn.rules
    """
    parameters.check_files(model, data)
    parameters.check_files(data, output=output, query=options["query"])  # It may replace the model.
    if output == "-":
        output, style = None, "rules" if style == "table" else style
    with ProgressBar():
        recounted = recount_model(model, data, **options)
    if output:
        recounted.save(output)
    tell_notes(recounted.notes)
    show_model(recounted.content, style, raw=raw)
