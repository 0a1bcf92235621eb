"""Measure whether what `learn` prints and promises holds on rows that it never saw.

    python benchmarks/held_out.py FOLDER [--splits N]

FOLDER holds tables of two classes. Each is split in halves at random: a model is learned on one
half, and its printed figures are compared with the other.
"""

import argparse
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
from loky import get_reusable_executor

import rulecover

ALGORITHMS = ("risk", "scorecard")


def on_halves(path, algorithm, seed):
    """Return the error of the printed AUC, whether its interval held, and two kept promises."""
    table = rulecover.read(path)
    order = np.random.default_rng(seed).permutation(table.size)
    first, second = (table.take(np.sort(order[half::2])) for half in (0, 1))

    def tested(**options):
        model = rulecover.learn(first, algorithm=algorithm, **options)
        result = rulecover.evaluate(second, model=model)
        return model, result, result.confusion.per_class[model.classes.index(model.positive)]

    model, result, positive = tested()
    low, high = model.held_out.auc_interval
    floor = round(min(0.7, 2.5 * positive.rows / second.size), 2)
    recall = tested(min_recall=0.8, validate=False)[2].recall
    precision = tested(min_precision=floor, validate=False)[2].precision
    is_precise = np.nan if precision is None else precision >= floor
    return model.held_out.auc - result.auc, low <= result.auc <= high, recall >= 0.8, is_precise


def tests_kept(path, algorithm):
    """Return the overlap (Dice) of the tests of models that each leave out another tenth."""
    table = rulecover.read(path)
    parts = (table.take(np.flatnonzero(np.arange(table.size) % 10 != k)) for k in range(5))
    models = [rulecover.learn(part, algorithm=algorithm, validate=False) for part in parts]
    pairs = combinations([set(model.conditions) for model in models], 2)
    return np.mean([2 * len(a & b) / (len(a) + len(b)) if a | b else 1 for a, b in pairs])


def is_clean(seed, algorithm):
    """Tell whether a model ignores 20 columns of noise beside one real column."""
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(draw.integers(100, size=(2500, 20))).add_prefix("noise")
    frame["real"] = draw.normal(size=2500).round(2)
    frame["y"] = draw.logistic(size=2500) < 1.3 * frame["real"] - 2
    model = rulecover.learn(frame, algorithm=algorithm, validate=False)
    return {condition.attribute for condition in model.conditions} == {"real"}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=4)
    arguments = parser.parse_args()
    paths, pool = sorted(arguments.folder.glob("*.csv")), get_reusable_executor()

    def each(function, *choices):
        return np.array(list(pool.map(function, *zip(*product(*choices), strict=True))), float)

    print("| | Mean error | Interval holds | Recall met | Precision met | Tests kept | Clean |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in ALGORITHMS:
        error, *shares = np.nanmean(each(on_halves, paths, [name], range(arguments.splits)), axis=0)
        kept, clean = (
            each(tests_kept, paths, [name]).mean(),
            each(is_clean, range(20), [name]).sum(),
        )
        figures = " | ".join(f"{share:.0%}" for share in shares)
        print(
            f"| `{name}` | {error:+.4f} | {figures} | {kept:.2f} | {clean:.0f} of 20 |", flush=True
        )


if __name__ == "__main__":
    main()
