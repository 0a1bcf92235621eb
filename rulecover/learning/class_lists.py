"""Learn a list of classes, by one of three algorithms, around any rules that are kept."""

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
from rulecover.model.conditions import OrdinalComparison, simplified
from rulecover.model.matching import first_match
from rulecover.model.rule import Rule
from rulecover.table.formats.labels import LabelFormat

LONGEST_EXACT_LIST = 20
LEARNERS: dict[str, Callable[[Examples, Settings, Observer], list[Rule]]] = {
    "prism": prism,
    "threshold": threshold,
    "compact": compact,
}


def class_list(
    examples: Examples, settings: Settings, observer: Observer
) -> tuple[str, list[Rule], Accuracy]:
    """The algorithm that ran, its rules, and the objective, which chooses their default."""
    kept, only, offered = list(settings.kept), settings.only_class, settings.algorithms()
    objective = Accuracy(None if only is None else examples.class_code(only))
    if kept:
        examples = examples.take(np.flatnonzero(first_match(kept, examples.table) == len(kept)))
    algorithm, room = offered[0], settings.max_rules and settings.max_rules - len(kept)
    if not examples.table.size or room == 0:
        return algorithm, kept, objective
    settings = replace(settings, kept=(), max_rules=room)
    if algorithm == "compact" and "prism" in offered and examples.table.stands_for is None:
        algorithm = _choose(examples, settings, objective, observer)
    return algorithm, kept + _learn(algorithm, examples, settings, objective, observer), objective


def _choose(examples: Examples, settings: Settings, objective: Accuracy, observer: Observer) -> str:
    """PRISM suits a table that a few exact rules describe."""
    columns = [examples.table[name] for name in examples.features]
    if any(column.kind != "nominal" or column.is_missing().any() for column in columns):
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
    uses_them = any(
        c.terms > 1 or isinstance(c, OrdinalComparison) for rule in rules for c in rule.conditions
    )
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
    return [Rule(simplified(rule.conditions), rule.label) for rule in rules]
