"""List a command's options under headings, the common ones first."""

import click

from rulecover.learning.settings import Cutoff, Settings
from rulecover.reading.options import ReadOptions


def _only_for(*algorithms: str) -> list[str]:
    """Return the learning options that no algorithm but these honours."""
    declared = Settings.declared().items()
    return [name for name, own in declared if own.algorithms and {*own.algorithms} <= {*algorithms}]


# An option stands under the first heading that names it.
HEADINGS = {
    "Columns": ["use", "regression", "weight", "count"],
    "The size of the model": ["max_conditions", "min_coverage", "price", "no_negation", "keep"],
    "Which rows to flag": list(Cutoff.declared()),
    "Risk lists, scorecards and segments": _only_for("risk", "scorecard", "segments"),
    "Lists of classes": ["balance", "only_class", "class_order"],
    "The textbook algorithms": _only_for("prism", "threshold"),
    "Testing on held-out rows": ["no_validate", "seed", "no_shuffle", "group", "split_by"],
    "Large tables and databases": ["table", "query", "sample", "jobs"],
    "Reading the table": list(ReadOptions.declared()),
    "Other options": ["trace_rows", "raw"],
}


class LearningCommand(click.Command):
    """A command that learns, and so has too many options for one list."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {h: [] for h in ("Common options", *HEADINGS)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                named = (heading for heading, names in HEADINGS.items() if parameter.name in names)
                sections[next(named, "Common options")].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=26)
