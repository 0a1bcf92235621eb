"""The limits that a person may set, and the result of each check."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rulecover.options import Options, declare

MAX_CAUSES = 5
ROUNDING = 1e-9


def _share(help: str) -> float | None:
    return declare(float, help, "SHARE", span=(0, 1))  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Limits(Options):
    max_drop: float | None = _share("How far accuracy or R² may fall below the model's own.")
    min_accuracy: float | None = _share("The least accuracy.")
    min_auc: float | None = _share("The least AUC, for a model of two classes.")
    min_r2: float | None = _share("The least R², for a numeric target.")
    max_mae: float | None = declare(
        float, "The most that a numeric prediction may be off, on average.", "X", span=(0, 1e18)
    )
    min_recall: float | None = _share("The least recall of any class.")
    min_rule_accuracy: float | None = _share("The least accuracy of any rule that fires.")
    max_default: float | None = _share("The most rows that may match no rule.")
    max_gaps: float | None = _share("The most missing values in any tested column.")
    max_unseen: float | None = _share("The most rows that may hold a value not seen in training.")
    max_drift: float | None = declare(
        float, "The most that a column's or the scores' PSI may be.", "PSI", span=(0, 1000)
    )
    no_dead_rules: bool = declare(bool, "Every rule must fire.")
    no_labels: bool = declare(bool, "The rows have no target yet: skip the checks that need it.")


class Check(NamedTuple):
    name: str
    passed: bool
    value: float | None
    """An int counts things; a float is a measure; None could not be measured."""
    limit: float
    is_minimum: bool = False
    causes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    data: str
    rows: float
    remarks: list[str]
    """What fails no check but deserves a look."""
    notes: list[str]
    groups: list[dict[str, Any]] = field(default_factory=list)
    """The figures of each month or group, if they were asked for."""

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def none_of(name: str, causes: list[str], most: int = 20) -> Check:
    return Check(name, not causes, len(causes), 0, causes=_first(causes, most))


def at_least(name: str, value: float, limit: float, causes: list[str]) -> Check:
    passed = bool(value >= limit - ROUNDING)
    return Check(name, passed, float(value), limit, True, () if passed else _first(causes))


def at_most(name: str, value: float, limit: float, causes: list[str]) -> Check:
    passed = bool(value <= limit + ROUNDING)
    return Check(name, passed, float(value), limit, False, () if passed else _first(causes))


def skipped(name: str, why: str, limit: float = 0) -> Check:
    return Check(name, True, None, limit, causes=(f"not checked: {why}",))


def _first(causes: list[str], most: int = MAX_CAUSES) -> tuple[str, ...]:
    return (*causes[:most], *[f"and {len(causes) - most:,} more"] * (len(causes) > most))
