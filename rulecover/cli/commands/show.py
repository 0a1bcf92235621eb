import click

from rulecover.cli import parameters
from rulecover.cli.output import show_model
from rulecover.rules.forms.files import load_rules


@click.command()
@parameters.model_argument
@parameters.format_option("table", "rules", "json", "csv")
@parameters.raw_option
def show(model: str, style: str, raw: bool) -> None:
    """Print a saved rule list.

    \b
    Examples:
      rulecover show loans.rules
      rulecover show loans.rules --format json > loans.json
    """
    show_model(load_rules(model), style, raw=raw)
