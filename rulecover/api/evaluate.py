from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from rulecover.api.model import ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.assessing.evaluation import Evaluation, Trial
from rulecover.assessing.tally import Tally
from rulecover.assessing.validation import assign_folds, cross_validate, tradeoff
from rulecover.learning.algorithms import LEARNERS
from rulecover.learning.observer import Observer
from rulecover.learning.settings import Roles, Settings
from rulecover.learning.study import Study
from rulecover.options import Options, option, refuse_unknown, refuse_unused
from rulecover.reading.locating import Data, replayable
from rulecover.reading.options import ReadOptions
from rulecover.rules.model import RuleModel

_ANY = (0, 1e18)


@dataclass(frozen=True)
class Method(Options):
    """How rows are held out, and what is tried on them."""

    folds: int | None = option(int, "How many folds. [default: 10]", span=_ANY)
    seed: int | None = option(int, "Seeds the shuffle. [default: 1]", span=_ANY)
    no_shuffle: bool = option(bool, "Deal each class's rows to folds in file order.")
    compare: bool = option(bool, "Set the algorithms side by side.")
    tradeoff: bool = option(bool, "Show the result against --max-rules.")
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
        unused = {k: v for k, v in learning.items() if k not in reading}
        unused |= replace(method, jobs=None).given() | {"test": test, "keep": keep}
        refuse_unused(unused, "--model, which scores a saved model")
        return _score(content_of(model), data, reading)

    _refuse_clashes(method, options, has_test=test is not None)
    study = Study(data, None if keep is None else content_of(keep), learning)
    with nullcontext() if test is None else replayable(test) as test_rows:

        def run(settings: Settings) -> Evaluation:
            if test_rows is not None:
                result = _score(study.learn(Observer(), settings), test_rows, reading)
            else:
                seed = None if method.no_shuffle else 1 if method.seed is None else method.seed
                folds = assign_folds(study.examples.truth, method.folds, seed)
                result = cross_validate(
                    study.examples, settings, folds, method.jobs, observer or Observer()
                )
            notes = study.notes + result.notes
            return replace(
                result, max_rules=settings.max_rules, balance=settings.balance, notes=notes
            )

        if method.compare:
            rivals = [run(study.settings.for_algorithm(name)) for name in LEARNERS]
            return replace(rivals[-1], compare=rivals)
        full = run(study.settings)
        return (
            replace(full, tradeoff=tradeoff(full, study.settings, run)) if method.tradeoff else full
        )


def _refuse_clashes(method: Method, options: Mapping[str, Any], *, has_test: bool) -> None:
    if method.compare:
        refuse_unused(
            {"tradeoff": method.tradeoff, "algorithm": options.get("algorithm")}, "--compare"
        )
    if has_test:
        refuse_unused({k: getattr(method, k) for k in ("folds", "seed", "no_shuffle")}, "--test")
    elif method.no_shuffle:
        refuse_unused({"seed": method.seed}, "--no-shuffle")


def _score(model: RuleModel, data: Data, reading: Mapping[str, Any]) -> Evaluation:
    with open_rows(data, reading, each_counts=False) as source:
        tally = Tally(Application(model, source)).run()
    result = Evaluation.pooled([Trial.of(tally.census, tally.weighted)], f"tested on {source.name}")
    notes = [note for note in tally.notes() if note != model.caveat()]
    return replace(result, balance=bool(model.settings.get("balance")), notes=notes)
