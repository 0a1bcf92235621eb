"""Offer estimators for scikit-learn. They need the extra: pip install ".[sklearn]"."""

from collections.abc import Callable, Iterable
from dataclasses import field, make_dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rulecover.api import learn, read
from rulecover.arrays import Array
from rulecover.datasets.model_reader import RowBatch
from rulecover.datasets.streamed import StreamedDataset
from rulecover.evaluation.importance import ColumnImportance
from rulecover.learning.settings import Settings
from rulecover.model.counts import Labels
from rulecover.model.model import RuleModel
from rulecover.model.scorecards import MulticlassCard
from rulecover.reading.files.arrow import to_arrow_table
from rulecover.reading.options import ReadOptions
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.table import Table

_ARRAYS: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


def _parameters(names: Iterable[str]) -> Any:
    """Return a base class that takes some options. scikit-learn reads them from its __init__."""
    fields = [
        (name, Any, field(default=getattr(Settings, name), kw_only=name != "algorithm"))
        for name in names
    ]
    return make_dataclass("_Parameters", fields, eq=False, repr=False)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _validated(self, X: Any, y: Any, sample_weight: Any) -> tuple[Table, Array, Array | None]:
        if _is_frame(X):
            validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        else:
            X, y = validate_data(self, X, y, **_ARRAYS)
        weights = None
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, np.zeros(len(y)))
            if (weights < 0).any():
                raise ValueError("sample_weight must not be negative")
            if not weights.any():
                raise ValueError("sample_weight is zero for every row")
        return read(self._as_data(X)), y, weights

    def _learn(self, features: Table, target: Column, weights: Array | None) -> None:
        # The caller chose these features, so a numeric one is never taken for a row counter.
        use = [column.name for column in features.columns if column.kind != "nominal"]
        table = replace(features, columns=(*features.columns, target))
        weighted, weight = _with_sample_weight(table, weights, target)
        roles: dict[str, Any] = {
            "target": target.name,
            "use": use,
            "weight": weight,
            "regression": target.kind == "numeric",
        }
        self.model_ = learn(weighted, validate=False, **roles, **self.get_params())
        self.feature_importances_ = _importances(
            self.model_.content, replace(table, counts=weights)
        )

    def _for_each_row(self, X: Any, answer: Callable[[RuleModel, RowBatch], Array]) -> Array:
        check_is_fitted(self)
        if _is_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=False, **_ARRAYS)
        with StreamedDataset(self._as_data(X), ReadOptions()).apply(self.model_.content) as reader:
            return np.concatenate(
                [answer(reader.model, batch) for batch in reader] or [np.empty(0)]
            )

    def _as_data(self, X: Any) -> Any:
        """Return just the features, under the names that they had in `fit`."""
        unnamed = [f"x{index}" for index in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", unnamed))
        if not _is_frame(X):
            return pa.table([pa.array(cells, from_pandas=True) for cells in X.T], names)
        if hasattr(X, "reset_index"):
            X = X.reset_index(drop=True)
        return to_arrow_table(X).replace_schema_metadata().rename_columns(names)


class RuleListClassifier(_parameters(Settings.declared()), ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Rules for classes, learned as by `rulecover learn` with the options of the same names.

    X is a numeric array, or a data frame whose columns may also hold labels and dates. Missing
    values are allowed. After `fit`, `model_` is the `rulecover.Model`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features, y, weights = self._validated(X, y, sample_weight)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = tuple(str(label) for label in self.classes_.tolist())
        self._class_rows = dict(zip(labels, np.bincount(codes, weights).tolist(), strict=True))
        self._learn(
            features, Column(_unused("class", features), LabelFormat(labels), codes), weights
        )
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return the model's probabilities, or Laplace's estimates if its rules name classes."""
        return self._for_each_row(X, self._probabilities).reshape(-1, len(self.classes_))

    def predict(self, X: Any) -> Array:
        def codes(model: RuleModel, batch: RowBatch) -> Array:
            labels = list(self._class_rows)
            known = np.array([labels.index(x) if x in labels else -1 for x in model.classes])
            if (own := known[model.predicted_codes(batch.firing)]).min(initial=0) >= 0:
                return np.asarray(own)
            # The model only says "not positive", so take the likeliest of the other classes.
            others = self._probabilities(model, batch) - np.equal(labels, str(model.positive))
            return np.where(own < 0, others.argmax(axis=1), own)

        found = self._for_each_row(X, codes).astype(int)
        return np.asarray(self.classes_[found])

    def _probabilities(self, model: RuleModel, batch: RowBatch) -> Array:
        if isinstance(card := model.aggregation, MulticlassCard):
            chances = card.probabilities(model.with_default, model.target, batch.firing)
            places = np.equal.outer(model.classes, list(self._class_rows))
            return np.asarray((chances.T @ places)[batch.firing.pattern_of_row])
        found, of_row = model.outcomes(batch.firing)
        return np.array(
            [model.target.distribution(model.rule_for(x), self._class_rows) for x in found]
        )[of_row]


class RuleRegressor(_parameters(Settings.options_for("segments")), RegressorMixin, _Estimator):  # type: ignore[misc]
    """A scorecard or segments for a numeric target. It is used as `RuleListClassifier` is."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features, y, weights = self._validated(X, y, sample_weight)
        values = check_array(y, ensure_2d=False, dtype=np.float64)
        self._learn(features, Column(_unused("value", features), NumberFormat(), values), weights)
        return self

    def predict(self, X: Any) -> Array:
        return self._for_each_row(X, lambda model, batch: model.values(batch.firing, batch.table))


def _with_sample_weight(
    table: Table, weights: Array | None, target: Column
) -> tuple[Table, str | None]:
    """Give the table its counts or a column of weights, and return that column's name if so.

    Whole numbers from 1, as bagging passes, are counts. Other weights, and those that depend on the
    class alone, say how much rows matter, on any scale.
    """
    if weights is None or np.ptp(weights) == 0:
        return table, None
    by_class = (weights[target.cells == code] for code in range(len(target.labels)))
    is_by_class = bool(target.labels) and all(np.ptp(own) == 0 for own in by_class)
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
    if model.is_numeric:
        labels = Labels(np.zeros(table.size, np.intp), table.counts, None, target.cells)
    else:
        classes = (model.target.class_of(label) or model.classes[0] for label in target.labels)
        labels = Labels(
            np.array(list(map(model.classes.index, classes)))[target.cells], table.counts
        )
    importance = ColumnImportance(model)
    importance.add(table, labels)
    losses = importance.losses()
    lost = np.array([max(0.0, losses.get(column.name, 0)) for column in features])
    return np.asarray(lost / (lost.sum() or 1))


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")
