"""Implement a dataset for a table that is held in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rulecover.arrays import Ints, distinct, product_of
from rulecover.datasets.dataset import ColumnProfile, Dataset, Profile, SampleDesign
from rulecover.datasets.roles import Roles, holds_classes
from rulecover.datasets.sampling import allocate, class_strata, row_hashes, sample_in_memory
from rulecover.model.model import RuleModel
from rulecover.reading.options import ReadOptions
from rulecover.table.table import Table


class InMemoryDataset(Dataset):
    def __init__(self, table: Table, reading: ReadOptions | None = None) -> None:
        super().__init__(table, reading or ReadOptions())
        self.table = table

    def for_learning(self, design: SampleDesign) -> tuple[Dataset, Table]:
        return self, self.load()

    def sample(self, design: SampleDesign, models: Sequence[RuleModel] = ()) -> Table:
        table, by_class = self.table, class_strata(self.table, design.roles)
        strata = np.zeros(table.size, np.intp)
        if by_class.column is not None and holds_classes(table[by_class.column]):
            strata += table[by_class.column].as_nominal().cells + 1
        for model in (*by_class.models, *models):
            strata = strata * len(model.classes) + model.predicted_codes(model.fire(table))
            strata = distinct(strata, int(strata.max()) + 1)[1]
        strata = distinct(strata, int(strata.max()) + 1)[1]
        columns = (table[table.names.require(name)] for name in design.roles.amounts.values())
        amounts = product_of(table.counts, *(column.cells.astype(float) for column in columns))
        quotas = allocate(
            np.bincount(strata), design.size(table.size, len(table.columns)) or table.size
        )
        rows, weights = sample_in_memory(self._hashes, strata, amounts, quotas)
        return replace(table.take(rows), sampling_weights=weights)

    def profile(self, table: Table, roles: Roles) -> Profile:
        return Profile(table.size, [ColumnProfile.of(c, table.counts) for c in table.columns])

    @cached_property
    def _hashes(self) -> Ints:
        table = self.table
        counts = [] if table.counts is None else [table.counts]
        return row_hashes([*(c.cells for c in table.columns if c.varies), *counts], table.size)
