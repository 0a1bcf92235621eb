"""Compare new rows with the figures that a model saved, for the checks that need no limit.

Each check asks for a change that is both large and beyond chance, so that a fresh sample passes.
"""

import math
from collections import Counter

from rulecover.datasets.dataset import Scan
from rulecover.errors import InputError, option, quoted
from rulecover.evaluation.verdict import ROUNDING, Check, at_least, at_most, none_of, skipped
from rulecover.learning.settings import EXACT
from rulecover.model.calibration import ODDS_RATIO, stale_risks
from rulecover.model.conditions import IsMissing
from rulecover.model.held_out import HeldOut
from rulecover.model.metrics import Metric, Reference, recalls_of
from rulecover.model.model import RuleModel
from rulecover.model.rule import round_count
from rulecover.table.formats.labels import LabelFormat

MIN_ACCURACY_DROP, MAX_ACCURACY_DROP = 0.05, 0.15
"""The range of the drop in accuracy that is allowed."""
MAX_HELD_OUT_DROP, STANDARD_ERRORS = 0.3, 3
MIN_AUC_DROP, MAX_AUC_OPTIMISM = 0.03, 0.12
RECALL_P_VALUE, COLUMN_P_VALUE, RATE_P_VALUE = 0.01, 0.001, 0.001
NO_COUNTS = "the model has no counts to compare with; `rulecover recount` adds them"

type Proportion = tuple[float, float]
"""Some rows, and the rows that they are among."""


def accuracy_drop(scan: Scan, limit: float | None) -> Check:
    """Check the accuracy, which is balanced if the model was learned so."""
    model, confusion = scan.model, scan.confusion
    if (reference := model.reference) is None:
        if limit is not None:
            raise InputError(
                f"{option('max_drop')} needs a model with counts; "
                f"use {option('min_accuracy')} instead"
            )
        return skipped("max-drop", NO_COUNTS, MIN_ACCURACY_DROP)
    metric, then, now = Metric.ACCURACY, reference.right / reference.rows, confusion.accuracy
    baseline, rows = confusion.baseline, [reference.rows, confusion.rows]
    if model.settings.get("balance") and (recalls := reference.recalls.values()):
        metric, baseline = Metric.BALANCED_ACCURACY, 1 / len(recalls)
        then, now = sum(a / b for a, b in recalls) / len(recalls), confusion.balanced_accuracy
        # A mean of recalls is as noisy as an accuracy on this many rows.
        sizes = [[n for _, n in recalls], [score.rows for score in confusion.per_class]]
        rows = [len(side) ** 2 / sum(1 / n for n in side if n) for side in sizes]
    if held_out := fair_figures(model):
        then = (held_out.accuracy if metric == Metric.ACCURACY else held_out.balanced_accuracy) or 0
    if limit is None:
        limit = _allowed_drop(model, then, *rows)
    summary = f"{metric.value} is {now:.1%}, down from {then:.1%}; the baseline is {baseline:.1%}"
    return at_most("max-drop", round(then - now, 10) + 0.0, limit, [summary, *worst_rules(scan)])


def fair_figures(model: RuleModel) -> HeldOut | None:
    """Return the held-out figures, unless an edit, a recount or weights have put them aside."""
    held_out, is_recounted = model.held_out, model.reference and model.reference.recounted
    is_fair = held_out and not (held_out.edited or is_recounted or "weight" in model.settings)
    return held_out if is_fair else None


def _allowed_drop(model: RuleModel, accuracy: float, rows_then: float, rows_now: float) -> float:
    """Return the accuracy that a fresh sample may lose to overfitting and to sampling error."""
    variance = accuracy * (1 - accuracy)
    if fair_figures(model):
        variance += 1 / rows_then  # Even a perfect score on few rows leaves some doubt.
        error = STANDARD_ERRORS * math.sqrt(variance * (1 / rows_then + 1 / rows_now))
        return round(min(max(MIN_ACCURACY_DROP, error + 1 / rows_now), MAX_HELD_OUT_DROP), 3)
    if model.algorithm in (None, "prism", "threshold"):
        return MIN_ACCURACY_DROP
    optimism = model.terms / rows_then + math.sqrt(model.terms * variance / rows_then)
    error = 3 * math.sqrt(variance * (1 / rows_then + 1 / rows_now)) + 1 / rows_now
    return round(min(max(MIN_ACCURACY_DROP, optimism + error), MAX_ACCURACY_DROP), 3)


def above_baseline(scan: Scan) -> Check:
    """Check that a model with no saved figures does better than the commonest class."""
    confusion = scan.confusion
    summary = (
        f"accuracy is {confusion.accuracy:.1%}, no better than the {confusion.baseline:.1%} of "
        "always naming the commonest class"
    )
    # A list for a rare class may well be less accurate, and still tell the classes apart.
    tells_apart = confusion.balanced_accuracy > 1.2 / confusion.classes_present
    check = at_least("baseline", confusion.accuracy, confusion.baseline, [])
    if confusion.accuracy > confusion.baseline or confusion.accuracy == 1 or tells_apart:
        return check._replace(passed=True)
    return check._replace(passed=False, causes=(summary, *worst_rules(scan)))


def auc_drop(scan: Scan, least: float | None) -> Check:
    """Check the AUC against a least value, or else against the saved one."""
    model = scan.model
    if model.positive is None:
        raise InputError(f"{option('min_auc')} needs a model of two classes")
    now, name = scan.counts.ranking(model.positive), "auc-drop" if least is None else "min-auc"
    if not now.has_both_classes:
        if least is not None:
            raise InputError(
                f"{option('min_auc')} needs rows of both classes, and the data has only one"
            )
        return skipped(name, "the data holds only one class")
    causes = [f"AUC is {now.auc:.3f}, where 0.5 is chance", *scan.reader.unseen_labels()]
    if least is not None:
        return at_least(name, now.auc, least, causes)
    if not (reference := model.reference) or reference.auc is None or len(reference.recalls) < 2:
        return (
            at_least("min-auc", now.auc, 0.5001, causes)
            if model.rules
            else skipped(name, NO_COUNTS)
        )
    rare_then = min(rows for _, rows in reference.recalls.values())
    rare_now = min(now.positives.sum(), (now.rows - now.positives).sum())
    held_out = fair_figures(model)
    then = held_out.auc if held_out and held_out.auc is not None else reference.auc
    spread = math.sqrt((then * (1 - then) + 1 / rare_then) / 2)
    optimism = 0 if held_out else 0.8 * spread * math.sqrt(model.terms / rare_then)
    error = STANDARD_ERRORS * spread * math.sqrt(1 / rare_then + 1 / rare_now)
    causes[0] = f"AUC is {now.auc:.3f}, down from {then:.3f}"
    limit = round(max(MIN_AUC_DROP, min(optimism, MAX_AUC_OPTIMISM) + error), 3)
    return at_most(name, then - now.auc, limit, causes)


def rate_changes(scan: Scan) -> Check:
    """Check that each rule's share of positive rows is still about what it was."""
    model, causes = scan.model, stale_risks(scan.model)
    pairs = enumerate(zip(model.with_default, scan.recounted.with_default, strict=True))
    counted = [(at, rule, now) for at, (rule, now) in pairs if rule.counts and rule.counts.covered]
    for at, rule, now in counted:
        assert rule.counts and now.counts
        was, rows = model.target.hits(rule), rule.counts.covered
        found, among = model.target.hits(now), now.counts.covered
        # The search chose each rule partly for its luck, which a fresh sample takes back.
        luck = math.sqrt(rule.terms * was * (rows - was) / rows) + rule.terms / 2
        fell = among and found / among < was / rows
        before, after = (rows - was, among - found) if fell else (was, found)
        before = min(rows, before + luck)
        is_large = after * (rows - before) > ODDS_RATIO * before * (among - after)
        p_value = RATE_P_VALUE / len(model.with_default)
        if is_large and p_value_of_rise((before, rows), (after, among)) < p_value:
            causes.append(
                f"{_rule_name(model, at)} has a rate of {found / among:.1%} ({found:,} of "
                f"{among:,}), not {was / rows:.1%}: {rule}"
            )
    return none_of("rates", causes) if counted else skipped("rates", NO_COUNTS)


def recall_drop(scan: Scan) -> Check:
    """Check that no class is found less than half as often as it was."""
    reference, now = scan.model.reference, recalls_of(scan.confusion)
    if reference is None or not reference.recalls:
        return skipped("recall", NO_COUNTS)
    terms: Counter[str] = Counter()
    for rule in scan.model.rules:
        terms[rule.label] += rule.terms
    causes = []
    for label, (right, rows) in reference.recalls.items():
        found, among = now.get(label, (0, 0))
        # Each term of the class's rules may have caught a training row by luck.
        earned = max(right - terms[label], 0 if scan.model.algorithm in EXACT else right / 2)
        if (held_out := fair_figures(scan.model)) and label == scan.model.positive:
            earned = min(earned, (held_out.recall or 0) * rows)
        if among and found / among < earned / rows / 2:
            p_value = p_value_of_rise((rows - earned, rows), (among - found, among))
            if p_value < RECALL_P_VALUE / len(reference.recalls):
                causes.append(
                    f"class {quoted(label)} has recall {found / among:.1%} ({found:,} of "
                    f"{among:,}), down from {right / rows:.1%}"
                )
    return none_of("recall", causes)


def missing_rise(scan: Scan) -> Check:
    """Check that no tested column is missing much more often than it was."""
    model, then, rows = scan.model, scan.model.reference or Reference(0, 0), scan.confusion.rows
    needs_value = {c.feature.column for c in model.conditions if not isinstance(c, IsMissing)}
    causes, unknown = [], []
    for name in scan.reader.columns:
        missing = round_count(scan.counts.missing[name])
        if name in then.missing:
            before = then.missing[name], then.rows
            causes += _rise(name, "is empty", before, (missing, rows), len(scan.reader.columns))
        elif missing == rows >= 20 and name in needs_value:
            causes.append(f"column {quoted(name)} is empty in every row")
        elif missing:
            unknown.append(name)
    if unknown and not causes:
        why = f"the model does not say how many missing values {quoted(unknown[0])} had"
        return skipped("gaps", f"{why}; `rulecover recount` adds that")
    return none_of("gaps", causes)


def unseen_rise(scan: Scan) -> Check:
    """Check that no tested column holds many more new labels than a fresh sample would."""
    model, unseen, causes = scan.model, scan.counts.unseen, []
    if model.reference is None:
        return skipped("unseen", NO_COUNTS)
    for name, rows in unseen.items():
        format, trained = model.formats[name], model.reference.rows
        assert isinstance(format, LabelFormat)
        expected = model.reference.unseen.get(name, min(len(format.labels), trained))
        proportions = (expected, trained), (rows, scan.confusion.rows)
        if rise := _rise(name, "has an unseen label", *proportions, len(unseen)):
            causes.append("; ".join(rise + scan.reader.unseen_labels(name)))
    return none_of("unseen", causes)


def _rise(name: str, problem: str, then: Proportion, now: Proportion, columns: int) -> list[str]:
    """Describe a rise in a column's problem rows, if it is large and beyond chance."""
    old, new = then[0] / then[1], now[0] / now[1]
    is_large = new - old >= min(max(0.02, old / 2), 0.1)
    if is_large and p_value_of_rise(then, now) < COLUMN_P_VALUE / columns:
        return [f"column {quoted(name)} {problem} in {new:.1%} of rows, up from {old:.1%}"]
    return []


def worst_rules(scan: Scan) -> list[str]:
    """Describe the rules behind a failed check, by their mistakes beyond the expected."""
    if not scan.model.aggregation.order_matters:  # No one rule decides a row.
        return scan.reader.unseen_labels()
    excess, mistakes = [], []
    for then, now in zip(scan.model.with_default, scan.recounted.with_default, strict=True):
        assert now.counts
        usual = then.counts and then.counts.accuracy
        excess.append(now.counts.covered * (1 if usual is None else usual) - now.counts.correct)
        mistakes.append(now.counts.covered - now.counts.correct)
    # If no rule got worse, the limit asks more than the model ever gave. Show where it errs most.
    blame = excess if max(excess) >= 0.5 else mistakes
    worst = sorted(range(len(blame)), key=lambda position: -blame[position])[:3]
    return [
        *(rule_report(scan, at) for at in worst if blame[at] > ROUNDING),
        *scan.reader.unseen_labels(),
    ]


def rule_report(scan: Scan, position: int) -> str:
    """Say how often a rule is right now, how often it was, and where it is wrong."""
    rule, now = scan.model.with_default[position], scan.recounted.with_default[position].counts
    assert now
    accuracy = f"{now.accuracy:.1%}"
    if (was := rule.counts and rule.counts.accuracy) is not None:
        accuracy += f", was {was:.1%}"
    name = _rule_name(scan.model, position)
    text = f"{name} is right on {now.correct:,} of {now.covered:,} ({accuracy})"
    if lines := scan.reader.wrong_lines[position]:
        noun = scan.reader.source.line_word + ("s" if len(lines) > 1 else "")
        text += f", wrong on {noun} {', '.join(map(str, lines))}"
    return f"{text}: {rule}"


def _rule_name(model: RuleModel, position: int) -> str:
    if position < len(model.rules):
        return f"rule {position + 1}"
    return "the default" if model.aggregation.order_matters else "the table"


def p_value_of_rise(then: Proportion, now: Proportion) -> float:
    """Return the chance of so many rows or more now, by Fisher's one-sided exact test."""

    def log_choose(among: int, chosen: int) -> float:
        return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)

    found, drawn = round(now[0]), round(now[1])
    marked, rows = found + round(then[0]), drawn + round(then[1])
    if found * rows <= marked * drawn:
        return 1.0
    term = math.exp(
        log_choose(marked, found)
        + log_choose(rows - marked, drawn - found)
        - log_choose(rows, drawn)
    )
    p_value = 0.0
    while term > 1e-6 * p_value:
        p_value += term
        term *= (marked - found) * (drawn - found)
        found += 1
        term /= found * (rows - marked - drawn + found)
    return p_value
