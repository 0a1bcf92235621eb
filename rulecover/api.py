"""The Python API. The commands are thin layers over these functions."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from rulecover.applying.application import Application, options_for
from rulecover.errors import InputError
from rulecover.learning.algorithms import learn_list
from rulecover.learning.examples import Examples, prepare
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Settings, flag
from rulecover.options import Learning, Reading, learning_options, read_options, remembered
from rulecover.reading.loading import load_table
from rulecover.reading.opening import Data, Location, open_source
from rulecover.rules.forms.files import load_rules, save_rules
from rulecover.rules.forms.text import to_text
from rulecover.rules.rulelist import RuleList
from rulecover.table.table import Table

if TYPE_CHECKING:
    from rulecover.assessing.validation import Evaluation

__all__ = ["Model", "evaluate", "learn", "load", "read"]


@dataclass(frozen=True, repr=False)
class Model(RuleList):
    """A rule list that can be applied and saved. `str()` gives its text form."""

    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was skipped or decided while it was learned."""

    def predict(self, data: Data, **options: Unpack[Reading]) -> list[str]:
        """One class for each row, in order."""
        labels = np.array([rule.label for rule in self.with_default], object)
        with self.applied_to(data, **options) as application:
            return [label for batch in application for label in labels[batch.fired].tolist()]

    @contextmanager
    def applied_to(
        self, data: Data, *, lenient: bool = False, **options: Unpack[Reading]
    ) -> Iterator[Application]:
        """The predictions as a stream of batches."""
        with open_source(data, options_for(read_options(options), self)) as source:
            yield Application(self, source, lenient=lenient)

    def save(self, path: Location) -> None:
        """As text, or as JSON if the name ends in .json. A failure leaves an old file whole."""
        save_rules(self, path)

    def __str__(self) -> str:
        return to_text(self)

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {len(self.rules)} rules>"


def read(data: Data, **options: Unpack[Reading]) -> Table:
    """A table from a path, or from a pandas, polars or Arrow table."""
    return load_table(data, read_options(options))


def load(path: Location) -> Model:
    """A saved or hand-written model, as text or JSON."""
    return Model(**vars(load_rules(path)))


def learn(
    data: Data,
    *,
    keep: RuleList | Location | None = None,
    observer: Observer | None = None,
    **options: Unpack[Learning],
) -> Model:
    """Learn a rule list. The options are the command's, with underscores for dashes."""
    return Study(data, keep, options).learn(observer or Observer())


def evaluate(
    data: Data,
    *,
    folds: int | None = None,
    seed: int | None = None,
    shuffle: bool = True,
    test: Data | None = None,
    model: RuleList | Location | None = None,
    keep: RuleList | Location | None = None,
    jobs: int | None = None,
    **options: Unpack[Learning],
) -> "Evaluation":
    """Cross-validate; or learn from `data` and score on `test`; or score `model` on `data`."""
    if model is None:
        study = Study(data, keep, options)
        return study.evaluator(folds, seed, shuffle, test, jobs)(study.settings)
    unused = {"folds": folds, "seed": seed, "no_shuffle": not shuffle, "test": test, "keep": keep}
    refuse_unused({**unused, **learning_options(options)}, "--model, which scores a saved list")
    return _score(model if isinstance(model, RuleList) else load(model), data, options)


def refuse_unused(options: Mapping[str, object], mode: str) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{flag(name)} does not go with {mode}")


def _score(model: RuleList, data: Data, options: Mapping[str, Any]) -> "Evaluation":
    from rulecover.assessing.tally import Tally
    from rulecover.assessing.validation import Evaluation

    with open_source(data, options_for(read_options(options), model)) as source:
        tally = Tally(Application(model, source)).run()
    return Evaluation(
        model.algorithm or "hand-written",
        f"tested on {source.name}",
        tally.confusion,
        len(model.rules),
        model.condition_count,
        notes=tally.notes(),
    )


class Study:
    """A table, read once and made ready for learning under some options."""

    def __init__(
        self, data: Data, keep: RuleList | Location | None, options: Mapping[str, Any]
    ) -> None:
        self._options, self._reading = options, read_options(options)
        kept = keep if keep is None or isinstance(keep, RuleList) else load(keep)
        self.settings = Settings(**learning_options(options), keep=kept.rules if kept else ())
        table = load_table(data, self._reading, self.settings.ignore)
        self.notes = list(table.notes)
        if kept and self.settings.target is None:
            self.settings = replace(self.settings, target=kept.target)
        self._examples: Examples = prepare(table, self.settings, self.notes)
        if kept:
            from rulecover.learning.keeping import fit_kept_rules

            rules = fit_kept_rules(kept, self._examples, self.notes)
            self.settings = replace(self.settings, keep=tuple(rules))

    def learn(self, observer: Observer, settings: Settings | None = None) -> Model:
        settings = settings or self.settings
        rules = learn_list(self._examples, settings, observer)
        notes = (
            self.notes if rules.rules else [*self.notes, _advice(self._examples, rules, settings)]
        )
        rules = replace(rules, settings=remembered(self._reading, settings))
        return Model(**vars(rules), notes=tuple(notes))

    def evaluator(
        self,
        folds: int | None,
        seed: int | None,
        shuffle: bool,
        test: Data | None,
        jobs: int | None,
        on_fold: Callable[[int, int], None] = lambda done, total: None,
    ) -> Callable[[Settings], "Evaluation"]:
        """A function that evaluates any settings on the same folds, or the same test table."""
        from rulecover.assessing.validation import assign_folds, cross_validate

        if test is not None:
            refuse_unused({"folds": folds, "seed": seed, "no_shuffle": not shuffle}, "--test")
        elif not shuffle:
            refuse_unused({"seed": seed}, "--no-shuffle")

        def run(settings: Settings) -> "Evaluation":
            if test is not None:
                result = _score(self.learn(Observer(), settings), test, self._options)
            else:
                order = (1 if seed is None else seed) if shuffle else None
                dealt = assign_folds(self._examples.truth, folds, order)
                result = cross_validate(self._examples, settings, dealt, jobs, on_fold)
            return replace(result, max_rules=settings.max_rules, notes=self.notes + result.notes)

        return run


def _advice(examples: Examples, rules: RuleList, settings: Settings) -> str:
    weights = examples.class_weights()
    if len(weights) == 1:
        return "every row has the same class, so no rule is needed"
    if not examples.features:
        return "no rule beats the default: there is no column to learn from"
    advice = "other columns, more rows, or -a threshold --threshold 0.6"
    if not settings.balance and weights.min() < weights.max() / 2:
        advice = "--balance, since a class is rare"
    elif rules.algorithm == "threshold":
        advice = "a lower --threshold"
    return f"no rule beats the default, {rules.default}; try {advice}"
