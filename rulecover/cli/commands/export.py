from typing import Any

import click

from rulecover.api import export as export_model
from rulecover.cli import parameters
from rulecover.cli.output import tell_notes, write
from rulecover.cli.progress import ProgressBar
from rulecover.exports.formats import EXPORTS
from rulecover.model.storage.files import write_atomically
from rulecover.reading.options import ReadOptions


@click.command()
@parameters.model_argument
@click.option("--to", type=click.Choice(tuple(EXPORTS), case_sensitive=False), required=True)
@click.option("-o", "--output", type=parameters.FILE, help="Write this file instead of printing.")
@click.option(
    "--table", metavar="NAME", help="The table that the query, or --data, reads. [default: data]"
)
@click.option(
    "--dialect",
    metavar="NAME",
    help="sql: sqlite (the default), duckdb, postgres, mysql, spark, bigquery or snowflake.",
)
@click.option("--details", is_flag=True, help="sql: also give the rule, confidence and reasons.")
@click.option("--typed", is_flag=True, help="sql: the columns have SQL types, so convert none.")
@click.option("--data", type=parameters.FILE, help="html: add a confusion matrix and sample rows.")
@parameters.options_of(ReadOptions, without=(*ReadOptions.CHOOSE_KINDS, "table"))
def export(model: str, to: Any, output: str | None, **options: Any) -> None:
    """Write a model as SQL, PMML, Python, HTML or Markdown.

    \b
    Examples:
      rulecover export loans.rules --to sql --dialect postgres --table loans
      rulecover export loans.rules --to python -o loan_rules.py
      rulecover export loans.rules --to html --data loans.csv -o loans.html
    """
    parameters.check_files(model, options["data"], output=output, query=options["query"])
    with ProgressBar():
        text = export_model(model, to, **options)
    tell_notes(text.notes)
    if output in (None, "-"):
        write(text)
    else:
        write_atomically(output, text)
