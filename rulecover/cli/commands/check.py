from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields, replace
from typing import Any

import click

from rulecover import api
from rulecover.assessing.check import Check, Limits, relearn_check, run_checks
from rulecover.assessing.diff import diff_rules
from rulecover.assessing.tally import Tally
from rulecover.cli import parameters
from rulecover.cli.output import show_json, show_report, tell_notes, write
from rulecover.errors import InputError, counted
from rulecover.options import given, recalled
from rulecover.reading.opening import Data, replayable
from rulecover.reports.check import check_document, check_report, junit_xml
from rulecover.rules.forms.files import write_atomically


def _share(flag: str, text: str) -> Callable[[parameters.Command], parameters.Command]:
    return click.option(flag, type=float, metavar="SHARE", help=text)


@click.command()
@parameters.model_argument
@parameters.data_argument
@parameters.format_option("table", "json", "markdown")
@_share("--max-drop", "How far accuracy may fall below the model's own. [default: 0.05]")
@_share("--min-accuracy", "The least accuracy.")
@_share("--min-recall", "The least recall of any class.")
@_share("--min-rule-accuracy", "The least accuracy of any rule that fires.")
@_share("--max-default", "The most rows that may match no rule.")
@_share("--max-unseen", "The most rows that may hold a value not seen in training.")
@click.option("--no-dead-rules", is_flag=True, help="Every rule must fire.")
@click.option("--relearn", is_flag=True, help="Learning again must give the same rules.")
@click.option("--junit", type=parameters.FILE, help="Also write the result as JUnit XML.")
@parameters.reading_options
def check(
    model: str, data: str, style: str, relearn: bool, junit: str | None, **options: Any
) -> int:
    """Fail, with status 1, if the data no longer fits the rules.

    It always fails on a tested column that is gone or has changed kind, on a new class, and on a
    drop in accuracy. Shares run from 0 to 1.

    \b
    Examples:
      rulecover check loans.rules this-month.csv --min-recall 0.7
      rulecover check loans.rules loans.csv --relearn --junit report.xml
    """
    parameters.check_files(model, data, output=junit)
    limits = Limits(**{field.name: options.pop(field.name) for field in fields(Limits)})
    rules = api.load(model)
    with replayable(data) if relearn else nullcontext(data) as table:
        with rules.applied_to(table, lenient=True, **options) as application:
            tally = Tally(application).run()
        checks = run_checks(tally, limits)
        if relearn:
            checks.append(_relearn(rules, table, options, is_broken=bool(application.broken)))
    subject = f"{model} on {application.source.name}, {counted(tally.confusion.rows, 'row')}"
    tell_notes(tally.notes())
    if junit and junit != "-":
        write_atomically(junit, junit_xml(checks, subject))
    if junit == "-":
        write(junit_xml(checks, subject))
    elif style == "json":
        show_json(check_document(checks))
    else:
        show_report(check_report(checks, subject), style)
    return 0 if all(result.passed for result in checks) else 1


def _relearn(model: api.Model, data: Data, reading: dict[str, Any], *, is_broken: bool) -> Check:
    options, kept = recalled(model)
    keep = replace(model, rules=model.rules[:kept]) if kept else None
    try:
        return relearn_check(
            diff_rules(model, api.learn(data, keep=keep, **options | given(reading)))
        )
    except InputError as error:
        if not is_broken:
            raise
        return Check("relearn", False, 1, 0, causes=(str(error),))
