"""Conditions in plain words, with none of a file's quoting."""

from datetime import datetime
from functools import singledispatch
from typing import NamedTuple, assert_never

from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.conditions import (
    Comparison,
    Condition,
    Conditions,
    InSet,
    IsMissing,
    OrdinalComparison,
    ranges,
)
from rulecover.model.model import RuleModel
from rulecover.model.scorecards import BinaryCard, MulticlassCard, NumericCard
from rulecover.model.targets import YES, Binary, Classes, Numeric, Target
from rulecover.model.words import percent_word, value_text
from rulecover.reports.show import MULTICLASS_IN_WORDS, scale_in_words, slope_in_words

_OF_AMOUNTS = {"<": "under", "<=": "at most", ">": "over", ">=": "at least"}
_OF_MOMENTS = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than"}


class Piece(NamedTuple):
    text: str
    role: str = ""
    """"column", "value", or none."""


def in_words(conditions: Conditions) -> list[list[Piece]]:
    """A phrase for each condition or range."""
    phrases = []
    for low, condition in ranges(conditions):
        column, part = condition.feature
        subject = [Piece(f"the {part} of ")] * bool(part) + [Piece(column, "column"), Piece(" is ")]
        phrases.append(
            [*subject, *([*_test(low), Piece(" and ")] if low else []), *_test(condition)]
        )
    return phrases


def case_of(target: Target, label: str) -> list[Piece]:
    """Say what is true of a row of this class."""
    if target.condition is None:
        return [Piece(target.name, "column"), Piece(" is "), Piece(label, "value")]
    return [Piece("it is false that ")] * (label != YES) + in_words((target.condition,))[0]


def words_for(model: RuleModel) -> dict[str, str]:
    """Return the page's phrases that depend on the target and on the aggregation."""
    words = dict.fromkeys(["flag_mark", "cutoff"], "") | _target_words(model.target)
    return words | _aggregation_words(model.aggregation, model, words)


@singledispatch
def _target_words(target: Target) -> dict[str, str]:
    raise NotImplementedError


@_target_words.register
def _(target: Classes) -> dict[str, str]:
    return {
        "prediction": "class",
        "head_title": "Then",
        "head_unit": "",
        "flag_mark": "",
        "flagged_if": "they take it for one",
        "nobody": "Nobody",
        "hits_title": "Right",
        "solid": "solid where it is right",
        "weight_title": "Rows",
        "metric": "the share of rows that are right",
    }


@_target_words.register
def _(target: Binary) -> dict[str, str]:
    threshold = percent_word(target.threshold)
    return {
        "prediction": "risk",
        "head_title": "Risk",
        "head_unit": "risk",
        "flag_mark": "flagged",
        "flagged_if": f"its risk of being one is above {threshold}",
        "nobody": f"Nobody: no group's risk is above {threshold}",
        "hits_title": "Real cases",
        "solid": "solid for the real cases",
        "weight_title": "Real cases",
        "metric": "AUC, the chance that a real case ranks above another row",
    }


@_target_words.register
def _(target: Numeric) -> dict[str, str]:
    return {
        "prediction": f"predicted {target.name}",
        "head_title": "Then",
        "hits_title": "Mean",
        "solid": f"“Mean” is their mean {target.name}",
        "weight_title": "Rows",
        "metric": "R², the share of the variation that the rules explain",
    }


@singledispatch
def _aggregation_words(
    aggregation: Aggregation, model: RuleModel, words: dict[str, str]
) -> dict[str, str]:
    """Return further phrases, and any that replace the target's `words`."""
    raise NotImplementedError


@_aggregation_words.register
def _(aggregation: FirstMatch, model: RuleModel, words: dict[str, str]) -> dict[str, str]:
    return {
        "default": "Every other row",
        "how": "Read from the top. The first rule that fits a row gives its "
        f"{words['prediction']}.",
        "hidden": "Hidden rules above a rule still come first.",
        "cutoff": "",
    }


@_aggregation_words.register
def _(aggregation: BinaryCard, model: RuleModel, words: dict[str, str]) -> dict[str, str]:
    cutoff = aggregation.cutoff(model.with_default, model.target)
    return {
        "default": "Every row starts with",
        "how": f"Add the points of every line that fits. {scale_in_words(aggregation.scale)}.",
        "hidden": "Hidden rules still add their points.",
        "cutoff": f"Rows that score {cutoff} on the card below.",
        "head_title": "Points",
        "head_unit": "points",
        "flag_mark": "",
        "weight_title": "Points",
    }


@_aggregation_words.register
def _(aggregation: MulticlassCard, model: RuleModel, words: dict[str, str]) -> dict[str, str]:
    return {
        "default": "Every row starts with",
        "how": MULTICLASS_IN_WORDS,
        "hidden": "Hidden rules still add their points.",
        "head_title": "Points",
        "hits_title": "Of the first class",
        "solid": "solid for those of the class that gets most points",
    }


@_aggregation_words.register
def _(aggregation: NumericCard, model: RuleModel, words: dict[str, str]) -> dict[str, str]:
    how = ["Add the amounts of every line that fits.", *map(slope_in_words, model.slopes.values())]
    how += ["A total below 0 counts as 0."] * ("never below" in model.header())
    return {
        "default": "Every row starts with",
        "how": " ".join(how),
        "hidden": "Hidden rules still add their amounts.",
        "head_title": "Add",
    }


def _test(condition: Condition) -> list[Piece]:
    match condition:
        case IsMissing():
            return [Piece("missing" if condition.missing else "known")]
        case InSet(values=values):
            lead = (("", "not ") if len(values) == 1 else ("one of ", "not one of "))[
                condition.negated
            ]
            listed = [
                p for value in values for p in (Piece(", "), Piece(value_text(value), "value"))
            ]
            return [Piece(lead), *listed[1:]]
        case Comparison() | OrdinalComparison():
            words = _OF_MOMENTS if isinstance(condition.value, datetime) else _OF_AMOUNTS
            return [
                Piece(f"{words[condition.operator]} "),
                Piece(value_text(condition.value), "value"),
            ]
        case _:
            assert_never(condition)
