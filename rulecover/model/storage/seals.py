"""A short hash beside each rule's counts, by which a model can tell that it was edited.

A rule's counts depend on it and on those above it, so each seal continues from the last. Saved
models hold these values: what goes into them must never change.
"""

from collections.abc import Iterator
from functools import cache
from zlib import crc32

from rulecover.model.conditions import Condition, InSet, OrdinalComparison
from rulecover.model.model import RuleModel
from rulecover.model.storage.spellings import format_words
from rulecover.model.words import value_text


def seals(model: RuleModel) -> Iterator[str]:
    """One for each rule, and then one for the default."""

    @cache
    def meaning(condition: Condition) -> str:
        values = [] if condition.value is None else [condition.value]
        if isinstance(condition, InSet | OrdinalComparison):
            values = list(condition.values if isinstance(condition, InSet) else condition.passing)
        format = model.formats[condition.feature.column]
        texts = sorted(value_text(value) for value in values if not isinstance(value, list))
        return "\0".join([condition.attribute, condition.operator, *texts, *format_words(format)])

    gaps = model.formats[model.target].missing_markers
    state = crc32("\0".join([model.target, model.heading().get("risk of", ""), *gaps]).encode())
    for rule in model.with_default:
        parts = [*sorted(map(meaning, rule.conditions)), rule.conclusion]
        state = crc32("\n".join(parts).encode(), state)
        yield f"{state >> 8:06x}"
