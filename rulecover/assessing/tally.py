"""How a model fares on a stream of labelled rows, and where in the file it goes wrong."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rulecover.applying.answers import Answers, Truth
from rulecover.applying.application import Application, Batch
from rulecover.arrays import Floats, Ints, Mask
from rulecover.assessing.confusion import Confusion
from rulecover.errors import InputError, plural, quoted
from rulecover.model.census import Census
from rulecover.model.model import Decisions, RuleModel
from rulecover.table.column import MISSING, Column

EXAMPLES_PER_RULE = 3


class Tally:
    """If `alone`, it also counts what each rule covers without those above it, which is slower."""

    def __init__(self, application: Application, *, alone: bool = False) -> None:
        self.application, self.model, self.alone = application, application.model, alone
        self.census = Census(self.model)
        self.answers = Answers(self.model, application.source, self.census.classes)
        self.fired = np.zeros(len(self.model.with_default))
        """The rows that each rule took, with or without a class."""
        self.rows = self.unseen = 0.0
        self.wrong_lines: list[list[int]] = [[] for _ in self.fired]
        self.first_line_of: dict[str, int] = {}
        """Where each class that the model does not know first appears; 0 in a database."""

    def add(self, batch: Batch) -> Truth:
        """It returns the rows' answers, in which one with no class has a count of 0."""
        truth = self._add_everyone(batch.decisions, self.answers.read(batch.chunk), batch.unseen)
        table = replace(batch.table, counts=truth.counts)
        if self.alone:
            self.census.count(table, truth.classes)
        else:
            self.census.add(table, truth.classes, batch.decisions)
        self._note_lines(batch, truth.classes, truth.counts)
        return truth

    def add_groups(
        self,
        decisions: Decisions,
        truth: Truth,
        unseen: Mask,
        matches: Mask,
        columns: list[tuple[Column, Floats]],
    ) -> Truth:
        """The same for all of a table at once, as an engine has counted it."""
        classes, counts, _ = truth = self._add_everyone(decisions, truth, unseen)
        assert counts is not None
        self.census.add_cases(classes, decisions, counts)
        if self.alone:
            self.census.add_alone(matches, classes, counts)
        for column in columns:
            self.census.add_column(*column)
        self.first_line_of = dict.fromkeys(self.census.classes[len(self.model.classes) :], 0)
        return truth

    def _add_everyone(self, decisions: Decisions, truth: Truth, unseen: Mask) -> Truth:
        (cases, case_of_row), (classes, counts, importance) = decisions, truth
        by_case = np.bincount(case_of_row, counts, len(cases))
        for case in np.flatnonzero(by_case).tolist():
            self.fired[list(cases[case])] += by_case[case]
        self.rows += float(by_case.sum())
        self.unseen += float((unseen if counts is None else counts[unseen]).sum())
        if (labelled := classes != MISSING).all():
            return truth
        return Truth(classes * labelled, labelled * (1.0 if counts is None else counts), importance)

    def _note_lines(self, batch: Batch, truth: Ints, counts: Floats | None) -> None:
        lines, classes = batch.chunk.lines, self.census.classes
        wrong = self.model.predicted(batch.decisions) != truth
        wrong_rows = np.flatnonzero(wrong if counts is None else wrong & (counts > 0))
        for position, row in first_rows_per_rule(batch.decisions, wrong_rows):
            if len(self.wrong_lines[position]) < EXAMPLES_PER_RULE:
                self.wrong_lines[position].append(int(lines[row]))
        for code in range(len(self.model.classes), len(classes)):
            if classes[code] not in self.first_line_of and (truth == code).any():
                self.first_line_of[classes[code]] = int(lines[int(np.argmax(truth == code))])

    @cached_property
    def confusion(self) -> Confusion:
        """Once all rows are in."""
        return Confusion.of(self.census)

    @cached_property
    def recounted(self) -> RuleModel:
        """The model with the counts of these rows."""
        return self.census.counted(self.model)

    def require_rows(self) -> None:
        name = self.application.source.name
        if not self.rows:
            raise InputError(f"{name}: no data rows below the header")
        if not self.census.rows:
            raise InputError(f"{name}: no row has a {quoted(self.model.target)} to compare with")

    def notes(self) -> list[str]:
        return [*self.application.notes(), *self.skipped()]

    def skipped(self) -> list[str]:
        rows = self.answers.unlabelled
        return [f"skipped {plural(rows, 'row')} with no {quoted(self.model.target)}"] * bool(rows)


def first_rows_per_rule(decisions: Decisions, rows: Ints) -> list[tuple[int, int]]:
    """Pairs of a rule and a row, in the rows' order, among them the first few that each took."""
    ordered = rows[decisions.case_of_row[rows].argsort(kind="stable")]
    cases = decisions.case_of_row[ordered]
    is_early = np.ones(len(ordered), bool)
    is_early[EXAMPLES_PER_RULE:] = cases[EXAMPLES_PER_RULE:] != cases[:-EXAMPLES_PER_RULE]
    early = sorted(zip(ordered[is_early].tolist(), cases[is_early].tolist(), strict=True))
    return [(position, row) for row, case in early for position in decisions.cases[case]]
