"""Test learning on held-out rows: by cross-validation, on a second table, or with a saved model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulecover.datasets.dataset import Dataset
from rulecover.datasets.folds import DEFAULT_SEED, Grouping
from rulecover.errors import option
from rulecover.evaluation.cross_validation import cross_validate
from rulecover.evaluation.importance import ColumnImportance
from rulecover.evaluation.results import Evaluation, FoldResult
from rulecover.learning.settings import BINARY, EXACT, NUMERIC, Settings
from rulecover.learning.task import LearningTask
from rulecover.model.model import RuleModel
from rulecover.options import declare, refuse_unused

TRADEOFF_POINTS = 8
LOWER_PRICES = (0.6, 0.35)

type Tester = Callable[[Sequence[Settings]], list[Evaluation]]
"""It evaluates each of some settings on the same held-out rows."""


@dataclass(frozen=True)
class Method(Grouping):
    """How rows are held out, and what is tried on them."""

    folds: int | None = declare(int, "How many folds. [default: 10]", span=(0, 1e18))
    seed: int | None = declare(int, "Seeds the shuffle. [default: 1]", span=(0, 1e18))
    no_shuffle: bool = declare(bool, "Deal each class's rows to folds in file order.")
    by: str | None = declare(str, "Also give the results for each value here.", "COLUMN")
    compare: bool = declare(bool, "Set the algorithms side by side.")
    tradeoff: bool = declare(bool, "Show the result against the size of the model.")
    jobs: int | None = declare(int, "The most processes. [default: every core]", span=(1, 1000))

    def refuse_clashes(self, algorithm: object, *, has_test: bool) -> None:
        if self.compare:
            refuse_unused(
                {"tradeoff": self.tradeoff, "algorithm": algorithm}, option("compare", True)
            )
        dealing = {name: getattr(self, name) for name in ("folds", "seed", "no_shuffle", "group")}
        if has_test:
            refuse_unused(dealing | {"split_by": self.split_by}, option("test"))
        elif self.split_by is not None:
            refuse_unused(dealing, option("split_by"))
        elif self.no_shuffle:
            refuse_unused({"seed": self.seed}, option("no_shuffle", True))


def evaluate_model(model: RuleModel, dataset: Dataset, by: str | None) -> Evaluation:
    """Test one model on all the rows of a dataset."""
    importance = ColumnImportance(model)
    scan = dataset.count(model, by=by, inspect=importance.inspect)
    fold = FoldResult.of(scan.counts, model.positive, importance.losses())
    return replace(
        Evaluation.pooled([fold], f"tested on {scan.reader.source.name}"),
        tested=(model, scan.recounted),
        balance=bool(model.settings.get("balance")),
        notes=scan.reader.notes(),
    )


def evaluate_learning(task: LearningTask, method: Method, test_set: Dataset | None) -> Evaluation:
    """Learn and test, on a test set if there is one and otherwise on folds."""
    seed = None if method.no_shuffle else DEFAULT_SEED if method.seed is None else method.seed
    folds = None if test_set else method.deal(task.data, method.folds, seed)

    def test(variants: Sequence[Settings]) -> list[Evaluation]:
        if folds:
            results = cross_validate(task, variants, folds, by=method.by, jobs=method.jobs)
        else:
            assert test_set
            models = task.learn_each(variants)
            results = [evaluate_model(model, test_set, method.by) for model in models]
        return [
            replace(
                r,
                max_rules=s.max_rules,
                price=s.price,
                balance=s.balance,
                notes=task.notes + r.notes,
            )
            for s, r in zip(variants, results, strict=True)
        ]

    if method.compare:
        return _compared(task, test)
    (full,) = test([task.settings])
    return replace(full, tradeoff=_tradeoff(full, task.settings, test)) if method.tradeoff else full


def _compared(task: LearningTask, test: Tester) -> Evaluation:
    """Evaluate every algorithm that can run, and lead with the default one."""
    algorithms = [*EXACT, "compact"] if task.sample_size() is None else ["compact"]
    is_binary = len(task.data.classes) == 2 or task.settings.positive is not None
    algorithms += BINARY if is_binary else ["scorecard"] * (len(task.data.classes) > 2)
    algorithms, lead = (
        (list(NUMERIC), "scorecard") if task.data.numbers else (algorithms, "compact")
    )
    results = test([task.settings.for_algorithm(name) for name in algorithms])
    return replace(results[algorithms.index(lead)], compare=results)


def _tradeoff(full: Evaluation, settings: Settings, test: Tester) -> list[Evaluation]:
    """Evaluate limits on the rules from one up to the full model, and lower prices beyond it."""
    if full.algorithm in (*BINARY, *NUMERIC, "compact"):  # So that every size is of one kind.
        settings = settings.for_algorithm(full.algorithm)
    least = len(settings.kept) + 1
    steps = np.geomspace(least, max(least, full.mean_rules), TRADEOFF_POINTS)
    sizes = sorted({round(step) for step in steps.tolist() if round(step) < full.mean_rules})
    variants = [replace(settings, max_rules=size) for size in sizes]
    if "prism" not in full.algorithm and not settings.is_exact:
        prices = (max(0.01, round((settings.price or 1) * part, 4)) for part in LOWER_PRICES)
        variants += [replace(settings, price=price) for price in prices]
    found = test(variants) if variants else []
    return [*found[: len(sizes)], full, *found[len(sizes) :]]
