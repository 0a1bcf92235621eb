"""Learn a list of classes, by one of three algorithms, around any rules that are kept."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.compact.learner import compact
from rulecover.learning.counting.label_sets import FEWEST_LABELS
from rulecover.learning.covering import first_rules, left_by, list_default
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.learning.textbook.learners import prism, threshold
from rulecover.learning.textbook.pruning import hold_out_a_third, prune
from rulecover.model.conditions import OrdinalComparison, simplified
from rulecover.model.rule import Head, Rule
from rulecover.table.formats.labels import LabelFormat

LONGEST_EXACT_LIST = 20
LEARNERS: dict[str, Callable[[TrainingData, Settings, Observer], list[Rule]]] = {
    "prism": prism,
    "threshold": threshold,
    "compact": compact,
}


def class_list(
    data: TrainingData, settings: Settings, observer: Observer
) -> tuple[str, list[Rule]]:
    """Return the algorithm that ran and the rules, kept ones first, without the default."""
    kept, offered = list(settings.kept), settings.algorithms()
    data, algorithm = left_by(kept, data), offered[0]
    room = settings.max_rules and settings.max_rules - len(kept)
    if not data.size or room == 0:
        return algorithm, kept
    settings = replace(settings, kept=(), max_rules=room)
    if algorithm == "compact" and "prism" in offered and not data.is_sample:
        algorithm = _choose(data, settings, observer)
    return algorithm, kept + _learn(algorithm, data, settings, observer)


def _choose(data: TrainingData, settings: Settings, observer: Observer) -> str:
    """Choose PRISM if a few exact rules describe the table, and otherwise compact."""
    columns = [data.table[name] for name in data.features]
    if any(column.kind != "nominal" or column.is_missing().any() for column in columns):
        return "compact"
    most = min(LONGEST_EXACT_LIST, settings.max_rules or LONGEST_EXACT_LIST)
    rules = prism(data, replace(settings, max_rules=most + 1), Observer())
    if len(rules) <= most and _is_exact(rules, data, settings):
        if not _sets_say_it_better(rules, data, settings):
            return "prism"
        observer.log("PRISM's list is exact, but sets or ranks say the same more briefly.")
        return "compact"
    observer.log(f"PRISM has no exact list of at most {most} rules, so compact runs instead.")
    return "compact"


def _sets_say_it_better(exact: list[Rule], data: TrainingData, settings: Settings) -> bool:
    """Tell whether a compact list is exact too, and shorter by using sets or ranks."""
    formats = [data.table[name].format for name in data.features]
    if not any(
        isinstance(f, LabelFormat) and (f.ordered or len(f.labels) >= FEWEST_LABELS)
        for f in formats
    ):
        return False
    rules = compact(data, settings, Observer())
    is_shorter = sum(rule.terms for rule in rules) < sum(rule.terms for rule in exact)
    uses_them = any(
        c.terms > 1 or isinstance(c, OrdinalComparison) for rule in rules for c in rule.conditions
    )
    return is_shorter and uses_them and _is_exact(rules, data, settings)


def _is_exact(rules: list[Rule], data: TrainingData, settings: Settings) -> bool:
    first = first_rules(rules, data)
    default = list_default(rules, data, settings)
    predicted = np.array([*(data.target.code_of[rule.label] for rule in rules), default])
    wrong = predicted[first] != data.actual
    if settings.only_class is None:
        return not wrong.any()
    return bool(rules) and not wrong[first < len(rules)].any()


def _learn(
    algorithm: str, data: TrainingData, settings: Settings, observer: Observer
) -> list[Rule]:
    growing = data
    if settings.prune:
        growing, held_out = hold_out_a_third(data)
        observer.log(f"Hold out {held_out.class_weights().sum():g} rows for pruning.")
    observer.began(algorithm, float(growing.class_weights().sum()))
    if data.weights is not data.counts:
        observer.log("The rows are weighted, so these figures are weights, not counts.")
    rules = LEARNERS[algorithm](growing, settings, observer)
    if settings.prune:
        rules = prune(rules, list_default(rules, growing, settings), held_out, observer)
    if settings.min_coverage:
        # Rules above may have taken rows that a rule covered when it was learned.
        covered = np.bincount(first_rules(rules, data), data.counts, len(rules))
        rules = [
            r for r, rows in zip(rules, covered, strict=False) if rows >= settings.min_coverage
        ]
    return [Rule(simplified(rule.conditions), Head(rule.label)) for rule in rules]
