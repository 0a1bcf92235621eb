import click

from rulecover.api import load
from rulecover.cli import parameters
from rulecover.cli.output import show_model, tell_notes


@click.command()
@parameters.model_argument
@parameters.format_option("table", "rules", "json", "csv")
@parameters.raw_option
def show(model: str, style: str, raw: bool) -> None:
    """Print a saved model.

    \b
    Examples:
      rulecover show loans.rules
      rulecover show loans.rules --format json > loans.json
    """
    loaded = load(model)
    tell_notes(loaded.notes)
    show_model(loaded.content, style, raw=raw)
