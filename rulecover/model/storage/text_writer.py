"""Write the readable text that is the model."""

import json
import math
from collections.abc import Iterable, Iterator

from rulecover.model.held_out import HeldOut
from rulecover.model.metrics import Reference
from rulecover.model.model import Comment, RuleModel, Setting
from rulecover.model.rule import Rule, Slope
from rulecover.model.storage.builder import FIGURES_BY_COLUMN, FORMAT_VERSION, SAVED_ERRORS
from rulecover.model.storage.checksums import checksums, held_out_checksum
from rulecover.model.storage.format_words import format_words
from rulecover.model.targets import Numeric
from rulecover.model.words import word
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import format_number

COMMENT_COLUMN = 64
LINE_WIDTH = 100
_JSON_WORDS = ("true", "false", "NaN", "Infinity")


def to_text(model: RuleModel) -> str:
    lines, comments = [f"# rulecover {FORMAT_VERSION}"], dict(model.comments)
    for place, line in _statements(model):
        above, beside = comments.pop(place, Comment())
        lines += [*above, f"{line}  {beside}" if beside else line]
    # Those at the very end, and any whose line is gone.
    lines += [text for above, beside in comments.values() for text in (*above, beside) if text]
    return "\n".join([*lines, ""])


def _statements(model: RuleModel) -> Iterator[tuple[str, str]]:
    """Yield each line, after the key under which its comments are kept."""
    for start, rest in model.header().items():
        yield start.split()[0], f"{start} {rest}"
    if model.algorithm:
        yield "algorithm", f"algorithm {word(model.algorithm)}"
    for name, value in model.settings.items():
        yield f"option {name}", f"option {word(name)} {_literal(value)}"
    yield "", ""
    rules = [
        (f"rule {at}", _rule_line(model, rule, checksum))
        for at, (rule, checksum) in enumerate(
            zip(model.with_default, checksums(model), strict=True)
        )
    ]
    yield from (rules[at] for at in model.aggregation.reading_order(model.with_default))
    yield "", ""
    if model.reads_as_format_2:
        yield "read", "read as format 2"
    for name, format in model.columns.items():
        yield from _column_lines(name, format, model.slopes.get(name))
    if isinstance(model.target, Numeric) and model.target.interval:
        yield "", ""
        for limit, low, high in model.target.interval:
            ends = f"interval {format_number(low)} +{format_number(high)}"
            yield "interval", ends + f" up to {format_number(limit)}" * (limit < math.inf)
    if model.reference:
        yield "", ""
        yield from (("reference", f"reference {x}") for x in _reference_lines(model.reference))
    if model.held_out:
        yield "", ""
        yield from (("held-out", f"held-out {x}") for x in _held_out_lines(model, model.held_out))
    yield "end", "end"


def _literal(value: Setting) -> str:
    if isinstance(value, tuple):
        return f"[ {', '.join(map(word, value))} ]"
    # Text that starts with a letter cannot be mistaken for a number.
    plain_word = isinstance(value, str) and value[:1].isalpha() and value not in _JSON_WORDS
    return word(str(value)) if plain_word else json.dumps(value)


def _rule_line(model: RuleModel, rule: Rule, checksum: str) -> str:
    if (counts := rule.counts) is None:
        return str(rule)
    target = model.target
    comment = f"covers {format_number(counts.covered)}, "
    figure = counts.mean if model.is_numeric else target.hits(rule)
    comment += f"{target.hit_name} {'-' if figure is None else format_number(figure)}"
    if counts.alone:
        comment += f"; alone {_ratio(counts.alone[1], counts.alone[0])}"
    if counts.wrong and target.counts_by_class:
        comment += "; wrong: " + ", ".join(f"{word(c)} {format_number(n)}" for c, n in counts.wrong)
    if model.has_checksums:
        comment += f"; seal {checksum}"
    return f"{rule!s:{COMMENT_COLUMN}}  # {comment}"


def _column_lines(name: str, format: Format, slope: Slope | None) -> list[tuple[str, str]]:
    place, start = f"column {name}", f"column {word(name)}"
    if not (isinstance(format, LabelFormat) and format.complete):
        line = " ".join([start, format.kind, *map(word, format_words(format))])
        if slope and slope != Slope(name):
            line += " range {} {} median {}".format(*map(format_number, slope[1:]))
        return [(place, line)]
    start += " ordered:" if format.ordered else " nominal:"
    one_line = f"{start} {', '.join(map(word, format.labels))}".rstrip()
    if len(one_line) <= LINE_WIDTH:
        return [(place, one_line)]
    return [(place, start), *((f"value {x}", f"  value {word(x)}") for x in format.labels)]


def _reference_lines(reference: Reference) -> Iterator[str]:
    if reference.errors:
        yield f"rows {format_number(reference.rows)}"
    else:
        yield f"accuracy {_ratio(reference.right, reference.rows)}"
    if reference.recounted:
        yield "recounted"
    for label, (right, rows) in reference.recalls.items():
        yield f"recall {word(label)} {_ratio(right, rows)}"
    for figure, field in FIGURES_BY_COLUMN.items():
        by_column = getattr(reference, field)
        yield from (f"{figure} {word(c)} {format_number(n)}" for c, n in by_column.items())
    for name, (bins, counts) in reference.distributions.items():
        ends = [word(x) if isinstance(x, str) else format_number(x) for x in bins]
        pairs = [
            f"{end} {format_number(n)}" for end, n in zip([*ends, "rest"], counts, strict=True)
        ]
        yield f"spread {word(name)} {', '.join(pairs)}"
    for label, by_class in reference.confusion.items():
        yield f"predicted {word(label)} {_pairs(by_class.items())}"
    for limit, errors in reference.errors.items():
        end = format_number(limit) if limit < math.inf else "rest"
        yield f"errors {end} {_pairs(zip(SAVED_ERRORS, errors, strict=False))}"
    if reference.auc is not None:
        yield f"auc {reference.auc:.4f}"
    for figure, groups in (("scores", reference.scores), ("weights", reference.weights)):
        pairs = [f"{key} {_ratio(*pair)}" for key, pair in groups.items()]
        yield from (f"{figure} {', '.join(pairs[at : at + 6])}" for at in range(0, len(pairs), 6))


def _held_out_lines(model: RuleModel, held_out: HeldOut) -> Iterator[str]:
    yield f"method {word(held_out.method)}"
    for name, value in held_out.figures().items():
        yield " ".join([name, *map(format_number, value if isinstance(value, tuple) else [value])])
    yield f"seal {'edited' if held_out.edited else held_out_checksum(model)}"


def _pairs(numbers: Iterable[tuple[str, float]]) -> str:
    return ", ".join(f"{word(name)} {format_number(number)}" for name, number in numbers)


def _ratio(part: float, whole: float) -> str:
    return f"{format_number(part)}/{format_number(whole)}"
