"""A scikit-learn classifier. It needs the extra: pip install ".[sklearn]"."""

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
from rulecover.learning.settings import Settings
from rulecover.reading.files.arrow.frames import held_in_memory
from rulecover.rules.model import Fired
from rulecover.table.column import Column
from rulecover.table.formats.labels import LabelFormat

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
        table = read(self._as_data(X))
        name = "class"
        while name in table.by_name:
            name += "_"
        target = Column(name, LabelFormat(tuple(map(str, self.classes_.tolist()))), codes)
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
        self.model_ = learn(table, target=name, use=use, **self.get_params())
        return self

    def predict_proba(self, X: Any) -> Array:
        """Laplace estimates from the training rows of the rule that fires."""
        check_is_fitted(self)
        if _is_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=False, **_ARRAYS)
        parts = [np.empty((0, len(self.classes_)))]
        with open_rows(self._as_data(X), {}, each_counts=True) as source:
            for batch in Application(self.model_.content, source):
                cases, case_of_row = batch.decisions
                parts.append(np.array([self._probabilities(fired) for fired in cases])[case_of_row])
        return np.concatenate(parts)

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _probabilities(self, fired: Fired) -> Array:
        rule = self.model_.with_default[fired[0]]
        assert rule.counts
        labels = [str(label) for label in self.classes_.tolist()]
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
        return held_in_memory(X).replace_schema_metadata().rename_columns(names)


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")
