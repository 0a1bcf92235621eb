"""Prepare a dataset for learning under some options, and learn models from it."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any, Self

import numpy as np

from rulecover.datasets.dataset import Dataset, SampleDesign
from rulecover.datasets.folds import Folds, Grouping
from rulecover.datasets.in_memory import InMemoryDataset
from rulecover.datasets.leaks import leak_notes
from rulecover.datasets.model_reader import ModelReader
from rulecover.datasets.roles import Roles, choose_target, median_split, training_data
from rulecover.datasets.training import TrainingData
from rulecover.datasets.user_conditions import fit_kept_rules
from rulecover.errors import InputError, option, plural, quoted
from rulecover.learning.algorithms import fit, with_only_features, with_positive_class
from rulecover.learning.decision_threshold import Optimism, threshold_notes, with_cutoff
from rulecover.learning.observer import Observer
from rulecover.learning.screening import constraint_notes
from rulecover.learning.settings import ALGORITHM_BY_KIND, BINARY, NUMERIC, Settings
from rulecover.learning.windowing import Round, learn_by_windowing
from rulecover.model.conditions import Comparison, Condition
from rulecover.model.counts import CountTable
from rulecover.model.model import RuleModel
from rulecover.model.storage.format_words import format_words
from rulecover.model.words import word
from rulecover.reading.columns.conforming import REMEMBERED_NEW_VALUES
from rulecover.reading.options import ReadOptions, missing_markers_of
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat, fold
from rulecover.table.formats.numbers import format_number
from rulecover.table.table import Table
lazy from rulecover.learning.numeric.context import target_fences

INNER_FOLDS = 3


class LearningTask:
    """A table and the options to learn from it. It is read once, for any number of models."""

    def __init__(
        self,
        dataset: Dataset,
        roles: Roles,
        settings: Settings,
        keep: RuleModel | None = None,
        grouping: Grouping | None = None,
    ) -> None:
        self.grouping = grouping or Grouping()
        if keep:
            roles = replace(
                roles, target=keep.target.name if roles.target is None else roles.target
            )
            settings = _like(keep, settings)
        self.settings, self._roles, self._keep = settings, roles, keep
        if settings.algorithm == "segments" or (keep and keep.is_numeric):
            roles = replace(roles, regression=True)
        self._design = SampleDesign(roles, settings.sample_size, keep.tested if keep else ())
        dataset, table = dataset.for_learning(self._design)
        self.notes = list(table.notes)
        self.data = training_data(table, roles, self.notes)
        self._all_rows = dataset if self.data.is_sample else None
        """Where the other rows are, if `data` is only a sample of them."""
        if self.data.numbers:
            _refuse_options_of_classes(settings, self.data.numbers)
            # Another sample, or a part of these rows, must not be read as classes.
            self._design = replace(self._design, roles=replace(roles, regression=True))
        if keep:
            self.settings = replace(settings, kept=fit_kept_rules(keep, self.data, self.notes))
        self._condition = choose_target(table, roles)[1]
        self._reading = ReadOptions.among(table.read_with)
        if self.grouping.column is not None:
            self._set_aside(self.grouping.column)

    @classmethod
    def among(cls, dataset: Dataset, options: Mapping[str, Any], keep: RuleModel | None) -> Self:
        """Return the task that some keywords describe."""
        return cls(
            dataset, Roles.among(options), Settings.among(options), keep, Grouping.among(options)
        )

    def _set_aside(self, name: str) -> None:
        """Stop using a column that says which rows belong together as a feature."""
        name = self.data.table.names.require(name)
        if name in self.data.features and name not in self._roles.use:
            self.notes.append(f"learned without {quoted(name)}; {option('use')} keeps it")
            features = tuple(own for own in self.data.features if own != name)
            self.data = replace(self.data, features=features)

    def folds(self, data: TrainingData, most: int) -> Folds | None:
        """Deal rows to so many folds, or fewer if need be. None means that they are too few."""
        for count in range(most, 1, -1):
            try:
                return self.grouping.deal(data, count)
            except InputError:
                if count == 2 and self.grouping.column:
                    raise
        return None

    def with_data(self, data: TrainingData) -> Self:
        """Return the same task for other rows, such as a fold's. It can be sent to a worker."""
        task = copy(self)
        task.data, task._all_rows = data, None
        return task

    def sample_size(self, settings: Settings | None = None) -> int | None:
        """Return about how many rows are searched, or None if all are."""
        if self.data.is_sample:
            return int(float(f"{self.data.size:.2g}"))
        return (settings or self.settings).sample_size(self.data.size, len(self.data.table.columns))

    def learn_each(self, variants: Sequence[Settings]) -> Iterator[RuleModel]:
        """Learn a model with each of some settings."""
        cache: Any = {} if len(variants) > 1 else None
        return (self.learn(None, replace(settings, cache=cache)) for settings in variants)

    def learn(
        self, observer: Observer | None = None, settings: Settings | None = None
    ) -> RuleModel:
        settings = settings or self.settings
        if self._all_rows or (not self.data.is_sample and self.sample_size(settings)):
            return self.learn_from_sample(observer, settings).model
        return self._finished(fit(self.data, settings, observer or Observer()), self.data, settings)

    def learn_from_sample(
        self, observer: Observer | None = None, settings: Settings | None = None
    ) -> Round:
        settings, dataset, design = settings or self.settings, self._all_rows, self._design
        if dataset is None:
            dataset, size = (
                InMemoryDataset(self._table_in_use(settings)),
                self.sample_size(settings),
            )
            target = self._roles.target or self.data.target.name
            design = SampleDesign(
                replace(design.roles, target=target, ignore=(), use=()), lambda *_: size
            )
        best = self._learn_by_windowing(dataset, design, settings, observer or Observer())
        return best._replace(model=self._finished(best.model, best.sample, settings))

    def _finished(self, model: RuleModel, data: TrainingData, settings: Settings) -> RuleModel:
        return self._with_provenance(self.with_threshold(model, data, settings), settings)

    def with_threshold(
        self, model: RuleModel, data: TrainingData, settings: Settings | None = None
    ) -> RuleModel:
        """Set the threshold that the options ask for. A floor is met by way of inner folds."""
        settings = settings or self.settings
        has_floor = settings.min_recall is not None or settings.min_precision is not None
        if has_floor and model.rules and (folds := self.folds(data, INNER_FOLDS)):
            rankings = []
            for number in range(folds.size):
                parts = folds.split(with_positive_class(data, settings), number)
                inner = fit(parts[0], settings, Observer())
                counts = (part.count(inner) for part in parts)
                rankings.append([(c.weighted() or c).ranking(str(model.positive)) for c in counts])
            return with_cutoff(model, settings.cutoff, Optimism.of(rankings))
        return with_cutoff(model, settings.cutoff)

    def _table_in_use(self, settings: Settings) -> Table:
        data = self.data
        target = self._condition.feature.column if self._condition else data.target.name
        named = filter(None, [*self._roles.amounts.values(), self.grouping.column])
        kept = (name for rule in settings.kept for name in rule.columns)
        return data.table.only(
            dict.fromkeys([*data.features, *kept, target, *map(data.table.names.require, named)])
        )

    def _learn_by_windowing(
        self,
        dataset: Dataset,
        design: SampleDesign,
        settings: Settings,
        observer: Observer,
    ) -> Round:
        data = self.data

        def sample(models: Sequence[RuleModel]) -> TrainingData:
            if data.is_sample and not models:
                return data
            table = dataset.sample(design, [self._with_provenance(m, settings) for m in models])
            drawn = training_data(table, design.roles, [])
            return replace(drawn, features=data.features, rarer=data.rarer)

        def count(model: RuleModel) -> CountTable:
            if not data.is_sample:  # Then the labels of the whole table are known.
                whole = with_only_features(data, settings.kept).table
                model = replace(model, formats={c.name: c.format for c in whole.columns})
            scan = dataset.count(self._with_provenance(model, settings), alone=True)
            notes = [
                *scan.reader.source.notes,
                *(scan.reader.target.notes() if scan.reader.target else ()),
            ]
            self.notes += [note for note in notes if note not in self.notes]
            scan.counts.relabel(_with_unseen_labels(scan.reader))
            return scan.counts

        return learn_by_windowing(sample, count, settings, observer)

    def _with_provenance(self, model: RuleModel, settings: Settings) -> RuleModel:
        """Add the options and formats that it takes to count the model, and to learn it again."""
        options = self._reading.remembered() | self._roles.remembered() | settings.remembered()
        options |= self.grouping.remembered()
        if model.algorithm == "prism":  # The table was too small for a sample.
            options.pop("sample", None)
        if settings.kept:  # The rules are in the model itself.
            options["keep"] = len(settings.kept)
        table, formats, target = self.data.table, dict(model.formats), model.target
        for name in self._roles.amounts.values():
            if format_words((column := table[table.names.require(name)]).format):
                formats[column.name] = column.format  # Such as 1.250 for a thousand and more.
        if self._condition:
            column = table[self._condition.feature.column].without_unused_labels()
            formats[column.name] = column.format
            markers = missing_markers_of(target.name, self._reading.missing)
            format = replace(target.format, missing_markers=markers)
            target = replace(target, format=format, condition=self._condition)
        return replace(model, target=target, formats=formats, settings=options)

    def notes_on(self, model: RuleModel) -> list[str]:
        """Return what the user should know about the table and about a model learned from it."""
        notes = list(self.notes)
        if size := self.sample_size():
            notes.append(
                f"searched a sample of about {size:,} rows, and counted the rules on all of them; "
                f"{option('sample')} sets its size"
            )
        notes += leak_notes(self.data, list(model.tested)[:20])
        notes += _outlier_notes(self.data)
        if model.algorithm == "risk" and self.settings.algorithms()[0] not in BINARY:
            notes.append(
                f"{quoted(str(model.positive))} cannot be cleanly separated, so this is a risk "
                f"list; {option('algorithm', 'compact')} gives a list of classes"
            )
        notes += constraint_notes(self.data, self.settings, model)
        notes += (
            threshold_notes(model, self.settings.cutoff, is_learned=True) if model.rules else []
        )
        old, new = self._keep and self._keep.default.label, model.default.label
        if old and model.kind == "list" and old.lower() != new.lower():
            notes.append(
                f"the default is now {word(new)}, not {word(old)} as in {option('keep')}; "
                "`rulecover recount` keeps it"
            )
        if date := next((c for c in model.conditions if _tests_raw_date(c)), None):
            notes.append(
                f"{date} tests a raw date, so all future rows will fall on one side of it; "
                f"{option('ignore', date.attribute)} leaves the column out"
            )
        return notes if model.rules else [*notes, self._why_no_rules(model)]

    def _why_no_rules(self, model: RuleModel) -> str:
        rows = self.data.by_class(self.data.counts)
        if np.ptp(self.data.truth) == 0:
            noun = "value" if model.is_numeric else "class"
            return f"every row has the same {noun}, so no rule is needed"
        if not self.data.features:
            return "no rule beats the default: there is no column to learn from"
        advice = "other columns or more rows"
        if model.kind != "list":
            return f"no rule stands out from what noise would give; try {advice}"
        if not self.settings.balance and rows.min() < rows.max() / 2:
            ranking = option("algorithm", "risk") if len(rows) == 2 else option("positive")
            advice = f"{ranking} or {option('balance', True)}, as a class is rare"
        elif model.algorithm == "threshold":
            advice = f"a lower {option('threshold')}"
        return f"no rule beats the default, {model.default}; try {advice}"


def saved_options(model: RuleModel) -> tuple[dict[str, Any], RuleModel | None]:
    """Return the options that a model was learned with, and the rules that were kept."""
    if model.algorithm is None:
        raise InputError(
            f"{option('relearn', True)} needs a learned model; this one has no 'algorithm' line"
        )
    options: dict[str, Any] = {k.replace("-", "_"): v for k, v in model.settings.items()}
    if not isinstance(count := options.pop("keep", 0), int):
        raise InputError("the model's 'option keep' must be a number of rules")
    keep = replace(model, rules=model.rules[:count]) if count else None
    options |= {"regression": True} if model.is_numeric else {}
    return {**options, "algorithm": model.algorithm, "target": model.target.name}, keep


def _like(keep: RuleModel, settings: Settings) -> Settings:
    """Choose the algorithm and positive class of kept rules that name no classes of their own."""
    if (algorithm := ALGORITHM_BY_KIND.get(keep.kind)) is None:
        return settings
    if settings.algorithm not in ("auto", algorithm, *BINARY * ("probability" in keep.outputs)):
        raise InputError(
            f"{option('keep')}: the rules of {'' if keep.kind == 'segments' else 'a '}{keep.kind} "
            f"do not suit {option('algorithm', settings.algorithm)}"
        )
    algorithm = algorithm if settings.algorithm == "auto" else settings.algorithm
    scale = keep.aggregation.json_fields(keep.with_default).get("scale")
    if isinstance(scale, dict) and algorithm == "scorecard":
        settings = replace(settings, **(scale | settings.given()))
    return replace(
        settings,
        algorithm=algorithm,
        positive=keep.positive if settings.positive is None else settings.positive,
    )


def _refuse_options_of_classes(settings: Settings, target: Column) -> None:
    unfit = [
        option(name) for name in settings.given() if name not in settings.options_for("segments")
    ]
    if settings.algorithm not in ("auto", *NUMERIC):
        unfit.insert(0, option("algorithm", settings.algorithm))
    if unfit:
        raise InputError(
            f"{unfit[0]} needs classes, and the target {quoted(target.name)} is a quantity; split "
            f"it at its median with {option('target', str(median_split(target)))}, or give it to "
            f"{option('nominal')} if its values are classes"
        )


def _outlier_notes(data: TrainingData) -> list[str]:
    if not data.numbers:
        return []
    low, high = target_fences(data)
    if not (rows := int(((data.truth < low) | (data.truth > high)).sum())):
        return []
    return [
        f"{quoted(data.target.name)} is far outside {format_number(low)} to {format_number(high)} "
        f"in {plural(rows, 'row')}; the rules were fitted as if it were at the nearer end"
    ]


def _with_unseen_labels(reader: ModelReader) -> RuleModel:
    """Teach a model the labels that its sample lacked, if they are few."""
    formats = dict(reader.model.formats)
    for column in reader.complete_label_columns:
        format = formats[column.name]
        assert isinstance(format, LabelFormat)
        known = {fold(label) for label in format.labels} if column.new_values else set()
        new = [label for label in column.new_values if fold(label) not in known]
        if new and len(column.new_values) < REMEMBERED_NEW_VALUES and not format.ordered:
            formats[column.name] = replace(format, labels=(*format.labels, *sorted(new)))
    return replace(reader.model, formats=formats)


def _tests_raw_date(condition: Condition) -> bool:
    return isinstance(condition, Comparison) and isinstance(condition.value, datetime)
