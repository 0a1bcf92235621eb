"""Define the Python API: a function for each command, and the model as Python users hold it.

Imports are most of a small run, so those that only some functions need are lazy.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, Unpack

from rulecover.datasets.opening import open_database, open_dataset
from rulecover.datasets.roles import Roles
from rulecover.datasets.selection import Selection
from rulecover.errors import InputError, listed, option, quoted, suggestion
from rulecover.keywords import (
    CheckKeywords,
    DescribeKeywords,
    EvaluateKeywords,
    LearnKeywords,
    PredictKeywords,
    ReadKeywords,
    RecountKeywords,
)
from rulecover.model.calibration import stale_risks
from rulecover.model.conditions import Condition
from rulecover.model.held_out import HeldOut
from rulecover.model.model import RuleModel
from rulecover.model.rule import Rule
from rulecover.model.storage.files import load_model, save_model
from rulecover.model.storage.json_writer import model_document
from rulecover.model.storage.text_writer import to_text
from rulecover.options import Options, is_given, refuse_unknown, refuse_unused
from rulecover.reading.locating import Data, Location, is_database
from rulecover.reading.options import ReadOptions
from rulecover.reports.document import Document
from rulecover.reports.notebook import Displayed
from rulecover.table.table import Table
lazy from rulecover.datasets.folds import Grouping
lazy from rulecover.evaluation.check import NO_LABELS, group_figures, relearn_check, run_checks
lazy from rulecover.evaluation.describe import describe_dataset
lazy from rulecover.evaluation.diff import diff_predictions, diff_rules
lazy from rulecover.evaluation.evaluate import Method, evaluate_learning, evaluate_model
lazy from rulecover.evaluation.explain import explain_row
lazy from rulecover.evaluation.update import update_model
lazy from rulecover.evaluation.validation import learn_and_validate
lazy from rulecover.evaluation.verdict import Limits, skipped
lazy from rulecover.exports.formats import EXPORTS
lazy from rulecover.learning.decision_threshold import threshold_notes, with_cutoff
lazy from rulecover.learning.observer import Observer
lazy from rulecover.learning.settings import Cutoff, Settings
lazy from rulecover.learning.task import LearningTask
lazy from rulecover.reports.check import CheckResult
lazy from rulecover.reports.describe import DescribeResult
lazy from rulecover.reports.diff import DiffResult
lazy from rulecover.reports.evaluate import EvaluateResult
lazy from rulecover.reports.explain import ExplainResult
lazy from rulecover.reports.frames import with_predictions
lazy from rulecover.reports.show import rules_report

T = TypeVar("T")


class Predictions(list[T]):
    """An answer for each row, in order."""

    notes: tuple[str, ...] = ()
    """What deserves a look, such as labels that training never saw."""


class Exported(str):
    """The text of an export."""

    notes: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Model(Displayed):
    """A list of rules, a risk list, segments or a scorecard. `str()` gives its text form."""

    content: RuleModel
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was skipped or decided while it was learned or loaded."""

    @property
    def target(self) -> str:
        """The column that is predicted, or the condition that is."""
        return self.content.target.name

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.content.rules

    @property
    def default(self) -> Rule:
        """The rule for the rows that match no other, or a scorecard's starting points."""
        return self.content.default

    @property
    def with_default(self) -> tuple[Rule, ...]:
        """The rules, and then the default."""
        return self.content.with_default

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The distinct conditions of all the rules."""
        return self.content.conditions

    @property
    def condition_count(self) -> int:
        return self.content.condition_count

    @property
    def positive(self) -> str | None:
        """The class whose probability is given, or the rarer of a list's two classes."""
        return self.content.positive

    @property
    def classes(self) -> tuple[str, ...]:
        return self.content.classes

    @property
    def algorithm(self) -> str | None:
        """What learned the model, or None if it was written by hand."""
        return self.content.algorithm

    @property
    def kind(self) -> str:
        """One of "list", "risk list", "segments" and "scorecard"."""
        return self.content.kind

    @property
    def terms(self) -> int:
        """The model's size: one for each condition, and for a set one for each label."""
        return self.content.terms

    @property
    def rows(self) -> float | None:
        """The number of rows that the model was last counted on."""
        return self.content.rows

    @property
    def accuracy(self) -> float | None:
        """The accuracy on the rows that the model was last counted on."""
        return self.content.accuracy

    @property
    def held_out(self) -> HeldOut | None:
        """What to expect on new rows, if that was measured when the model was learned."""
        return self.content.held_out

    def predict(self, data: Data, **reading: Unpack[ReadKeywords]) -> Predictions[Any]:
        """Return each row's class, or its value of a numeric target."""
        return self._for_each_row("prediction", data, reading)

    def predict_probability(
        self, data: Data, **reading: Unpack[ReadKeywords]
    ) -> Predictions[float]:
        """Return each row's probability of the positive class, from a risk list or a scorecard."""
        if "probability" not in self.content.outputs:
            raise InputError("this model gives no probability; learn with algorithm='risk'")
        return self._for_each_row("probability", data, reading)

    def predict_frame(self, data: Data, **options: Unpack[PredictKeywords]) -> Any:
        """Return the rows with all the columns that the `predict` command adds.

        A pandas, polars or Arrow table gives one of its own kind, and pandas keeps its index. Any
        other data gives an Arrow table, in which the data's own cells are text.
        """
        selection = Selection.among(options)
        with (
            open_dataset(
                data, _reading(options, Selection), many_passes=selection.is_share
            ) as dataset,
            dataset.select(self.content, selection) as (reader, batches),
        ):
            return with_predictions(data, reader, batches)

    def predict_into(
        self, data: Data, name: str, **options: Unpack[PredictKeywords]
    ) -> tuple[str, ...]:
        """Create a table of the rows with their predictions in their database, and return notes."""
        if not is_database(data):
            raise InputError(
                "predictions can go into a table only if the rows come from a database"
            )
        with open_database(data, _reading(options, Selection), writing=True) as dataset:
            notes = dataset.predict_into(self.content, name, Selection.among(options))
        return (*self.content.notes, *notes)

    def save(self, path: Location) -> None:
        """Write the model as text, or as JSON if the name ends in .json."""
        save_model(self.content, path)

    def report(self) -> Document:
        return rules_report(self.content)

    def json_document(self) -> dict[str, Any]:
        return model_document(self.content)

    def _for_each_row(self, name: str, data: Data, reading: ReadKeywords) -> Predictions[Any]:
        answers = Predictions[Any]()
        with (
            open_dataset(data, _reading(reading)) as dataset,
            dataset.apply(self.content) as reader,
        ):
            for batch in reader:
                outputs = self.content.predict(batch.firing, batch.table, [name])
                answers += outputs[name].as_array().tolist()
        answers.notes = (*self.content.notes, *reader.notes())
        return answers

    def __str__(self) -> str:
        return to_text(self.content)

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {len(self.rules)} rules>"


type ModelSource = Model | Location


def read(data: Data, **reading: Unpack[ReadKeywords]) -> Table:
    """Read a table into memory, from a path, a database, or a pandas, polars or Arrow table."""
    with open_dataset(data, _reading(reading)) as dataset:
        return dataset.load()


def load(path: Location) -> Model:
    """Load a saved or hand-written model, from text or JSON."""
    content = load_model(path)
    return Model(content, (*content.notes, *_stale_notes(content)))


def describe(data: Data, **options: Unpack[DescribeKeywords]) -> DescribeResult:
    """Show how a table is read: each column's kind, missing cells and values, and the classes."""
    with open_dataset(data, _reading(options, Roles), many_passes=True) as dataset:
        return DescribeResult.like(describe_dataset(dataset, Roles.among(options)))


def learn(
    data: Data,
    *,
    keep: ModelSource | None = None,
    validate: bool = True,
    observer: Observer | None = None,
    **options: Unpack[LearnKeywords],
) -> Model:
    """Learn a model. The options are the command's, with underscores for dashes.

    Unless `validate` is False, it also measures what to expect on new rows.
    """
    with _learning_task(data, None if keep is None else _content(keep), options) as task:
        model = learn_and_validate(task, observer) if validate else task.learn(observer)
    return Model(model, tuple(task.notes_on(model)))


def evaluate(
    data: Data,
    *,
    shuffle: bool = True,
    test: Data | None = None,
    model: ModelSource | None = None,
    keep: ModelSource | None = None,
    **options: Unpack[EvaluateKeywords],
) -> EvaluateResult:
    """Cross-validate; or learn from `data` and score on `test`; or score `model` on `data`."""
    reading = _reading(options, Method, Roles, Settings)
    method = Method.among({**options, **({} if shuffle else {"no_shuffle": True})})
    learning = {name: value for name, value in options.items() if name not in Method.declared()}
    if model is not None:
        applicable = ReadOptions.declared() | Cutoff.declared()
        unused = {name: value for name, value in learning.items() if name not in applicable}
        unused |= replace(method, jobs=None, by=None).given() | {"test": test, "keep": keep}
        refuse_unused(unused, f"{option('model')}, which scores a saved model")
        content = with_cutoff(_content(model), Cutoff.among(options))
        with open_dataset(data, reading) as dataset:
            return EvaluateResult.like(evaluate_model(content, dataset, method.by))
    learning |= {"group": method.group, "split_by": method.split_by}
    method.refuse_clashes(options.get("algorithm"), has_test=test is not None)
    # If only one of the two is a database, the table or query is that one's.
    if test is not None and is_database(test) and not is_database(data):
        learning |= {"table": None, "query": None}
    elif test is not None and is_database(data) and not is_database(test):
        reading = replace(reading, table=None, query=None)
    with (
        _learning_task(data, None if keep is None else _content(keep), learning) as task,
        nullcontext()
        if test is None
        else open_dataset(test, reading, many_passes=True) as test_set,
    ):
        return EvaluateResult.like(evaluate_learning(task, method, test_set))


def check(
    model: ModelSource,
    data: Data,
    *,
    relearn: bool = False,
    by: str | None = None,
    **options: Unpack[CheckKeywords],
) -> CheckResult:
    """Check whether the data still fits the model. The options are the command's."""
    reading, limits, content = _reading(options, Limits), Limits.among(options), _content(model)
    with open_dataset(data, reading, many_passes=relearn) as dataset:
        scan = dataset.count(
            content, by=by, by_month=True, forgiving=True, no_labels=limits.no_labels
        )
        checks = list(run_checks(scan, limits, dataset))
        if relearn and limits.no_labels:
            checks.append(skipped("relearn", NO_LABELS))
        elif relearn:
            checks.append(relearn_check(content, dataset, is_readable=checks[0].passed))
    reader = scan.reader
    notes = [*content.notes, *reader.notes()]
    groups = group_figures(scan, no_labels=limits.no_labels)
    return CheckResult(
        checks, reader.source.name, scan.confusion.rows, reader.absent_labels(), notes, groups
    )


def recount(model: ModelSource, data: Data, **options: Unpack[RecountKeywords]) -> Model:
    """Return the same rules, default and comments, with the counts of this table."""
    reading, content, cutoff = _reading(options, Cutoff), _content(model), Cutoff.among(options)
    with open_dataset(data, reading) as dataset:
        scan = dataset.count(content, alone=True)
    recounted, notes = with_cutoff(scan.recounted, cutoff), scan.reader.notes()
    if scan.reader.new_classes:
        notes.append(f"added to the model's classes: {listed(scan.reader.new_classes)}")
    notes += [*_stale_notes(recounted), *threshold_notes(recounted, cutoff)]
    return Model(recounted, (*notes, *scan.reader.absent_labels()))


@dataclass(frozen=True, repr=False)
class Updated(Model):
    """A model after `update`."""

    difference: DiffResult | None = field(default=None, compare=False)
    """What changed, each change with its reason."""


def update(
    model: ModelSource,
    data: Data,
    *,
    test: Data | None = None,
    split_by: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> Updated:
    """Make the smallest change to a model that the data justifies."""
    refuse_unused({"split_by": split_by} if test is not None else {}, option("test"))
    given = test_reading = _reading(reading)
    if test is not None and is_database(test) != is_database(data):
        of_files = replace(given, table=None, query=None)
        given, test_reading = (given, of_files) if is_database(data) else (of_files, given)
    with (
        open_dataset(data, given, many_passes=True) as dataset,
        nullcontext() if test is None else open_dataset(test, test_reading) as test_set,
    ):
        new, difference, notes = update_model(_content(model), dataset, test_set, split_by)
    return Updated(new, tuple(notes), DiffResult.like(difference))


def diff(
    old: ModelSource, new: ModelSource, data: Data | None = None, **reading: Unpack[ReadKeywords]
) -> DiffResult:
    """Compare the rules of two models, and, given a table, their predictions for its rows."""
    before, after = _content(old), _content(new)
    if data is None:
        refuse_unused(reading, f"a diff that has no {option('data')}")
        return DiffResult(diff_rules(before, after))
    with open_dataset(data, _reading(reading)) as dataset:
        return DiffResult(diff_rules(before, after), diff_predictions(before, after, dataset))


def explain(
    model: ModelSource, data: Data, row: int, **reading: Unpack[ReadKeywords]
) -> ExplainResult:
    """Explain why one row, counted from 1, got its prediction."""
    content = _content(model)
    with open_dataset(data, _reading(reading)) as dataset, dataset.apply(content) as reader:
        return ExplainResult.like(explain_row(reader, row))


def export(
    model: ModelSource,
    to: Literal["sql", "pmml", "python", "html", "markdown"],
    *,
    dialect: str | None = None,
    details: bool = False,
    typed: bool = False,
    data: Data | None = None,
    **reading: Unpack[ReadKeywords],
) -> Exported:
    """Return the model as SQL, PMML, a Python module, an HTML page or Markdown."""
    if to not in EXPORTS:
        raise InputError(f"no export to {quoted(to)}; {suggestion(to, EXPORTS)}")
    # The table is the one that the query will read, unless the data is in a database.
    table = None if to == "html" and is_database(data) else reading.pop("table", None)
    named = {"table": table, "dialect": dialect, "details": details, "typed": typed, "data": data}
    options: dict[str, Any] = {name: value for name, value in named.items() if is_given(value)}
    refuse_unused(
        {k: v for k, v in options.items() if k not in EXPORTS[to].takes}, option("to", to)
    )
    content = _content(model)
    notes = content.notes
    if data is None:
        refuse_unused(reading, f"an export that has no {option('data')}")
    else:
        from rulecover.exports.html.measuring import measure

        with open_dataset(data, _reading(reading)) as dataset:
            options["data"] = measured = measure(content, dataset)
        notes += tuple(measured.scan.reader.notes())
    text = Exported(EXPORTS[to].write(content, **options))
    text.notes = notes
    return text


def _stale_notes(model: RuleModel) -> list[str]:
    return [
        f"{risk}; `check` fails until `update` or `learn` renews it" for risk in stale_risks(model)
    ]


def _content(model: ModelSource) -> RuleModel:
    return model.content if isinstance(model, Model) else load_model(model)


def _reading(keywords: Mapping[str, Any], *others: type[Options]) -> ReadOptions:
    """Return the reading options, after checking that every other keyword is of these groups."""
    refuse_unknown(keywords, ReadOptions, *others)
    return ReadOptions.among(keywords)


@contextmanager
def _learning_task(
    data: Data, keep: RuleModel | None, options: Mapping[str, Any]
) -> Iterator[LearningTask]:
    reading = _reading(options, Roles, Settings, Grouping)
    Settings.among(options)  # A wrong option is refused before any data is read.
    with open_dataset(data, reading, many_passes=True) as dataset:
        yield LearningTask.among(dataset, options, keep)
