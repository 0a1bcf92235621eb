"""Give the options of the Python functions their types, for editors and type checkers.

The options themselves are declared in the classes that the names here end with. A test holds the
two in step.
"""

from collections.abc import Sequence
from typing import Literal, TypedDict

type Names = str | Sequence[str]
type Algorithm = Literal["auto", "prism", "threshold", "compact", "risk", "scorecard", "segments"]


class ReadKeywords(TypedDict, total=False):
    """How a table is read. See `ReadOptions`."""

    delimiter: str | None
    encoding: str | None
    sheet: str | int | None
    query: str | None
    no_header: bool
    missing: str | float | Sequence[str | float]
    unreadable: Literal["error", "gap"] | None
    nominal: Names
    numeric: Names
    ordered: Names
    date_format: str | None
    first_year: int | None
    decimal: Literal[".", ","] | None
    table: str | None


class RoleKeywords(TypedDict, total=False):
    """What each column is for. See `Roles`."""

    target: str | None
    ignore: Names
    use: Names
    regression: bool
    weight: str | None
    count: str | None


class CutoffKeywords(TypedDict, total=False):
    """How the decision threshold is set. See `Cutoff`."""

    cost: float | None
    min_precision: float | None
    min_recall: float | None
    top: float | None


class SettingKeywords(CutoffKeywords, total=False):
    """How rules are learned. See `Settings`."""

    algorithm: Algorithm
    balance: bool
    max_rules: int | None
    max_conditions: int | None
    min_coverage: float | None
    price: float | None
    sample: int | Literal["all"] | None
    only_class: str | int | None
    class_order: Literal["rarest", "declared"] | None
    no_negation: bool
    positive: str | int | None
    increasing: Names
    decreasing: Names
    base_score: float | None
    base_odds: float | None
    pdo: float | None
    threshold: float | None
    measure: Literal["accuracy", "m-estimate", "laplace", "entropy"] | None
    m: float | None
    prior: float | None
    beam: int | None
    no_restore: bool
    search: Literal["general", "seeded", "specific"] | None
    prune: bool


class GroupingKeywords(TypedDict, total=False):
    """Which rows belong together. See `Grouping`."""

    group: str | None
    split_by: str | None


class MethodKeywords(GroupingKeywords, total=False):
    """How rows are held out. See `Method`."""

    folds: int | None
    seed: int | None
    no_shuffle: bool
    by: str | None
    compare: bool
    tradeoff: bool
    jobs: int | None


class LimitKeywords(TypedDict, total=False):
    """The limits of `check`. See `Limits`."""

    max_drop: float | None
    min_accuracy: float | None
    min_auc: float | None
    min_r2: float | None
    max_mae: float | None
    min_recall: float | None
    min_rule_accuracy: float | None
    max_default: float | None
    max_gaps: float | None
    max_unseen: float | None
    max_drift: float | None
    no_dead_rules: bool
    no_labels: bool


class SelectionKeywords(TypedDict, total=False):
    """Which rows get a prediction. See `Selection`."""

    top: float | None
    flagged: bool
    positive: str | int | None


class PredictKeywords(ReadKeywords, SelectionKeywords):
    """The options of `predict`."""


class DescribeKeywords(ReadKeywords, RoleKeywords):
    """The options of `describe`."""


class LearnKeywords(DescribeKeywords, SettingKeywords, GroupingKeywords):
    """The options of `learn`."""


class EvaluateKeywords(LearnKeywords, MethodKeywords):
    """The options of `evaluate`."""


class CheckKeywords(ReadKeywords, LimitKeywords):
    """The options of `check`."""


class RecountKeywords(ReadKeywords, CutoffKeywords):
    """The options of `recount`."""
