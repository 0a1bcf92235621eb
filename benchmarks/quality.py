"""Accuracy and size beside Weka's JRip, on the same ten folds of every ARFF file in some folders.

    python benchmarks/quality.py FOLDER... [--plot FILE.png] [--cache FILE.json]

JRip takes minutes on a large table; --cache keeps its results, by the table's content.
"""

import argparse
import hashlib
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from timing import WEKA_JAR, heading, row

import rulecover
from rulecover.assessing.workers import usable_cores

SHUFFLES = (1, 2, 3)


class Result(NamedTuple):
    name: str
    accuracy: float
    conditions: float
    terms: float
    jrip_accuracy: float
    jrip_conditions: float
    shuffled_accuracy: float


def jrip(path: Path, cache: dict[str, list[float]]) -> list[float]:
    key = hashlib.sha256(path.read_bytes()).hexdigest()
    if key not in cache:
        command = ["java", "-cp", WEKA_JAR, Path(__file__).with_name("JRipFolds.java"), path]
        cache[key] = [float(figure) for figure in subprocess.check_output(command).split()]
    return cache[key]


def show(result: Result) -> None:
    row(
        result.name,
        f"{100 * result.accuracy:.1f}",
        f"{100 * result.jrip_accuracy:.1f}",
        f"{100 * (result.accuracy - result.jrip_accuracy):+z.1f}",
        f"{result.conditions:,.1f}",
        f"{result.terms:,.1f}",
        f"{result.jrip_conditions:,.1f}",
        f"{100 * result.shuffled_accuracy:.1f}",
    )


def plot(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    for name, accuracy, _, terms, jrip_accuracy, jrip_conditions, _ in results:
        axes.plot([terms, jrip_conditions], [accuracy, jrip_accuracy], color="0.8", zorder=1)
        axes.annotate(
            name, (terms, accuracy), (0, 5), textcoords="offset points", size=7, ha="center"
        )
    axes.scatter([r.terms for r in results], [r.accuracy for r in results], label="rulecover")
    axes.scatter(
        [r.jrip_conditions for r in results],
        [r.jrip_accuracy for r in results],
        marker="x",
        label="JRip",
    )
    axes.set(xscale="log", xlabel="Terms in the list", ylabel="Cross-validated accuracy")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    cached = arguments.cache and arguments.cache.exists()
    cache = json.loads(arguments.cache.read_text()) if cached else {}
    everything = []
    for folder in arguments.folders:
        paths = sorted(folder.glob("*.arff"))
        with ThreadPoolExecutor(usable_cores()) as pool:
            peers = list(pool.map(lambda path: jrip(path, cache), paths))
        if arguments.cache:
            arguments.cache.write_text(json.dumps(cache))
        heading(
            folder.name, "Accuracy", "JRip", "Margin", "Conditions", "Terms", "JRip", "Shuffled"
        )
        results = []
        for path, peer in zip(paths, peers, strict=True):
            table = rulecover.read(path)
            own = rulecover.evaluate(table, shuffle=False)
            shuffled = mean(rulecover.evaluate(table, seed=seed).accuracy for seed in SHUFFLES)
            size = own.mean_conditions, own.mean_terms
            results.append(Result(path.stem, own.accuracy, *size, *peer, shuffled))
            show(results[-1])
        show(Result("**mean**", *map(mean, list(zip(*results, strict=True))[1:])))
        everything += results
    if arguments.plot:
        plot(everything, arguments.plot)


if __name__ == "__main__":
    main()
