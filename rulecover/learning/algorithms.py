"""From examples and options to a finished, counted model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulecover.learning.compact.stages import compact
from rulecover.learning.counting.label_sets import FEWEST_LABELS
from rulecover.learning.examples import Examples
from rulecover.learning.objective import Accuracy
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.learning.textbook.plans import prism, threshold
from rulecover.learning.textbook.pruning import hold_out_a_third, prune
from rulecover.rules.census import Census
from rulecover.rules.conditions import Rank
from rulecover.rules.matching import first_match
from rulecover.rules.model import RuleModel
from rulecover.rules.premise import tidied
from rulecover.rules.rule import Rule
from rulecover.rules.rulelist import RuleList
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table

LONGEST_EXACT_LIST = 20
LEARNERS: dict[str, Callable[[Examples, Settings, Observer], list[Rule]]] = {
    "prism": prism,
    "threshold": threshold,
    "compact": compact,
}


def learn_model(examples: Examples, settings: Settings, observer: Observer) -> RuleModel:
    examples = replace(examples, table=_as_a_model_knows_it(examples, settings.kept))
    weighed = rest = examples.weighed(balance=settings.balance)
    kept, only = list(settings.kept), settings.only_class
    objective = Accuracy(None if only is None else examples.class_code(only))
    if kept:
        rest = rest.take(np.flatnonzero(first_match(kept, rest.table) == len(kept)))
    algorithm, rules = settings.resolved_algorithm(), kept
    room = settings.max_rules and settings.max_rules - len(kept)
    if rest.table.size and room != 0:
        settings = replace(settings, kept=(), max_rules=room)
        if algorithm == "auto":
            algorithm = _choose(rest, settings, objective, observer)
        rules = kept + _learn(algorithm, rest, settings, objective, observer)

    formats = {column.name: column.format for column in (*examples.table.columns, examples.target)}
    algorithm = "compact" if algorithm == "auto" else algorithm
    model = RuleList(
        examples.target.name, tuple(rules), Rule((), examples.classes[0]), formats, algorithm
    )
    census = Census(model)
    first = census.count(examples.table, examples.truth).case_of_row
    if weighed.table.size < examples.table.size:
        first = first_match(rules, weighed.table)
    default = objective.default(weighed, np.flatnonzero(first == len(rules)))
    return census.counted(replace(model, default=Rule((), examples.classes[default])))


def _as_a_model_knows_it(examples: Examples, kept: tuple[Rule, ...]) -> Table:
    """The columns that may be tested, each with the labels that it holds or a kept rule names."""
    named: dict[str, list[str]] = {name: [] for name in examples.features}
    for condition in dict.fromkeys(c for rule in kept for c in rule.conditions):
        labels = named.setdefault(condition.feature.column, [])
        labels += () if condition.feature.part else condition.labels
    columns = []
    for name, labels in named.items():
        column = examples.table[name].without_unused_labels()
        if new := [label for label in dict.fromkeys(labels) if label not in column.code_of]:
            column = column.with_labels((*column.labels, *new))
        columns.append(column)
    return replace(examples.table, columns=tuple(columns))


def _choose(examples: Examples, settings: Settings, objective: Accuracy, observer: Observer) -> str:
    """PRISM suits a table that a few exact rules describe."""
    columns = [examples.table[name] for name in examples.features]
    if any(column.kind != "nominal" or column.gaps().any() for column in columns):
        return "compact"
    most = min(LONGEST_EXACT_LIST, settings.max_rules or LONGEST_EXACT_LIST)
    rules = prism(examples, replace(settings, max_rules=most + 1), Observer())
    if len(rules) <= most and _is_exact(rules, examples, objective):
        if not _sets_say_it_better(rules, examples, settings, objective):
            return "prism"
        observer.remark("PRISM's list is exact, but sets or ranks say the same more briefly.")
        return "compact"
    observer.remark(f"PRISM has no exact list of at most {most} rules, so compact runs instead.")
    return "compact"


def _sets_say_it_better(
    exact: list[Rule], examples: Examples, settings: Settings, objective: Accuracy
) -> bool:
    formats = [examples.table[name].format for name in examples.features]
    if not any(
        isinstance(f, LabelFormat) and (f.ordered or len(f.labels) >= FEWEST_LABELS)
        for f in formats
    ):
        return False
    rules = compact(examples, settings, Observer())
    is_shorter = sum(rule.terms for rule in rules) < sum(rule.terms for rule in exact)
    uses_them = any(c.terms > 1 or isinstance(c, Rank) for rule in rules for c in rule.conditions)
    return is_shorter and uses_them and _is_exact(rules, examples, objective)


def _is_exact(rules: list[Rule], examples: Examples, objective: Accuracy) -> bool:
    first = first_match(rules, examples.table)
    default = objective.default(examples, np.flatnonzero(first == len(rules)))
    predicted = np.array([*(examples.target.code_of[rule.label] for rule in rules), default])
    wrong = predicted[first] != examples.truth
    if objective.only_class is None:
        return not wrong.any()
    return bool(rules) and not wrong[first < len(rules)].any()


def _learn(
    algorithm: str, examples: Examples, settings: Settings, objective: Accuracy, observer: Observer
) -> list[Rule]:
    growing = examples
    if settings.prune:
        growing, held_out = hold_out_a_third(examples)
        observer.remark(f"Hold out {held_out.class_weights().sum():g} rows for pruning.")
    observer.began(algorithm, float(growing.class_weights().sum()))
    if examples.weights is not examples.table.counts:
        observer.remark("The rows are weighted, so these figures are weights, not counts.")
    rules = LEARNERS[algorithm](growing, settings, observer)
    if settings.prune:
        rules = prune(rules, objective, growing, held_out, observer)
    if settings.min_coverage:
        # Rules above may have taken rows that a rule covered when it was learned.
        covered = np.bincount(first_match(rules, examples.table), examples.table.counts, len(rules))
        rules = [
            r for r, rows in zip(rules, covered, strict=False) if rows >= settings.min_coverage
        ]
    return [Rule(tidied(rule.conditions), rule.label) for rule in rules]
