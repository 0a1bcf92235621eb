"""Reduced-error pruning (Quinlan 1987; Brunk and Pazzani 1991): cut what held-out rows disown."""

import numpy as np

from rulecover.errors import InputError
from rulecover.learning.counting.leave_one_out import Failures
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.rules.matching import first_match
from rulecover.rules.rulelist import Rule


def hold_out_a_third(examples: Examples) -> tuple[Examples, Examples]:
    """Every third row of each class. A weighted row is divided as its copies would be."""
    own = examples.table.weights
    weights = np.ones(examples.table.size) if own is None else own
    unit = examples.row_unit
    held = np.zeros(len(weights))
    for code in range(len(examples.classes)):
        rows = np.flatnonzero(examples.truth == code)
        thirds, rest = np.divmod(weights[rows].cumsum(), 3 * unit)
        held[rows] = np.diff(thirds * unit + np.maximum(rest - 2 * unit, 0), prepend=0)
    if not held.any():
        raise InputError("--prune holds out every third row of a class, and no class has three")
    if own is None:
        return examples.take(np.flatnonzero(held == 0)), examples.take(np.flatnonzero(held))
    held = np.clip(held, 0, weights)
    return examples.weighted(weights - held).summable(), examples.weighted(held).summable()


def prune(rules: list[Rule], default: int, held_out: Examples, observer: Observer) -> list[Rule]:
    """From the last rule up, drop each condition and rule whose loss costs no accuracy."""
    table, truth = held_out.table, held_out.truth
    first = first_match(rules, table)
    right_below = truth == default
    kept = []
    for position in reversed(range(len(rules))):
        rule, conditions = rules[position], list(rules[position].conditions)
        reaches, is_own = first >= position, truth == held_out.target.code_of[rule.label]
        fixed = Failures(table, np.flatnonzero(reaches & is_own & ~right_below), conditions)
        broken = Failures(table, np.flatnonzero(reaches & ~is_own & right_below), conditions)
        while True:
            (own_p, p), (own_n, n) = fixed.covered(), broken.covered()
            gain, gains = own_p - own_n, p - n
            last_best = len(gains) - 1 - int(gains[::-1].argmax())
            if len(conditions) == 1 or gains[last_best] < gain:
                break
            observer.remark(
                f"Prune rule {position + 1}: drop {conditions.pop(last_best)}; "
                f"its gain on held-out rows goes from {gain:g} to {gains[last_best]:g}"
            )
            fixed.drop(last_best)
            broken.drop(last_best)
        verdict = "keep" if gain > 0 else "delete"
        observer.remark(f"Prune rule {position + 1}: {verdict} it; its gain is {gain:g}")
        if gain > 0:
            kept.append(Rule(tuple(conditions), rule.label))
            right_below = np.where(first_match(kept[-1:], table) == 0, is_own, right_below)
    return kept[::-1]
