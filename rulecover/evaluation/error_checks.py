"""Check the errors of a numeric model. As in `drift`, a change must be large and beyond chance."""

import math
from collections.abc import Iterator

from rulecover.datasets.dataset import Scan
from rulecover.errors import InputError, option
from rulecover.evaluation.drift import NO_COUNTS, fair_figures
from rulecover.evaluation.verdict import Check, Limits, at_least, at_most, skipped
from rulecover.model.model import RuleModel
from rulecover.model.residuals import Errors, spelled_amount

LARGE_RISE = 0.15
"""A share of the mean absolute error."""
LARGE_BIAS = 0.2
"""A share of the root mean squared error."""
STANDARD_ERRORS = 3.5


def error_checks(scan: Scan, limits: Limits) -> Iterator[Check]:
    """Yield the checks that need the true values."""
    now, then = scan.counts.performance(None).errors, _expected(scan.model)
    assert now
    causes, r2 = _shifted_rules(scan, now), now.r2 or 0.0
    summary = f"R² is {r2:z.3f}, and predictions are off by {spelled_amount(now.mae)} on average"
    if limits.max_drop is not None:
        if then is None:
            raise InputError(
                f"{option('max_drop')} needs a model with counts; use {option('min_r2')} instead"
            )
        yield at_most("r2-drop", (then.r2 or 0) - r2, limits.max_drop, [summary, *causes])
    elif then is None and limits.min_r2 is None and limits.max_mae is None:
        yield at_least("min-r2", r2, 0, [summary, *causes])
    elif then and limits.max_mae is None:
        spread = math.sqrt(max(then.rmse**2 - then.mae**2, then.mae**2 / 2))
        limit = then.mae + max(LARGE_RISE * then.mae, _chance(spread, then, now))
        yield at_most(
            "errors", now.mae, limit, [f"{summary}, up from {spelled_amount(then.mae)}", *causes]
        )
    if limits.min_r2 is not None:
        yield at_least("min-r2", r2, limits.min_r2, [summary, *causes])
    if limits.max_mae is not None:
        yield at_most("max-mae", now.mae, limits.max_mae, [summary, *causes])
    if then is None:
        yield skipped("bias", NO_COUNTS)
        return
    limit = max(LARGE_BIAS * then.rmse, _chance(max(then.rmse, now.rmse), then, now))
    means = (spelled_amount(mean, now) for mean in (now.predicted, now.actual))
    summary = "the mean prediction is {}, and the mean true value is {}".format(*means)
    # Extreme values were fitted as smaller ones, so the training rows may show a bias too.
    bias = min(abs(now.bias), abs(now.bias - then.bias))
    yield at_most("bias", bias, limit, [summary, *causes])


def _expected(model: RuleModel) -> Errors | None:
    """Return the errors to expect: the held-out ones, or the counted ones with some allowance."""
    if not (model.reference and (counted := model.reference.all_errors)):
        return None
    if (held_out := fair_figures(model)) and held_out.mae is not None and held_out.rmse is not None:
        mae, rmse = held_out.mae, held_out.rmse
    else:
        optimism = 1 + 3 * model.terms / counted.rows
        mae, rmse = counted.mae * optimism, counted.rmse * optimism
    noise = counted.deviation * 1e-4  # What was saved is rounded, and may have been rounded to 0.
    return counted._replace(mae=mae + noise, rmse=rmse + noise)


def _chance(spread: float, then: Errors, now: Errors) -> float:
    """Return how far two means may differ by chance."""
    return STANDARD_ERRORS * spread * math.sqrt(1 / then.rows + 1 / now.rows)


def _shifted_rules(scan: Scan, errors: Errors) -> list[str]:
    """Describe the rules whose rows' mean has moved most, for their number."""
    moves = []
    for at, (old, new) in enumerate(zip(scan.model.rules, scan.recounted.rules, strict=True)):
        was, now = old.counts and old.counts.mean, new.counts and new.counts.mean
        if old.conditions and new.counts and was is not None and now is not None:
            means = (spelled_amount(mean, errors) for mean in (now, was))
            text = "the rows of rule {} have a mean of {}, was {}: {}".format(at + 1, *means, old)
            moves.append((abs(now - was) * math.sqrt(new.counts.covered), text))
    worst = sorted(moves, reverse=True)[:3]
    return [
        *(text for size, text in worst if size > 2 * errors.deviation),
        *scan.reader.unseen_labels(),
    ]
