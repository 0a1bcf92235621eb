from typing import Any

import click

from rulecover.api import update as update_model
from rulecover.cli import parameters
from rulecover.cli.output import show_json, show_model, show_report, tell_notes
from rulecover.cli.progress import ProgressBar
from rulecover.reports.diff import diff_document, diff_report
from rulecover.reports.document import Line
from rulecover.reports.targets import target_view


@click.command()
@parameters.model_argument
@parameters.data_argument
@parameters.save_option
@parameters.format_option("table", "json", "markdown")
@click.option("--test", type=parameters.FILE, help="Measure the new model on this table.")
@click.option("--split-by", metavar="COLUMN", help="Or on the latest rows by this column.")
@parameters.reading_options
def update(model: str, data: str, output: str | None, style: str, **options: Any) -> None:
    """Propose the smallest change that new data justifies.

    \b
    Examples:
      rulecover update churn.rules latest.csv
      rulecover update churn.rules latest.csv --split-by month -o churn.rules
    """
    parameters.check_files(model, data, options["test"])
    # It may replace the model.
    parameters.check_files(data, options["test"], output=output, query=options["query"])
    with ProgressBar():
        new = update_model(model, data, **options)
    if output not in (None, "-"):
        new.save(output)
    tell_notes(new.notes)
    assert new.difference
    is_tested = bool(options["test"] or options["split_by"])
    if output == "-":
        show_model(new.content, "rules", raw=False)
    elif style == "json":
        held_out = new.held_out._asdict() if is_tested and new.held_out else None
        show_json(diff_document(new.difference) | {"held_out": held_out})
    else:
        expected = (
            [Line(""), Line(target_view(new.content).headline()[0], "bold")] if is_tested else []
        )
        show_report([*diff_report(new.difference), *expected], style)
