"""A scikit-learn classifier. It needs the extra: pip install ".[sklearn]"."""

from collections.abc import Callable
from dataclasses import field, make_dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rulecover.api import learn, read
from rulecover.arrays import Array
from rulecover.datasets.streamed import StreamedDataset
from rulecover.evaluation.importance import ColumnImportance
from rulecover.learning.settings import Settings
from rulecover.model.aggregations import Fired
from rulecover.model.counts import Labels
from rulecover.model.model import RuleModel
from rulecover.reading.files.arrow import to_arrow_table
from rulecover.reading.options import ReadOptions
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.table import Table

# scikit-learn finds the parameters in the signature of __init__.
_Parameters: Any = make_dataclass(
    "_Parameters",
    [
        (name, Any, field(default=getattr(Settings, name), kw_only=name != "algorithm"))
        for name in Settings.declared()
    ],
    eq=False,
    repr=False,
)
_ARRAYS: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class RuleListClassifier(_Parameters, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An ordered rule list, learned as by `rulecover learn` with the options of the same names.

    X is a numeric array, or a data frame whose columns may also hold labels and dates. Missing
    values are allowed. After `fit`, `model_` is the `rulecover.Model`.
    """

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
            X, y = validate_data(self, X, y, **_ARRAYS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = [str(label) for label in self.classes_.tolist()]
        table = read(self._as_data(X))
        name = _unused("class", table)
        target = Column(name, LabelFormat(tuple(labels)), codes)
        weights = (
            None if sample_weight is None else _check_sample_weight(sample_weight, codes * 1.0)
        )
        if weights is not None and (weights < 0).any():
            raise ValueError("sample_weight must not be negative")
        if weights is not None and not weights.any():
            raise ValueError("sample_weight is zero for every row")
        # The caller chose these features, so a numeric one is never taken for a row counter.
        use = [column.name for column in table.columns if column.kind != "nominal"]
        table = replace(table, columns=(*table.columns, target))
        self._class_rows = dict(zip(labels, np.bincount(codes, weights).tolist(), strict=True))
        weighted, weight = _with_sample_weight(table, weights, codes)
        self.model_ = learn(
            weighted, target=name, use=use, weight=weight, validate=False, **self.get_params()
        )
        self.feature_importances_ = _importances(
            self.model_.content, replace(table, counts=weights)
        )
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return the model's probabilities, or Laplace's estimates if its rules name classes."""
        return self._for_each_row(X, self._probabilities).reshape(-1, len(self.classes_))

    def predict(self, X: Any) -> Array:
        def code(fired: Fired) -> int:
            model, labels = self.model_.content, list(self._class_rows)
            if (label := model.label(fired)) in labels:
                return labels.index(label)
            # The model only says "not positive", so take the likeliest of the other classes.
            return int(
                (self._probabilities(fired) - np.equal(labels, str(model.positive))).argmax()
            )

        codes = self._for_each_row(X, code).astype(int)
        return np.asarray(self.classes_[codes])

    def _for_each_row(self, X: Any, answer: Callable[[Fired], object]) -> Array:
        check_is_fitted(self)
        if _is_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=False, **_ARRAYS)
        parts = []
        with StreamedDataset(self._as_data(X), ReadOptions()).apply(self.model_.content) as reader:
            for batch in reader:
                patterns, pattern_of_row = batch.firing
                parts.append(np.array([answer(fired) for fired in patterns])[pattern_of_row])
        return np.concatenate(parts or [np.empty(0)])

    def _probabilities(self, fired: Fired) -> Array:
        model = self.model_.content
        return model.target.distribution(model.combine(fired), self._class_rows)

    def _as_data(self, X: Any) -> Any:
        """Return just the features, under the names that they had in `fit`."""
        unnamed = [f"x{index}" for index in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", unnamed))
        if not _is_frame(X):
            return pa.table([pa.array(cells, from_pandas=True) for cells in X.T], names)
        if hasattr(X, "reset_index"):
            X = X.reset_index(drop=True)
        return to_arrow_table(X).replace_schema_metadata().rename_columns(names)


def _with_sample_weight(
    table: Table, weights: Array | None, classes: Array
) -> tuple[Table, str | None]:
    """Give the table its counts or a column of weights, and return that column's name if so.

    Whole numbers from 1, as bagging passes, are counts. Other weights, and those that depend on the
    class alone, say how much rows matter, on any scale.
    """
    if weights is None or np.ptp(weights) == 0:
        return table, None
    is_by_class = all(np.ptp(weights[classes == code]) == 0 for code in np.unique_values(classes))
    are_whole = (weights % 1 == 0).all() and (weights.min() <= 1)
    if are_whole and not is_by_class:
        return replace(table, counts=weights), None
    column = Column(_unused("sample_weight", table), NumberFormat(), weights)
    return replace(table, columns=(*table.columns, column)), column.name


def _unused(name: str, table: Table) -> str:
    return _unused(f"{name}_", table) if name in table.by_name else name


def _importances(model: RuleModel, table: Table) -> Array:
    """Return each feature's share of what the training rows lose without its conditions."""
    *features, target = table.columns
    codes = np.array(
        [model.classes.index(model.target.class_of(c) or model.classes[0]) for c in target.labels]
    )
    importance = ColumnImportance(model)
    importance.add(table, Labels(codes[target.cells], table.counts))
    losses = importance.losses()
    lost = np.array([max(0.0, losses.get(column.name, 0)) for column in features])
    return np.asarray(lost / (lost.sum() or 1))


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")
