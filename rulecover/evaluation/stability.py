"""Check that the tested columns and the predictions are spread as they were. No labels are needed.

The measure is the population stability index (PSI). A change fails only if it is both large and
beyond chance, so that a fresh sample passes whatever its size.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.datasets.dataset import Dataset, Scan
from rulecover.errors import quoted
from rulecover.evaluation.verdict import Check, skipped
from rulecover.learning.settings import EXACT
from rulecover.model.counts import CountTable
from rulecover.model.distributions import Distribution, is_watched
from rulecover.model.metrics import chi_square_tail
from rulecover.model.model import RuleModel
from rulecover.model.residuals import Errors, spelled_amount
from rulecover.model.rule import Rule
from rulecover.table.column import Format, format_quantity
from rulecover.table.formats.labels import LabelFormat

LARGE_PSI = 0.25
LARGE_RATIO, LEAST_SHARE = 5, 0.005
"""One bin alone has changed much if it holds so many times more or fewer rows, and is not tiny."""
P_VALUE = 0.002
SCORE_BINS = 10
NO_DISTRIBUTIONS = "the model has no distributions to compare with; `rulecover recount` adds them"


class Shift(NamedTuple):
    psi: float
    is_beyond_chance: bool
    has_collapsed_bin: bool

    @classmethod
    def between(cls, then: Floats, now: Floats, tests: int = 1) -> Shift:
        """Compare the rows in each bin. `tests` is how many such comparisons are being made."""
        counts = np.array([then, now], float)
        counts = counts[:, counts.any(axis=0)]
        if counts.shape[1] < 2 or not counts.any(axis=1).all():
            return cls(0.0, False, False)
        sizes, pooled = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
        old, new = (counts + pooled) / (sizes + 1)  # One more row keeps an empty bin finite.
        deviances = 2 * (counts * np.log(np.maximum(counts, 1e-300) / (sizes * pooled))).sum(axis=0)
        level, freedom = P_VALUE / tests, len(pooled) - 1
        is_sure = np.array(
            [chi_square_tail(x, 1) < level / len(pooled) for x in deviances.tolist()]
        )
        is_large = (np.abs(np.log(new / old)) > math.log(LARGE_RATIO)) & (
            np.maximum(old, new) > LEAST_SHARE
        )
        return cls(
            float((new - old) @ np.log(new / old)),
            bool(chi_square_tail(deviances.sum(), freedom) < level or is_sure.any()),
            bool((is_sure & is_large).any()),
        )

    def fails(self, limit: float | None) -> bool:
        if limit is not None:
            return self.psi > limit
        return self.has_collapsed_bin or (self.is_beyond_chance and self.psi > LARGE_PSI)


def stability_checks(scan: Scan, limit: float | None, dataset: Dataset) -> Iterator[Check]:
    """Yield the checks `drift` and `scores`. A given limit on the PSI replaces the usual test."""
    model = scan.model
    saved = model.reference.distributions if model.reference else {}
    if not saved:
        has_columns = any(map(is_watched, model.tested.values()))
        why = (
            NO_DISTRIBUTIONS
            if has_columns
            else "the rules test no column that should stay the same"
        )
        yield from (skipped(name, why, LARGE_PSI) for name in ("drift", "scores"))
        return
    shifts, causes = [], []
    for name in (name for name in scan.reader.columns if name in saved):
        then, now = saved[name], scan.counts.distribution(name, saved[name])
        shifts.append(shift := Shift.between(np.array(then.rows), np.array(now.rows), len(saved)))
        if shift.fails(limit) or (limit is None and _looks_renamed(then, now)):
            what = _what_changed(then, now, model.tested[name], partial(dataset.median, scan, name))
            causes.append(f"{name}: {what} (PSI {shift.psi:.2f})")
    yield _check("drift", max((shift.psi for shift in shifts), default=0), limit, causes)
    if (scores := prediction_shift(scan.counts)) is None:
        yield skipped(
            "scores", "the model was edited; `rulecover recount` renews its counts", LARGE_PSI
        )
    else:
        fails = scores[0]._replace(has_collapsed_bin=False).fails(limit)
        yield _check("scores", scores[0].psi, limit, [scores[1]] * fails)


def _looks_renamed(then: Distribution, now: Distribution) -> bool:
    """Tell whether a label has gone, and about as many rows hold a new one."""
    if not (then.bins and isinstance(then.bins[0], str)) or then.rows[-1] or now.rows[-1] < 2:
        return False
    expected = np.array(then.rows) * sum(now.rows) / sum(then.rows)
    gone = expected[(np.array(now.rows) == 0) & (np.array(then.rows) >= 2)]
    return bool((np.abs(np.log(gone / now.rows[-1])) < math.log(3)).any())


def _check(name: str, psi: float, limit: float | None, causes: list[str]) -> Check:
    return Check(
        name,
        not causes,
        round(float(psi), 6),
        LARGE_PSI if limit is None else limit,
        causes=tuple(causes),
    )


def prediction_shift(counts: CountTable) -> tuple[Shift, str] | None:
    """Compare the predictions with the saved ones, and say in words how they differ."""
    model = counts.model
    if model.is_numeric:
        return _shift_of_values(counts)
    if not model.groups:
        return None
    then, now = Counter[Any](), Counter[Any]()
    for group in model.groups:
        then.update({_prediction(model, group): group.counts.covered if group.counts else 0})
    for cell, rows in counts.cells.items():
        now.update({_prediction(model, model.rule_for(cell.outcome)): rows})
    keys = sorted((then.keys() | now.keys()) - {None})
    old, new = (np.array([own[key] for key in keys], float) for own in (then, now))
    if not (old.any() and new.any()):
        return Shift(0.0, False, False), ""
    if isinstance(keys[0], str):
        at = int(np.abs(new / new.sum() - old / old.sum()).argmax())
        words = f"{quoted(str(keys[at]))} is predicted for {new[at] / new.sum():.1%} of rows"
        return Shift.between(old, new), f"{words}, was {old[at] / old.sum():.1%}"
    words = f"the mean risk is {new @ keys / new.sum():.1%}, was {old @ keys / old.sum():.1%}"
    bins = (SCORE_BINS * (old.cumsum() - old / 2) / old.sum()).astype(int).clip(0, SCORE_BINS - 1)
    return Shift.between(np.bincount(bins, old), np.bincount(bins, new)), words


def _shift_of_values(counts: CountTable) -> tuple[Shift, str] | None:
    model, bins = counts.model, counts.errors()
    if not (model.reference and (then := model.errors)):
        return None
    old = np.array([own.rows for own in model.reference.errors.values()])
    new = np.bincount(list(bins), [own.rows for own in bins.values()], len(old))
    means = (
        spelled_amount(own.predicted, then) for own in (Errors.pooled(list(bins.values())), then)
    )
    return Shift.between(old, new), "the mean prediction is {}, was {}".format(*means)


def _prediction(model: RuleModel, rule: Rule) -> str | float | None:
    # An exact list leaves few training rows to its default, but many new ones.
    if model.algorithm in EXACT and not rule.conditions:
        return None
    return rule.label if rule.probability is None else rule.probability


def _what_changed(
    then: Distribution, now: Distribution, format: Format, median: Callable[[], float | None]
) -> str:
    old, new = (np.array(own.rows) / sum(own.rows) for own in (then, now))
    at = int(((new - old) * np.log((new + 1e-4) / (old + 1e-4))).argmax())
    shares = f"{new[at]:.1%} of rows, was {old[at]:.1%}"
    if isinstance(format, LabelFormat):
        return (
            f"{quoted(str(then.bins[at])) if at < len(then.bins) else 'other labels'} in {shares}"
        )

    def spelled(cell: float | str) -> str:
        value = format.value(float(cell))
        return (
            f"{float(f'{value:.4g}'):,.12g}" if isinstance(value, float) else format_quantity(value)
        )

    was, is_now = (int(own.cumsum().searchsorted(0.5 - 1e-9)) for own in (old, new))
    if was != is_now and was < len(then.bins) and (middle := median()) is not None:
        return f"median {spelled(middle)}, was {spelled(then.bins[was])}"
    ends = [f"over {spelled(then.bins[at - 1])}"] * (at > 0)
    ends += [f"up to {spelled(edge)}" for edge in then.bins[at : at + 1]]
    return f"{' and '.join(ends)} in {shares}"
