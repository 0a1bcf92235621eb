from typing import Any

import click

from rulecover.api import evaluate as evaluate_on
from rulecover.cli import parameters
from rulecover.cli.help import LearningCommand
from rulecover.cli.output import show_result, tell_notes
from rulecover.cli.progress import ProgressBar
from rulecover.datasets.roles import Roles
from rulecover.evaluation.evaluate import Method
from rulecover.learning.settings import Settings
from rulecover.reading.options import ReadOptions


@click.command(cls=LearningCommand)
@parameters.data_argument
@parameters.format_option("table", "json")
@click.option("--test", type=parameters.FILE, help="Learn from DATA, and score on this table.")
@click.option("--model", type=parameters.FILE, help="Score this saved model on DATA.")
@parameters.options_of(Method)
@parameters.options_of(Roles)
@parameters.options_of(Settings)
@parameters.keep_option
@parameters.options_of(ReadOptions)
def evaluate(data: str, style: str, **options: Any) -> None:
    """Estimate how well rules predict new rows.

    \b
    Examples:
      rulecover evaluate loans.csv --target approved
      rulecover evaluate loans.csv --tradeoff
      rulecover evaluate new.csv --model loans.rules
    """
    parameters.check_files(data, options["test"], options["model"], options["keep"])
    with ProgressBar():
        result = evaluate_on(data, **options)
    tell_notes(result.notes)
    show_result(result, style)
