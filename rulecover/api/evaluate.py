from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rulecover.api.model import ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.arrays import Ints
from rulecover.assessing.counting import counted_parts, some_rows
from rulecover.assessing.evaluation import Evaluation
from rulecover.assessing.folds import assign_folds, folds_by_group, latest_rows
from rulecover.assessing.tally import Tally
from rulecover.assessing.trial import Judge, rarer_class
from rulecover.assessing.validation import Folds, tradeoff
from rulecover.learning.class_lists import LEARNERS
from rulecover.learning.observer import Observer
from rulecover.learning.odds.cutoff import with_cutoff
from rulecover.learning.settings import ODDS, Cutoff, Roles, Settings
from rulecover.learning.study import Study
from rulecover.model.model import RuleModel
from rulecover.options import Options, option, refuse_unknown, refuse_unused
from rulecover.populations.studying import open_study
from rulecover.reading.columns.conforming import LabelReader
from rulecover.reading.locating import Data, is_database, rereadable
from rulecover.reading.options import ReadOptions
from rulecover.table.formats.labels import LabelFormat

_ANY = (0, 1e18)


@dataclass(frozen=True)
class Method(Options):
    """How rows are held out, and what is tried on them."""

    folds: int | None = option(int, "How many folds. [default: 10]", span=_ANY)
    seed: int | None = option(int, "Seeds the shuffle. [default: 1]", span=_ANY)
    no_shuffle: bool = option(bool, "Deal each class's rows to folds in file order.")
    group: str | None = option(str, "Keep rows that share a value here in one fold.", "COLUMN")
    split_by: str | None = option(str, "Learn on earlier rows, and test on the latest.", "COLUMN")
    by: str | None = option(str, "Also give the results for each value here.", "COLUMN")
    compare: bool = option(bool, "Set the algorithms side by side.")
    tradeoff: bool = option(bool, "Show the result against the size of the model.")
    jobs: int | None = option(int, "The most processes. [default: every core]", span=(1, 1000))


def evaluate(
    data: Data,
    *,
    shuffle: bool = True,
    test: Data | None = None,
    model: ModelSource | None = None,
    keep: ModelSource | None = None,
    observer: Observer | None = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate; or learn from `data` and score on `test`; or score `model` on `data`."""
    refuse_unknown(options, Method, ReadOptions, Roles, Settings)
    method = Method.among(options | ({} if shuffle else {"no_shuffle": True}))
    reading = ReadOptions.among(options).given()
    learning = {name: value for name, value in options.items() if name not in Method.declared()}
    if model is not None:
        unused = {
            k: v for k, v in learning.items() if k not in reading and k not in Cutoff.declared()
        }
        unused |= replace(method, jobs=None, by=None).given() | {"test": test, "keep": keep}
        refuse_unused(unused, "--model, which scores a saved model")
        return _score(
            with_cutoff(content_of(model), Cutoff.among(options)), data, reading, method.by
        )

    _refuse_clashes(method, options, has_test=test is not None)
    if test is not None and is_database(data) != is_database(test):
        for_file = learning if is_database(test) else reading
        for name in ("table", "query"):
            for_file.pop(name, None)
    with (
        open_study(data, None if keep is None else content_of(keep), learning) as study,
        nullcontext() if test is None else rereadable(test) as test_rows,
    ):
        if test_rows is None:
            run = partial(
                _cross_validate, study, method, _held_out(study, method), observer or Observer()
            )
        else:
            run = partial(_learn_and_score, study, test_rows, reading, method.by)
        return _as_asked(study, method, run)


def _as_asked(
    study: Study, method: Method, run: Callable[[list[Settings]], list[Evaluation]]
) -> Evaluation:
    def labelled(variants: list[Settings]) -> list[Evaluation]:
        return [
            replace(
                r,
                max_rules=s.max_rules,
                price=s.price,
                balance=s.balance,
                notes=study.notes + r.notes,
            )
            for s, r in zip(variants, run(variants), strict=True)
        ]

    settings = study.settings
    if method.compare:
        lists = list(LEARNERS) if study.sample_rows() is None else ["compact"]
        has_odds = len(study.examples.classes) == 2 or settings.positive is not None
        rivals = labelled([settings.for_algorithm(name) for name in (*lists, *ODDS * has_odds)])
        return replace(rivals[lists.index("compact")], compare=rivals)
    (full,) = labelled([settings])
    if not method.tradeoff:
        return full
    if full.algorithm in (*ODDS, "compact"):  # So that every size is of one kind.
        settings = settings.for_algorithm(full.algorithm)
    return replace(full, tradeoff=tradeoff(full, settings, labelled))


def _cross_validate(
    study: Study,
    method: Method,
    held_out: tuple[Ints, str],
    observer: Observer,
    variants: list[Settings],
) -> list[Evaluation]:
    table, (fold_of_row, how) = study.examples.table, held_out
    groups = table[table.names.require(method.by)].as_nominal() if method.by else None
    trials = Folds(study.examples, variants, fold_of_row, groups).trials(method.jobs, observer)
    results = [Evaluation.pooled(folds, how) for folds in trials]
    return results if table.stands_for is None else [r.from_sample(table.size) for r in results]


def _learn_and_score(
    study: Study, test: Data, reading: Mapping[str, Any], by: str | None, variants: list[Settings]
) -> list[Evaluation]:
    shared: dict[Any, Any] = {}
    models = (study.learn(Observer(), replace(settings, shared=shared)) for settings in variants)
    return [_score(model, test, reading, by) for model in models]


def _held_out(study: Study, method: Method) -> tuple[Ints, str]:
    """Each row's fold, and the method in words."""
    seed = None if method.no_shuffle else 1 if method.seed is None else method.seed
    if method.split_by is not None:
        folds, start = latest_rows(column := study.set_aside(method.split_by))
        return folds, f"tested on {column.name} from {start}"
    if method.group is not None:
        column = study.set_aside(method.group)
        folds = folds_by_group(column, study.examples.truth, method.folds, seed)
        return folds, f"{folds.max() + 1}-fold cross-validation by {column.name}"
    folds = assign_folds(study.examples.truth, method.folds, seed)
    return folds, f"{folds.max() + 1}-fold cross-validation"


def _refuse_clashes(method: Method, options: Mapping[str, Any], *, has_test: bool) -> None:
    if method.compare:
        refuse_unused(
            {"tradeoff": method.tradeoff, "algorithm": options.get("algorithm")}, "--compare"
        )
    dealing = {name: getattr(method, name) for name in ("folds", "seed", "no_shuffle", "group")}
    if has_test:
        refuse_unused(dealing | {"split_by": method.split_by}, "--test")
    elif method.split_by is not None:
        refuse_unused(dealing, "--split-by")
    elif method.no_shuffle:
        refuse_unused({"seed": method.seed}, "--no-shuffle")


def _score(model: RuleModel, data: Data, reading: Mapping[str, Any], by: str | None) -> Evaluation:
    with open_rows(data, reading, each_counts=False) as source:
        tally = Tally(Application(model, source))
        judge = Judge(tally.census, rarer_class(model))
        format = model.formats.get(by or "")
        groups = by and LabelReader(
            source, by, format if isinstance(format, LabelFormat) else LabelFormat()
        )
        in_engine = False
        for part in counted_parts([tally.application], [tally], groups or None):
            judge.add(part.table, part.decisions[0], part.truths[0], part.groups)
            in_engine = part.table is None
        tally.require_rows()
        if in_engine:
            some = Tally(some_rows(tally))
            some.census.classes[:] = tally.census.classes
            for batch in some.application:
                judge.importance.add(batch.table, *some.add(batch)[:2])
    result = Evaluation.pooled([judge.verdict()], f"tested on {source.name}")
    notes = [note for note in tally.notes() if note != model.caveat()]
    balance = bool(model.settings.get("balance"))
    return replace(result, tested=(model, tally.recounted), balance=balance, notes=notes)
