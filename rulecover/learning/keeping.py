"""Fit an expert's rules to the table that the rest of the list is learned from."""

from datetime import datetime
from functools import cache

from rulecover.errors import InputError, quoted, suggestion
from rulecover.learning.examples import Examples
from rulecover.rules.conditions import Condition
from rulecover.rules.forms.builder import Mistake, ordered_value
from rulecover.rules.rulelist import Rule, RuleList
from rulecover.table.formats.labels import Names, Vocabulary


def fit_kept_rules(kept: RuleList, examples: Examples, notes: list[str]) -> list[Rule]:
    table = examples.table
    names = Names(table.by_name, f"--keep: {table.name}")
    if names.find(kept.target) != examples.target.name:
        raise InputError(
            f"--keep: its rules predict {quoted(kept.target)}, not {quoted(examples.target.name)}"
        )

    @cache
    def fit(condition: Condition) -> Condition:
        column, value = table[names.require(condition.attribute)], condition.value
        if column.name == examples.target.name:
            raise InputError(f"--keep: {condition} tests the target")
        if isinstance(value, str) and column.kind == "nominal":
            match = Vocabulary(column.labels).match(value)
            if match in column.code_of:
                value = match
            else:
                notes.append(
                    f"--keep: {table.name} has no value {quoted(value)} in column "
                    f"{quoted(column.name)}; {suggestion(value, column.labels)}"
                )
        elif isinstance(value, str):
            try:
                value = ordered_value(column.name, column.kind, value)
            except Mistake as mistake:
                raise InputError(f"--keep: {mistake}") from None
        elif value is not None and column.kind != (
            "date" if isinstance(value, datetime) else "numeric"
        ):
            raise InputError(f"--keep: {condition} does not fit a {column.kind} column")
        return Condition(column.name, condition.operator, value)

    return [
        Rule(tuple(map(fit, rule.conditions)), examples.classes[examples.class_code(rule.label)])
        for rule in kept.rules
    ]
