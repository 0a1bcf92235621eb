"""A study of a table that may be too large to hold."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rulecover.learning.algorithms import as_a_model_knows_them
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.preparing.roles import prepare
from rulecover.learning.settings import Settings
from rulecover.learning.study import Study
from rulecover.learning.windowing import learn_in_windows
from rulecover.model.census import Census
from rulecover.model.model import RuleModel
from rulecover.populations.holding import reopenable, whole_or_sample
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions
from rulecover.table.table import Table


@contextmanager
def open_study(data: Data, kept: RuleModel | None, options: Mapping[str, Any]) -> Iterator[Study]:
    with reopenable(data, ReadOptions.among(options)) as rows:
        yield _AnySize(rows, kept, options)


class _AnySize(Study):
    """If its examples are a sample, it is also their `Population`."""

    def _load(self, data: Data, reading: ReadOptions, needed: Collection[str]) -> Table:
        table, self._outside = whole_or_sample(data, reading, self._roles, self.settings, needed)
        return table

    def _learn(self, settings: Settings, observer: Observer) -> RuleModel:
        if self._outside is None:
            return super()._learn(settings, observer)
        model = learn_in_windows(self, settings, observer)
        self.notes += [note for note in self._outside.notes if note not in self.notes]
        return model

    def sample(self, models: Sequence[RuleModel]) -> Examples:
        assert self._outside
        examples = self.examples
        if models:
            table = self._outside.sample([self._finished(model) for model in models])
            examples = replace(prepare(table, self._roles, []), features=examples.features)
        return as_a_model_knows_them(examples, self.settings.kept)

    def census(self, model: RuleModel) -> Census:
        assert self._outside
        return self._outside.census(self._finished(model))
