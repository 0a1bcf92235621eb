"""What two models say of the same rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rulecover.applying.application import Application
from rulecover.assessing.counting import counted_parts
from rulecover.assessing.tally import Tally
from rulecover.errors import InputError
from rulecover.model.model import Fired, RuleModel
from rulecover.reading.source import Source


class Route(NamedTuple):
    """Rows whose class changed, by the rules that they fired."""

    old_class: str
    new_class: str
    old_rule: int | str
    new_rule: int | str
    rows: int


class Impact(NamedTuple):
    rows: int
    routes: list[Route]
    accuracies: tuple[float | None, float | None]
    baseline: float | None
    notes: list[str]

    @property
    def changed(self) -> int:
        return sum(route.rows for route in self.routes)

    def transitions(self) -> list[tuple[tuple[str, str], int]]:
        totals: Counter[tuple[str, str]] = Counter()
        for route in self.routes:
            totals[route.old_class, route.new_class] += route.rows
        return totals.most_common()


def diff_predictions(old: RuleModel, new: RuleModel, source: Source) -> Impact:
    sides = Application(old, source), Application(new, source)
    tallies = [
        Tally(side) if source.names.find(side.model.answer_column) else None for side in sides
    ]
    pairs: Counter[tuple[Fired, Fired]] = Counter()
    for part in counted_parts(sides, list(filter(None, tallies))):
        before, after = part.decisions
        width = len(after.cases)
        keys, which = np.unique(
            before.case_of_row.astype(np.int64) * width + after.case_of_row, return_inverse=True
        )
        for key, rows in zip(keys.tolist(), np.bincount(which, part.sizes).tolist(), strict=True):
            pairs[before.cases[key // width], after.cases[key % width]] += int(rows)
    if not pairs.total():
        raise InputError(f"{source.name}: no data rows below the header")
    routes = []
    for (was, now), rows in sorted(pairs.items(), key=lambda item: (-item[1], item[0])):
        if old.label(was) != new.label(now):
            first, second = old.outcome(was), new.outcome(now)
            routes.append(Route(first.label, second.label, first.rule, second.rule, rows))
    scores = [tally.confusion if tally and tally.census.rows else None for tally in tallies]
    old_accuracy, new_accuracy = (score.accuracy if score else None for score in scores)
    baseline = next((score.baseline for score in scores if score), None)
    notes = [note for note in sides[1].notes() if note != new.caveat()]
    return Impact(pairs.total(), routes, (old_accuracy, new_accuracy), baseline, notes)
