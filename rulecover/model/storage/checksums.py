"""Compute the checksum ("seal") beside each rule's counts, which shows whether it was edited.

A rule's counts depend on it and on those above it, so each checksum continues from the last. Saved
models hold these values, so what goes into them must never change.
"""

from collections.abc import Iterator
from functools import cache
from zlib import crc32

from rulecover.model.conditions import Condition
from rulecover.model.model import RuleModel
from rulecover.model.storage.format_words import format_words
from rulecover.model.words import value_text
from rulecover.table.formats.numbers import format_number


def checksums(model: RuleModel) -> Iterator[str]:
    """Yield the checksum of each rule, and then that of the default."""

    @cache
    def meaning(condition: Condition) -> str:
        texts = sorted(map(value_text, condition.compared_with))
        format = model.formats[condition.feature.column]
        return "\0".join([condition.attribute, condition.operator, *texts, *format_words(format)])

    target = model.target
    header = [target.name, target.header().get("risk of", ""), *target.format.missing_markers]
    header += [*model.header().values(), *format_words(target.column_format)] * model.is_numeric
    state = crc32("\0".join([*header, *model.aggregation.header().values()]).encode())
    for rule in model.with_default:
        parts = [*sorted(map(meaning, rule.conditions)), str(rule.head)]
        if rule.slope:
            parts += [
                *map(format_number, rule.slope[1:]),
                *format_words(model.tested[rule.slope.column]),
            ]
        state = crc32("\n".join(parts).encode(), state)
        yield f"{state >> 8:06x}"


def held_out_checksum(model: RuleModel) -> str:
    """Return a checksum of all that the held-out figures depend on, the threshold included."""
    *_, of_rules = checksums(model)
    return f"{crc32(' '.join([of_rules, *model.header().values()]).encode()) >> 8:06x}"
