"""What a model loses without each column's conditions: AUC if it gives odds, else accuracy."""

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.model.census import Census
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel
from rulecover.table.table import Table

ENOUGH_ROWS = 30_000
LONGEST_MODEL = 2000
"""In terms. Each column costs a pass over the rules, and nobody reads such a list by column."""


class Importance:
    def __init__(self, like: Census) -> None:
        model = like.model
        names = list(model.tested) if model.terms <= LONGEST_MODEL else []
        self._valid_unicode = Census(model)
        self._without = {name: Census(_without(model, name)) for name in names}
        self._seen = 0
        for census in (self._valid_unicode, *self._without.values()):
            census.classes = like.classes

    def add(self, table: Table, truth: Ints, counts: Floats | None) -> None:
        """Of a long table, every so-manyth row stands for those between."""
        self._seen += table.size
        rows = np.arange(0, table.size, step := 1 + self._seen // ENOUGH_ROWS)
        part = table.only(self._valid_unicode.model.tested).take(rows)
        weights = np.full(len(rows), step) * (1 if counts is None else counts[rows])
        for census in (self._valid_unicode, *self._without.values()) if self._without else ():
            census.add_cases(truth[rows], census.model.decide(part), weights)

    def losses(self) -> dict[str, float]:
        if not self._valid_unicode.rows:
            return {}
        whole = _measure(self._valid_unicode)
        return {name: whole - _measure(census) for name, census in self._without.items()}


def _without(model: RuleModel, column: str) -> RuleModel:
    """A rule that is left with no condition goes."""
    shorter = (
        rule._replace(conditions=tuple(c for c in rule.conditions if c.feature.column != column))
        for rule in model.rules
    )
    return model.with_rules([*(rule for rule in shorter if rule.conditions), model.default])


def _measure(census: Census) -> float:
    if isinstance(census.model, OddsModel):
        ranking = census.ranking(census.model.positive)
        return ranking.auc if ranking.has_both else 0.5
    matrix = census.confusion()
    return float(matrix.trace() / matrix.sum())
