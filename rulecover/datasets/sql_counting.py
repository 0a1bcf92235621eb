"""Count models in a database with one GROUP BY, and return its groups as batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.datasets.model_reader import ModelReader, TargetReader
from rulecover.datasets.relation import Relation, ordinals
from rulecover.datasets.sql_profile import ColumnProfiler, aliased, total_of
from rulecover.errors import UnsafeInSql
from rulecover.model.conditions import Condition, IsMissing
from rulecover.model.counts import (
    Batch,
    Labels,
    centre_of,
    class_to_count_missing,
    classes_to_count_alone,
)
from rulecover.model.targets import NO, ONE_CLASS, YES, YES_OR_NO
from rulecover.reading.columns.conforming import ColumnReader, QuantityReader
from rulecover.reading.source import Source
from rulecover.sql.dialects import among, double
from rulecover.sql.outputs import at_most, interval_of, output_columns
from rulecover.sql.steps import Steps
from rulecover.table import limits
from rulecover.table.column import MISSING, Column

RULES_PER_KEY = 30

type Results = Iterator[tuple[Any, ...]]
"""The columns of the query's result."""


def count_in_sql(relation: Relation, readers: Sequence[ModelReader]) -> list[Batch]:
    """Return a batch for each reader, in which each entry is a group of like rows."""
    parts = [_QueryPart(relation, reader) for reader in readers]
    keys = [key for part in parts for key in part.keys]
    sums = ["COUNT(*)", *(total for part in parts for total in part.sums)]
    grouping = f"GROUP BY {ordinals(len(keys))} ORDER BY {ordinals(len(keys))}" if keys else ""
    query = f"SELECT {aliased([*keys, *sums])} FROM {parts[0].source} {grouping}"
    rows = relation.engine.rows(query, "Counting")
    results = list(zip(*rows, strict=True)) or [()] * (len(keys) + len(sums))
    lines = np.array(results[len(keys)], float).astype(np.int64)
    by_key, by_sum = iter(results), iter(results[len(keys) + 1 :])
    return [part.batch(by_key, by_sum, lines) for part in parts]


def amounts_in_sql(
    relation: Relation, source: Source, readers: Mapping[str, QuantityReader]
) -> dict[str, str]:
    """Return the count and weight columns in SQL, by role, if each cell is a number from 0 up."""
    profiler = ColumnProfiler(
        relation, source, {reader.name: reader for reader in readers.values()}
    )
    for column, counts in profiler.columns():
        if counts[-1] or column.cells[0] < 0:  # Fetching the rows will find the one to blame.
            raise UnsafeInSql(column.name)
    double = relation.dialect.double
    return {role: f"CAST({profiler.value(r.name)} AS {double})" for role, r in readers.items()}


class _QueryPart:
    """One model's keys and sums in the query. `batch` takes their results in the same order."""

    def __init__(self, relation: Relation, reader: ModelReader) -> None:
        self._relation, self._reader, model = relation, reader, reader.model
        self._profiler = self._profile(reader.columns, model.conditions)
        self._premises = self._profiler.predicates().premises(model)
        self._own_classes = classes_to_count_alone(model) if reader.alone else None
        self._needs_every_match = (
            self._own_classes is not None or not model.aggregation.order_matters
        )
        self._match_keys, self._unseen_keys = self._matching(), self._has_unseen()
        self.keys, self.sums = [*self._match_keys, *self._unseen_keys], list[str]()
        self.source = relation.sql
        """What the query reads. Only the first part may add columns to the relation."""
        if target := reader.target:
            amounts = amounts_in_sql(relation, reader.source, target.amounts)
            self._count = amounts.get("count", "1")
            if target.has_labels:
                self._class = self._class_text(target)
                self.keys.append(self._class)
            self.sums.append(total_of(self._count))
            weights = [f"{self._count} * {amounts['weight']}"] if "weight" in amounts else []
            self.sums += map(total_of, weights)
            self._amounts = 1 + len(weights)
            if model.is_numeric:
                self._add_errors(target, [self._count, *weights])
        if groups := reader.groups:
            name = reader.source.names.require(groups.name)
            text = relation.cell(name).text
            is_date = reader.by_month and relation.types[name].kind == "date"
            self.keys.append(f"SUBSTR({text}, 1, 7)" if is_date else text)

    def batch(self, keys: Results, sums: Results, lines: Ints) -> Batch:
        reader, profiler = self._reader, self._profiler
        matches = self._matches([next(keys) for _ in self._match_keys], len(lines))
        has_unseen = np.array(next(keys) if self._unseen_keys else 0 * lines, float) > 0
        firing = reader.model.aggregation.fire_on(matches)
        reader.rows, reader.rows_with_unseen = int(lines.sum()), int(lines[has_unseen].sum())
        columns = list(profiler.columns())  # The readers note the labels as these pass through.
        if reader.target is None:
            return Batch(firing, lines=lines)
        texts: tuple[Any, ...] = ("",) * len(lines)
        classes = np.zeros(len(lines), np.intp)
        if reader.target.has_labels:
            texts = next(keys)
            classes = reader.target.class_codes(self._class_column(reader.target, texts))
        reader.target.unlabelled = int(lines[classes == MISSING].sum())
        totals = np.nan_to_num(np.array([next(sums) for _ in self.sums], float))
        counts, *weights = totals[: self._amounts]
        errors: tuple[Floats, ...] = ()
        if reader.model.is_numeric:
            next(keys)  # A group's mean prediction tells its bin.
            errors = tuple(np.split(totals[self._amounts :], self._amounts))
        labels = Labels(classes, counts, *weights)
        unlabelled = {text for text, code in zip(texts, classes, strict=True) if code == MISSING}
        if (amount := self._labelled_count(unlabelled)) != "1":
            columns = list(profiler.columns(amount))
        alone = None
        if self._own_classes is not None:
            counts, is_right = counts * (classes != MISSING), classes[:, None] == self._own_classes
            alone = np.column_stack([counts @ matches, counts @ (matches & is_right)])
        groups = reader.read_groups(profiler.chunk(next(keys))) if reader.groups else None
        binned = profiler.binned(reader.model, amount, reader.rows)
        positives, code = [], class_to_count_missing(reader.model)
        if (
            code is not None
            and reader.alone
            and any(counts @ own.is_missing() for own, counts in columns)
        ):
            others = {text for text, own in zip(texts, classes, strict=True) if own != code}
            positives = list(profiler.columns(self._labelled_count(others)))
        return Batch(
            firing, labels, columns, alone, groups, has_unseen, lines, positives, binned, errors
        )

    def _add_errors(self, target: TargetReader, amounts: list[str]) -> None:
        """Add a key for the bin of the prediction, and the sums of `error_terms`."""
        model, dialect = self._reader.model, self._relation.dialect
        steps = Steps(dialect, required=True)
        value = output_columns(model, self._profiler.predicates(), ["prediction"])["prediction"]
        predicted = steps.define(
            "score", "rulecover prediction", f"CAST({value} AS {dialect.double})"
        )
        actual = self._number(target) if target.has_labels else "0"
        actual = steps.define("score", "rulecover actual", actual)
        self.source = steps.around(self.source, "given")
        edges = list(model.reference.errors if model.reference else ())[:-1]
        cases = "".join(
            f"WHEN {at_most(predicted, x, model)} THEN {at} " for at, x in enumerate(edges)
        )
        self.keys.append(f"CASE {cases}WHEN {predicted} IS NOT NULL THEN {len(edges)} END")
        low, high = interval_of(model, predicted, dialect)
        slack, inside = double(0.5 * 10.0**-model.decimals), "CASE WHEN {} THEN 1 ELSE 0 END"
        inside = inside.format(f"{actual} BETWEEN {low} - {slack} AND {high} + {slack}")
        shift, error = f"({actual} - ({double(centre_of(model))}))", f"({actual} - {predicted})"
        terms = [predicted, shift, f"{shift} * {shift}", f"ABS({shift})", f"ABS({error})"]
        terms += [f"{error} * {error}", inside]
        self.sums += [f"SUM({amount} * {term})" for amount in amounts for term in terms]

    def _number(self, target: TargetReader) -> str:
        """Return the value of a numeric target, which is NULL unless it is a finite number."""
        name, kind = target.column.name, self._relation.dialect.double
        value = f"CAST({self._target_profiler.value(name)} AS {kind})"
        return f"CASE WHEN ABS({value}) <= {double(limits.TARGET_SIZE)} THEN {value} END"

    def _profile(
        self, readers: Mapping[str, ColumnReader], conditions: Iterable[Condition] = ()
    ) -> ColumnProfiler:
        return ColumnProfiler(self._relation, self._reader.source, readers, conditions)

    def _matching(self) -> list[str]:
        """Return keys that hold a row's first matching rule, or a bit for every rule."""
        premises = self._premises
        if not self._needs_every_match:
            branches = "".join(f"WHEN {premise} THEN {at} " for at, premise in enumerate(premises))
            return [f"CASE {branches}ELSE {len(premises)} END"] if branches else []
        bits = [
            f"CASE WHEN {premise} THEN {1 << at % RULES_PER_KEY} ELSE 0 END"
            for at, premise in enumerate(premises)
        ]
        return [
            " + ".join(bits[at : at + RULES_PER_KEY]) for at in range(0, len(bits), RULES_PER_KEY)
        ]

    def _matches(self, keys: Sequence[Sequence[Any]], groups: int) -> Mask:
        """Decode those keys into a matrix of the rules that each group matches."""
        numbers = (
            np.array([list(map(int, key)) for key in keys], np.int64).reshape(len(keys), groups).T
        )
        rules = np.arange(len(self._premises))
        if not self._needs_every_match:
            return np.asarray(numbers == rules)
        return np.asarray(numbers[:, rules // RULES_PER_KEY] >> rules % RULES_PER_KEY & 1 == 1)

    def _has_unseen(self) -> list[str]:
        """Return a key that marks the rows with a new label, if any row has one."""
        tests = []
        for reader in self._reader.complete_label_columns:
            format, cell = reader.format, self._profiler.cell(reader.name)
            texts = filter(None, self._profiler.texts(reader.name))
            if new := [t for t in texts if (x := format.read(t)) and x not in format.code_of]:
                tests.append(cell.among(cell.text, new))
        return [f"CASE WHEN {' OR '.join(tests)} THEN 1 ELSE 0 END"] if tests else []

    def _class_text(self, target: TargetReader) -> str:
        """Return a key that holds the text of a row's class."""
        name, condition = target.column.name, self._reader.model.target.condition
        if self._reader.model.is_numeric:
            self._target_profiler = self._profile({name: target.column})
            return f"CASE WHEN {self._number(target)} IS NOT NULL THEN '' END"
        if condition is None:
            return self._relation.label_text(self._reader.source.names.require(name))
        predicates = self._profile({name: target.column}, [condition]).predicates()
        has_none = (
            "1 = 0"
            if isinstance(condition, IsMissing)
            else predicates.of(IsMissing(condition.feature))
        )
        return (
            f"CASE WHEN {has_none} THEN NULL WHEN {predicates.of(condition)} THEN '{YES}' ELSE "
            f"'{NO}' END"
        )

    def _class_column(self, target: TargetReader, texts: tuple[Any, ...]) -> Column:
        if self._reader.model.is_numeric:
            return Column(
                "", ONE_CLASS, np.array([MISSING if x is None else 0 for x in texts], int)
            )
        if self._reader.model.target.condition is None:
            return target.column.read(self._profiler.chunk(texts))
        codes = [MISSING if text is None else YES_OR_NO.code_of[text] for text in texts]
        return Column("", YES_OR_NO, np.array(codes, int))

    def _labelled_count(self, unlabelled: set[str | None]) -> str:
        """Return a row's count in SQL, or 0 if the text of its class is among those given."""
        if not unlabelled:
            return self._count
        texts = sorted(text for text in unlabelled if text is not None)
        has_class = among(self._class, map(self._relation.dialect.string, texts), negated=True)
        return f"CASE WHEN {has_class} THEN {self._count} ELSE 0 END"
