"""A table that stays where it is."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from rulecover.applying.application import Application
from rulecover.assessing.counting import tally_of
from rulecover.errors import UnsafeInSql
from rulecover.learning.preparing.roles import choose_target
from rulecover.learning.settings import Roles, Settings
from rulecover.model.census import Census
from rulecover.model.model import NO, YES, RuleModel
from rulecover.model.rule import Rule
from rulecover.model.rulelist import RuleList
from rulecover.populations.drawing import MOST_STRATA, Drawer, Key, Strata
from rulecover.populations.from_stream import StreamDrawer
from rulecover.reading.columns.conforming import REMEMBERED_NEW_VALUES
from rulecover.reading.loading import load_table, refuse_too_large
from rulecover.reading.locating import Data
from rulecover.reading.opening import open_source
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import BufferedRows, RowProvider
from rulecover.table.formats.labels import LabelFormat, fold
from rulecover.table.table import Table

HEAD_ROWS = 5000


class Outside:
    def __init__(
        self,
        data: Data,
        reading: ReadOptions,
        roles: Roles,
        settings: Settings,
        needed: Collection[str],
    ) -> None:
        self.data, self._reading, self._roles, self._needed = data, reading, roles, needed
        self.notes: list[str] = []
        self._drawer: Drawer = StreamDrawer(data, reading)
        self._head = self._in_order = data
        if isinstance(data, RowProvider):
            from rulecover.datasets.relation import Relation
            from rulecover.populations.from_database import DatabaseDrawer

            assert isinstance(data, Relation)
            head_rows = 1 if roles.target in (None, *data.kinds) else HEAD_ROWS
            self._drawer, self._head = DatabaseDrawer(data, reading), data.head(head_rows)
            self._in_order = data.in_order()
        self._strata, self._sizes = self._sized(self._by_class())
        self.rows = sum(self._sizes.values())
        self.size = settings.sample_size(self.rows, self._width) or 0
        """Of a sample; 0 if there is no call for one."""

    def whole(self) -> Table:
        with open_source(self.data, self._reading) as source:
            refuse_too_large(source, self.rows)
        return load_table(self._in_order, self._reading, self._roles.ignore, self._needed)

    def sample(self, models: Sequence[RuleModel] = ()) -> Table:
        strata, sizes = self._strata, self._sizes
        if models:
            strata, sizes = self._sized(Strata(strata.column, (*strata.models, *models)))
        drawn, rows, stands_for = self._drawer.sample(strata, sizes, self.size)
        table = load_table(drawn, self._reading, self._roles.ignore, self._needed).take(rows)
        counts = stands_for * (1 if table.counts is None else table.counts)
        return replace(table, counts=counts, stands_for=stands_for)

    def census(self, model: RuleModel) -> Census:
        """The model learns the labels that its sample lacked, if they are few."""
        with open_source(self.data, self._reading) as source:
            tally = tally_of(Application(model, source), alone=True)
        self.notes = [*source.notes, *tally.skipped()]
        formats = dict(model.formats)
        for reader in tally.application.judges:
            format = formats[reader.name]
            assert isinstance(format, LabelFormat)
            known = {fold(label) for label in format.labels}
            new = [label for label in reader.new_values if fold(label) not in known]
            if new and len(reader.new_values) < REMEMBERED_NEW_VALUES and not format.ordered:
                formats[reader.name] = replace(format, labels=(*format.labels, *sorted(new)))
        tally.census.model = replace(model, formats=formats)
        return tally.census

    def _sized(self, strata: Strata) -> tuple[Strata, dict[Key, int]]:
        try:
            sizes = self._drawer.sizes(strata)
        except UnsafeInSql:
            self._drawer = StreamDrawer(self.data, self._reading)
            sizes = self._drawer.sizes(strata)
        if len(sizes) <= MOST_STRATA:
            return strata, sizes
        return self._sized(Strata(strata.column if strata.models else None, strata.models[:-1]))

    def _by_class(self) -> Strata:
        """The first rows show which column is the target, and how to read a condition on it."""
        with open_source(self._head, self._reading) as source:
            chunks = list(source.chunks if source.origin else islice(source.chunks, 1))
        head = BufferedRows(
            source, [c.take(np.arange(min(HEAD_ROWS, len(c.lines)))) for c in chunks]
        )
        self._width = len(source.fields)
        is_column = self._roles.target is None or source.names.find(self._roles.target)
        ignored = list(source.position) if is_column else self._roles.ignore
        table = load_table(head, self._reading, ignored)
        name, question = choose_target(table, self._roles)
        if question is None:
            return Strata(name, ())
        formats = {name: table[name].format, "": LabelFormat((NO, YES))}
        return Strata(None, [RuleList("", (Rule((question,), YES),), Rule((), NO), formats)])
