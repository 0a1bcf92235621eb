"""Count a model on labelled rows. Every count that is saved, shown or checked comes from here."""

from collections import defaultdict
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rulecover.arrays import Floats, Ints, Mask
from rulecover.model.matching import first_and_alone
from rulecover.model.model import Decisions, Fired, Reference, RuleModel
from rulecover.model.odds import OddsModel, Scorecard
from rulecover.model.ranking import Ranking
from rulecover.model.rule import Counts, round_count
from rulecover.model.rulelist import RuleList
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table

M = TypeVar("M", bound=RuleModel)


class Census:
    """Running totals of real rows, by the rules that they fire and by their true class."""

    def __init__(self, model: RuleModel) -> None:
        self.model = model
        self.classes = list(model.classes)
        """The model's, and then any new ones."""
        self.rows: dict[Fired, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self.gaps: dict[str, float] = dict.fromkeys(model.tested, 0)
        self.unseen: dict[str, float] = {}
        self._label_rows: dict[str, Floats] = {}
        self._alone: Floats | None = None

    def count(self, table: Table, truth: Ints) -> Decisions:
        """Decide the rows and add them, with what each rule of a list covers alone."""
        if type(model := self.model) is RuleList:
            code_of = {label: code for code, label in enumerate(self.classes)}
            own = np.array([code_of[rule.label] for rule in model.rules])
            first, alone = first_and_alone(model.rules, table, own, truth)
            self._alone = alone if self._alone is None else self._alone + alone
            decisions = Decisions(model.cases, first)
        else:
            decisions = model.decide(table)
        self.add(table, truth, decisions)
        return decisions

    def add(self, table: Table, truth: Ints, decisions: Decisions) -> None:
        self.add_cases(truth, decisions, table.counts)
        for name in self.model.tested:
            self.add_column(table[name], table.counts)

    def add_column(self, column: Column, counts: Floats | None) -> None:
        name, format, gaps = column.name, self.model.tested[column.name], column.is_missing()
        self.gaps[name] += np.count_nonzero(gaps) if counts is None else counts[gaps].sum()
        if isinstance(format, LabelFormat) and format.complete:
            rows = column.label_counts(counts)
            known = self._label_rows.setdefault(name, np.zeros(len(format.labels)))
            known += rows[: len(known)]
            self.unseen[name] = self.unseen.get(name, 0) + rows[len(known) :].sum()

    def add_alone(self, matches: Mask, truth: Ints, counts: Floats) -> None:
        """From all the rules that each group of rows matches."""
        if type(self.model) is RuleList:
            own = np.array([self.classes.index(rule.label) for rule in self.model.rules], int)
            self._alone = np.column_stack(
                [counts @ matches, counts @ (matches & (truth[:, None] == own))]
            )

    def add_cases(self, truth: Ints, decisions: Decisions, counts: Floats | None) -> None:
        width = len(self.classes)
        keys = decisions.case_of_row.astype(np.int64) * width + truth
        if len(decisions.cases) * width <= len(keys):
            totals = np.bincount(keys, counts)
            found = np.arange(len(totals))
        else:
            found, which = np.unique(keys, return_inverse=True)
            totals = np.bincount(which, counts)
        for key, rows in zip(found.tolist(), totals.tolist(), strict=True):
            if rows:
                self.rows[decisions.cases[key // width]][key % width] += rows

    def by_rule(self) -> list[dict[int, float]]:
        """For each rule and the default, its rows of each class."""
        totals: list[dict[int, float]] = [defaultdict(float) for _ in self.model.with_default]
        for fired, by_class in self.rows.items():
            for code, rows in by_class.items():
                for position in fired:
                    totals[position][code] += rows
        return totals

    def confusion(self, model: RuleModel | None = None) -> Floats:
        """The rows of each true class (a row) given each predicted class (a column)."""
        code_of = {label: code for code, label in enumerate(self.classes)}
        matrix = np.zeros((len(code_of), len(code_of)))
        for fired, by_class in self.rows.items():
            predicted = code_of[(model or self.model).label(fired)]
            for actual, rows in by_class.items():
                matrix[actual, predicted] += rows
        return matrix

    def counted(self, model: M) -> M:
        """The model with these counts. It may differ from the one counted in its conclusions."""
        alone = [] if self._alone is None else self._alone.tolist()
        rules = []
        for position, (rule, by_code) in enumerate(
            zip(model.with_default, self.by_rule(), strict=True)
        ):
            by_class = {self.classes[code]: round_count(by_code[code]) for code in sorted(by_code)}
            own = alone[position] if position < len(alone) else None
            covered, correct = round_count(sum(by_class.values())), by_class.pop(rule.label, 0)
            counts = Counts(
                covered,
                correct,
                tuple(by_class.items()),
                own and (round_count(own[0]), round_count(own[1])),
            )
            rules.append(rule._replace(counts=counts))
        target = model.formats[model.target]
        assert isinstance(target, LabelFormat)
        labels = (*target.labels, *self.classes[len(model.classes) :])
        formats = {**model.formats, model.target: replace(target, labels=labels)}
        model = model.with_rules(rules)
        model = replace(model, formats=formats, reference=self._reference(model), sealed=True)
        return model.flagging(model.flag_above) if isinstance(model, OddsModel) else model

    def ranking(self, positive: str) -> Ranking:
        code = self.classes.index(positive)
        return Ranking.of(
            (self.model.chance_of(positive, fired), by_class.get(code, 0), sum(by_class.values()))
            for fired, by_class in self.rows.items()
        )

    def _scores(self, card: Scorecard) -> dict[int, tuple[float, float]]:
        totals: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        code = self.classes.index(card.positive)
        for fired, by_class in self.rows.items():
            totals[card.score(fired)] += by_class.get(code, 0), sum(by_class.values())
        return {score: (round_count(a), round_count(b)) for score, (a, b) in sorted(totals.items())}

    def _reference(self, model: RuleModel) -> Reference:
        matrix = self.confusion(model)
        recalls = zip(self.classes, matrix.diagonal(), matrix.sum(axis=1), strict=True)
        # Good and Turing: fresh rows hold about as many unseen labels as these held lone ones.
        lone = {name: rows[rows <= 1].sum() for name, rows in self._label_rows.items()}
        return Reference(
            round_count(matrix.trace()),
            round_count(matrix.sum()),
            {
                label: (round_count(right), round_count(rows))
                for label, right, rows in recalls
                if rows
            },
            {name: round_count(rows) for name, rows in self.gaps.items()},
            {name: round_count(rows + self.unseen[name]) for name, rows in lone.items()},
            scores=self._scores(model) if isinstance(model, Scorecard) else {},
        )
