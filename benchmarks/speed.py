"""Time rulecover beside C5.0, Weka and liac-arff, in one run.

    python benchmarks/speed.py FOLDER... [--only c50,prism,jrip,reading]

Weka's Prism is timed on the folders' ARFF files that it can read, and JRip on all of them. C5.0 is
timed on every table of 5,000 rows or more, CSV too.
"""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import rulequest
from tables import planted, save
from timing import PYTHON, RULECOVER, Cost, heading, measure, row, weka

import rulecover

LENSES = Path(__file__).parent.parent / "datasets" / "contact-lenses.arff"
COLUMNS = ("Other, s", "rulecover, s", "Times faster", "rulecover, MB")


def compare(work: str, other: Cost | None, own: Cost) -> None:
    figures = (f"{other.seconds:.2f}", f"{other.seconds / own.seconds:.1f}") if other else ("", "")
    row(work, figures[0], f"{own.seconds:.2f}", figures[1], f"{own.megabytes:.0f}")


def race(
    learner: str, options: str, files: dict[str, Path], scratch: Path, sizes: list[int]
) -> None:
    heading(f"`learn{options}` and Weka's {learner}", *COLUMNS)
    generated = {f"{n:,} generated rows": save(planted(n), scratch / f"{n}.arff") for n in sizes}
    for name, path in (files | generated).items():
        too_slow = name.startswith("1,000,000") or (learner == "Prism" and "100,000" in name)
        other = None if too_slow else measure(f"{weka(learner)} -no-cv -t {path}")
        compare(name, other, measure(f"{RULECOVER} learn {path}{options} --no-validate"))


def against_c50(files: list[Path], _: Path) -> None:
    heading("Fit against fit", "Rows", "C5.0, s", "rulecover, s", "Times faster")
    for path in files:
        if (table := rulecover.read(path)).size >= 5000:
            other = rulequest.fit_seconds(table)
            own = min(
                timeit.repeat(
                    partial(rulecover.learn, table, validate=False),
                    "gc.enable()",
                    number=1,
                    repeat=3,
                )
            )
            row(path.stem, f"{table.size:,}", f"{other:.2f}", f"{own:.2f}", f"{other / own:.1f}")


def prism(files: list[Path], scratch: Path) -> None:
    def suits(path: Path) -> bool:
        return all(
            c.kind == "nominal" and not c.is_missing().any() for c in rulecover.read(path).columns
        )

    suitable = {path.stem: path for path in files if suits(path)}
    race("Prism", " -a prism", suitable, scratch, [10_000, 20_000, 100_000, 1_000_000])
    imports = measure(f"{PYTHON} -c 'import click, numpy, rich.table'")
    compare(
        "contact-lenses, against the imports alone", imports, measure(f"{RULECOVER} learn {LENSES}")
    )


def jrip(files: list[Path], scratch: Path) -> None:
    race("JRip", "", {path.stem: path for path in files}, scratch, [100_000, 1_000_000])


def reading(_: list[Path], scratch: Path) -> None:
    heading("1,000,000 × 20", *COLUMNS)
    for kind in ("nominal", "numeric"):
        table, small = (planted(n, numeric=kind == "numeric") for n in (1_000_000, 2000))
        arff, csv = (save(table, scratch / f"large.{suffix}") for suffix in ("arff", "csv"))
        liac = measure(f"{PYTHON} -c 'import arff; arff.load(open(\"{arff}\"))'")
        for path in (arff, csv):
            own = measure(f"{PYTHON} -c 'import rulecover; rulecover.read(\"{path}\")'")
            compare(f"read {kind} {path.suffix[1:].upper()}, and `arff.load`", liac, own)

        training, model = save(small, scratch / "small.arff"), scratch / "model"
        measure(f"{weka('JRip')} -no-cv -t {training} -d {model}.weka", 0)
        measure(f"{RULECOVER} learn {training} -o {model}", 0)
        applied = measure(f"{weka('JRip')} -l {model}.weka -T {arff} -p 0")
        compare(
            f"`predict` {kind}, and Weka", applied, measure(f"{RULECOVER} predict {model} {arff}")
        )
        tenfold = f"(cat {csv}; for i in 1 2 3 4 5 6 7 8 9; do tail -n +2 {csv}; done)"
        compare(
            "the same, ten times the rows, piped",
            None,
            measure(f"{tenfold} | {RULECOVER} predict {model} -"),
        )


def main() -> None:
    parts = {"c50": against_c50, "prism": prism, "jrip": jrip, "reading": reading}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    arguments = parser.parse_args()
    files = [
        path
        for folder in arguments.folders
        for path in sorted(folder.iterdir())
        if path.suffix in (".arff", ".csv")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only.split(","):
            suitable = [path for path in files if name == "c50" or path.suffix == ".arff"]
            parts[name](suitable, Path(scratch))


if __name__ == "__main__":
    main()
