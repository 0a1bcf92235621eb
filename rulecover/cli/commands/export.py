from typing import Any

import click

from rulecover import api
from rulecover.cli import parameters
from rulecover.cli.output import tell_notes, write
from rulecover.exports.forms import EXPORTS
from rulecover.options import given
from rulecover.rules.forms.files import write_atomically


@click.command()
@parameters.model_argument
@click.option("--to", type=click.Choice(tuple(EXPORTS), case_sensitive=False), required=True)
@click.option("-o", "--output", type=parameters.FILE, help="Write this file instead of printing.")
@click.option("--table", metavar="NAME", help="sql: the table to read. [default: data]")
@click.option(
    "--dialect",
    metavar="NAME",
    help="sql: sqlite (the default), duckdb, postgres, mysql, spark, bigquery or snowflake.",
)
@click.option("--data", type=parameters.FILE, help="html: add a confusion matrix and sample rows.")
@parameters.reading_options
def export(
    model: str,
    to: str,
    output: str | None,
    table: str | None,
    dialect: str | None,
    data: str | None,
    **reading: Any,
) -> None:
    """Write a rule list as SQL, Python, HTML or Markdown.

    \b
    Examples:
      rulecover export loans.rules --to sql --dialect postgres --table loans
      rulecover export loans.rules --to python -o loan_rules.py
      rulecover export loans.rules --to html --data loans.csv -o loans.html
    """
    parameters.check_files(model, data, output=output)
    named = {"table": table, "dialect": dialect, "data": data}
    extras: dict[str, Any] = {name: value for name, value in named.items() if value is not None}
    api.refuse_unused({k: v for k, v in extras.items() if k not in EXPORTS[to].takes}, f"--to {to}")
    rules = api.load(model)
    if data is None:
        api.refuse_unused(given(reading), "an export that has no --data")
    else:
        from rulecover.assessing.samples import survey

        with rules.applied_to(data, **reading) as application:
            extras["data"] = survey(application)
        tell_notes(extras["data"].tally.notes())
    text = EXPORTS[to].write(rules, **extras)
    if output in (None, "-"):
        write(text)
    else:
        write_atomically(output, text)
