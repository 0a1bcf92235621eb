"""How well each learner ranks the rarer class, on the same five folds of each table in a folder.

    python benchmarks/ranking.py FOLDER

The target is the last column. Seconds are for one fit on the whole table, through each library's
Python API, from data that is already in the form that the library likes best. OPTBINNING_PYTHON
names a Python that has optbinning, which is left out otherwise.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from timing import heading, row

import rulecover
from rulecover.datasets.folds import stratified_folds

FOLDS = 5
OWN = {
    "No options": {},
    "`-a risk`": {"algorithm": "risk"},
    "`-a scorecard`": {"algorithm": "scorecard"},
    "`-a scorecard --max-conditions 1`": {"algorithm": "scorecard", "max_conditions": 1},
    "`-a scorecard --max-rules 5`": {"algorithm": "scorecard", "max_rules": 5},
}


class Peer(NamedTuple):
    make: Callable[[], Any]
    size: Callable[[Any], int]
    takes_labels: bool = False


def tree(leaves: int) -> Peer:
    make = partial(
        DecisionTreeClassifier,
        criterion="entropy",
        max_leaf_nodes=leaves,
        min_samples_leaf=20,
        random_state=0,
    )
    return Peer(make, lambda fitted: fitted.get_n_leaves() - 1)


PEERS = {
    "Tree of 8 leaves": tree(8),
    "Tree of 32 leaves": tree(32),
    "Logistic regression": Peer(
        lambda: make_pipeline(
            SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(max_iter=1000)
        ),
        lambda fitted: fitted[-1].coef_.size,
    ),
    "LightGBM": Peer(
        partial(LGBMClassifier, n_estimators=200, num_leaves=8, learning_rate=0.05, verbose=-1),
        lambda fitted: int(fitted.booster_.feature_importance().sum()),
        takes_labels=True,
    ),
}


class Result(NamedTuple):
    auc: float
    average_precision: float
    size: float
    accuracy: float
    seconds: float


def seconds(fit: Callable[[], object]) -> float:
    """The faster of two runs, so that no learner pays for an import."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        fit()
        times.append(time.perf_counter() - start)
    return min(times)


def own(path: Path, options: dict[str, Any]) -> Result:
    table = rulecover.read(path)
    found = rulecover.evaluate(table, folds=FOLDS, shuffle=False, **options)
    taken = seconds(lambda: rulecover.learn(table, validate=False, **options))
    return Result(found.auc, found.average_precision, found.mean_terms, found.accuracy, taken)


def prepared(path: Path) -> tuple[pd.DataFrame, Any, Any]:
    """Return a table's columns, whether each row is of the rarer class, and each row's fold."""
    features = pd.read_csv(path)
    target = features.pop(features.columns[-1])
    truth = (target == target.value_counts().idxmin()).to_numpy().astype(int)
    features.columns = [f"c{at}" for at in range(features.shape[1])]  # LightGBM is fussy.
    return features, truth, stratified_folds(truth, FOLDS, None).fold_of_piece


def scored(risks: Any, truth: Any, folds: Any, size: float, taken: float) -> Result:
    """Return the means over the folds, given each row's held-out risk."""
    pairs = [(truth[folds == fold], risks[folds == fold]) for fold in range(FOLDS)]
    auc, precision = (
        np.mean([score(*pair) for pair in pairs])
        for score in (roc_auc_score, average_precision_score)
    )
    return Result(auc, precision, size, ((risks > 0.5) == truth).mean(), taken)


def other(path: Path, peer: Peer) -> Result:
    features, truth, folds = prepared(path)
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), "category"))
    if not peer.takes_labels:
        features = pd.get_dummies(features, dtype=float)
    risks, sizes = np.zeros(len(truth)), []
    for fold in range(FOLDS):
        fitted = peer.make().fit(features[folds != fold], truth[folds != fold])
        risks[folds == fold] = fitted.predict_proba(features[folds == fold])[:, 1]
        sizes.append(peer.size(fitted))
    taken = seconds(lambda: peer.make().fit(features, truth))
    return scored(risks, truth, folds, np.mean(sizes), taken)


def optbinning(path: Path, python: str) -> Result:
    features, truth, folds = prepared(path)
    table = features.assign(truth=truth, fold=folds).to_csv(index=False)
    command = [python, Path(__file__).with_name("optbinning_scorecard.py")]
    found = json.loads(subprocess.check_output(command, input=table, text=True))
    return scored(np.array(found["risks"]), truth, folds, found["size"], found["seconds"])


def main() -> None:
    warnings.simplefilter("ignore")
    paths = sorted(Path(sys.argv[1]).glob("*.csv"))
    results = {name: [own(path, options) for path in paths] for name, options in OWN.items()}
    if python := os.environ.get("OPTBINNING_PYTHON"):
        results["optbinning"] = [optbinning(path, python) for path in paths]
    results |= {name: [other(path, peer) for path in paths] for name, peer in PEERS.items()}
    heading("Learner", "AUC", "Average precision", "Size", "Accuracy", "Seconds in all")
    for name, found in results.items():
        auc, precision, size, accuracy, taken = np.mean(found, axis=0)
        figures = f"{auc:.3f}", f"{precision:.3f}", f"{size:,.1f}", f"{100 * accuracy:.2f}"
        row(name, *figures, f"{taken * len(paths):.1f}")
    shown = ["`-a risk`", "`-a scorecard`", "Tree of 32 leaves", "Logistic regression", "LightGBM"]
    heading("AUC", *shown)
    for at, path in enumerate(paths):
        row(path.stem, *(f"{results[name][at].auc:.3f}" for name in shown))


if __name__ == "__main__":
    main()
