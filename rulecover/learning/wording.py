"""Say a learned rule as briefly as a person would, without changing which rows it covers."""

from dataclasses import replace

from rulecover.learning.counting.candidates import Candidates
from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    OrdinalComparison,
    simplified,
)
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat


def worded(conditions: Conditions, candidates: Candidates) -> Conditions:
    """Restate conditions in the fewest terms."""
    on_labels: dict[Feature, list[InSet | OrdinalComparison]] = {}
    for condition in conditions:
        if isinstance(condition, InSet | OrdinalComparison) and condition.labels:
            on_labels.setdefault(condition.feature, []).append(condition)
    words: list[Condition] = []
    for condition in conditions:
        if condition.feature not in on_labels:
            words.append(_on_the_hour(condition))
        elif condition == on_labels[condition.feature][0]:
            words += _shortest(on_labels[condition.feature], candidates)
    return simplified(tuple(words))


def _shortest(tests: list[InSet | OrdinalComparison], candidates: Candidates) -> list[Condition]:
    """Restate one feature's tests as the labels that pass, as those that fail, or as a range."""
    feature = tests[0].feature
    format = candidates.table.feature(feature).format
    assert isinstance(format, LabelFormat)
    passing = set(format.labels)
    for test in tests:
        named = set(test.passing if isinstance(test, OrdinalComparison) else test.labels)
        passing = passing - named if isinstance(test, InSet) and test.negated else passing & named
    inside = tuple(label for label in format.labels if label in passing)
    outside = tuple(label for label in format.labels if label not in passing)
    if not (inside and outside):
        return list(tests)
    wordings: list[list[Condition]] = [[InSet(feature, inside)]]
    low, high = format.code_of[inside[0]], format.code_of[inside[-1]]
    if format.ordered and not feature.part and high - low + 1 == len(inside):
        bounds: list[Condition] = [
            OrdinalComparison.within(format.labels, feature, ">", format.labels[low - 1])
        ] * (low > 0)
        bounds += [OrdinalComparison.within(format.labels, feature, "<=", inside[-1])] * (
            inside[-1] != format.labels[-1]
        )
        wordings.append(bounds)
    if candidates.language.not_equal:
        wordings.append([InSet(feature, outside, negated=True)])
    return min(wordings, key=lambda wording: sum(condition.terms for condition in wording))


def _on_the_hour(condition: Condition) -> Condition:
    """Write `hour >= 22` for `hour > 21`, which would be heard as from 21:01."""
    if (
        isinstance(condition, Comparison)
        and condition.feature.part
        and isinstance(condition.value, float)
    ):
        return replace(
            condition, operator="<" if condition.is_upper else ">=", value=condition.value + 1
        )
    return condition
