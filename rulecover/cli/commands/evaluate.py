from contextlib import nullcontext
from functools import partial
from typing import Any

import click

from rulecover import api
from rulecover.assessing import validation
from rulecover.cli import parameters
from rulecover.cli.output import show_json, show_report, tell_notes
from rulecover.cli.progress import ProgressBar
from rulecover.learning.algorithms import LEARNERS
from rulecover.reading.opening import replayable
from rulecover.reports import evaluate as present


@click.command()
@parameters.data_argument
@parameters.format_option("table", "json")
@click.option("--folds", type=int, help="How many folds. [default: 10]")
@click.option("--seed", type=click.IntRange(0), help="Seeds the shuffle. [default: 1]")
@click.option("--no-shuffle", is_flag=True, help="Deal each class's rows to folds in file order.")
@click.option("--test", type=parameters.FILE, help="Learn from DATA, and score on this table.")
@click.option("--model", type=parameters.FILE, help="Score this saved list on DATA.")
@click.option("--compare", is_flag=True, help="Set the algorithms side by side.")
@click.option("--tradeoff", is_flag=True, help="Show accuracy against --max-rules.")
@click.option("--jobs", type=click.IntRange(1), help="The most processes. [default: every core]")
@parameters.learning_options
def evaluate(
    data: str,
    style: str,
    folds: int | None,
    seed: int | None,
    no_shuffle: bool,
    test: str | None,
    model: str | None,
    compare: bool,
    tradeoff: bool,
    jobs: int | None,
    keep: str | None,
    **options: Any,
) -> None:
    """Estimate how well rules predict new rows.

    \b
    Examples:
      rulecover evaluate loans.csv --target approved
      rulecover evaluate loans.csv --tradeoff
      rulecover evaluate new.csv --model loans.rules
    """
    parameters.check_files(data, test, model, keep)
    if compare:
        api.refuse_unused({"tradeoff": tradeoff, "algorithm": options["algorithm"]}, "--compare")
    if model:
        api.refuse_unused({"compare": compare, "tradeoff": tradeoff}, "--model")
        split = {
            "folds": folds,
            "seed": seed,
            "shuffle": not no_shuffle,
            "test": test,
            "keep": keep,
        }
        results = [api.evaluate(data, model=model, **{**split, **options})]
    else:
        study = api.Study(data, keep, options)
        with ProgressBar() as progress, replayable(test) if test else nullcontext() as test_data:
            jobs, on_fold = jobs or validation.usable_cores(), partial(progress.update, "Folds")
            run = study.evaluator(folds, seed, not no_shuffle, test_data, jobs, on_fold)
            if compare:
                results = [run(study.settings.for_algorithm(name)) for name in LEARNERS]
            else:
                results = [run(study.settings)]
            if tradeoff:
                results = list(validation.tradeoff(results[0], study.settings, run))
    tell_notes(results[-1].notes)

    if style == "json":
        documents = [present.evaluation_document(result) for result in results]
        extra = {"compare" if compare else "tradeoff": documents} if compare or tradeoff else {}
        show_json({**documents[-1], **extra})
    elif compare:
        show_report(present.comparison_report(results))
    elif tradeoff:
        show_report(present.tradeoff_report(results))
    else:
        show_report(present.evaluation_report(results[0]))
