"""The CI gate: does the data still fit the rules?"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from rulecover.assessing.diff import Change
from rulecover.assessing.tally import Tally
from rulecover.errors import InputError, counted, quoted
from rulecover.learning.settings import flag
from rulecover.rules.rulelist import plain
from rulecover.table.formats.dates import read_date
from rulecover.table.formats.numbers import read_number

DEFAULT_MAX_DROP = 0.05
MOST_CAUSES = 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Limits:
    """Shares from 0 to 1; None leaves a check out."""

    max_drop: float | None = None
    min_accuracy: float | None = None
    min_recall: float | None = None
    min_rule_accuracy: float | None = None
    max_default: float | None = None
    max_unseen: float | None = None
    no_dead_rules: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 <= (value := getattr(self, field.name) or 0) <= 1:
                raise InputError(f"{flag(field.name)} is a share from 0 to 1, not {value:g}")


class Check(NamedTuple):
    name: str
    passed: bool
    value: float | None
    """An int counts things; a float is a share; None could not be measured."""
    limit: float
    is_minimum: bool = False
    causes: tuple[str, ...] = ()


def run_checks(tally: Tally, limits: Limits) -> list[Check]:
    checks = [
        _none_of("columns", _changed_columns(tally)),
        _none_of("classes", _new_classes(tally)),
    ]
    checks.append(_drop(tally, limits.max_drop))
    confusion, everything = tally.confusion, tally.fired.sum()
    if (limit := limits.min_accuracy) is not None:
        checks.append(_at_least("min-accuracy", confusion.accuracy, limit, _decayed_rules(tally)))
    if (limit := limits.min_recall) is not None:
        recalls = sorted((s.recall, s.label) for s in confusion.per_class if s.recall is not None)
        causes = [f"class {quoted(c)} has recall {r:.1%}" for r, c in recalls if r < limit]
        checks.append(_at_least("min-recall", recalls[0][0], limit, causes))
    if (limit := limits.min_rule_accuracy) is not None:
        used = np.flatnonzero(tally.covered[:-1]).tolist()
        scores = sorted((float(tally.correct[i] / tally.covered[i]), i) for i in used)
        causes = [_rule_report(tally, i) for score, i in scores if score < limit]
        checks.append(
            _at_least("min-rule-accuracy", scores[0][0] if scores else 1.0, limit, causes)
        )
    if (limit := limits.max_default) is not None:
        causes = [
            f"{counted(tally.fired[-1], 'row')} matched no rule",
            *tally.application.new_values(),
        ]
        checks.append(_at_most("max-default", tally.fired[-1] / everything, limit, causes))
    if (limit := limits.max_unseen) is not None:
        causes = tally.application.new_values()
        checks.append(_at_most("max-unseen", tally.unseen / everything, limit, causes))
    if limits.no_dead_rules:
        dead = np.flatnonzero(tally.fired[:-1] == 0).tolist()
        causes = [f"rule {i + 1} never fired: {tally.model.rules[i]}" for i in dead]
        checks.append(_none_of("no-dead-rules", causes))
    return checks


def relearn_check(changes: list[Change]) -> Check:
    return _none_of("relearn", [str(change) for change in changes], most=200)


def _none_of(name: str, causes: list[str], most: int = 20) -> Check:
    return Check(name, not causes, len(causes), 0, causes=_first(causes, most))


def _at_least(name: str, value: float, limit: float, causes: list[str]) -> Check:
    passed = bool(value >= limit - _ROUNDING)
    return Check(name, passed, float(value), limit, True, () if passed else _first(causes))


def _at_most(name: str, value: float, limit: float, causes: list[str]) -> Check:
    passed = bool(value <= limit + _ROUNDING)
    return Check(name, passed, float(value), limit, False, () if passed else _first(causes))


def _first(causes: list[str], most: int = MOST_CAUSES) -> tuple[str, ...]:
    return (*causes[:most], *[f"and {len(causes) - most:,} more"] * (len(causes) > most))


def _drop(tally: Tally, limit: float | None) -> Check:
    own = tally.model.accuracy
    if own is None:
        if limit is not None:
            raise InputError("--max-drop needs a model with counts; use --min-accuracy instead")
        why = "the model has no counts to compare with; set --min-accuracy"
        return Check("max-drop", True, None, DEFAULT_MAX_DROP, causes=(why,))
    confusion = tally.confusion
    # A balanced model's own accuracy weighs the classes equally.
    now = confusion.balanced_accuracy if tally.model.settings.get("balance") else confusion.accuracy
    causes = [f"accuracy is {now:.1%}, down from {own:.1%}", *_decayed_rules(tally)]
    limit = DEFAULT_MAX_DROP if limit is None else limit
    return _at_most("max-drop", round(own - now, 10) + 0.0, limit, causes)


def _changed_columns(tally: Tally) -> list[str]:
    return [*tally.application.broken.values(), *_no_longer_labels(tally)]


def _no_longer_labels(tally: Tally) -> Iterator[str]:
    def is_quantity(text: str) -> bool:
        return read_number(text) != (None, None) or read_date(text) != (None, None)

    for name, reader in tally.application.readers.items():
        new, known = list(reader.new_values), reader.attribute.labels or ()
        replaced = bool(new and known) and not reader.saw_known_label
        if replaced and all(map(is_quantity, new)) and not any(map(is_quantity, known)):
            yield (
                f"column {quoted(name)} was nominal, with labels such as {quoted(known[0])}, "
                f"and is now numeric or dates, such as {quoted(new[0])}"
            )


def _new_classes(tally: Tally) -> list[str]:
    word = tally.application.source.line_word
    return [
        f"new class {quoted(label)}, first on {word} {line}"
        for label, line in tally.first_line_of.items()
    ]


def _decayed_rules(tally: Tally) -> list[str]:
    """Worst first: by the mistakes beyond those that training would lead one to expect."""
    usual = [r.counts and r.counts.accuracy for r in tally.model.with_default]
    excess = tally.covered * [1 if a is None else a for a in usual] - tally.correct
    mistakes = tally.covered - tally.correct
    # If nothing decayed, the limit asks more than the list ever gave: show where it errs most.
    blame = excess if excess.max() >= 0.5 else mistakes
    worst = [i for i in np.argsort(-blame, kind="stable")[:3].tolist() if blame[i] > _ROUNDING]
    return [*(_rule_report(tally, i) for i in worst), *tally.application.new_values()]


def _rule_report(tally: Tally, position: int) -> str:
    rule = tally.model.with_default[position]
    name = f"rule {position + 1}" if rule.conditions else "the default"
    correct, covered = plain(tally.correct[position]), plain(tally.covered[position])
    was = rule.counts and rule.counts.accuracy
    lines = tally.wrong_lines[position]
    where = tally.application.source.line_word + "s" * (len(lines) > 1)
    return (
        f"{name} is right on {correct:,} of {covered:,} ({correct / covered:.1%}"
        + ("" if was is None else f", was {was:.1%}")
        + f"), wrong on {where} {', '.join(map(str, lines))}: {rule}"
    )
