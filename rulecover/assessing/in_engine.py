"""Fill tallies from a database's own counts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rulecover.applying.answers import Truth
from rulecover.applying.application import Application
from rulecover.arrays import Floats
from rulecover.assessing.part import Part
from rulecover.assessing.tally import Tally
from rulecover.databases.grouping import Firing, grouped
from rulecover.datasets.profiler import ColumnProfiler, total_of
from rulecover.datasets.relation import Relation
from rulecover.errors import UnsafeInSql
from rulecover.model.conditions import IsMissing
from rulecover.model.model import NO, YES, Decisions
from rulecover.reading.columns.conforming import LabelReader
from rulecover.sql.dialects import among
from rulecover.table.column import MISSING, Column
from rulecover.table.formats.labels import LabelFormat

Results = Iterator[tuple[Any, ...]]


def counted_in_engine(
    sides: Sequence[Application], tallies: Sequence[Tally], by: LabelReader | None
) -> Part:
    source, tally_of = sides[0].source, {tally.application: tally for tally in tallies}
    assert isinstance(source.origin, Relation)
    counters = [_Counter(side, tally_of.get(side)) for side in sides]
    grouping = ColumnProfiler(source, {by.name: by}) if by else None
    keys = [key for counter in counters for key in counter.keys]
    keys += [grouping.cell(by.name).text] if grouping and by else []
    results = grouped(source.origin, keys, ["COUNT(*)", *(t for c in counters for t in c.totals)])
    sizes = np.array(results[len(keys)], float)
    by_key, by_total = iter(results), iter(results[len(keys) + 1 :])
    found = [counter.take(by_key, by_total, sizes) for counter in counters]
    groups = by.read(grouping.chunk(next(by_key))) if grouping and by else None
    return Part(
        [d for d, _ in found], [t for _, t in found if t], groups, None, sizes.astype(np.int64)
    )


class _Counter:
    """One model's keys and totals in the query, and what becomes of their results."""

    def __init__(self, side: Application, tally: Tally | None) -> None:
        assert isinstance(side.source.origin, Relation)
        self._relation = side.source.origin
        self._side, self._tally, model = side, tally, side.model
        self._survey = survey = ColumnProfiler(side.source, side.readers, model.conditions)
        self._firing = Firing.of(model, survey.predicates(), alone=bool(tally and tally.alone))
        self._unseen = self._is_unseen()
        self.keys, self.totals = [*self._firing.expressions(), *self._unseen], list[str]()
        if tally:
            self._ask_for_answers(tally)

    def take(self, keys: Results, totals: Results, sizes: Floats) -> tuple[Decisions, Truth | None]:
        side, tally = self._side, self._tally
        matches = self._firing.matches([next(keys) for _ in self._firing.expressions()], len(sizes))
        unseen = np.array(next(keys) if self._unseen else 0 * sizes, float) > 0
        decisions = side.model.decide_by(matches)
        side.rows, side.unseen_rows = int(sizes.sum()), int(sizes[unseen].sum())
        columns = list(self._survey.columns())  # Reading them notes the labels, seen and new.
        if tally is None:
            return decisions, None
        classes = tally.answers.classes_of(self._target(tally, next(keys)))
        counts, *weights = (np.array(next(totals), float) for _ in self.totals)
        importance = weights[0] / np.maximum(counts, 1e-300) if weights else None
        tally.answers.unlabelled = int(sizes[classes == MISSING].sum())
        if (amount := self._amount()) != "1":
            columns = list(self._survey.columns(amount))
        truth = Truth(classes, counts, importance)
        return decisions, tally.add_groups(decisions, truth, unseen, matches, columns)

    def _is_unseen(self) -> list[str]:
        tests = []
        for reader in self._side.judges:
            format, cell = reader.format, self._survey.cell(reader.name)
            texts = filter(None, self._survey.texts(reader.name))
            if new := [t for t in texts if (x := format.read(t)) and x not in format.code_of]:
                tests.append(cell.among(cell.text, new))
        return [f"CASE WHEN {' OR '.join(tests)} THEN 1 ELSE 0 END"] * bool(tests)

    def _ask_for_answers(self, tally: Tally) -> None:
        answers, question = tally.answers, tally.model.question
        readers = {reader.name: reader for reader in answers.amounts.values()}
        amounts = ColumnProfiler(self._side.source, readers)
        for column, counts in amounts.columns():
            if counts[-1] or column.cells[0] < 0:
                raise UnsafeInSql(column.name)
        double = self._relation.dialect.double
        sums = {
            role: f"CAST({amounts.value(r.name)} AS {double})"
            for role, r in answers.amounts.items()
        }
        count, weight = sums.get("count", "1"), sums.get("weight", "1")
        self._count = count
        self.totals = [total_of(count), *[f"SUM({count} * {weight})"] * (weight != "1")]
        if question is None:
            self._answer = self._relation.label_text(
                self._side.source.names.require(answers.target.name)
            )
        else:
            asked = ColumnProfiler(
                self._side.source, {answers.target.name: answers.target}, [question]
            ).predicates()
            is_missing = (
                "1 = 0"
                if isinstance(question, IsMissing)
                else asked.of(IsMissing(question.feature))
            )
            branches = f"WHEN {is_missing} THEN NULL WHEN {asked.of(question)} THEN '{YES}'"
            self._answer = f"CASE {branches} ELSE '{NO}' END"
        self.keys.append(self._answer)

    def _target(self, tally: Tally, texts: tuple[Any, ...]) -> Column:
        if tally.model.question:
            codes = [MISSING if text is None else int(text == YES) for text in texts]
            column = Column("", LabelFormat((NO, YES)), np.array(codes, int))
        else:
            column = tally.answers.target.read(self._survey.chunk(texts))
        is_missing = tally.answers.classes_of(column) == MISSING
        self._gap_texts = {
            text for text, gap in zip(texts, is_missing.tolist(), strict=True) if gap
        }
        return column

    def _amount(self) -> str:
        """What a row counts for in its columns' figures: nothing, if it has no class."""
        if not self._gap_texts:
            return self._count
        texts = sorted(text for text in self._gap_texts if text is not None)
        has_class = among(self._answer, map(self._relation.dialect.string, texts), negated=True)
        return f"CASE WHEN {has_class} THEN {self._count} ELSE 0 END"
