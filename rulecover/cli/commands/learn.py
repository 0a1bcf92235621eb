import sys
from typing import Any

import click

from rulecover.api import learn as learn_model
from rulecover.cli import parameters
from rulecover.cli.help import LearningCommand
from rulecover.cli.output import show_model, tell, tell_notes, terminal_width, write
from rulecover.cli.progress import ProgressBar
from rulecover.datasets.folds import Grouping
from rulecover.datasets.roles import Roles
from rulecover.learning.settings import Settings
from rulecover.reading.options import ReadOptions
lazy from rulecover.reports.trace import Trace


@click.command(cls=LearningCommand)
@parameters.data_argument
@parameters.save_option
@parameters.format_option("table", "rules", "json", "csv")
@parameters.raw_option
@click.option("--trace", is_flag=True, help="Show every step of the search.")
@click.option("--trace-rows", is_flag=True, help="Also list the rows that remain, if they are few.")
@parameters.options_of(Roles)
@parameters.options_of(Settings)
@parameters.keep_option
@click.option("--no-validate", is_flag=True, help="Skip measuring what to expect on new rows.")
@parameters.options_of(Grouping)
@parameters.options_of(ReadOptions)
def learn(
    data: str,
    output: str | None,
    style: str,
    raw: bool,
    trace: bool,
    trace_rows: bool,
    no_validate: bool,
    **options: Any,
) -> None:
    """Learn rules that predict a class, a risk or a number.

    DATA is CSV, ARFF, Excel, Parquet, Arrow or JSON Lines, compressed or not, or a folder of
    Parquet files; - is standard input. It may also be a database's URL, with --table or --query.

    \b
    Examples:
      rulecover learn loans.csv --target approved -o loans.rules
      rulecover learn contact-lenses.arff -a prism --trace
      rulecover learn churn.parquet --top 0.1
      rulecover learn postgresql://host/crm --table customers --target churn
      rulecover learn defaults.xlsx -a scorecard --increasing debt
    """
    parameters.check_files(data, options["keep"], output=output, query=options["query"])
    options["validate"] = not no_validate
    if output == "-":
        output, style = None, "rules" if style == "table" else style
    if trace or trace_rows:

        def say(text: str) -> None:
            if style != "table":
                tell(text)  # Standard output is for a program to read.
            elif not write(text) and not output:
                raise click.exceptions.Exit

        width = terminal_width(sys.stdout if style == "table" else sys.stderr)
        model = learn_model(data, observer=Trace(say, width, rows=trace_rows), **options)
        say("\n")
    else:
        with ProgressBar() as progress:
            model = learn_model(data, observer=progress, **options)
    if output:
        model.save(output)
    tell_notes(model.notes)
    show_model(model.content, style, raw=raw)
