"""One model on one set of held-out rows, whether they come as a fold or as a stream."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulecover.applying.answers import Truth
from rulecover.assessing.confusion import Confusion
from rulecover.assessing.importance import Importance
from rulecover.errors import InputError, quoted
from rulecover.model.census import Census
from rulecover.model.model import Decisions, RuleModel
from rulecover.model.odds import OddsModel
from rulecover.model.ranking import Ranking
from rulecover.table.column import Column
from rulecover.table.table import Table

MOST_GROUPS = 200
NO_GROUP = "(missing)"


class Result(NamedTuple):
    confusion: Confusion
    ranking: Ranking | None
    """Where there are two classes."""

    @classmethod
    def of(cls, census: Census, positive: str | None) -> "Result":
        return cls(Confusion.of(census), None if positive is None else census.ranking(positive))


@dataclass(frozen=True)
class Trial:
    algorithm: str
    gives_odds: bool
    size: tuple[int, int, int]
    """Rules, conditions and terms."""
    positive: str | None
    result: Result
    weighted: Result | None
    groups: dict[str, Result]
    importance: dict[str, float]


class Judge:
    def __init__(self, census: Census, positive: str | None) -> None:
        """`census` is kept up by the caller. `positive` is for a list of two classes."""
        self._census, model = census, census.model
        self._positive = model.positive if isinstance(model, OddsModel) else positive
        self._weighted = self._new_census()
        self._groups: dict[str, Census] = {}
        self.importance = Importance(census)

    def add(
        self, table: Table | None, decisions: Decisions, truth: Truth, groups: Column | None
    ) -> None:
        classes, counts, importance = truth
        if table is not None:
            self.importance.add(table, classes, counts)
        if importance is not None:
            self._weighted.add_cases(
                classes, decisions, importance * (1 if counts is None else counts)
            )
        for code in () if groups is None else np.unique(groups.cells).tolist():
            assert groups
            rows = np.flatnonzero(groups.cells == code)
            label = NO_GROUP if code < 0 else groups.labels[code]
            if label not in self._groups:
                self._groups[label] = self._new_census()
            if len(self._groups) > MOST_GROUPS:
                raise InputError(
                    f"--by: {quoted(groups.name)} has more than {MOST_GROUPS} values, the limit"
                )
            part = Decisions(decisions.cases, decisions.case_of_row[rows])
            self._groups[label].add_cases(
                classes[rows], part, None if counts is None else counts[rows]
            )

    def verdict(self) -> Trial:
        model, positive = self._census.model, self._positive
        return Trial(
            model.algorithm or "hand-written",
            isinstance(model, OddsModel),
            (len(model.rules), model.condition_count, model.terms),
            positive,
            Result.of(self._census, positive),
            Result.of(self._weighted, positive) if self._weighted.rows else None,
            {label: Result.of(c, positive) for label, c in self._groups.items() if c.rows},
            self.importance.losses(),
        )

    def _new_census(self) -> Census:
        census = Census(self._census.model)
        census.classes = self._census.classes  # New classes may yet be added.
        return census


def rarer_class(model: RuleModel) -> str | None:
    """Of a model's two classes: by its counts, or else the one that its rules describe."""
    if len(model.classes) != 2:
        return None
    if model.reference and model.reference.recalls:
        rows = Counter({label: pair[1] for label, pair in model.reference.recalls.items()})
        return min(reversed(model.classes), key=rows.__getitem__)
    return next(label for label in model.classes if label != model.default.label)
