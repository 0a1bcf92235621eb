"""A scikit-learn classifier. It needs the extra: pip install ".[sklearn]"."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rulecover import api
from rulecover.arrays import Array
from rulecover.rules.rulelist import Rule
from rulecover.table.table import Column, Table


class RuleListClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An ordered rule list, learned as by `rulecover learn` with the options of the same names.

    X is a numeric array, or a data frame whose columns may also hold labels and dates. Gaps are
    allowed. After `fit`, `model_` is the `rulecover.Model`.
    """

    def __init__(
        self,
        algorithm: str = "auto",
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_coverage: int | None = None,
        balance: bool = False,
        no_negation: bool = False,
        class_order: str | None = None,
        threshold: float | None = None,
        measure: str | None = None,
        m: float | None = None,
        beam: int | None = None,
        search: str | None = None,
        prune: bool = False,
    ) -> None:
        self.algorithm = algorithm
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.min_coverage = min_coverage
        self.balance = balance
        self.no_negation = no_negation
        self.class_order = class_order
        self.threshold = threshold
        self.measure = measure
        self.m = m
        self.beam = beam
        self.search = search
        self.prune = prune

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if _is_frame(X):
            validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        else:
            X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        table = api.read(self._as_data(X))
        name = "class"
        while name in table.by_name:
            name += "_"
        target = Column(name, "nominal", codes, tuple(map(str, self.classes_.tolist())))
        weights = (
            None if sample_weight is None else _check_sample_weight(sample_weight, codes * 1.0)
        )
        if weights is not None and (weights < 0).any():
            raise ValueError("sample_weight must not be negative")
        if weights is not None and not weights.any():
            raise ValueError("sample_weight is zero for every row")
        options = {
            k: v.item() if isinstance(v, np.generic) else v for k, v in self.get_params().items()
        }
        # The caller chose these features, so a numeric one is never taken for a row counter.
        use = [column.name for column in table.columns if column.kind != "nominal"]
        table = replace(table, columns=(*table.columns, target), weights=weights)
        self.model_ = api.learn(table, target=name, use=use, **options)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Laplace estimates from the training rows of the rule that fires."""
        check_is_fitted(self)
        if _is_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        by_rule = np.array([self._probabilities(rule) for rule in self.model_.with_default])
        with self.model_.applied_to(self._as_data(X)) as application:
            return np.concatenate([by_rule[:0], *(by_rule[batch.fired] for batch in application)])

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _probabilities(self, rule: Rule) -> Array:
        assert rule.counts
        labels = [str(label) for label in self.classes_.tolist()]
        wrong = dict(rule.counts.wrong)
        counts = np.array([wrong.get(label, 0) for label in labels]) + 1.0
        # The rule's class stays the likeliest, even where its own rows would not make it so.
        counts[labels.index(rule.label)] = max(rule.counts.correct + 1, counts.max() * (1 + 1e-9))
        return np.asarray(counts / counts.sum())

    def _as_data(self, X: Any) -> Any:
        if _is_frame(X):
            return X
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        columns = (Column(n, "numeric", cells.copy()) for n, cells in zip(names, X.T, strict=True))
        return Table("X", tuple(columns), len(X))


def _is_frame(X: Any) -> bool:
    names = getattr(X, "columns", None)
    named = names is not None and all(isinstance(name, str) for name in names)
    return named and hasattr(X, "__arrow_c_stream__")
