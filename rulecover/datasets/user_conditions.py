"""Fit conditions that a person wrote, for --keep or --target, to the table at hand."""

import re
from dataclasses import replace
from functools import cache

from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option, quoted, suggestion
from rulecover.model.conditions import Condition
from rulecover.model.model import RuleModel
from rulecover.model.rule import AmountHead, ClassPointsHead, Head, Rule
from rulecover.model.storage.syntax import ModelError, Test, read_tests, tokens_of
from rulecover.model.storage.vocabulary import Vocabulary
from rulecover.model.words import in_quotes, value_text
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table

_OPERATOR = re.compile(r"\s*([=<>!]+)\s*|\s+(?=is (?:missing|known)$|(?:not\s+)?in\s*\[)", re.I)


def read_target_condition(text: str, table: Table) -> Condition | None:
    """Return the condition that the target spells, if it is one. Spaces need no quotes here."""
    try:
        tokens = tokens_of(text)[0] if text.startswith('"') else _loose_tokens(text, table)
        if len(tokens) < 2:
            return None
        tests, end = read_tests(tokens, 0, table.by_name)
        if len(tests) > 1 or end < len(tokens):
            raise ModelError("it takes a column, or one condition such as 'score > 70'")
        unknown: list[str] = []
        condition = _fitted(tests[0], table, unknown)
        if unknown:
            raise ModelError(unknown[0])
    except ModelError as error:
        raise InputError(f"{option('target')}: {error}") from None
    return condition


def _loose_tokens(text: str, table: Table) -> list[str]:
    if not (found := _OPERATOR.search(text)):
        return []
    name, rest = text[: found.start()].strip(), text[found.end() :].strip()
    start = [in_quotes(name) if table.names.find(name) or "(" not in name else name]
    if found[1] and rest and not re.search(r'["=<>]|\s(?:AND|OR)\s', rest):
        return [*start, "=" if found[1] == "==" else found[1], in_quotes(rest)]
    return [*start, *tokens_of(text[found.start() :])[0]]


def fit_kept_rules(kept: RuleModel, data: TrainingData, notes: list[str]) -> tuple[Rule, ...]:
    """Restate a model's rules in the names and labels of the training data."""
    table, target, own = data.table, data.target.name, kept.target.name
    if target not in (own, table.names.find(own)):
        raise InputError(f"{option('keep')}: its rules predict {quoted(own)}, not {quoted(target)}")
    unknown: list[str] = []

    @cache
    def fit(condition: Condition) -> Condition:
        if table.names.find(condition.feature.column) == target:
            raise ModelError(f"{condition} tests the target")
        texts = condition.labels or tuple(map(value_text, condition.compared_with))
        return _fitted(Test(condition.feature, condition.operator, texts), table, unknown)

    try:
        premises = [tuple(map(fit, rule.conditions)) for rule in kept.rules]
    except (ModelError, InputError) as error:
        raise InputError(f"{option('keep')}: {error}") from None
    notes += [f"{option('keep')}: {problem}" for problem in unknown]
    if kept.is_numeric:
        return tuple(
            Rule(own, _with_slope_of(r.head, data))
            for own, r in zip(premises, kept.rules, strict=True)
        )
    if isinstance(kept.default.head, ClassPointsHead):
        return tuple(Rule(own, rule.head) for own, rule in zip(premises, kept.rules, strict=True))
    labels = (data.classes[data.class_code(kept.target.hit_class(rule))] for rule in kept.rules)
    return tuple(map(Rule, premises, map(Head, labels), strict=False))


def _with_slope_of(head: Head, data: TrainingData) -> Head:
    if not (isinstance(head, AmountHead) and head.slope):
        return head
    column = data.table[data.table.names.require(head.slope.column)]
    if column.kind != "numeric":
        raise InputError(f"{quoted(column.name)} has a slope, but does not hold numbers")
    return replace(head, slope=head.slope._replace(column=column.name))


def _fitted(test: Test, table: Table, unknown: list[str]) -> Condition:
    """Restate a condition in the table's own spelling of the column and its labels."""
    column = table[table.names.require(test.feature.column)]
    format, texts = column.format, test.texts
    if isinstance(format, LabelFormat) and not test.feature.part:
        found = [format.read(text) or text for text in texts]
        texts = tuple(f if f in format.code_of else t for f, t in zip(found, texts, strict=True))
        unknown += [
            f"{table.name} has no value {quoted(text)} in column {quoted(column.name)}; "
            f"{suggestion(text, format.labels)}"
            for text in texts
            if text not in format.code_of
        ]
        format = replace(format, complete=format.ordered)
    vocabulary = Vocabulary()
    vocabulary.declared[column.name] = format
    return vocabulary.condition(test.feature._replace(column=column.name), test.operator, texts)
