"""Check that a table still fits a model, against the user's limits and the model's own figures."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np

from rulecover.datasets.dataset import Dataset, Scan
from rulecover.datasets.folds import Grouping
from rulecover.datasets.model_reader import ModelReader
from rulecover.datasets.roles import Roles
from rulecover.errors import InputError, plural, quoted
from rulecover.evaluation.drift import (
    RECALL_P_VALUE,
    above_baseline,
    accuracy_drop,
    auc_drop,
    missing_rise,
    p_value_of_rise,
    rate_changes,
    recall_drop,
    rule_report,
    unseen_rise,
    worst_rules,
)
from rulecover.evaluation.error_checks import error_checks
from rulecover.evaluation.stability import prediction_shift, stability_checks
from rulecover.evaluation.verdict import Check, Limits, at_least, at_most, none_of, skipped
from rulecover.model.model import RuleModel
from rulecover.model.targets import Binary, Classes, Target
from rulecover.options import refuse_unknown, refuse_unused
from rulecover.reading.options import ReadOptions
from rulecover.table.formats.dates import read_date
from rulecover.table.formats.numbers import read_number
from rulecover.table.formats.quantities import UNREADABLE
lazy from rulecover.evaluation.diff import diff_rules
lazy from rulecover.learning.settings import Settings
lazy from rulecover.learning.task import LearningTask, saved_options

MAX_CHANGES, FEWEST_ROWS_TO_EXPECT = 200, 50
OF_CLASSES, OF_NUMBERS = (
    ("min_accuracy", "min_auc", "min_recall", "min_rule_accuracy"),
    ("min_r2", "max_mae"),
)
NO_LABELS = "it needs the target"


def run_checks(scan: Scan, limits: Limits, dataset: Dataset) -> Iterator[Check]:
    """Yield each check, in the order of the report. A given limit replaces the automatic check."""
    counts, reader = scan.counts, scan.reader
    if not scan.model.aggregation.order_matters:
        unfit = {name: getattr(limits, name) for name in ("min_rule_accuracy", "max_default")}
        refuse_unused(unfit, "a scorecard, where no one rule decides a row")
    kind, unfit_limits = ("numeric", OF_CLASSES) if scan.model.is_numeric else ("class", OF_NUMBERS)
    refuse_unused({name: getattr(limits, name) for name in unfit_limits}, f"a {kind} target")
    yield none_of("columns", [*reader.problems(), *_no_longer_labels(reader)])
    if limits.no_labels:
        yield from (skipped(name, NO_LABELS) for name in _names_of_labelled_checks(scan, limits))
    elif scan.model.is_numeric:
        yield from error_checks(scan, limits)
    else:
        yield from _labelled_checks(scan, limits)
    yield missing_rise(scan) if limits.max_gaps is None else _max_missing(scan, limits.max_gaps)
    if (limit := limits.max_unseen) is not None:
        yield at_most(
            "max-unseen", counts.rows_with_unseen / counts.rows, limit, reader.unseen_labels()
        )
    else:
        yield unseen_rise(scan)
    yield from stability_checks(scan, limits.max_drift, dataset)
    if (limit := limits.max_default) is not None:
        unmatched = counts.fired()[-1]
        causes = [f"{plural(unmatched, 'row')} matched no rule", *reader.unseen_labels()]
        yield at_most("max-default", unmatched / counts.rows, limit, causes)
    if limits.no_dead_rules:
        dead = np.flatnonzero(counts.fired()[:-1] == 0).tolist()
        causes = [f"rule {at + 1} never fired: {scan.model.rules[at]}" for at in dead]
        yield none_of("no-dead-rules", causes)


def _labelled_checks(scan: Scan, limits: Limits) -> Iterator[Check]:
    yield none_of("classes", [] if _new_classes_are_expected(scan) else _new_classes(scan.reader))
    yield accuracy_drop(scan, limits.max_drop)
    if (limit := limits.min_accuracy) is not None:
        yield at_least("min-accuracy", scan.confusion.accuracy, limit, worst_rules(scan))
    yield from _target_checks(scan.model.target, scan, limits)
    yield recall_drop(scan) if limits.min_recall is None else _min_recall(scan, limits.min_recall)
    if (limit := limits.min_rule_accuracy) is not None:
        yield _min_rule_accuracy(scan, limit)


def _names_of_labelled_checks(scan: Scan, limits: Limits) -> list[str]:
    names = ["errors", "bias"] if scan.model.is_numeric else ["classes", "max-drop", "recall"]
    names += ["auc-drop", "rates"] * ("probability" in scan.model.outputs)
    return names + [
        name.replace("_", "-") for name in limits.given() if name.startswith(("min_", "max_mae"))
    ]


def group_figures(scan: Scan, *, no_labels: bool) -> list[dict[str, Any]]:
    """Return each group's rows, the shift of its predictions, and any figures that need labels."""
    model, records = scan.model, []
    for label, counts in sorted(scan.counts.by_group().items()):
        performance, shift = counts.performance(model.positive), prediction_shift(counts)
        confusion = performance.confusion
        record = {
            "group": label,
            "rows": confusion.rows,
            "scores": shift and round(shift[0].psi, 6),
        }
        if model.positive is not None:
            code = confusion.classes.index(model.positive)
            record["flagged"] = float(confusion.matrix[:, code].sum()) / confusion.rows
        if not no_labels:
            metric = model.target.metric
            record[metric.key] = performance.measure(metric)[0]
        records.append(record)
    return records


def relearn_check(model: RuleModel, dataset: Dataset, *, is_readable: bool) -> Check:
    """Check that the model's saved options learn the same rules again."""
    options, keep = saved_options(model)
    try:
        refuse_unknown(options, ReadOptions, Roles, Settings, Grouping)
        dataset = dataset.with_reading(ReadOptions.among(options | dataset.reading.given()))
        task = LearningTask.among(dataset, options, keep)
        causes = list(map(str, diff_rules(model, task.learn())))
    except InputError as error:
        if is_readable:
            raise
        causes = [str(error)]  # The columns check has failed already, and this is no new error.
    return none_of("relearn", causes, MAX_CHANGES)


@singledispatch
def _target_checks(target: Target, scan: Scan, limits: Limits) -> Iterator[Check]:
    """Yield the checks that belong to one kind of target."""
    raise NotImplementedError


@_target_checks.register
def _(target: Classes, scan: Scan, limits: Limits) -> Iterator[Check]:
    if limits.min_accuracy is None and scan.model.reference is None:
        yield above_baseline(scan)
    if limits.min_auc is not None:
        yield auc_drop(scan, limits.min_auc)


@_target_checks.register
def _(target: Binary, scan: Scan, limits: Limits) -> Iterator[Check]:
    yield auc_drop(scan, limits.min_auc)
    yield rate_changes(scan)


def _min_recall(scan: Scan, limit: float) -> Check:
    recalls = sorted((s.recall, s.label) for s in scan.confusion.per_class if s.recall is not None)
    causes = [f"class {quoted(c)} has recall {r:.1%}" for r, c in recalls if r < limit]
    return at_least("min-recall", recalls[0][0], limit, causes)


def _max_missing(scan: Scan, limit: float) -> Check:
    shares = {name: rows / scan.confusion.rows for name, rows in scan.counts.missing.items()}
    causes = [
        f"column {quoted(n)} is empty in {s:.1%} of rows" for n, s in shares.items() if s > limit
    ]
    return at_most("max-gaps", max(shares.values(), default=0), limit, causes)


def _min_rule_accuracy(scan: Scan, limit: float) -> Check:
    accuracies = (rule.counts and rule.counts.accuracy for rule in scan.recounted.rules)
    scores = sorted((score, at) for at, score in enumerate(accuracies) if score is not None)
    causes = [rule_report(scan, at) for score, at in scores if score < limit]
    return at_least("min-rule-accuracy", scores[0][0] if scores else 1.0, limit, causes)


def _no_longer_labels(reader: ModelReader) -> Iterator[str]:
    """Name each column whose labels have all given way to numbers or dates."""

    def is_quantity(text: str) -> bool:
        return read_number(text) != UNREADABLE or read_date(text) != UNREADABLE

    for column in reader.label_columns:
        new, known = list(column.new_values), column.format.labels
        replaced = bool(new and known) and not column.seen.any()
        if replaced and all(map(is_quantity, new)) and not any(map(is_quantity, known)):
            yield (
                f"column {quoted(column.name)} was nominal, with labels such as "
                f"{quoted(known[0])}, and is now numeric or dates, such as {quoted(new[0])}"
            )


def _new_classes_are_expected(scan: Scan) -> bool:
    """Tell whether training saw some classes so seldom that it may well have missed others."""
    if not (reference := scan.model.reference) or reference.rows < FEWEST_ROWS_TO_EXPECT:
        return False
    lone = sum(rows for _, rows in reference.recalls.values() if rows <= 2)
    new = scan.confusion.matrix[len(scan.model.classes) :].sum()
    rise = p_value_of_rise((lone, reference.rows), (new, scan.confusion.rows))
    return bool(lone) and rise > RECALL_P_VALUE


def _new_classes(reader: ModelReader) -> list[str]:
    lines = {
        c: f", first on {reader.source.line_word} {at}" for c, at in reader.first_line_of.items()
    }
    return [f"new class {quoted(label)}{lines.get(label, '')}" for label in reader.new_classes]
