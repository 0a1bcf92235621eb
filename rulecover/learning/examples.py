"""Give a table's columns their roles: target, weight, features, left out."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, counted, listed, quoted, suggestion
from rulecover.learning.roles import holds_classes, is_identifier
from rulecover.learning.settings import Settings
from rulecover.table import limits
from rulecover.table.formats.labels import Names, Vocabulary
from rulecover.table.table import Column, Table, code_type


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows that all have a class and a weight above zero."""

    table: Table
    features: tuple[str, ...]
    target: Column

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.labels

    @property
    def truth(self) -> Ints:
        return self.target.cells

    @property
    def row_unit(self) -> float:
        """The weight that counts as one row: 1, unless the weights are shares of something."""
        weights = self.table.weights
        mean = 1.0 if weights is None else float(weights.mean())
        return 1.0 if mean > 0.5 else mean

    def class_weights(self) -> Floats:
        return self.target.label_counts(self.table.weights)

    def majority(self) -> int:
        """The commonest class; of equals, the earliest."""
        weights = self.class_weights()
        return int(np.argmax(weights >= weights.max() * (1 - 1e-9)))

    def take(self, rows: Ints) -> "Examples":
        return Examples(self.table.take(rows), self.features, self.target.take(rows))

    def weighted(self, weights: Floats | None) -> "Examples":
        reweighted = replace(self, table=replace(self.table, weights=weights))
        if weights is None or weights.all():
            return reweighted
        return reweighted.take(np.flatnonzero(weights))

    def balanced(self, precision: type[np.floating] = np.float64) -> "Examples":
        """Every class gets the same share of an unchanged total."""
        totals = self.class_weights()
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
        own = 1 if self.table.weights is None else self.table.weights
        return self.weighted(own * factors.astype(precision).astype(float)[self.truth])

    def one_against_the_rest(self, code: int) -> "Examples":
        label = self.classes[code]
        others = (self.truth != code).astype(np.int8)
        return replace(
            self, target=Column(self.target.name, "nominal", others, (label, f"not {label}"))
        )

    def summable(self) -> "Examples":
        """Weights on a binary grid, where sums are exact in any order and can be undone."""
        if (weights := self.table.weights) is None:
            return self
        step = 2.0 ** (math.frexp(weights.sum())[1] - 44)
        return self.weighted(np.maximum(np.rint(weights / step), 1) * step)

    def class_code(self, label: str) -> int:
        found = Vocabulary(self.classes).match(label)
        if found is None or found not in self.classes:
            raise InputError(
                f"{self.table.name}: no class {quoted(label)}; {suggestion(label, self.classes)}"
            )
        return self.target.code_of[found]


def choose_target(table: Table, settings: Settings) -> str:
    names = Names(table.by_name, table.name)
    if settings.target is not None:
        return names.require(settings.target)
    taken = set(names.require_all(settings.ignore))
    if settings.weight is not None:
        taken.add(names.require(settings.weight))
    if not (free := [name for name in table.by_name if name not in taken]):
        raise InputError(f"{table.name}: no column is left to be the target")
    return table.declared_target if table.declared_target in free else free[-1]


def prepare(table: Table, settings: Settings, notes: list[str]) -> Examples:
    names = Names(table.by_name, table.name)
    target = choose_target(table, settings)
    ignored, used = set(names.require_all(settings.ignore)), set(names.require_all(settings.use))
    if clash := sorted(ignored & {target, *used}):
        raise InputError(f"--ignore names {quoted(clash[0])}, which is the target or in --use")
    weights = table.weights
    if settings.weight is not None:
        column = table[names.require(settings.weight)]
        if column.name == target:
            raise InputError(f"{quoted(target)} cannot be both the target and the weight")
        ignored.add(column.name)
        weights = row_weights(column, table.name) * (1 if weights is None else weights)

    offered = [c for c in table.columns if c.name != target and c.name not in ignored]
    identifiers = [c.name for c in offered if c.name not in used and is_identifier(c, table.size)]
    if identifiers:
        notes.append(f"left out {listed(identifiers)} as identifiers or free text; --use keeps one")
    left_out = set(identifiers)
    features = tuple(column.name for column in offered if column.name not in left_out)

    examples = Examples(table, features, _classes_of(table[target], table)).weighted(weights)
    if unlabelled := int(examples.target.gaps().sum()):
        notes.append(f"skipped {counted(unlabelled, 'row')} with no {quoted(target)}")
        examples = examples.take(np.flatnonzero(~examples.target.gaps()))
    if not examples.table.size:
        raise InputError(
            f"{table.name}: {quoted(target)} is empty in every row that has any weight"
        )
    examples = replace(examples, target=_without_unused_labels(examples.target))
    if len(examples.classes) > limits.CLASSES:
        raise InputError(
            f"{table.name}: the target {quoted(target)} has {len(examples.classes):,} classes, and "
            f"the limit is {limits.CLASSES:,}; group them, or choose another --target"
        )
    return examples


def row_weights(column: Column, file: str) -> Floats:
    usable = (column.cells >= 0) & (column.cells < 1e100)
    if column.kind != "numeric" or not usable.all():
        where = f" (see row {np.argmin(usable) + 1})" if column.kind == "numeric" else ""
        raise InputError(
            f"{file}: the weight column {quoted(column.name)} needs a number, 0 or more, "
            f"in every row{where}"
        )
    return column.cells.astype(float)


def _classes_of(target: Column, table: Table) -> Column:
    # In a small table, many classes may each have a single row.
    names_rows = target.kind == "nominal" and table.size > 50 and is_identifier(target, table.size)
    if holds_classes(target) and not names_rows:
        return target if target.kind == "nominal" else target.as_nominal()
    able = [
        column.name
        for column in table.columns[:500]
        if holds_classes(column) and not is_identifier(column, table.size)
    ]
    advice = f"choose --target from {listed(able, 12)}" if able else "no other column holds classes"
    problem = "is a continuous quantity"
    if target.kind == "nominal":
        problem = "has a different value in most rows"
    else:
        advice += "; or give it to --nominal if its values are classes"
    raise InputError(f"{table.name}: the target {quoted(target.name)} {problem}; {advice}")


def _without_unused_labels(column: Column) -> Column:
    used = column.label_counts() > 0
    labels = tuple(label for label, seen in zip(column.labels, used, strict=True) if seen)
    codes = (np.cumsum(used) - 1).astype(code_type(len(labels)))
    return replace(column, cells=codes[column.cells], labels=labels)
