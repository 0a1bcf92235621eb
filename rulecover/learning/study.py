"""A table, read once and made ready for learning under some options."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from rulecover.errors import InputError, quoted
from rulecover.learning.observer import Observer
from rulecover.learning.odds.cutoff import notes_on_flags
from rulecover.learning.preparing.fitting import fit_kept_rules
from rulecover.learning.preparing.leaks import leak_notes
from rulecover.learning.preparing.roles import choose_target, prepare
from rulecover.learning.settings import ODDS, Roles, Settings
from rulecover.learning.windowing import learn_from, sample_size
from rulecover.model.conditions import Comparison
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel
from rulecover.model.storage.spellings import format_words
from rulecover.model.words import word
from rulecover.options import refuse_unknown
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions, missing_markers_of
from rulecover.table.column import Column
from rulecover.table.table import Table


class Study:
    def __init__(self, data: Data, kept: RuleModel | None, options: Mapping[str, Any]) -> None:
        refuse_unknown(options, ReadOptions, Roles, Settings)
        self.settings, roles = Settings.among(options), Roles.among(options)
        if kept and roles.target is None:
            roles = replace(roles, target=kept.target)
        if isinstance(kept, OddsModel) and self.settings.algorithm == "auto":
            algorithm = "risk" if kept.is_ordered else "scorecard"
            self.settings = replace(self.settings, algorithm=algorithm)
        if isinstance(kept, OddsModel) and self.settings.algorithm not in ODDS:
            raise InputError(
                f"--keep: a {kept.kind} names no classes for -a {self.settings.algorithm}"
            )
        if isinstance(kept, OddsModel) and self.settings.positive is None:
            self.settings = replace(self.settings, positive=kept.positive)
        self._roles = roles
        table = self._load(data, ReadOptions.among(options), kept.tested if kept else ())
        self.notes = list(table.notes)
        self.examples = prepare(table, roles, self.notes)
        if kept:
            rules = fit_kept_rules(kept, self.examples, self.notes)
            self.settings = replace(self.settings, kept=rules)
        self._kept, self._question = kept, choose_target(table, roles)[1]
        self._reading = ReadOptions.among(table.read_with)

    def set_aside(self, name: str) -> Column:
        """A column that says which rows belong together, and so is no feature."""
        column = self.examples.table[self.examples.table.names.require(name)]
        if column.name in self.examples.features and column.name not in self._roles.use:
            self.notes.append(f"learned without {quoted(column.name)}; --use keeps it")
            features = tuple(own for own in self.examples.features if own != column.name)
            self.examples = replace(self.examples, features=features)
        return column

    def learn(self, observer: Observer, settings: Settings | None = None) -> RuleModel:
        return self._finished(self._learn(settings or self.settings, observer), settings)

    def _load(self, data: Data, reading: ReadOptions, needed: Collection[str]) -> Table:
        return load_table(data, reading, self._roles.ignore, needed)

    def _learn(self, settings: Settings, observer: Observer) -> RuleModel:
        return learn_from(self.examples, settings, observer)

    def _finished(self, model: RuleModel, settings: Settings | None = None) -> RuleModel:
        """The model remembers all that it takes to learn it again."""
        settings = settings or self.settings
        remembered = self._reading.remembered() | self._roles.remembered() | settings.remembered()
        if model.algorithm == "prism":  # The table was too small for a sample.
            remembered.pop("sample", None)
        if settings.kept:  # The rules are in the model itself.
            remembered["keep"] = len(settings.kept)
        formats = dict(model.formats)
        table = self.examples.table
        for name in filter(None, (self._roles.weight, self._roles.count)):
            if format_words((amounts := table[table.names.require(name)]).format):
                formats[amounts.name] = amounts.format  # Such as 1.250 for a thousand and more.
        if self._question:
            asked = table[self._question.feature.column].without_unused_labels()
            gaps = missing_markers_of(model.target, self._reading.missing)
            formats |= {
                asked.name: asked.format,
                model.target: replace(formats[model.target], missing_markers=gaps),
            }
        return replace(model, formats=formats, settings=remembered, question=self._question)

    def sample_rows(self) -> int | None:
        table = self.examples.table
        return (
            sample_size(self.examples, self.settings)
            if table.stands_for is None
            else int(float(f"{table.size:.2g}"))
        )

    def notes_on(self, model: RuleModel) -> list[str]:
        notes = list(self.notes)
        if size := self.sample_rows():
            notes.append(
                f"searched a sample of about {size:,} rows, and counted the rules on all of them; "
                "--sample sets its size"
            )
        notes += leak_notes(self.examples, list(model.tested)[:20])
        if isinstance(model, OddsModel):
            if self.settings.algorithms()[0] not in ODDS:
                notes.append(
                    f"{quoted(model.positive)} cannot be cleanly separated, so this is a risk "
                    "list; -a compact gives a list of classes"
                )
            notes += notes_on_flags(model, self.settings.cutoff) if model.rules else []
        elif self._kept and self._kept.default.label.lower() != model.default.label.lower():
            notes.append(
                f"the default is now {word(model.default.label)}, not "
                f"{word(self._kept.default.label)} as in --keep; `rulecover recount` keeps it"
            )
        dates = [
            c
            for c in model.conditions
            if isinstance(c, Comparison) and isinstance(c.value, datetime)
        ]
        if dates:
            notes.append(
                f"{dates[0]} tests a raw date, so all future rows will fall on one side of it; "
                f"--ignore {word(dates[0].attribute)} leaves the column out"
            )
        return notes if model.rules else [*notes, self._advice(model)]

    def _advice(self, model: RuleModel) -> str:
        rows = self.examples.by_class(self.examples.table.counts)
        if (rows > 0).sum() == 1:
            return "every row has the same class, so no rule is needed"
        if not self.examples.features:
            return "no rule beats the default: there is no column to learn from"
        advice = "other columns or more rows"
        if isinstance(model, OddsModel):
            return f"no rule stands out from what noise would give; try {advice}"
        if not self.settings.balance and rows.min() < rows.max() / 2:
            ranking = "-a risk" if len(rows) == 2 else "--positive CLASS"
            advice = f"{ranking} or --balance, as a class is rare"
        elif model.algorithm == "threshold":
            advice = "a lower --threshold"
        return f"no rule beats the default, {model.default}; try {advice}"


def recalled(model: RuleModel) -> tuple[dict[str, Any], RuleModel | None]:
    """The options that learned a model, and the rules that were kept."""
    if model.algorithm is None:
        raise InputError("--relearn needs a learned model; this one has no 'algorithm' line")
    options: dict[str, Any] = {k.replace("-", "_"): v for k, v in model.settings.items()}
    if not isinstance(count := options.pop("keep", 0), int):
        raise InputError("the model's 'option keep' must be a number of rules")
    kept = replace(model, rules=model.rules[:count]) if count else None
    return {**options, "algorithm": model.algorithm, "target": model.target}, kept
