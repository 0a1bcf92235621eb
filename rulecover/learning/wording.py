"""Say a learned rule as briefly as a person would, without changing which rows it covers."""

from dataclasses import replace

from rulecover.learning.counting.candidates import Candidates
from rulecover.rules.conditions import Among, Bound, Condition, Conditions, Rank
from rulecover.rules.premise import tidied
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat


def worded(conditions: Conditions, candidates: Candidates) -> Conditions:
    on_labels: dict[Feature, list[Among | Rank]] = {}
    for condition in conditions:
        if isinstance(condition, Among | Rank) and condition.labels:
            on_labels.setdefault(condition.feature, []).append(condition)
    words: list[Condition] = []
    for condition in conditions:
        if condition.feature not in on_labels:
            words.append(_on_the_hour(condition))
        elif condition == on_labels[condition.feature][0]:
            words += _shortest(on_labels[condition.feature], candidates)
    return tidied(tuple(words))


def _shortest(tests: list[Among | Rank], candidates: Candidates) -> list[Condition]:
    """One feature's tests as the labels that pass, as those that fail, or as a range."""
    feature = tests[0].feature
    format = candidates.table.feature(feature).format
    assert isinstance(format, LabelFormat)
    passing = set(format.labels)
    for test in tests:
        named = set(test.passing if isinstance(test, Rank) else test.labels)
        passing = passing - named if isinstance(test, Among) and test.negated else passing & named
    inside = tuple(label for label in format.labels if label in passing)
    outside = tuple(label for label in format.labels if label not in passing)
    if not (inside and outside):
        return list(tests)
    wordings: list[list[Condition]] = [[Among(feature, inside)]]
    low, high = format.code_of[inside[0]], format.code_of[inside[-1]]
    if format.ordered and not feature.part and high - low + 1 == len(inside):
        bounds: list[Condition] = [
            Rank.within(format.labels, feature, ">", format.labels[low - 1])
        ] * (low > 0)
        bounds += [Rank.within(format.labels, feature, "<=", inside[-1])] * (
            inside[-1] != format.labels[-1]
        )
        wordings.append(bounds)
    if candidates.language.not_equal:
        wordings.append([Among(feature, outside, negated=True)])
    return min(wordings, key=lambda wording: sum(condition.terms for condition in wording))


def _on_the_hour(condition: Condition) -> Condition:
    """`hour > 21` would be heard as 21:01."""
    if (
        isinstance(condition, Bound)
        and condition.feature.part
        and isinstance(condition.value, float)
    ):
        return replace(
            condition, operator="<" if condition.is_upper else ">=", value=condition.value + 1
        )
    return condition
