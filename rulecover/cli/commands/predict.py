from typing import Any

import click

from rulecover.api import Model
from rulecover.cli import parameters
from rulecover.cli.output import show_report, tell_notes, write
from rulecover.cli.progress import ProgressBar
from rulecover.datasets.opening import open_dataset
from rulecover.datasets.selection import Selection
from rulecover.errors import InputError, plural
from rulecover.model.storage.files import load_model
from rulecover.reading.options import ReadOptions
from rulecover.reports.predict import PredictionWriter


@click.command()
@parameters.model_argument
@parameters.data_argument
@parameters.format_option("csv", "jsonl", "table")
@parameters.raw_option
@click.option("--into", metavar="NAME", help="In a database: create this table, and print nothing.")
@parameters.options_of(Selection)
@parameters.reading_options
def predict(model: str, data: str, style: str, raw: bool, into: str | None, **options: Any) -> None:
    """Add a prediction, and the rules behind it, to each row.

    \b
    Examples:
      rulecover predict loans.rules new.csv > scored.csv
      rulecover predict churn.rules customers.csv --top 500
      rulecover predict loans.rules duckdb:///bank.db --table new --into scored
      cat new.csv | rulecover predict loans.rules - | head
      rulecover learn old.arff --format rules | rulecover predict - new.csv
    """
    parameters.check_files(model, data)
    rules = load_model(model)
    if into is not None:
        with ProgressBar():
            notes = Model(rules).predict_into(data, into, **options)
        return tell_notes(notes)
    selection = Selection.among(options)
    with (
        open_dataset(data, ReadOptions.among(options), many_passes=selection.is_share) as dataset,
        dataset.select(rules, selection) as (reader, batches),
    ):
        writer = PredictionWriter(reader, batches)
        if style == "table":
            delivered = (
                write(g) if isinstance(g, bytes) else show_report([g]) for g in writer.grids()
            )
        elif style == "jsonl":
            delivered = (write(chunk) for chunk in writer.json_lines())
        else:
            delivered = (write(chunk) for chunk in writer.csv(raw=raw))
        try:
            if all(delivered):
                tell_notes([*rules.notes, *reader.notes()])
        except InputError as error:
            if not reader.rows or selection.top:
                raise
            written = plural(reader.rows, "row")
            raise InputError(
                f"{error} (the output is incomplete: it stops after {written})"
            ) from None
