"""Hold the rows that a learner sees, with their classes and with how much each row counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Array, Floats, Ints, distinct
from rulecover.errors import InputError, quoted, suggestion
from rulecover.model.counts import CountTable, Labels, labelled_batch
from rulecover.model.model import RuleModel
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Rows that all have a class. Where an amount for each row is None, it is 1.

    Amounts that are equal are the same array, which spares the learners a second count.
    """

    table: Table
    features: tuple[str, ...]
    """The columns that rules may test."""
    target: Column
    counts: Floats | None = None
    """How many real rows each row stands for. Every printed count is a sum of these."""
    weights: Floats | None = None
    """How much it matters to predict each row well: its count, times any weight."""
    support: Floats | None = None
    """How many observations each row is. It is below the count in a sample."""
    is_sample: bool = False
    rarer: str | None = None
    """The rarer of two classes in the whole table, if these rows are a part of it."""
    numbers: Column | None = None
    """The column of a numeric target. Then `target` puts every row in one class."""

    @property
    def size(self) -> int:
        return self.table.size

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.labels

    @property
    def actual(self) -> Ints:
        """Each row's class, as its position in `classes`."""
        return self.target.cells

    @property
    def values(self) -> Floats | None:
        """Each row's value of a numeric target."""
        return self.numbers.cells if self.numbers else None

    @property
    def truth(self) -> Array:
        """What is to be predicted for each row: its value, or else its class."""
        return self.actual if self.values is None else self.values

    def as_classes(self) -> TrainingData:
        """Return the rows with classes. Those of a numeric target are its quarters."""
        if (values := self.values) is None:
            return self
        edges = np.quantile(values, [0.25, 0.5, 0.75], weights=self.counts, method="inverted_cdf")
        found, codes = distinct(edges.searchsorted(values), len(edges) + 1)
        target = Column(self.target.name, LabelFormat(tuple(map(str, found))), codes)
        return replace(self, target=target, numbers=None)

    @property
    def is_weighted(self) -> bool:
        return self.weights is not self.counts

    def by_class(self, amounts: Floats | None, rows: Ints | None = None) -> Floats:
        """Sum an amount by class, over some rows or all of them."""
        if rows is not None and amounts is not None:
            amounts = amounts.take(rows)
        return np.bincount(self.target.at(rows), amounts, len(self.classes))

    def class_weights(self, rows: Ints | None = None) -> Floats:
        return self.by_class(self.weights, rows)

    def class_code(self, label: str) -> int:
        """Return the position of a class that a person named."""
        found = LabelFormat(self.classes).read(label)
        if found is None or found not in self.classes:
            raise InputError(
                f"{self.table.name}: no class {quoted(label)}; {suggestion(label, self.classes)}"
            )
        return self.target.code_of[found]

    def take(self, rows: Ints) -> TrainingData:
        part = replace(self, table=self.table.take(rows), target=self.target.take(rows))
        part = replace(part, numbers=self.numbers and self.numbers.take(rows))
        return part._with_amounts(lambda amounts: None if amounts is None else amounts[rows])

    def portion(self, shares: Floats) -> TrainingData:
        """Return the given share of each row."""
        rows = np.flatnonzero(shares)
        part, shares = self.take(rows), shares[rows]
        if (shares == 1).all():
            return part
        return part._with_amounts(lambda x: exactly_summable(shares if x is None else shares * x))

    def one_against_the_rest(self, code: int) -> TrainingData:
        """Return the rows with two classes: the given one first, and then all the others."""
        label, others = self.classes[code], (self.actual != code).astype(np.int8)
        target = Column(self.target.name, LabelFormat((label, f"not {label}")), others)
        return replace(self, target=target)

    def normalised(self, *, balance: bool = False) -> TrainingData:
        """Scale the weights for a learner, and drop the rows that weigh nothing.

        A heavy row is still one observation. So the weights are scaled to add up to Kish's
        effective number of rows, and no row is evidence for more rows than it stands for.
        """
        if self.weights is not None and not self.weights.all():
            return self.take(np.flatnonzero(self.weights)).normalised(balance=balance)
        # Counts whose mean is this low are shares of a table, such as a survey's.
        scale = 1 if self.counts is None or self.counts.mean() > 0.5 else self.counts.mean()
        data = self._with_amounts(lambda x: None if x is None else exactly_summable(x / scale))
        if not (self.is_weighted or balance):
            return data
        counts = np.ones(self.size) if data.counts is None else data.counts
        factors, support = np.ones(self.size), data.support
        if self.weights is not None and self.is_weighted:
            factors = _effective(self.weights / (1 if self.counts is None else self.counts), counts)
            support = exactly_summable(
                (counts if support is None else support) * np.minimum(factors, 1)
            )
        if balance:
            factors = _effective(factors / self.by_class(counts * factors)[self.actual], counts)
        return replace(data, weights=exactly_summable(counts * factors), support=support)

    def labels_for(self, model: RuleModel) -> Labels:
        """Return the rows' classes as a model numbers them, with their counts and weights."""
        codes = [model.classes.index(model.target.class_of(c) or c) for c in self.classes]
        weights = self.weights if self.is_weighted else None
        return Labels(np.array(codes).take(self.actual), self.counts, weights, self.values)

    def count(self, model: RuleModel) -> CountTable:
        """Count a model that was learned from these rows."""
        batch = labelled_batch(model, self.table, self.labels_for(model), alone=True)
        return CountTable(model).add(batch)

    def _with_amounts(self, change: Callable[[Floats | None], Floats | None]) -> TrainingData:
        amounts = self.counts, self.weights, self.support
        changed = {key: change(own) for key, own in {id(own): own for own in amounts}.items()}
        counts, weights, support = (changed[id(own)] for own in amounts)
        return replace(self, counts=counts, weights=weights, support=support)


def exactly_summable(amounts: Floats) -> Floats:
    """Round amounts to a binary grid, on which sums are exact in any order and can be undone."""
    step = 2.0 ** (math.frexp(amounts.sum())[1] - 44)
    return np.asarray(np.maximum(np.rint(amounts / step), 1) * step)


def _effective(factors: Floats, counts: Floats) -> Floats:
    """Scale weights so that they add up to Kish's effective number of rows."""
    factors = factors / factors.max()
    scaled = factors * ((counts * factors).sum() / (counts * factors**2).sum())
    # Short factors multiply exactly, so a count of 2 still ties with two rows.
    return np.asarray(scaled.astype(np.float32), float)
