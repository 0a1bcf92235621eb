"""Hold what a model scored on rows that it was not learned from."""

import math
from typing import Any, NamedTuple, Self

from rulecover.model.metrics import Performance, share, wilson_interval
from rulecover.model.rule import round_count

WIDENING = 1.3
"""An AUC's interval also allows for the luck of the one model, and for that of the new rows."""


class HeldOut(NamedTuple):
    """The figures that do not apply to a model are None."""

    method: str
    rows: float
    accuracy: float | None = None
    interval: tuple[float, float] | None = None
    baseline: float | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    auc_interval: tuple[float, float] | None = None
    precision: float | None = None
    recall: float | None = None
    flagged: float | None = None
    """The share of the rows that is predicted positive."""
    r2: float | None = None
    mae: float | None = None
    rmse: float | None = None
    baseline_mae: float | None = None
    """The mean error of always predicting the mean."""
    edited: bool = False
    """The rules or the threshold have changed since."""

    @classmethod
    def of(
        cls, performance: Performance, method: str, rows: float, positive: str | None, rarer: float
    ) -> Self:
        """Take the figures of so many independent rows, of which `rarer` are of the rarer class."""
        confusion, rows = performance.confusion, round_count(round(rows, 3))
        if performance.errors:
            names = "r2", "mae", "rmse", "baseline_mae"
            means = {name: performance.mean_error(name) for name in names}
            errors: dict[str, Any] = {k: v and float(f"{v:.5g}") for k, v in means.items()}
            return cls(method, rows, **errors)
        figures: dict[str, Any] = {
            "accuracy": confusion.accuracy,
            "interval": wilson_interval(confusion.accuracy, rows),
            "baseline": confusion.baseline,
            "balanced_accuracy": confusion.balanced_accuracy,
        }
        if positive is not None:
            own = confusion.per_class[code := confusion.classes.index(positive)]
            flagged = share(confusion.matrix[:, code].sum(), confusion.rows)
            figures |= {"precision": own.precision, "recall": own.recall, "flagged": flagged}
            if (auc := performance.auc) is not None:
                figures |= {"auc": auc, "auc_interval": _auc_interval(auc, rarer, rows - rarer)}
        return cls(method, rows, **{k: _rounded(v) for k, v in figures.items()})

    def figures(self) -> dict[str, float | tuple[float, float]]:
        """Return the numbers that apply, by name."""
        named = self._asdict().items()
        return {k: v for k, v in named if v is not None and k not in ("method", "edited")}


def _auc_interval(auc: float, rarer: float, commoner: float) -> tuple[float, float]:
    """Return a 95% interval, from the variance of Hanley and McNeil (1982)."""
    near = min(max(auc, 0.5), 1 - 0.5 / (rarer + 1))  # Even a perfect score leaves some doubt.
    variance = near * (1 - near) + (rarer - 1) * (near / (2 - near) - near**2)
    variance += (commoner - 1) * (2 * near**2 / (1 + near) - near**2)
    half = WIDENING * 1.96 * math.sqrt(max(variance, 0) / max(rarer * commoner, 1))
    return max(0.0, auc - half), min(1.0, auc + half)


def _rounded(figure: Any) -> Any:
    if isinstance(figure, tuple):
        return tuple(map(_rounded, figure))
    return figure and round(float(figure), 6)
