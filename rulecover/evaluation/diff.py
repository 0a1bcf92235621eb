"""How two rule lists differ in their rules."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.dataset import Dataset
from rulecover.datasets.model_reader import ModelReader, RowBatch
from rulecover.errors import InputError
from rulecover.model.conditions import Comparison, Condition, InSet, OrdinalComparison
from rulecover.model.counts import Batch, CountTable
from rulecover.model.metrics import Metric
from rulecover.model.model import RuleModel
from rulecover.model.rule import Rule
from rulecover.model.scale import Scale

SMALL_MOVE = 0.25
"""In log-odds: from 12% to 15%, or 3 points of the usual scale."""
SMALL_SHARE = 0.05
"""The same for an amount, as a share of it."""
Kind = Literal["added", "removed", "moved", "altered"]


class Change(NamedTuple):
    kind: Kind
    old_number: int | str | None
    new_number: int | str | None
    old: str | None
    new: str | None
    is_small: bool = False
    """Only its risk or points moved, and by little."""
    why: str | None = None

    @property
    def place(self) -> str:
        numbers = [str(n) for n in (self.old_number, self.new_number) if n is not None]
        return " -> ".join(dict.fromkeys(numbers))

    def __str__(self) -> str:
        texts = dict.fromkeys(text for text in (self.old, self.new) if text)
        return f"{self.kind} {self.place}: {'  ==>  '.join(texts)}"


def _same(rule: Rule) -> Iterable[Hashable]:
    yield frozenset(rule.conditions), _side(rule)


def _side(rule: Rule) -> str | None:
    """A rule whose rate or points have changed too is still the same rule."""
    return (rule.slope and rule.slope.column) if rule.head.numbers else rule.label


def _same_but_for_thresholds(rule: Rule) -> Iterable[Hashable]:
    yield frozenset(map(_without_threshold, rule.conditions)), _side(rule)


def _without_threshold(condition: Condition) -> Hashable:
    match condition:
        case Comparison() | OrdinalComparison():
            return condition.feature, condition.is_upper
        case InSet() if condition.terms > 1 or not condition.labels:
            return condition.feature, condition.negated
    return condition


def _same_but_for_class(rule: Rule) -> Iterable[Hashable]:
    yield frozenset(rule.conditions), rule.slope and rule.slope.column


def _one_condition_apart(rule: Rule) -> Iterable[Hashable]:
    """One condition is added, dropped, or given another value or operator."""
    conditions = frozenset(rule.conditions)
    for condition in rule.conditions[:50]:
        yield conditions - {condition}, condition.feature, _side(rule)


def _whole_or_less_one(rule: Rule) -> Iterable[Hashable]:
    conditions = frozenset(rule.conditions)
    for condition in rule.conditions[:50]:
        yield conditions - {condition}, _side(rule)


_Keys = Callable[[Rule], Iterable[Hashable]]
# Rules are paired by the closest likeness first. Each entry gives an old and a new rule's keys.
_LIKENESSES: list[tuple[_Keys, _Keys]] = [
    (_same, _same),
    (_same_but_for_thresholds, _same_but_for_thresholds),
    (_same_but_for_class, _same_but_for_class),
    (_same, _whole_or_less_one),
    (_whole_or_less_one, _same),
    (_one_condition_apart, _one_condition_apart),
]


def diff_rules(old: RuleModel, new: RuleModel) -> list[Change]:
    """Counts and the order of a rule's conditions do not matter."""
    origin = _pair(old.rules, new.rules)
    unchanged = [j for j in sorted(origin) if _is_unchanged(old.rules[origin[j]], new.rules[j])]
    in_place = _longest_ascending([origin[j] for j in unchanged])
    intact = set(unchanged)
    changes = []
    before, after = old.header(), new.header()
    for line in before | after:
        if before.get(line) != after.get(line):
            kind: Kind = (
                "added" if line not in before else "altered" if line in after else "removed"
            )
            changes.append(Change(kind, line, line, before.get(line), after.get(line)))
    for i in sorted(set(range(len(old.rules))) - set(origin.values())):
        changes.append(Change("removed", i + 1, None, str(old.rules[i]), None))
    for j, rule in enumerate(new.rules):
        if j not in origin:
            changes.append(Change("added", None, j + 1, None, str(rule)))
        elif j not in intact:
            changes.append(_altered(new, origin[j] + 1, j + 1, old.rules[origin[j]], rule))
        elif origin[j] not in in_place and new.aggregation.order_matters:
            changes.append(Change("moved", origin[j] + 1, j + 1, str(rule), str(rule)))
    if str(old.default) != str(new.default):
        changes.append(_altered(new, "default", "default", old.default, new.default))
    return sorted(changes, key=lambda change: (change.is_small, _keeps_its_conditions(change)))


def _altered(model: RuleModel, was: int | str, now: int | str, old: Rule, new: Rule) -> Change:
    is_small = set(old.conditions) == set(new.conditions) and old.label == new.label
    if old.points is not None and new.points is not None:
        scale = getattr(model.aggregation, "scale", Scale())
        is_small &= abs((new.points - old.points) * scale.log_odds_per_point) <= SMALL_MOVE
    elif old.probability and new.probability and max(old.probability, new.probability) < 1:
        before, after = (math.log(x / (1 - x)) for x in (old.probability, new.probability))
        is_small &= (
            abs(after - before) <= SMALL_MOVE or abs(new.probability - old.probability) < 0.0101
        )
    elif old.amount and new.amount:
        is_small &= abs(new.amount / old.amount - 1) <= SMALL_SHARE and old.slope == new.slope
    else:
        is_small = False
    texts = [str(rule) for rule in (old, new)]
    if old.slope and new.slope and old.slope != new.slope:
        ranges = (
            " (range {:g} to {:g}, median {:g})".format(*own[1:]) for own in (old.slope, new.slope)
        )
        texts = [text + own for text, own in zip(texts, ranges, strict=True)]
    return Change("altered", was, now, texts[0], texts[1], is_small)


def _keeps_its_conditions(change: Change) -> bool:
    premises = {(text or "").rpartition(" THEN ")[0] for text in (change.old, change.new)}
    return change.kind == "altered" and len(premises) == 1


def _is_unchanged(old: Rule, new: Rule) -> bool:
    is_same_head = str(old.head) == str(new.head) and old.slope == new.slope
    return is_same_head and set(old.conditions) == set(new.conditions)


def _pair(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> dict[int, int]:
    """For each new rule that has one, the position of the old rule that it comes from."""
    origin: dict[int, int] = {}
    free = dict(enumerate(old))
    for old_keys, new_keys in _LIKENESSES:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for i, rule in free.items():
            for key in old_keys(rule):
                waiting[key].append(i)
        for j, rule in enumerate(new):
            for key in () if j in origin or not free else new_keys(rule):
                while j not in origin and waiting.get(key):
                    if free.pop(i := waiting[key].popleft(), None):
                        origin[j] = i
    return origin


def _longest_ascending(numbers: list[int]) -> set[int]:
    """The most rules that kept their order; the others count as moved."""
    tails: list[int] = []
    before: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(tails, number)
        before[number] = tails[length - 1] if length else None
        tails[length : length + 1] = [number]
    kept, last = set(), tails[-1] if tails else None
    while last is not None:
        kept.add(last)
        last = before[last]
    return kept


class Route(NamedTuple):
    """The rows whose class changed while they went from one rule to another."""

    old_class: str
    new_class: str
    old_rule: int | str
    new_rule: int | str
    rows: int


class Moves(NamedTuple):
    """How far the predictions of a numeric target moved. The means are over all the rows."""

    rows: int
    mean: float
    mean_size: float
    largest: float


class Impact(NamedTuple):
    """How the predictions of two models differ on a table."""

    rows: int
    routes: list[Route]
    accuracies: tuple[float | None, float | None]
    baseline: float | None
    notes: list[str]
    headlines: tuple[tuple[Metric, float | None], ...] = ()
    """Each model's own measure, and its value if the rows have a target."""
    moves: Moves | None = None

    @property
    def changed(self) -> int:
        return self.moves.rows if self.moves else sum(route.rows for route in self.routes)

    def transitions(self) -> list[tuple[tuple[str, str], int]]:
        """Return the rows that went from each class to each other, the most first."""
        totals: Counter[tuple[str, str]] = Counter()
        for route in self.routes:
            totals[route.old_class, route.new_class] += route.rows
        return totals.most_common()


def diff_predictions(old: RuleModel, new: RuleModel, dataset: Dataset) -> Impact:
    """Apply both models to a table, and score each if the table has its target."""
    if old.is_numeric != new.is_numeric:
        raise InputError("one model predicts a number and the other a class, so no row compares")
    routes: Counter[tuple[str, str, int | str, int | str]] = Counter()
    rows, moves = 0.0, []
    with dataset.open(keep_blank_rows=True) as source:
        readers = [
            ModelReader(model, source, labelled=source.names.find(model.target.column) is not None)
            for model in (old, new)
        ]
        tables = [CountTable(reader.model, reader.classes) for reader in readers]
        for before, after in (dataset.row_batches if old.is_numeric else dataset.batches)(readers):
            amounts = _amounts(before)
            rows += amounts.sum()
            if old.is_numeric:
                moves.append(_moves(old, new, before, after, amounts))
            else:
                routes.update(_routes(old, new, before, after, amounts))
            for counts, batch in zip(tables, (before, after), strict=True):
                if batch.labels:
                    counts.add(batch)
    if not round(rows):
        raise InputError(f"{source.name}: no data rows below the header")
    has_classes = (counts.has_labelled_rows and not old.is_numeric for counts in tables)
    scores = [
        own.confusion() if has else None for own, has in zip(tables, has_classes, strict=True)
    ]
    old_accuracy, new_accuracy = (score.accuracy if score else None for score in scores)
    impact = Impact(
        round(rows),
        [Route(*key, n) for key, n in sorted(routes.items(), key=lambda x: (-x[1], str(x[0])))],
        (old_accuracy, new_accuracy),
        next((score.baseline for score in scores if score), None),
        readers[1].notes(with_target=False),
        tuple(map(_headline, tables)),
    )
    if not moves:
        return impact
    changed, total, size, _ = np.sum(moves, axis=0).tolist()
    largest = max(own[-1] for own in moves)
    return impact._replace(moves=Moves(round(changed), total / rows, size / rows, largest))


def _headline(counts: CountTable) -> tuple[Metric, float | None]:
    metric = counts.model.target.metric
    if not counts.has_labelled_rows:
        return metric, None
    return metric, counts.performance(counts.model.positive).measure(metric)[0]


def _amounts(batch: Batch) -> Floats:
    """Return how many rows each entry of a batch stands for."""
    counts = (
        batch.labels.counts if batch.labels and batch.labels.counts is not None else batch.lines
    )
    return np.ones(len(batch.firing.pattern_of_row)) if counts is None else counts


def _routes(
    old: RuleModel, new: RuleModel, before: Batch, after: Batch, amounts: Floats
) -> dict[tuple[str, str, int | str, int | str], int]:
    """Count the rows whose class changed, by their class and their rules in each model."""
    was, now = old.predicted_codes(before.firing), new.predicted_codes(after.firing)
    rows = np.flatnonzero(np.not_equal.outer(old.classes, new.classes)[was, now])
    patterns = before.firing.pattern_of_row[rows], after.firing.pattern_of_row[rows]
    keys = patterns[0].astype(np.int64) * after.firing.patterns + patterns[1]
    _, first, place_of_row = np.unique(keys, return_index=True, return_inverse=True)
    routes = zip(
        (old.classes[code] for code in was[rows[first]]),
        (new.classes[code] for code in now[rows[first]]),
        old.aggregation.numbers(before.firing, patterns[0][first]),
        new.aggregation.numbers(after.firing, patterns[1][first]),
        strict=True,
    )
    totals: Counter[tuple[str, str, int | str, int | str]] = Counter()
    for route, own in zip(routes, np.bincount(place_of_row, amounts[rows]).tolist(), strict=True):
        totals[route] += round(own)
    return totals


def _moves(
    old: RuleModel, new: RuleModel, before: Batch, after: Batch, amounts: Floats
) -> list[float]:
    """Return the sums from which `Moves` follows."""
    assert isinstance(before, RowBatch) and isinstance(after, RowBatch)
    moves = new.values(after.firing, after.table) - old.values(before.firing, before.table)
    sizes = np.abs(moves := moves.round(min(old.decimals, new.decimals) - 1))
    return [*(np.array([sizes > 0, moves, sizes]) @ amounts), float(sizes.max(initial=0))]


@dataclass(frozen=True)
class Difference:
    changes: list[Change]
    impact: Impact | None = None

    @property
    def same(self) -> bool:
        """In their rules, and in what they say of any rows that were given."""
        return not self.changes and not (self.impact and self.impact.changed)

    @property
    def notes(self) -> list[str]:
        return self.impact.notes if self.impact else []
