"""Measure how `check` and `update` behave over a model's life.

    python benchmarks/service.py FOLDER [FOLDER ...]

Each table is split in halves at random. A model is learned on one half, and the other half is
checked as it is, and then with one tested column spoiled.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from loky import get_reusable_executor

import rulecover


def with_column(table, column):
    return replace(
        table, columns=tuple(column if c.name == column.name else c for c in table.columns)
    )


def spoiled(table, model):
    """Yield the table with a tested number multiplied by 100, or a tested label renamed."""
    for condition in {c.attribute: c for c in model.conditions}.values():
        column = table[condition.feature.column]
        if column.kind == "numeric":
            yield with_column(table, replace(column, cells=100.0 * column.cells))
        elif condition.labels and column.kind == "nominal":
            labels = tuple(f"new {x}" if x == condition.labels[0] else x for x in column.labels)
            yield with_column(table, replace(column, format=replace(column.format, labels=labels)))


def planted(table, model, seed):
    """Make most rows in a tenth of the table positive, chosen by one column."""
    draw, target = np.random.default_rng(seed), table[model.target]
    column = next(
        c for c in table.columns[::-1] if c.kind == "numeric" and c is not target and c.varies
    )
    is_hit = (column.cells >= np.nanquantile(column.cells, 0.9)) & (draw.random(table.size) < 0.5)
    cells = np.where(is_hit, target.as_nominal().code_of[model.positive], target.as_nominal().cells)
    return with_column(table, replace(target.as_nominal(), cells=cells))


def measure(path, algorithm):
    table = rulecover.read(path)
    order = np.random.default_rng(0).permutation(table.size)[:20_000]
    first, second = (table.take(np.sort(order[half::2])) for half in (0, 1))
    if algorithm in ("risk", "scorecard") and len(table.columns[-1].as_nominal().labels) != 2:
        return {}
    model = rulecover.learn(first, algorithm=algorithm)
    fired = model.predict_frame(second)["rule"]
    found = {
        "False alarms": [not rulecover.check(model, second).passed],
        "Without labels": [not rulecover.check(model, second, no_labels=True).passed],
        "Spoiled, caught": [
            not rulecover.check(model, other, no_labels=True).passed
            for other in list(spoiled(second, model))[:6]
            if model.predict_frame(other)["rule"] != fired
        ],
    }
    more = table.take(np.sort(np.concatenate([order[::2], order[1::2][: first.size // 20]])))
    old, new = set(model.conditions), set(rulecover.update(model, more).conditions)
    found["Tests kept"] = [2 * len(old & new) / (len(old) + len(new)) if old | new else 1]
    if model.kind != "list" and any(c.kind == "numeric" and c.varies for c in table.columns[:-1]):
        parts = (second.take(np.arange(half, second.size, 2)) for half in (0, 1))
        changed, test = (planted(part, model, seed) for seed, part in enumerate(parts))
        models = (
            rulecover.update(model, changed),
            rulecover.learn(changed, algorithm=algorithm, validate=False),
        )
        updated, fresh = (rulecover.evaluate(test, model=own).auc for own in models)
        found["AUC less afresh"] = [updated - fresh]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    folders, pool = parser.parse_args().folders, get_reusable_executor()
    paths = sorted(path for folder in folders for path in folder.iterdir() if path.suffix != ".md")
    for algorithm in ("compact", "risk", "scorecard", "prism", "threshold"):
        totals = defaultdict(list)
        for found in pool.map(measure, paths, [algorithm] * len(paths)):
            for name, values in found.items():
                totals[name] += values
        figures = (
            f"{name} {np.mean(values):.3f} ({len(values)})" for name, values in totals.items()
        )
        print(f"{algorithm}: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
