"""Count rows by their outcome, by the rules that they fire and by their true class.

Every figure that is printed, saved or checked follows from this one table.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from rulecover.arrays import Floats, Ints, Mask, distinct, total
from rulecover.errors import InputError, option, quoted
from rulecover.model.distributions import (
    Distribution,
    edges_for,
    is_watched,
    label_distribution,
    quantiles_of,
    rows_between,
)
from rulecover.model.firing import Firing
from rulecover.model.matching import first_and_alone
from rulecover.model.metrics import Confusion, Performance, Ranking, Reference, recalls_of
from rulecover.model.model import RuleModel
from rulecover.model.residuals import Errors, error_terms
from rulecover.model.rule import Rule, RuleCounts, round_count
from rulecover.model.targets import Numeric
from rulecover.table.column import MISSING, Column, as_cell
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.table import Table

MAX_GROUPS, MAX_CUTS = 200, 8
NO_GROUP = "(missing)"
VALUES_PER_BATCH, MAX_BATCHES_KEPT = 2000, 500
type Binned = tuple[tuple[float, ...], Floats]
"""The edges of some bins, and the rows in each."""


class Labels(NamedTuple):
    """The true classes of some rows, and how much each row counts. None stands for 1 each."""

    classes: Ints
    """MISSING for a row that has none."""
    counts: Floats | None = None
    weights: Floats | None = None
    """The counts times the weight column, or None if there is no such column."""
    values: Floats | None = None
    """The true values of a numeric target."""

    def take(self, rows: Ints) -> Labels:
        return Labels(self.classes[rows], *(None if x is None else x[rows] for x in self[1:]))

    @property
    def labelled_counts(self) -> Floats | None:
        """The counts, with 0 for a row that has no class."""
        if (has_class := self.classes != MISSING).all():
            return self.counts
        return np.asarray(has_class * (1.0 if self.counts is None else self.counts))


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows, ready to be counted. From a database, each stands for a group of like rows."""

    firing: Firing
    labels: Labels | None = None
    columns: Sequence[tuple[Column, Floats | None]] = ()
    """The tested columns, each with what its cells count for."""
    alone: Floats | None = None
    """For each rule, the rows that it would cover, and get right, with no rule above it."""
    groups: Column | None = None
    """A column whose values are to be counted apart."""
    has_unseen: Mask | None = None
    """The rows that hold a label which training never saw."""
    lines: Ints | None = None
    """How many rows of the table each stands for, if not one."""
    positives: Sequence[tuple[Column, Floats]] = ()
    """The same as `columns`, for the positive rows alone. A scorecard's table of bands needs it."""
    binned: Mapping[str, Binned] = field(default_factory=dict)
    """The columns of quantities that a database has counted in bins itself."""
    errors: tuple[Floats, ...] = ()
    """For a numeric target, each row's `error_terms` times its count, and then any weight."""


def prediction_batch(model: RuleModel, table: Table, labels: Labels, **more: Any) -> Batch:
    """Apply a model to labelled rows, just to measure its predictions."""
    firing = model.fire(table)
    if labels.values is None:
        return Batch(firing, labels, **more)
    assert isinstance(model.target, Numeric)
    predicted = model.values(firing, table)
    actual = np.where(labels.classes == MISSING, 0, labels.values)
    low, high = model.target.bounds(predicted, model.decimals)
    terms = error_terms(predicted, actual, (low <= actual) & (actual <= high), centre_of(model))
    errors = [terms if labels.counts is None else terms * labels.counts]
    errors += [] if labels.weights is None else [terms * labels.weights]
    return Batch(firing, labels, errors=tuple(errors), **more)


def centre_of(model: RuleModel) -> float:
    """Return a typical value of a numeric target: its mean when it was last counted, if it was."""
    errors = model.reference and model.reference.all_errors
    return errors.actual if errors else model.default.amount


def labelled_batch(model: RuleModel, table: Table, labels: Labels, *, alone: bool) -> Batch:
    """Apply a model to labelled rows. `alone` is slower, and only needed for saving counts."""
    counts, own = labels.labelled_counts, classes_to_count_alone(model) if alone else None
    columns = [(table[name], counts) for name in model.tested]
    if own is None:
        positives = []
        if (code := class_to_count_missing(model)) is not None:
            amounts = (labels.classes == code) * (1.0 if counts is None else counts)
            positives = [(column, amounts) for column, _ in columns]
        return prediction_batch(model, table, labels, columns=columns, positives=positives)
    premises = [rule.conditions for rule in model.rules]
    first, covered = first_and_alone(premises, own, table, labels.classes, counts)
    return Batch(Firing(first, len(model.with_default)), labels, columns, covered)


def bin_edges(
    model: RuleModel, name: str, quantiles: Callable[[], list[float]]
) -> tuple[float, ...]:
    """Return a column's saved bins, so that counts can be compared, or else bins that suit it."""
    if saved := model.reference.distributions.get(name) if model.reference else None:
        return tuple(map(float, saved.bins))
    tests = (c for c in model.conditions if c.feature == Feature(name))
    cuts = [as_cell(x) for c in tests for x in c.compared_with if not isinstance(x, str)]
    return edges_for(quantiles(), cuts[:MAX_CUTS])


def class_to_count_missing(model: RuleModel) -> int | None:
    """Return the positive class, if the model saves how many of its rows miss each column."""
    if "score" not in model.outputs or model.positive is None:
        return None
    return model.classes.index(model.positive)


def classes_to_count_alone(model: RuleModel) -> Ints | None:
    """Return the class of each rule, if the model saves what its rules would cover alone."""
    if not (model.aggregation.order_matters and model.target.counts_by_class):
        return None
    return np.array([model.target.format.code_of[rule.label] for rule in model.rules], np.intp)


class Cell(NamedTuple):
    outcome: int
    """As the aggregation defines it. For a numeric target, it is the bin of the prediction."""
    actual: int
    """The true class, as its position in the table's `classes`; or MISSING."""
    group: str | None


class CountTable:
    """A model's contingency table, which grows as batches are added."""

    def __init__(self, model: RuleModel, classes: list[str] | None = None) -> None:
        self.model = model
        self.classes = classes or list(model.classes)
        """The model's classes, and then any new ones that a reader appends."""
        self.cells: dict[Cell, float] = defaultdict(float)
        self.weights: dict[Cell, float] = defaultdict(float)
        """The same cells by weight, if the rows have weights."""
        self.prediction_limits = tuple(model.reference.errors) if model.reference else ()
        """For a numeric target, the upper limit of each bin of predictions."""
        self._errors: tuple[dict[Cell, Floats], ...] = {}, {}
        """For a numeric target, each cell's sums of `error_terms`, by count and by weight."""
        self._by_rule = np.zeros((len(model.with_default), 1))
        """The rows that each rule fired for: first those without a class, and then by class."""
        self._shift_by_rule = np.zeros(len(model.with_default))
        self.missing: dict[str, float] = dict.fromkeys(model.tested, 0)
        """For each tested column, the labelled rows in which it is missing."""
        self.some_values: dict[str, list[Floats]] = defaultdict(list)
        """For each tested column of quantities, some of its cells with what they count for."""
        self.rows_with_unseen = 0.0
        self._missing_positives: dict[str, float] = defaultdict(float)
        self._edges: dict[str, tuple[float, ...]] = {}
        self._rows: dict[str, Floats] = {}
        """For each tested column, its rows in each bin; or of each label, and last of new ones."""
        self._alone: Floats | None = None
        self._groups: set[str | None] = set()

    def add(self, batch: Batch) -> Self:
        assert batch.labels
        self._add_cells(batch, batch.labels)
        self._add_rules(batch, batch.labels)
        for column, counts in batch.columns:
            self._add_column(column, counts, batch.binned.get(column.name))
        for column, counts in batch.positives:
            self._missing_positives[column.name] += total(
                counts, np.flatnonzero(column.is_missing())
            )
        if batch.alone is not None:
            self._alone = batch.alone if self._alone is None else self._alone + batch.alone
        if batch.has_unseen is not None:
            self.rows_with_unseen += total(batch.labels.counts, np.flatnonzero(batch.has_unseen))
        return self

    def _add_cells(self, batch: Batch, labels: Labels) -> None:
        # Each row's outcome, class and group become one number. The + 1 makes room for MISSING.
        groups, (outcomes, outcome_of_row) = batch.groups, self._outcomes(batch, labels)
        names: list[str | None] = [None] if groups is None else [NO_GROUP, *groups.labels]
        shape = len(outcomes), len(self.classes) + 1, len(names)
        keys = outcome_of_row.astype(np.int64) * shape[1] + labels.classes + 1
        if groups is not None:
            keys = keys * shape[2] + groups.cells + 1
        found, place_of_row = distinct(keys, math.prod(shape))
        cells = [
            Cell(outcomes[outcome], actual - 1, names[group])
            for outcome, actual, group in np.transpose(np.unravel_index(found, shape)).tolist()
        ]
        _add_to(self.cells, cells, np.bincount(place_of_row, labels.counts))
        if labels.weights is not None:
            _add_to(self.weights, cells, np.bincount(place_of_row, labels.weights))
        for totals, terms in zip(self._errors, batch.errors, strict=False):
            sums = np.column_stack([np.bincount(place_of_row, term) for term in terms])
            for cell, own in zip(cells, sums, strict=True):
                totals[cell] = totals.get(cell, 0) + own
        self._groups.update(cell.group for cell in cells)
        if groups and len(self._groups) > MAX_GROUPS:
            raise InputError(
                f"{option('by')}: {quoted(groups.name)} has more than {MAX_GROUPS} values, the "
                "limit"
            )

    def _outcomes(self, batch: Batch, labels: Labels) -> tuple[Sequence[int], Ints]:
        if not batch.errors:
            return self.model.outcomes(batch.firing)
        predicted = batch.errors[0][0]
        if labels.counts is not None:
            predicted = (predicted / np.maximum(labels.counts, 1e-300)).round(self.model.decimals)
        if not self.prediction_limits:
            quantiles = quantiles_of(Column("", NumberFormat(), predicted), labels.labelled_counts)
            self.prediction_limits = (*edges_for(quantiles[1:-1], ()), math.inf)
        return range(len(self.prediction_limits)), np.searchsorted(
            self.prediction_limits, predicted
        )

    def _add_rules(self, batch: Batch, labels: Labels) -> None:
        size, before = len(self.classes) + 1, self._by_rule
        self._by_rule = batch.firing.by_rule(labels.classes + 1, size, labels.counts)
        self._by_rule[:, : before.shape[1]] += before  # New classes may have turned up since.
        if batch.errors:
            shifts = batch.firing.by_rule(labels.classes + 1, size, batch.errors[0][1])
            self._shift_by_rule += shifts[:, 1]

    def _add_column(self, column: Column, counts: Floats | None, binned: Binned | None) -> None:
        name, format = column.name, self.model.tested[column.name]
        self.missing[name] += total(counts, np.flatnonzero(column.is_missing()))
        if isinstance(format, LabelFormat):
            rows = np.zeros(len(format.labels) + 1)
            codes = [format.code_of.get(label, len(format.labels)) for label in column.labels]
            np.add.at(rows, np.array(codes, np.intp), column.label_counts(counts))
        elif is_watched(format):
            if name not in self._edges:
                self._edges[name] = (
                    binned[0]
                    if binned
                    else bin_edges(self.model, name, partial(quantiles_of, column, counts))
                )
            rows = binned[1] if binned else rows_between(self._edges[name], column, counts)
            self._keep_some_values(column, counts)
        else:
            return
        self._rows[name] = self._rows.get(name, 0) + rows

    def _keep_some_values(self, column: Column, counts: Floats | None) -> None:
        step = len(column.cells) // VALUES_PER_BATCH + 1
        amounts = np.ones(len(column.cells[::step])) if counts is None else counts[::step]
        if len(kept := self.some_values[column.name]) < MAX_BATCHES_KEPT:
            kept.append(np.column_stack([column.cells[::step], step * amounts]))

    @property
    def unseen(self) -> dict[str, float]:
        """For each tested column of labels, the labelled rows in which it holds a new one."""
        return {name: float(rows[-1]) for name, rows in self._label_rows().items()}

    def distribution(self, name: str, like: Distribution | None = None) -> Distribution:
        """Return how a column's values are spread, in the bins of an earlier count if given."""
        if isinstance(format := self.model.tested[name], LabelFormat):
            return label_distribution(format, self._rows[name], like and tuple(map(str, like.bins)))
        return Distribution.of(self._edges[name], self._rows[name])

    def _label_rows(self) -> dict[str, Floats]:
        formats = self.model.tested
        return {n: x for n, x in self._rows.items() if getattr(formats[n], "complete", False)}

    def relabel(self, model: RuleModel) -> None:
        """Switch to the same model with more known labels. Their rows still count as new."""
        self.model = model
        for name, rows in self._label_rows().items():
            format = model.tested[name]
            assert isinstance(format, LabelFormat)
            self._rows[name] = np.insert(rows, -1, [0] * (len(format.labels) + 1 - len(rows)))

    # Parts of the table.

    def weighted(self) -> CountTable | None:
        """Return the table by weight, if the rows have weights."""
        if not self.weights:
            return None
        part = self._with_cells(self.weights)
        part._errors = self._errors[::-1]
        return part

    def by_group(self) -> dict[str, CountTable]:
        """Return the table of each group that has labelled rows."""
        groups: dict[str, dict[Cell, float]] = defaultdict(dict)
        for cell, rows in self._labelled():
            if cell.group is not None:
                groups[cell.group][cell] = rows
        return {group: self._with_cells(cells) for group, cells in groups.items()}

    def without(self, part: CountTable) -> CountTable:
        """Return the table less the counts of some of its rows."""
        rest = {cell: rows - part.cells.get(cell, 0) for cell, rows in self._labelled()}
        return self._with_cells({cell: rows for cell, rows in rest.items() if rows > 0})

    def scaled(self, by_class: Floats) -> CountTable:
        return self._with_cells({c: rows * by_class.item(c.actual) for c, rows in self._labelled()})

    def _with_cells(self, cells: dict[Cell, float]) -> CountTable:
        part = CountTable(self.model, self.classes)
        part.cells, part._errors = cells, self._errors
        return part

    def _labelled(self) -> Iterator[tuple[Cell, float]]:
        return ((cell, rows) for cell, rows in self.cells.items() if cell.actual != MISSING)

    # The figures that follow from it.

    @property
    def rows(self) -> float:
        """All the rows, with or without a class."""
        return sum(self.cells.values())

    @property
    def has_labelled_rows(self) -> bool:
        return any(self._labelled())

    def fired(self) -> Floats:
        """Return the rows, with or without a class, that each rule and the default fired for."""
        return np.asarray(self._by_rule.sum(axis=1))

    def by_rule(self) -> Floats:
        """Return the rows of each class that each rule and the default fired for."""
        return self._by_rule[:, 1:]

    def confusion(self) -> Confusion:
        model, code_of = self.model, {label: code for code, label in enumerate(self.classes)}
        matrix = np.zeros((len(code_of), len(code_of)))
        for (outcome, actual, _), rows in self._labelled():
            label = "" if model.is_numeric else model.target.predict(model.rule_for(outcome))
            matrix[actual, code_of[label]] += rows
        return Confusion(tuple(self.classes), matrix)

    def ranking(self, positive: str) -> Ranking:
        model = self.model
        return Ranking.of(
            (model.target.probability(model.rule_for(outcome), positive), positives, rows)
            for outcome, positives, rows in self._positives(positive)
        )

    def performance(self, positive: str | None) -> Performance:
        """Measure the predictions. They are ranked too, if a positive class is given."""
        rankings = () if positive is None else (self.ranking(positive),)
        bins = list(self.errors().values())
        return Performance(self.confusion(), rankings, (Errors.pooled(bins),) if bins else ())

    def errors(self) -> dict[int, Errors]:
        """Return the errors of a numeric target in each bin of predictions that has rows."""
        totals, centre = dict[int, Floats](), centre_of(self.model)
        for cell, rows in self._labelled() if self.model.is_numeric else ():
            sums = np.append(rows, self._errors[0][cell])
            totals[cell.outcome] = totals.get(cell.outcome, 0) + sums
        return {at: Errors.of(x.item(0), x[1:], centre) for at, x in sorted(totals.items())}

    def counted_model(self) -> RuleModel:
        """Return the model with these counts in the place of its own."""
        model, alone = self.model, [] if self._alone is None else self._alone.tolist()
        rules, decimals = [], self._decimals()
        for at, (rule, by_code) in enumerate(
            zip(model.with_default, self.by_rule().tolist(), strict=True)
        ):
            by_class = {c: round_count(n) for c, n in zip(self.classes, by_code, strict=False) if n}
            covered, correct = round_count(sum(by_class.values())), by_class.pop(rule.label, 0)
            own = (
                (round_count(alone[at][0]), round_count(alone[at][1])) if at < len(alone) else None
            )
            # The rules of a scorecard of many classes each cover rows of most of them.
            counts = RuleCounts(
                covered, correct, () if self._saves_confusion else tuple(by_class.items()), own
            )
            if model.is_numeric and covered:
                mean = centre_of(model) + self._shift_by_rule.item(at) / covered
                counts = counts._replace(mean=round(mean, decimals) + 0.0)
            rules.append(Rule(rule.conditions, rule.head, counts))
        labels = (*model.target.format.labels, *self.classes[len(model.classes) :])
        target = replace(model.target, format=replace(model.target.format, labels=labels))
        model = replace(model, reference=self._reference(), has_checksums=True)
        return replace(model.with_rules(rules).with_target(target), held_out=model.held_out)

    def _reference(self) -> Reference:
        model, confusion = self.model, self.confusion()
        # Good and Turing: new rows hold about as many unseen labels as these held lone ones.
        lone = {name: rows[:-1][rows[:-1] <= 1].sum() for name, rows in self._label_rows().items()}
        weighted = self.weighted() if "probability" in model.outputs else None
        return Reference(
            round_count(confusion.matrix.trace()),
            confusion.rows,
            {} if model.is_numeric else recalls_of(confusion),
            {name: round_count(rows) for name, rows in self.missing.items()},
            {name: round_count(rows + self.unseen[name]) for name, rows in lone.items()},
            # A list's own counts already say what its groups hold.
            scores=self._by_prediction() if "score" in model.outputs else {},
            missing_positives={
                name: round_count(self._missing_positives[name])
                for name, rows in self.missing.items()
                if rows and name in self._missing_positives
            },
            distributions={n: self.distribution(n) for n in model.tested if n in self._rows},
            weights=weighted._by_prediction() if weighted else {},
            confusion=_by_predicted_class(confusion) if self._saves_confusion else {},
            errors=self._saved_errors(),
        )

    @property
    def _saves_confusion(self) -> bool:
        """Whether the confusion matrix follows neither from the rules' counts nor from scores."""
        return self.model.target.counts_by_class and not self.model.aggregation.order_matters

    def _decimals(self) -> int:
        """Return the decimals that give a numeric target's standard deviation five digits."""
        bins = list(self.errors().values())
        deviation = Errors.pooled(bins).deviation if bins else 0
        return 4 - math.floor(math.log10(deviation)) if deviation else self.model.decimals

    def _saved_errors(self) -> dict[float, Errors]:
        decimals, bins = self._decimals(), self.errors()
        limits = [*(self.prediction_limits[at] for at in list(bins)[:-1]), math.inf]
        return {
            limit: Errors(round_count(own.rows), *(round(x, decimals) + 0.0 for x in own[1:6]))
            for limit, own in zip(limits, bins.values(), strict=False)
        }

    def _by_prediction(self) -> dict[int, tuple[float, float]]:
        """Return the positive rows and all the rows of each outcome."""
        totals = defaultdict[int, Floats](lambda: np.zeros(2))
        for outcome, positives, rows in self._positives(str(self.model.positive)):
            totals[outcome] += positives, rows
        return {key: (round_count(a), round_count(b)) for key, (a, b) in sorted(totals.items())}

    def _positives(self, positive: str) -> Iterator[tuple[int, float, float]]:
        """Yield each labelled cell as its outcome, its positive rows and all its rows."""
        code = self.classes.index(positive)
        return ((c.outcome, rows * (c.actual == code), rows) for c, rows in self._labelled())


def _add_to(totals: dict[Cell, float], cells: list[Cell], amounts: Floats) -> None:
    for cell, amount in zip(cells, amounts.tolist(), strict=True):
        if amount:
            totals[cell] += amount


def _by_predicted_class(confusion: Confusion) -> dict[str, dict[str, float]]:
    return {
        label: {c: round_count(n) for c, n in zip(confusion.classes, rows, strict=True) if n}
        for label, rows in zip(confusion.classes, confusion.matrix.T.tolist(), strict=True)
        if any(rows)
    }
