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

from rulecover.api.learn import learn
from rulecover.api.read import read
from rulecover.applying.application import Application, open_rows
from rulecover.arrays import Array
from rulecover.assessing.importance import Importance
from rulecover.learning.settings import Settings
from rulecover.model.census import Census
from rulecover.model.model import Fired, RuleModel
from rulecover.model.odds import OddsModel
from rulecover.reading.files.arrow import to_arrow_table
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat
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

    X is a numeric array, or a data frame whose columns may also hold labels and dates. Gaps are
    allowed. After `fit`, `model_` is the `rulecover.Model`.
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
        self._labels = [str(label) for label in self.classes_.tolist()]
        table = read(self._as_data(X))
        name = "class"
        while name in table.by_name:
            name += "_"
        target = Column(name, LabelFormat(tuple(self._labels)), codes)
        weights = (
            None if sample_weight is None else _check_sample_weight(sample_weight, codes * 1.0)
        )
        if weights is not None and (weights < 0).any():
            raise ValueError("sample_weight must not be negative")
        if weights is not None and not weights.any():
            raise ValueError("sample_weight is zero for every row")
        # The caller chose these features, so a numeric one is never taken for a row counter.
        use = [column.name for column in table.columns if column.kind != "nominal"]
        table = replace(table, columns=(*table.columns, target), counts=weights)
        self._class_rows = np.bincount(codes, weights)
        self.model_ = learn(table, target=name, use=use, **self.get_params())
        self.feature_importances_ = _importances(self.model_.content, table)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The model's own probabilities; or Laplace's estimates, if its rules name classes."""
        return self._by_case(X, self._probabilities).reshape(-1, len(self.classes_))

    def predict(self, X: Any) -> Array:
        def code(fired: Fired) -> int:
            label, own = self.model_.label(fired), self._labels
            if label in own:
                return own.index(label)
            return int((self._probabilities(fired) - np.equal(own, self.model_.positive)).argmax())

        codes = self._by_case(X, code).astype(int)
        return np.asarray(self.classes_[codes])

    def _by_case(self, X: Any, answer: Callable[[Fired], object]) -> Array:
        check_is_fitted(self)
        if _is_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=False, **_ARRAYS)
        parts = []
        with open_rows(self._as_data(X), {}, each_counts=True) as source:
            for batch in Application(self.model_.content, source):
                cases, case_of_row = batch.decisions
                parts.append(np.array([answer(fired) for fired in cases])[case_of_row])
        return np.concatenate(parts or [np.empty(0)])

    def _probabilities(self, fired: Fired) -> Array:
        model, labels = self.model_.content, self._labels
        if isinstance(
            model, OddsModel
        ):  # The other classes share the rest, as they did in training.
            rest = self._class_rows * np.not_equal(labels, model.positive)
            chance = model.probability(fired) if rest.any() else 1.0
            return np.where(
                np.equal(labels, model.positive), chance, (1 - chance) * rest / (rest.sum() or 1)
            )
        rule = model.with_default[fired[0]]
        assert rule.counts
        wrong = dict(rule.counts.wrong)
        counts = np.array([wrong.get(label, 0) for label in labels]) + 1.0
        # The rule's class stays the likeliest, even where its own rows would not make it so.
        counts[labels.index(rule.label)] = max(rule.counts.correct + 1, counts.max() * (1 + 1e-9))
        return np.asarray(counts / counts.sum())

    def _as_data(self, X: Any) -> Any:
        """Just the features, under the names that they had in `fit`."""
        unnamed = [f"x{index}" for index in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", unnamed))
        if not _is_frame(X):
            return pa.table([pa.array(cells, from_pandas=True) for cells in X.T], names)
        if hasattr(X, "reset_index"):
            X = X.reset_index(drop=True)
        return to_arrow_table(X).replace_schema_metadata().rename_columns(names)


def _importances(model: RuleModel, table: Table) -> Array:
    """Each feature's share of what is lost, on the training rows, without its conditions."""
    *features, target = table.columns
    codes = np.array(
        [model.classes.index(model.class_of(c) or model.classes[0]) for c in target.labels]
    )
    importance = Importance(Census(model))
    importance.add(table, codes[target.cells], table.counts)
    losses = importance.losses()
    lost = np.array([max(0.0, losses.get(column.name, 0)) for column in features])
    return np.asarray(lost / (lost.sum() or 1))


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")
