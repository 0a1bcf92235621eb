from typing import Any

import click

from rulecover.api import check as check_model
from rulecover.cli import parameters
from rulecover.cli.output import show_json, show_report, tell_notes, write
from rulecover.cli.progress import ProgressBar
from rulecover.evaluation.verdict import Limits
from rulecover.model.storage.files import write_atomically
from rulecover.reports.check import check_document, check_report, junit_xml


@click.command()
@parameters.model_argument
@parameters.data_argument
@parameters.format_option("table", "json", "markdown")
@parameters.options_of(Limits)
@click.option("--relearn", is_flag=True, help="Learning again must give the same rules.")
@click.option("--by", metavar="COLUMN", help="Also show each month or group of this column.")
@click.option("--junit", type=parameters.FILE, help="Also write the result as JUnit XML.")
@parameters.reading_options
def check(model: str, data: str, style: str, junit: str | None, **options: Any) -> int:
    """Fail, with status 1, if the data no longer fits the rules.

    With no options it fails on a tested column that is gone or has changed kind, a new class, a
    drop in accuracy, a class whose recall collapses, a jump in missing values or unseen labels,
    and drift in a column or in the predictions. Shares run from 0 to 1.

    \b
    Examples:
      rulecover check loans.rules this-month.csv --min-recall 0.7
      rulecover check loans.rules new.csv --no-labels --junit report.xml
    """
    parameters.check_files(model, data, output=junit, query=options["query"])
    with ProgressBar():
        verdict = check_model(model, data, **options)
    tell_notes(verdict.notes)
    if junit and junit != "-":
        write_atomically(junit, junit_xml(verdict, model))
    if junit == "-":
        write(junit_xml(verdict, model))
    elif style == "json":
        show_json(check_document(verdict))
    else:
        show_report(check_report(verdict, model), style)
    return 0 if verdict.passed else 1
