"""Accuracy and size beside C5.0 and Weka's JRip, on the same folds of some folders' ARFF files.

    python benchmarks/quality.py FOLDER... [--plot FILE.png] [--cache FILE.json] [--price X]

JRip takes minutes on a large table; --cache keeps the peers' results, by the table's content.
"""

import argparse
import hashlib
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import rulequest
from timing import WEKA_JAR, heading, row

import rulecover
from rulecover.evaluation.workers import usable_cores

SHUFFLES = (1, 2, 3)


class Result(NamedTuple):
    name: str
    accuracy: float
    terms: float
    c50_accuracy: float
    c50_terms: float
    jrip_accuracy: float
    jrip_terms: float
    shuffled_accuracy: float


def peers_on(path: Path, cache: dict[str, list[float]]) -> list[float]:
    key = hashlib.sha256(path.read_bytes()).hexdigest()
    if key not in cache:
        command = ["java", "-cp", WEKA_JAR, Path(__file__).with_name("JRipFolds.java"), path]
        jrip = [float(figure) for figure in subprocess.check_output(command).split()]
        cache[key] = rulequest.score_and_size(rulecover.read(path)) + jrip
    return cache[key]


def show(result: Result) -> None:
    accuracies = (
        result.accuracy,
        result.shuffled_accuracy,
        result.c50_accuracy,
        result.jrip_accuracy,
    )
    sizes = (result.terms, result.c50_terms, result.jrip_terms)
    row(result.name, *(f"{100 * x:.1f}" for x in accuracies), *(f"{x:,.1f}" for x in sizes))


def plot(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    for r in results:
        axes.plot([r.terms, r.c50_terms], [r.accuracy, r.c50_accuracy], color="0.8", zorder=1)
        axes.annotate(
            r.name, (r.terms, r.accuracy), (0, 5), textcoords="offset points", size=7, ha="center"
        )
    axes.scatter([r.terms for r in results], [r.accuracy for r in results], label="rulecover")
    axes.scatter(
        [r.c50_terms for r in results], [r.c50_accuracy for r in results], marker="x", label="C5.0"
    )
    axes.set(xscale="log", xlabel="Terms", ylabel="Cross-validated accuracy")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--price", type=float)
    arguments = parser.parse_args()
    cached = arguments.cache and arguments.cache.exists()
    cache = json.loads(arguments.cache.read_text()) if cached else {}
    everything = []
    for folder in arguments.folders:
        paths = sorted(folder.glob("*.arff"))
        with ThreadPoolExecutor(usable_cores()) as pool:
            peers = list(pool.map(lambda path: peers_on(path, cache), paths))
        if arguments.cache:
            arguments.cache.write_text(json.dumps(cache))
        heading(folder.name, "Accuracy", "Shuffled", "C5.0", "JRip", "Terms", "C5.0", "JRip")
        results = []
        for path, peer in zip(paths, peers, strict=True):
            table = rulecover.read(path)
            own = rulecover.evaluate(table, shuffle=False, price=arguments.price)
            shuffled = mean(
                rulecover.evaluate(table, seed=seed, price=arguments.price).accuracy
                for seed in SHUFFLES
            )
            results.append(Result(path.stem, own.accuracy, own.mean_terms, *peer, shuffled))
            show(results[-1])
        show(Result("**mean**", *map(mean, list(zip(*results, strict=True))[1:])))
        everything += results
    if arguments.plot:
        plot(everything, arguments.plot)


if __name__ == "__main__":
    main()
