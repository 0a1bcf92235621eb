"""Measure numeric models beside Cubist and a tree, or scorecards of any classes beside C5.0.

    python benchmarks/any_target.py amounts FOLDER
    python benchmarks/any_target.py classes FOLDER

The last column of each table is its target. Times are of one fit, on tables of over 5,000 rows.
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rulequest
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor
from timing import heading, row

import rulecover

FOLDS = 5


def times(table: rulecover.Table, program: str) -> list[str]:
    if table.size <= 5000:
        return ["", ""]
    fit = partial(rulecover.learn, table, algorithm="scorecard", validate=False)
    own = min(timeit.repeat(fit, "gc.enable()", number=1, repeat=3))
    return [f"{seconds:.2f}" for seconds in (own, rulequest.fit_seconds(table, program))]


def tree(path: Path) -> tuple[float, float]:
    frame = pd.read_csv(path)
    target, scores = frame.pop(frame.columns[-1]), []
    features = pd.get_dummies(frame, dtype=float)
    for fold in range(FOLDS):
        held = frame.index % FOLDS == fold
        fitted = DecisionTreeRegressor(max_leaf_nodes=16, random_state=0).fit(
            features[~held], target[~held]
        )
        scores.append(r2_score(target[held], fitted.predict(features[held])))
    return float(np.mean(scores)), 15


def coverage(path: Path) -> list[float]:
    """Return the share of held-out rows from `low` to `high`: of all, and of each end's fifth."""
    frame, parts = pd.read_csv(path), []
    for fold in range(FOLDS):
        held = frame.index % FOLDS == fold
        training, test = (frame[rows].reset_index(drop=True) for rows in (~held, held))
        parts.append(rulecover.learn(training).predict_frame(test))
    found = pd.concat(parts).sort_values("prediction", kind="stable")
    inside, fifth = found[frame.columns[-1]].between(found["low"], found["high"]), len(found) // 5
    return [inside.mean(), inside[:fifth].mean(), inside[-fifth:].mean()]


def amounts(paths: list[Path]) -> None:
    heading(
        "R² / size", "Scorecard", "Segments", "Cubist", "Tree of 16 leaves", "Fit, s", "Cubist, s"
    )
    results = []
    for path in paths:
        table = rulecover.read(path)
        runs = (
            rulecover.evaluate(table, algorithm=name, folds=FOLDS, shuffle=False)
            for name in ("scorecard", "segments")
        )
        pairs = [(run.r2, run.mean_terms) for run in runs]
        results.append([*pairs, rulequest.score_and_size(table, "cubist", FOLDS), tree(path)])
        row(
            path.stem,
            *(f"{r2:.3f} / {size:,.0f}" for r2, size in results[-1]),
            *times(table, "cubist"),
        )
    row("Mean", *(f"{r2:.3f} / {size:,.1f}" for r2, size in np.mean(results, axis=0)), "", "")
    shares = np.array(list(map(coverage, paths)))
    heading("From `low` to `high`", "All rows", "Lowest fifth", "Highest fifth")
    for name, own in (("Mean", shares.mean(axis=0)), ("Worst table", shares.min(axis=0))):
        row(name, *(f"{share:.1%}" for share in own))


def classes(paths: list[Path]) -> None:
    heading("Accuracy / terms", "Scorecard", "C5.0", "Fit, s", "C5.0, s")
    results = []
    for path in paths:
        run = rulecover.evaluate(
            table := rulecover.read(path), algorithm="scorecard", shuffle=False
        )
        results.append([(run.accuracy, run.mean_terms), rulequest.score_and_size(table)])
        row(
            path.stem,
            *(f"{right:.1%} / {size:,.0f}" for right, size in results[-1]),
            *times(table, "c50"),
        )
    row("Mean", *(f"{right:.1%} / {size:,.1f}" for right, size in np.mean(results, axis=0)), "", "")


if __name__ == "__main__":
    {"amounts": amounts, "classes": classes}[sys.argv[1]](sorted(Path(sys.argv[2]).iterdir()))
