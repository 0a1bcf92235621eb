from typing import Any

import click

from rulecover import api
from rulecover.applying.application import options_for
from rulecover.assessing.diff import diff_predictions, diff_rules
from rulecover.cli import parameters
from rulecover.cli.output import show_json, show_report, tell_notes
from rulecover.options import given, read_options
from rulecover.reading.opening import open_source
from rulecover.reports.diff import diff_document, diff_report


@click.command()
@click.argument("old", type=parameters.FILE)
@click.argument("new", type=parameters.FILE)
@click.option("--data", type=parameters.FILE, help="Also count the rows that change class.")
@parameters.format_option("table", "json", "markdown")
@parameters.reading_options
def diff(old: str, new: str, data: str | None, style: str, **options: Any) -> int:
    """Compare two rule lists; status 1 if they differ.

    \b
    Examples:
      rulecover diff old.rules new.rules --data loans.csv
      git show main:loans.rules | rulecover diff - loans.rules --format markdown
    """
    parameters.check_files(old, new, data)
    before, after = api.load(old), api.load(new)
    changes, impact = diff_rules(before, after), None
    if data is None:
        api.refuse_unused(given(options), "a diff that has no --data")
    else:
        with open_source(data, options_for(read_options(options), before, after)) as source:
            impact = diff_predictions(before, after, source)
        tell_notes(impact.notes)
    if style == "json":
        show_json(diff_document(changes, impact))
    else:
        show_report(diff_report(changes, impact), style)
    return 1 if changes or (impact and impact.changed) else 0
