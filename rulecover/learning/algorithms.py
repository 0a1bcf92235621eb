"""Choose the algorithm that suits the data and the options, run it, and count the model."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulecover.arrays import one_thread
from rulecover.datasets.copies import copy_groups, without_copies
from rulecover.datasets.sampling import undersampled
from rulecover.datasets.training import TrainingData
from rulecover.errors import InputError, listed, option
from rulecover.learning.class_lists import class_list
from rulecover.learning.compact.learner import rough_f1
from rulecover.learning.covering import default_class
from rulecover.learning.decision_threshold import with_threshold
from rulecover.learning.measures import entropy
from rulecover.learning.observer import Observer
from rulecover.learning.screening import without_useless_columns
from rulecover.learning.settings import BINARY, NUMERIC, Settings
from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.counts import CountTable, labelled_batch
from rulecover.model.model import RuleModel
from rulecover.model.rule import Head, ProbabilityHead, Rule
from rulecover.model.scorecards import BinaryCard, MulticlassCard, NumericCard
from rulecover.model.targets import Binary, Classes, Numeric, Target, negative_class
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
lazy from rulecover.learning.binary.rates import falling_rates
lazy from rulecover.learning.binary.risk_list import risk_list
lazy from rulecover.learning.binary.scorecard import scorecard
lazy from rulecover.learning.multiclass.card import multiclass_scorecard
lazy from rulecover.learning.numeric.scorecard import numeric_scorecard
lazy from rulecover.learning.numeric.segments import segments

CLEAN = 0.75
"""The F1 from which a list separates the rarer of two classes."""
PROMISING = 0.6
"""The F1 of a rough list from which a proper one is worth learning."""
FEWEST_ROWS_FOR_RISK = 100
TRIAL_ROWS = 4000
RARE_SHARE, NATS_PER_FURTHER_TERM = 0.25, 9


def fit(data: TrainingData, settings: Settings, observer: Observer) -> RuleModel:
    """Learn a model from the rows, and count it on them."""
    with one_thread():
        return _fit_to_distinct_rows(with_only_features(data, settings.kept), settings, observer)


def _fit_to_distinct_rows(data: TrainingData, settings: Settings, observer: Observer) -> RuleModel:
    if settings.is_exact:
        return _list_model(data, settings, observer)
    if (group := copy_groups(data)) is None:
        return _fit(without_useless_columns(data), settings, observer)
    distinct = without_copies(with_positive_class(data, settings), group)
    observer.log(f"Many rows are copies, so learn from the {distinct.size:,} distinct ones.")
    shrinkage = distinct.by_class(distinct.counts).sum() / data.by_class(data.counts).sum()
    fewest = settings.min_coverage and max(1, settings.min_coverage * shrinkage)
    model = _fit(
        without_useless_columns(distinct), replace(settings, min_coverage=fewest), observer
    )
    return refit(data.count(model), data.count, settings)[0]


def _fit(data: TrainingData, settings: Settings, observer: Observer) -> RuleModel:
    offered, rows = settings.algorithms(), data.by_class(data.counts)
    if data.numbers:
        return _numeric_model(next(a for a in offered if a in NUMERIC), data, settings, observer)
    if (
        offered == ("scorecard",)
        and len(rows) > 2
        and not (settings.for_two_classes() or settings.increasing or settings.decreasing)
    ):
        return _multiclass_model(data, settings, observer)
    if offered[0] in BINARY:
        return _binary_model(offered[0], data, settings, observer)
    may_be_risk = "risk" in offered and not settings.kept and len(rows) == 2 and rows.all()
    if not (may_be_risk and rows.sum() >= FEWEST_ROWS_FOR_RISK):
        return _list_model(data, settings, observer)
    return _list_or_risk_list(data, settings, observer)


def _list_or_risk_list(data: TrainingData, settings: Settings, observer: Observer) -> RuleModel:
    """Return a list of classes if one separates the two, and otherwise mostly a risk list."""
    rows = data.by_class(data.counts)
    code, is_rare = int(rows.argmin()), rows.min() < RARE_SHARE * rows.sum()
    # Whether the classes can be told apart is a fact of the table, not of the limits on a list.
    free = replace(settings, max_rules=None, max_conditions=None, min_coverage=None, price=None)

    def risk_list() -> RuleModel:
        observer.log("\nNo list separates the rarer class cleanly, so a risk list is learned.")
        return _binary_model("risk", data, settings, observer)

    risks = None
    is_very_rare = rows.min() / rows.sum() * TRIAL_ROWS < 20
    if (
        (is_rare or data.size > 3 * TRIAL_ROWS)
        and not is_very_rare
        and _trial_f1(data, code) < PROMISING
    ):
        risks = risk_list()
        # The trial is greedy. It may have missed a list, if the risk list finds all or nothing.
        if risks.rules and _best_f1(risks) < CLEAN - 0.05:
            return risks
    model = _list_model(data, free, observer if free == settings else Observer())
    if _f1(model, code) >= CLEAN:
        return model if free == settings else _list_model(data, settings, observer)
    risks = risks or risk_list()
    # Where the class is rare, a ranking is worth its length.
    if free == settings and not is_rare and _is_as_good(model, risks, data):
        observer.log("\nThe risk list is longer and no better, so the list of classes is kept.")
        return model
    return risks


def _is_as_good(classes: RuleModel, risks: RuleModel, data: TrainingData) -> bool:
    """Tell whether a list of classes is shorter, and a risk list's further terms gain little."""

    def log_loss(model: RuleModel) -> float:
        counts = np.array([r.counts[:2] for r in model.with_default if r.counts])
        bits = entropy(counts[:, 1], counts[:, 0] - counts[:, 1]) @ counts[:, 0]
        return float(bits * math.log(2) * data.by_class(data.support).sum() / counts[:, 0].sum())

    further = risks.terms - classes.terms
    if not classes.rules or further <= 0 or data.is_weighted:
        return False
    return log_loss(classes) - log_loss(risks) < NATS_PER_FURTHER_TERM * further


def _trial_f1(data: TrainingData, code: int) -> float:
    """Return the F1 that a class gets from a rough list, which is learned on a small sample."""
    sizes = data.by_class(data.table.sampling_weights).astype(np.int64)
    most = np.maximum(sizes * TRIAL_ROWS // sizes.sum(), np.minimum(sizes, 100))
    part = undersampled(data.normalised(), most.tolist())
    if part.size < data.size and part.counts is not None:
        counts = part.counts / part.counts.max()
        part = replace(part, counts=counts, weights=counts, support=counts, is_sample=False)
    return rough_f1(part.normalised(), code)


def _best_f1(risks: RuleModel) -> float:
    """Return the F1 of a risk list at its best threshold."""
    ranking = risks.ranking()
    assert ranking
    caught, flagged = ranking.positives.cumsum(), ranking.rows.cumsum()
    return float((2 * caught / (flagged + caught[-1])).max())


def _f1(model: RuleModel, code: int) -> float:
    assert model.reference
    found, _ = model.reference.recalls[model.classes[code]]
    return 2 * found / (2 * found + model.reference.rows - model.reference.right)


def _list_model(data: TrainingData, settings: Settings, observer: Observer) -> RuleModel:
    weighed = data.normalised(balance=settings.balance)
    algorithm, rules = class_list(weighed, settings, observer)
    target = Classes(data.target.name, _target_format(data))
    model = RuleModel(
        tuple(rules),
        Rule((), Head(data.classes[0])),
        FirstMatch(),
        target,
        _formats(data),
        algorithm,
    )
    batch = labelled_batch(model, data.table, data.labels_for(model), alone=True)
    first = (
        batch.firing if weighed.size == data.size else model.fire(weighed.table)
    ).pattern_of_row
    only_class = None if settings.only_class is None else data.class_code(settings.only_class)
    default = default_class(weighed, np.flatnonzero(first == len(rules)), only_class)
    model = replace(model, default=Rule((), Head(data.classes[default])))
    return CountTable(model).add(batch).counted_model()


def _binary_model(
    algorithm: str, data: TrainingData, settings: Settings, observer: Observer
) -> RuleModel:
    code, format = positive_class(data, settings), _target_format(data)
    weighed = data.one_against_the_rest(code).normalised()
    observer.began(algorithm, float(weighed.class_weights().sum()))
    learner, aggregation = (
        (risk_list, FirstMatch())
        if algorithm == "risk"
        else (scorecard, BinaryCard(settings.scale))
    )
    rules = learner(weighed, settings, observer)
    positive = data.classes[code]
    target = Binary(
        data.target.name, format, positive=positive, negative=negative_class(positive, format)
    )
    return with_threshold(_counted(rules, aggregation, target, algorithm, data), settings.cutoff)


def _multiclass_model(data: TrainingData, settings: Settings, observer: Observer) -> RuleModel:
    weighed = data.normalised()
    observer.began("scorecard", float(weighed.class_weights().sum()))
    rules, target = (
        multiclass_scorecard(weighed, settings, observer),
        Classes(data.target.name, _target_format(data)),
    )
    return _counted(rules, MulticlassCard(), target, "scorecard", data)


def _numeric_model(
    algorithm: str, data: TrainingData, settings: Settings, observer: Observer
) -> RuleModel:
    assert data.numbers and isinstance(data.numbers.format, NumberFormat)
    weighed, is_card = data.normalised(), algorithm == "scorecard"
    observer.began(algorithm, float(weighed.class_weights().sum()))
    rules = (numeric_scorecard if is_card else segments)(weighed, settings, observer)
    target = Numeric.of(
        data.target.name, data.numbers.format, never_negative=bool(data.truth.min() >= 0)
    )
    return _counted(rules, NumericCard() if is_card else FirstMatch(), target, algorithm, data)


def _counted(
    rules: list[Rule], aggregation: Aggregation, target: Target, algorithm: str, data: TrainingData
) -> RuleModel:
    model = RuleModel(tuple(rules[:-1]), rules[-1], aggregation, target, _formats(data), algorithm)
    return data.count(model).counted_model()


def refit(
    counts: CountTable, count: Callable[[RuleModel], CountTable], settings: Settings
) -> tuple[RuleModel, CountTable]:
    """Fit a model that was learned from a part of the rows to the counts of all of them.

    Rules below the least coverage, which the part could only estimate, are dropped.
    """
    while True:
        model, fewest = _with_counted_risks(counts, settings), settings.min_coverage or 0
        rules = tuple(
            rule
            for at, rule in enumerate(model.rules)
            if at < len(settings.kept) or (rule.counts and rule.counts.covered >= fewest)
        )
        if len(rules) == len(model.rules):
            return model, counts
        counts = count(replace(model, rules=rules))


def _with_counted_risks(counts: CountTable, settings: Settings) -> RuleModel:
    """Return the model with these counts, and with the risks and threshold that follow."""
    model = counts.model
    if model.algorithm == "risk" and not counts.weights:
        code = model.classes.index(str(model.positive))
        p, n = counts.by_rule().T[[code, 1 - code]]
        rates = zip(model.with_default, falling_rates(p, n, len(settings.kept)), strict=True)
        counts.model = model.with_rules(
            [Rule(r.conditions, ProbabilityHead(r.label, x)) for r, x in rates]
        )
    return with_threshold(counts.counted_model(), settings.cutoff)


def positive_class(data: TrainingData, settings: Settings) -> int:
    """Return the class to find: the one that was asked for, or the rarer of two."""
    if (label := settings.positive or data.rarer) is not None:
        return data.class_code(label)
    if len(data.classes) > 2:
        raise InputError(
            f"name the class to find with {option('positive')}; there are {listed(data.classes)}"
        )
    # Of equals, the later: yes sorts after no, and 1 after 0.
    return len(data.classes) - 1 - int(data.by_class(data.counts)[::-1].argmin())


def with_positive_class(data: TrainingData, settings: Settings) -> TrainingData:
    """Fix which of two classes is to be found, so that any part of the rows looks for the same."""
    if len(data.classes) != 2:
        return data
    return replace(data, rarer=data.classes[positive_class(data, settings)])


def with_only_features(data: TrainingData, kept: tuple[Rule, ...]) -> TrainingData:
    """Keep the columns that may be tested, with the labels that they hold or kept rules name."""
    named: dict[str, list[str]] = {name: [] for name in data.features}
    named |= {rule.slope.column: [] for rule in kept if rule.slope}
    for condition in dict.fromkeys(c for rule in kept for c in rule.conditions):
        labels = named.setdefault(condition.feature.column, [])
        labels += () if condition.feature.part else condition.labels
    columns = []
    for name, labels in named.items():
        column = data.table[name].without_unused_labels()
        if new := [label for label in dict.fromkeys(labels) if label not in column.code_of]:
            column = column.with_labels((*column.labels, *new))
        columns.append(column)
    return replace(data, table=replace(data.table, columns=tuple(columns)))


def _formats(data: TrainingData) -> dict[str, Format]:
    return {column.name: column.format for column in data.table.columns}


def _target_format(data: TrainingData) -> LabelFormat:
    assert isinstance(data.target.format, LabelFormat)
    return data.target.format
