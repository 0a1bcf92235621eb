"""From examples and options to a finished, counted rule list."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings
from rulecover.learning.textbook.plans import prism, threshold
from rulecover.rules.conditions import Condition
from rulecover.rules.matching import counted_rules, first_match
from rulecover.rules.rulelist import Counts, Rule, RuleList
from rulecover.table.table import Attribute

LONGEST_EXACT_LIST = 20


def compact(examples: Examples, settings: Settings, observer: Observer) -> list[Rule]:
    from rulecover.learning.compact.stages import compact  # A textbook run need not load it.

    return compact(examples, settings, observer)


LEARNERS: dict[str, Callable[[Examples, Settings, Observer], list[Rule]]] = {
    "prism": prism,
    "threshold": threshold,
    "compact": compact,
}


def learn_list(examples: Examples, settings: Settings, observer: Observer) -> RuleList:
    """`settings.keep` must already fit the examples."""
    kept, rest = list(settings.keep), examples
    if settings.balance:
        # Short factors multiply exactly, so a weight of 2 still ties with two rows.
        examples, rest = examples.balanced(), examples.balanced(np.float32)
    if kept:
        rest = rest.take(np.flatnonzero(first_match(kept, rest.table) == len(kept)))
    algorithm, rules = settings.resolved_algorithm(), []
    room = settings.max_rules and settings.max_rules - len(kept)
    if rest.table.size and room != 0:
        rest, settings = rest.summable(), replace(settings, keep=(), max_rules=room)
        if algorithm == "auto":
            algorithm = _choose(rest, settings, observer)
        rules = _learn(algorithm, rest, settings, observer)
    algorithm = "compact" if algorithm == "auto" else algorithm
    *rules, default = _counted([*kept, *rules], examples)
    attributes = _attributes(examples, kept)
    return RuleList(examples.target.name, tuple(rules), default, attributes, algorithm)


def _choose(examples: Examples, settings: Settings, observer: Observer) -> str:
    """PRISM suits a table that a few exact rules describe."""
    columns = [examples.table[name] for name in examples.features]
    if any(column.kind != "nominal" or column.gaps().any() for column in columns):
        return "compact"
    most = min(LONGEST_EXACT_LIST, settings.max_rules or LONGEST_EXACT_LIST)
    rules = prism(examples, replace(settings, max_rules=most + 1), Observer())
    if len(rules) <= most and _is_exact(_counted(rules, examples), settings):
        return "prism"
    observer.remark(f"PRISM has no exact list of at most {most} rules, so compact runs instead.")
    return "compact"


def _is_exact(counted: list[Rule], settings: Settings) -> bool:
    judged = counted if settings.only_class is None else counted[:-1]
    return bool(judged) and not any(rule.counts and rule.counts.wrong for rule in judged)


def _learn(
    algorithm: str, examples: Examples, settings: Settings, observer: Observer
) -> list[Rule]:
    growing = examples
    if settings.prune:
        from rulecover.learning.textbook.pruning import hold_out_a_third, prune

        growing, held_out = hold_out_a_third(examples)
        observer.remark(f"Hold out {held_out.class_weights().sum():g} rows for pruning.")
    observer.began(algorithm, float(growing.class_weights().sum()))
    rules = LEARNERS[algorithm](growing, settings, observer)
    if settings.prune:
        default = growing.class_code(_counted(rules, growing)[-1].label)
        rules = prune(rules, default, held_out, observer)
    if settings.min_coverage:
        # Rules above may have taken rows that a rule covered when it was learned.
        counted = _counted(rules, examples)[:-1]
        rules = [r for r in counted if r.counts and r.counts.covered >= settings.min_coverage]
    return [Rule(_tightest(rule.conditions), rule.label) for rule in rules]


def _tightest(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """A later threshold on the same side of a column is tighter, and takes the earlier's place."""
    by_side = {c[:2] if c.operator in ("<=", ">") else c: c for c in conditions}
    return tuple(by_side.values())


def _counted(rules: list[Rule], examples: Examples) -> list[Rule]:
    """The rules with their first-match counts, and then the default."""
    fallback = Rule((), examples.classes[examples.majority()])
    *counted, rest = counted_rules(
        [*rules, fallback], examples.table, examples.classes, examples.truth
    )
    if not (rest.counts and rest.counts.wrong):
        return [*counted, rest]
    found = {rest.label: rest.counts.correct, **dict(rest.counts.wrong)}
    uncovered = {label: found[label] for label in examples.classes if found.get(label)}
    label = max(uncovered, key=uncovered.__getitem__)
    counts = Counts(rest.counts.covered, uncovered.pop(label), tuple(uncovered.items()))
    return [*counted, Rule((), label, counts)]


def _attributes(examples: Examples, kept: list[Rule]) -> dict[str, Attribute]:
    attributes = {name: examples.table[name].attribute() for name in examples.features}
    for name, _, value in dict.fromkeys(c for rule in kept for c in rule.conditions):
        attribute = attributes.setdefault(name, examples.table[name].attribute())
        if isinstance(value, str) and value not in (labels := attribute.labels or ()):
            attributes[name] = replace(attribute, labels=(*labels, value))
    target = examples.target
    return {**attributes, target.name: Attribute(target.name, "nominal", target.labels)}
