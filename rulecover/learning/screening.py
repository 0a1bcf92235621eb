"""Leave out the columns that could only mislead a search, so that adding one changes nothing."""

import math
from dataclasses import replace

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.errors import option
from rulecover.learning.penalty import evidence
from rulecover.learning.settings import Settings
from rulecover.model.metrics import Ranking
from rulecover.model.model import RuleModel
from rulecover.table.column import Column

MANY_LABELS = 30
"""Among more, some set of labels always seems to predict the class."""
STANDARD_ERRORS = 3.5


def without_useless_columns(data: TrainingData) -> TrainingData:
    """Drop constant columns, and those of many labels that tell no more than chance would."""

    classes = data.as_classes()

    def is_useful(column: Column) -> bool:
        return column.varies and (len(column.labels) <= MANY_LABELS or _is_related(column, classes))

    return replace(data, features=tuple(n for n in data.features if is_useful(data.table[n])))


def _is_related(column: Column, data: TrainingData) -> bool:
    """Tell whether the classes differ by label, either over all labels or in one alone."""
    classes = len(data.classes)
    labels = np.unique(column.cells, return_inverse=True)[1]
    cells, place = np.unique(labels * classes + data.actual, return_inverse=True)
    observed = np.bincount(place, data.support)
    by_label, by_class = np.bincount(labels, data.support), data.by_class(data.support)
    in_label, in_class, rows = by_label[cells // classes], by_class[cells % classes], by_class.sum()
    bits = evidence(observed, in_label - observed, in_class + 0 * observed, rows - in_class)
    if bits.max() > math.log2(len(cells) * len(data.features)) + STANDARD_ERRORS**2 / 2:
        return True
    # Pearson's statistic, with the variance that it has where labels have few rows (Haldane 1937).
    statistic, shares = rows * (observed**2 / in_label / in_class).sum() - rows, by_class / rows
    present = np.count_nonzero(shares)
    freedom = (len(by_label) - 1) * (present - 1)
    excess = (1 / shares[shares > 0]).sum() - present**2 - 2 * present + 2
    variance = 2 * freedom + max(excess, 0) * (1 / by_label[by_label > 1]).sum()
    return bool(statistic - freedom > STANDARD_ERRORS * math.sqrt(variance))


def constraint_notes(data: TrainingData, settings: Settings, model: RuleModel) -> list[str]:
    """Name each column whose data runs against the direction that was asked of it."""
    notes: list[str] = []
    if not (settings.increasing or settings.decreasing):
        return notes
    if model.is_numeric:
        subject, is_positive = "target", data.truth > data.truth.mean()
    else:
        subject, is_positive = "risk", data.actual == data.class_code(str(model.positive))
    for name, sign in {"increasing": 1, "decreasing": -1}.items():
        for column in (
            data.table[n] for n in data.table.names.require_all(getattr(settings, name))
        ):
            known = np.flatnonzero(~column.is_missing())
            _, ranks = np.unique(column.cells[known], return_inverse=True)
            amounts = np.ones(len(known)) if data.support is None else data.support[known]
            entries = np.column_stack([sign * ranks, amounts * is_positive[known], amounts])
            if not (ranking := Ranking.of(entries)).has_both_classes:
                continue
            error = math.sqrt(1 / 12 / (ranking.rate * (1 - ranking.rate) * amounts.sum()))
            if ranking.auc < 0.5 - 2.5 * error:
                notes.append(
                    f"the data runs against {option(name, column.name)}: the {subject} "
                    f"{'falls' if sign > 0 else 'rises'} as it rises, which no rule may say"
                )
    return notes
