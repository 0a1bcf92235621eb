"""The checks that need no limit: they compare the data with the model's own reference.

Each asks for a change that is both large and beyond chance, so that a fresh sample passes.
"""

import math
from collections import Counter

from rulecover.assessing.gate.blame import decayed_rules
from rulecover.assessing.gate.chance import Share, chance_of_rise
from rulecover.assessing.gate.verdict import Check, at_least, at_most, none_of, skipped
from rulecover.assessing.tally import Tally
from rulecover.errors import InputError, quoted
from rulecover.model.conditions import IsMissing
from rulecover.model.model import Reference, RuleModel
from rulecover.table.formats.labels import LabelFormat

USUAL_DROP, LARGEST_DROP = 0.05, 0.15
RECALL_CHANCE, COLUMN_CHANCE = 0.01, 0.001
NO_COUNTS = "the model has no counts to compare with; `rulecover recount` adds them"


def drop(tally: Tally, limit: float | None) -> Check:
    model, confusion = tally.model, tally.confusion
    if (reference := model.reference) is None:
        if limit is not None:
            raise InputError("--max-drop needs a model with counts; use --min-accuracy instead")
        return skipped("max-drop", NO_COUNTS, USUAL_DROP)
    measure, then, now = "accuracy", reference.right / reference.rows, confusion.accuracy
    baseline, rows = confusion.baseline, [reference.rows, confusion.rows]
    if model.settings.get("balance") and reference.recalls:
        measure, then = (
            "balanced accuracy",
            sum(a / b for a, b in reference.recalls.values()) / len(reference.recalls),
        )
        sizes = [[n for _, n in reference.recalls.values()], [s.rows for s in confusion.per_class]]
        rows = [len(side) ** 2 / sum(1 / n for n in side if n) for side in sizes]
        now, baseline = confusion.balanced_accuracy, 1 / len(reference.recalls)
    if limit is None:
        limit = _allowance(model, then, *rows)
    summary = f"{measure} is {now:.1%}, down from {then:.1%}; the baseline is {baseline:.1%}"
    return at_most("max-drop", round(then - now, 10) + 0.0, limit, [summary, *decayed_rules(tally)])


def _allowance(model: RuleModel, accuracy: float, rows_then: float, rows_now: float) -> float:
    """What a fresh sample may lose by the luck of the search, and of the draw."""
    if model.algorithm in (None, "prism", "threshold"):
        return USUAL_DROP
    variance = accuracy * (1 - accuracy)
    fitted = model.terms / rows_then + math.sqrt(model.terms * variance / rows_then)
    drawn = 3 * math.sqrt(variance * (1 / rows_then + 1 / rows_now)) + 1 / rows_now
    return round(min(max(USUAL_DROP, fitted + drawn), LARGEST_DROP), 3)


def baseline(tally: Tally) -> Check:
    """For a model with nothing else to compare with."""
    confusion = tally.confusion
    summary = (
        f"accuracy is {confusion.accuracy:.1%}, no better than the {confusion.baseline:.1%} of "
        "always naming the commonest class"
    )
    # A list for a rare class may well be less accurate, and still tell the classes apart.
    tells_apart = confusion.balanced_accuracy > 1.2 / sum(bool(s.rows) for s in confusion.per_class)
    check = at_least("baseline", confusion.accuracy, confusion.baseline, [])
    if confusion.accuracy > confusion.baseline or confusion.accuracy == 1 or tells_apart:
        return check._replace(passed=True)
    return check._replace(passed=False, causes=(summary, *decayed_rules(tally)))


def recall(tally: Tally) -> Check:
    """A class is found less than half as often as it was."""
    reference, now = tally.model.reference, _reference_now(tally).recalls
    if reference is None or not reference.recalls:
        return skipped("recall", NO_COUNTS)
    terms: Counter[str] = Counter()
    for rule in tally.model.rules:
        terms[rule.label] += rule.terms
    causes = []
    for label, (right, rows) in reference.recalls.items():
        found, among = now.get(label, (0, 0))
        # Each term of the class's rules may have caught a training row by luck.
        earned = max(right - terms[label], right / 2)
        if among and found / among < earned / rows / 2:
            chance = chance_of_rise((rows - earned, rows), (among - found, among))
            if chance < RECALL_CHANCE / len(reference.recalls):
                causes.append(
                    f"class {quoted(label)} has recall {found / among:.1%} ({found:,} of "
                    f"{among:,}), down from {right / rows:.1%}"
                )
    return none_of("recall", causes)


def gaps(tally: Tally) -> Check:
    model, now = tally.model, _reference_now(tally)
    then = model.reference or Reference(0, 0)
    readable = [name for name in model.tested if name in tally.application.readers]
    needs_value = {c.feature.column for c in model.conditions if not isinstance(c, IsMissing)}
    causes, unknown = [], []
    for name in readable:
        share = now.gaps[name], now.rows
        if name in then.gaps:
            causes += _jump(name, "is empty", (then.gaps[name], then.rows), share, len(readable))
        elif now.gaps[name] == now.rows >= 20 and name in needs_value:
            causes.append(f"column {quoted(name)} is empty in every row")
        elif now.gaps[name]:
            unknown.append(name)
    if unknown and not causes:
        why = f"the model does not say how many gaps {quoted(unknown[0])} had"
        return skipped("gaps", f"{why}; `rulecover recount` adds that")
    return none_of("gaps", causes)


def unseen(tally: Tally) -> Check:
    model, census, causes = tally.model, tally.census, []
    if model.reference is None:
        return skipped("unseen", NO_COUNTS)
    for name, rows in census.unseen.items():
        format, trained = model.formats[name], model.reference.rows
        assert isinstance(format, LabelFormat)
        expected = model.reference.novel.get(name, min(len(format.labels), trained))
        shares = (expected, trained), (rows, tally.confusion.rows)
        if jump := _jump(name, "has an unseen label", *shares, len(census.unseen)):
            causes.append("; ".join(jump + tally.application.new_values(name)))
    return none_of("unseen", causes)


def _jump(name: str, problem: str, then: Share, now: Share, columns: int) -> list[str]:
    old, new = then[0] / then[1], now[0] / now[1]
    is_large = new - old >= min(max(0.02, old / 2), 0.1)
    if is_large and chance_of_rise(then, now) < COLUMN_CHANCE / columns:
        return [f"column {quoted(name)} {problem} in {new:.1%} of rows, up from {old:.1%}"]
    return []


def _reference_now(tally: Tally) -> Reference:
    assert tally.recounted.reference
    return tally.recounted.reference
