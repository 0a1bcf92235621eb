"""The rows that a learner sees, and how much each of them weighs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.errors import InputError, quoted, suggestion
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows that all have a class. Wherever an amount per row is None, it is 1 for each."""

    table: Table
    features: tuple[str, ...]
    target: Column
    importance: Floats | None = None
    """What --weight gave."""
    weights: Floats | None = None
    """What a learner gains by getting the row right."""
    support: Floats | None = None
    """For how many real rows it is evidence."""
    rarer: str | None = None
    """Of two classes, if these rows are a part of a table that has settled it."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.labels

    @property
    def truth(self) -> Ints:
        return self.target.cells

    def class_weights(self, rows: Ints | None = None) -> Floats:
        return self.by_class(self.weights, rows)

    def by_class(self, amounts: Floats | None, rows: Ints | None = None) -> Floats:
        if rows is not None and amounts is not None:
            amounts = amounts.take(rows)
        return np.bincount(self.target.at(rows), amounts, len(self.classes))

    def take(self, rows: Ints) -> "Examples":
        table = self.table.take(rows)
        # Amounts that are the same array stay so, which spares the learner a second count.
        taken = {id(self.table.counts): table.counts}
        importance, weights, support = (
            None if amounts is None else taken.setdefault(id(amounts), amounts[rows])
            for amounts in (self.importance, self.weights, self.support)
        )
        target = self.target.take(rows)
        return Examples(table, self.features, target, importance, weights, support, self.rarer)

    def weighed(self, *, balance: bool) -> "Examples":
        """The rows that matter at all, with their weights and support.

        A heavy row is still one row. So weights are scaled to add up to Kish's effective number of
        rows, and a row is never evidence for more rows than it stands for.
        """
        if self.importance is not None and not self.importance.all():
            return self.take(np.flatnonzero(self.importance)).weighed(balance=balance)
        counts = self.table.counts
        if counts is not None:
            # Counts whose mean is this low are shares, as boosting passes them.
            counts = _summable(counts / (1 if counts.mean() > 0.5 else counts.mean()))
        weighed = replace(self, table=replace(self.table, counts=counts))
        each, support = np.ones(self.table.size) if counts is None else counts, counts
        if self.table.stands_for is not None:
            support = _summable(each / self.table.stands_for)
        if self.importance is None and not balance:
            return replace(weighed, weights=counts, support=support)
        factors = np.ones(self.table.size)
        if self.importance is not None:
            factors = _effective(self.importance, each)
            support = _summable((each if support is None else support) * np.minimum(factors, 1))
        if balance:
            factors = _effective(factors / self.by_class(each * factors)[self.truth], each)
        return replace(weighed, weights=_summable(each * factors), support=support)

    def portion(self, shares: Floats) -> "Examples":
        """This share of each row."""
        rows = np.flatnonzero(shares)
        part = self.take(rows)
        if (shares[rows] == 1).all():
            return part
        counts, weights, support = (
            _summable(shares[rows] * (1 if amounts is None else amounts))
            for amounts in (part.table.counts, part.weights, part.support)
        )
        table = replace(part.table, counts=counts)
        return replace(part, table=table, weights=weights, support=support)

    def one_against_the_rest(self, code: int) -> "Examples":
        label, others = self.classes[code], (self.truth != code).astype(np.int8)
        target = Column(self.target.name, LabelFormat((label, f"not {label}")), others)
        return replace(self, target=target)

    def class_code(self, label: str) -> int:
        found = LabelFormat(self.classes).read(label)
        if found is None or found not in self.classes:
            raise InputError(
                f"{self.table.name}: no class {quoted(label)}; {suggestion(label, self.classes)}"
            )
        return self.target.code_of[found]


def _effective(factors: Floats, counts: Floats) -> Floats:
    factors = factors / factors.max()
    scaled = factors * ((counts * factors).sum() / (counts * factors**2).sum())
    # Short factors multiply exactly, so a count of 2 still ties with two rows.
    return np.asarray(scaled.astype(np.float32), float)


def _summable(amounts: Floats) -> Floats:
    """On a binary grid, where sums are exact in any order and can be undone."""
    step = 2.0 ** (math.frexp(amounts.sum())[1] - 44)
    return np.asarray(np.maximum(np.rint(amounts / step), 1) * step)
