"""Update a model on a table, and say what changed and why."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from rulecover.datasets.dataset import Dataset, Scan
from rulecover.datasets.folds import Grouping
from rulecover.datasets.roles import Roles
from rulecover.datasets.training import TrainingData
from rulecover.datasets.user_conditions import fit_kept_rules
from rulecover.errors import InputError, listed, option, plural
from rulecover.evaluation.diff import Change, Difference, diff_predictions, diff_rules
from rulecover.evaluation.results import Evaluation, FoldResult
from rulecover.evaluation.validation import learn_and_validate, with_held_out
from rulecover.learning.algorithms import with_only_features
from rulecover.learning.numeric.scorecard import keeps_directions
from rulecover.learning.search_space import Directions
from rulecover.learning.settings import ALGORITHM_BY_KIND, Settings
from rulecover.learning.task import LearningTask, saved_options
from rulecover.learning.updating.update import updated_rules
from rulecover.model.counts import CountTable
from rulecover.model.model import Comment, RuleModel
from rulecover.model.points_table import points_table
from rulecover.model.residuals import spelled_amount
from rulecover.model.rule import Basis, Rule
from rulecover.model.targets import Numeric
from rulecover.options import refuse_unknown
from rulecover.reading.options import ReadOptions


def update_model(
    old: RuleModel, dataset: Dataset, test_set: Dataset | None, split_by: str | None
) -> tuple[RuleModel, Difference, list[str]]:
    """Return the new model, its difference from the old one, and notes."""
    scan = dataset.count(old, alone=True)
    task = _task(old, dataset, split_by)
    if scan.reader.new_classes:
        task.notes.append(f"added to the model's classes: {listed(scan.reader.new_classes)}")
    new = scan.recounted
    if not (
        old.is_counted and old.with_default == new.with_default
    ):  # Else these are its own rows.
        new = _updated(scan, task, dataset)
    if test_set:
        new = _tested(new, task, test_set.count(new).counts, "tested on a second table")
    elif split_by is not None:
        data = task.learn_from_sample().sample if task.sample_size() else task.data
        folds = Grouping(split_by=split_by).deal(data, None)
        earlier, later = folds.split(data, 0)
        part = task.with_data(earlier)
        trial = _edited(scan.recounted, part.learn(), earlier, task)
        trial = part.with_threshold(earlier.count(trial).counted_model(), earlier)
        new = _tested(new, task, later.count(trial), folds.method)
    elif new.held_out:
        task.notes.append(
            "the old rules may have seen these rows, so no figure here is held-out; "
            f"{option('test')} or {option('split_by')} gives some"
        )
    changes = [own._replace(why=_why(own, scan, new)) for own in diff_rules(old, new)]
    return new, Difference(changes, diff_predictions(old, new, dataset)), task.notes


def _task(model: RuleModel, dataset: Dataset, split_by: str | None) -> LearningTask:
    """Return the task of learning such a model afresh, with its saved options."""
    algorithm = model.algorithm or ALGORITHM_BY_KIND.get(model.kind, "compact")
    options, keep = saved_options(replace(model, algorithm=algorithm))
    refuse_unknown(options, ReadOptions, Roles, Settings, Grouping)
    if "probability" in model.outputs:
        options["positive"] = model.positive
    if split_by is not None:
        options |= {"split_by": split_by, "group": None}
    options["use"] = [*options.get("use", ()), *model.tested]
    options["ignore"] = [name for name in options.get("ignore", ()) if name not in model.tested]
    reading = ReadOptions.among(options | dataset.reading.given())
    return LearningTask.among(dataset.with_reading(reading), options, keep)


def _updated(scan: Scan, task: LearningTask, dataset: Dataset) -> RuleModel:
    old = scan.model
    if task.sample_size():
        fresh, data, *_ = task.learn_from_sample()
    else:
        fresh, data = task.learn(), task.data
    new = _edited(old, fresh, data, task)
    is_same = not diff_rules(old, new)
    new = dataset.count(new, alone=True).recounted
    assert new.reference
    if is_same:
        return new
    held_out = old.held_out and old.held_out._replace(edited=True)
    new = replace(new, reference=new.reference._replace(recounted=False), held_out=held_out)
    if isinstance(new.target, Numeric) and new.target.interval:
        # The old errors no longer hold. Those of learning afresh are the nearest that are held out.
        measured = learn_and_validate(task, None).target
        assert isinstance(measured, Numeric)
        new = replace(new, target=replace(new.target, interval=measured.interval))
    return task.with_threshold(new, data)


def _edited(old: RuleModel, fresh: RuleModel, data: TrainingData, task: LearningTask) -> RuleModel:
    """Return the old model with its rules updated, in this table's formats and without counts."""
    fitted = fit_kept_rules(old, data, [])
    rules = [
        rule._replace(conditions=own.conditions, head=own.head if old.is_numeric else rule.head)
        for rule, own in zip(old.rules, fitted, strict=True)
    ]
    data = with_only_features(data, fitted)
    if old.reads_as_format_2 and any(c.offsets is not None for c in data.table.columns):
        raise InputError("the model takes calendar parts in UTC, as format 2 did; learn it again")
    formats = {**fresh.formats, **{column.name: column.format for column in data.table.columns}}
    labels = tuple(dict.fromkeys(old.target.format.labels + fresh.target.format.labels))
    target = replace(old.target, format=replace(old.target.format, labels=labels))
    if isinstance(target, Numeric) and data.truth.min() < 0:
        target = replace(target, never_negative=False)
    start = replace(old, rules=tuple(rules), formats=formats, target=target)
    new = start.with_rules(updated_rules(start, fresh, data, task.settings))
    if not _keeps_directions(new, task.settings, data):
        new = start.with_rules(fresh.with_default)
    if new.reference:  # Bins that suit these rows are chosen as they are counted.
        errors = fresh.reference.errors if fresh.reference else {}
        new = replace(new, reference=new.reference._replace(distributions={}, errors=errors))
    return _with_old_wording(new, start).with_target(target)


def _keeps_directions(model: RuleModel, settings: Settings, data: TrainingData) -> bool:
    """Tell whether a model's predictions still rise or fall as the options ask."""
    if not (directions := Directions.of(data, settings)):
        return True
    if model.aggregation.order_matters:
        return (
            not model.is_numeric
            or (np.diff([rule.amount for rule in model.with_default]) <= 0).all().item()
        )
    if model.is_numeric:
        return all(
            keeps_directions(Basis.of(rule), rule.amount, directions) for rule in model.rules
        )
    direction, lines = getattr(model.default.head, "direction", 1), list(points_table(model))
    for name, sign in directions.items():
        points = [line.points for line in lines if line.feature == (name, None)][:-1]
        if (sign * direction * np.diff(points) < 0).any():
            return False
    return True


def _with_old_wording(new: RuleModel, old: RuleModel) -> RuleModel:
    """Give each rule that the old model had its order of conditions, and its comments."""
    places = defaultdict(list)
    for at, rule in enumerate(old.with_default):
        places[frozenset(rule.conditions), rule.slope and rule.slope.column].append(at)
    comments = {k: v for k, v in old.comments.items() if not k.startswith("rule ")}
    left = {k: v for k, v in old.comments.items() if k.startswith("rule ")}
    rules = []
    for now, rule in enumerate(new.with_default):
        if earlier := places[frozenset(rule.conditions), rule.slope and rule.slope.column]:
            was = earlier.pop(0)
            rule = Rule(old.with_default[was].conditions, rule.head)
            if comment := left.pop(f"rule {was}", None):
                comments[f"rule {now}"] = comment
        rules.append(rule)
    # What was written about a rule that is gone moves to the end of the file.
    for key, (above, beside) in left.items():
        rule = old.with_default[min(int(key.split()[1]), len(old.rules))]
        comments[f"was {key}"] = Comment((f"# Removed by update: {rule}", *above), beside)
    return replace(new.with_rules(rules), comments=comments)


def _tested(model: RuleModel, task: LearningTask, counts: CountTable, method: str) -> RuleModel:
    result = Evaluation.pooled([FoldResult.of(counts, model.positive, {})], method)
    return with_held_out(task, model, result, result.confusion.matrix.sum(axis=1))


def _why(change: Change, scan: Scan, new: RuleModel) -> str | None:
    """Give the counts that justify a change."""

    def figures(model: RuleModel, number: int | str | None) -> str:
        rule = model.with_default[number - 1 if isinstance(number, int) else -1]
        if not (rule.counts and rule.counts.covered):
            return "it covers no row"
        kind = "right" if model.target.counts_by_class else "positive"
        rows = plural(rule.counts.covered, "row")
        if model.is_numeric:
            return f"its {rows} have a mean of {spelled_amount(rule.counts.mean, model.errors)}"
        return f"{model.target.hit_rate(rule):.1%} of its {rows} are {kind}"

    if not any(
        isinstance(x, int) or x == "default" for x in (change.old_number, change.new_number)
    ):
        return "the rules changed, so it was set again"
    if change.kind == "removed":
        now = figures(scan.recounted, change.old_number)
        return now if now == "it covers no row" else f"the other rules do as well without it; {now}"
    if change.kind == "added":
        return f"it fits these rows better than the old rules do; {figures(new, change.new_number)}"
    was = f"; before, {figures(scan.model, change.old_number)}" if scan.model.is_counted else ""
    return f"{figures(new, change.new_number)}{was}"
