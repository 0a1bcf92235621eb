"""Prune a list on held-out rows: reduced-error pruning (Quinlan 1987; Brunk and Pazzani 1991)."""

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, option
from rulecover.learning.counting.leave_one_out import LeaveOneOut
from rulecover.learning.covering import first_rules
from rulecover.learning.observer import Observer
from rulecover.model.rule import Head, Rule


def hold_out_a_third(data: TrainingData) -> tuple[TrainingData, TrainingData]:
    """Set aside every third row of each class. A counted row is divided as its copies would be."""
    counts = np.ones(data.table.size) if data.counts is None else data.counts
    held = np.zeros(len(counts))
    for code in range(len(data.classes)):
        rows = np.flatnonzero(data.actual == code)
        thirds, rest = np.divmod(counts[rows].cumsum(), 3)
        held[rows] = np.diff(thirds + np.maximum(rest - 2, 0), prepend=0)
    if not held.any():
        raise InputError(
            f"{option('prune', True)} holds out every third row of a class, and no class has three"
        )
    shares = np.clip(held / counts, 0, 1)
    return data.portion(1 - shares), data.portion(shares)


def prune(
    rules: list[Rule],
    default: int,
    held_out: TrainingData,
    observer: Observer,
) -> list[Rule]:
    """From the last rule up, drop each condition and rule whose loss costs no accuracy."""
    table, actual, weights = held_out.table, held_out.actual, held_out.weights
    first = first_rules(rules, held_out)
    right_below = actual == default
    kept = []
    for position in reversed(range(len(rules))):
        rule, conditions = rules[position], list(rules[position].conditions)
        reaches, is_own = first >= position, actual == held_out.target.code_of[rule.label]
        stakes = (is_own.view(np.int8) - right_below.view(np.int8)) * reaches
        near = LeaveOneOut((condition.holds(table) for condition in conditions), stakes)
        while True:
            gains, gain = (both := np.subtract(*near.covered(weights)))[:-1], both[-1]
            last_best = len(gains) - 1 - int(gains[::-1].argmax())
            if len(conditions) == 1 or gains[last_best] < gain:
                break
            observer.log(
                f"Prune rule {position + 1}: drop {conditions.pop(last_best)}; "
                f"its gain on held-out rows goes from {gain:g} to {gains[last_best]:g}"
            )
            near.replace(last_best)
        verdict = "keep" if gain > 0 else "delete"
        observer.log(f"Prune rule {position + 1}: {verdict} it; its gain is {gain:g}")
        if gain > 0:
            kept.append(Rule(tuple(conditions), Head(rule.label)))
            right_below = np.where(
                first_rules(kept[-1:], held_out) == 0,
                is_own,
                right_below,
            )
    return kept[::-1]
