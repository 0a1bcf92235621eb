"""Time every command, algorithm, search, format and interface at two sizes, ten times apart.

    python benchmarks/scaling.py [WORD...]

Words select the cases whose names hold them.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import tables
from tables import planted, save
from timing import PYTHON, RULECOVER, heading, measure, row

OTHER_FORMATS = ("feather", "folder", "jsonl", "csv.zip", "csv.bz2", "csv.xz", "csv.zst")
ROW_FORMATS = ("csv", "csv.gz", "arff", "parquet", *OTHER_FORMATS, "xlsx", "duckdb", "sqlite")
# Each input at a size n, by the file name under which the cases use it.
INPUTS: dict[str, Callable[[int, Path], object]] = {
    **{f"rows.{s}": lambda n, p: save(planted(n), p) for s in ROW_FORMATS},
    "odds.csv": lambda n, p: save(tables.with_odds(n), p),
    "risk.rules": lambda _, p: tables.save_model("risk", p),
    "card.rules": lambda _, p: tables.save_model("scorecard", p),
    "amounts.csv": lambda n, p: save(tables.with_amount(n), p),
    "amounts.rules": lambda _, p: tables.save_model("scorecard", p, tables.with_amount),
    "numeric.csv": lambda n, p: save(planted(n, numeric=True), p),
    "wide.csv": lambda n, p: save(planted(2000, n), p),
    "sparse.arff": tables.save_sparse,
    "shops.csv": lambda n, p: save(tables.with_many_valued_column(10 * n, n), p),
    "classes.csv": lambda n, p: save(planted(n, classes=200), p),
    "rare.csv": lambda n, p: save(tables.with_rare_class(n), p),
    "orders.csv": lambda n, p: save(tables.with_ids_and_times(n), p),
    "gaps.csv": lambda n, p: save(planted(n, gaps=0.5), p),
    "fixed.csv": lambda _, p: save(planted(100_000), p),
    "short.rules": lambda _, p: tables.save_long_list(20, p),
    "other.rules": lambda _, p: tables.save_long_list(20, p, seed=2),
    "long.rules": tables.save_long_list,
    "rival.rules": lambda n, p: tables.save_long_list(n, p, seed=2),
}
MILLION = 1_000_000
CASES = [
    (20, "learn rows.csv"),
    *((MILLION, f"learn rows.{suffix}") for suffix in ("csv", "csv.gz", "arff", "parquet")),
    (MILLION, "cat rows.csv | learn -"),
    (MILLION, "learn numeric.csv"),
    (5000, "learn wide.csv"),
    (50_000, "learn sparse.arff"),
    (10_000, "learn shops.csv"),
    (100_000, "learn classes.csv"),
    (MILLION, "learn rare.csv --balance"),
    (MILLION, "learn gaps.csv"),
    (MILLION, "learn orders.csv"),
    (MILLION, "learn odds.csv"),
    (MILLION, "learn odds.csv -a scorecard"),
    (MILLION, "learn amounts.csv"),
    (MILLION, "learn amounts.csv -a segments"),
    (MILLION, "learn rows.csv -a scorecard"),
    *(
        (100_000, f"learn rows.csv -a prism --format {f}")
        for f in ("table", "rules", "json", "csv")
    ),
    (20_000, "learn numeric.csv -a prism"),
    (100_000, "learn rows.csv -a prism --prune"),
    (100_000, "learn rows.csv -a threshold"),
    (10_000, "learn rows.csv --beam 20"),
    (20_000, "learn rows.csv --search seeded"),
    (20_000, "learn rows.csv --search specific"),
    (2000, "learn rows.csv -a prism --trace"),
    (MILLION, "learn numeric.csv --sample all"),
    (MILLION, "learn duckdb:///rows.duckdb --table t"),
    (MILLION, "learn sqlite:///rows.sqlite --table t"),
    (MILLION, "predict short.rules duckdb:///rows.duckdb --table t"),
    (MILLION, "check short.rules sqlite:///rows.sqlite --table t"),
    (MILLION, "describe duckdb:///rows.duckdb --table t"),
    (MILLION, "describe rows.csv"),
    *((MILLION, f"describe rows.{suffix}") for suffix in OTHER_FORMATS),
    (50_000, "describe rows.xlsx"),
    (100_000, "evaluate rows.csv"),
    (10_000, "evaluate rows.csv --compare"),
    (10_000, "evaluate rows.csv --tradeoff"),
    (MILLION, "evaluate rows.csv --model short.rules"),
    *((MILLION, f"predict short.rules rows.{s}") for s in ("csv", "csv.gz", "arff", "parquet")),
    (MILLION, "cat rows.csv | predict short.rules -"),
    *((MILLION, f"predict short.rules rows.csv --format {f}") for f in ("jsonl", "table")),
    *((MILLION, f"predict {model}.rules odds.csv") for model in ("risk", "card")),
    (MILLION, "predict risk.rules odds.csv --top 1000"),
    *((MILLION, f"{name} amounts.rules amounts.csv") for name in ("predict", "check", "update")),
    (MILLION, "update card.rules odds.csv"),
    (MILLION, "recount short.rules rows.csv"),
    (MILLION, "check short.rules rows.csv"),
    (MILLION, "diff short.rules other.rules --data rows.csv"),
    (MILLION, "explain short.rules rows.csv --row {n}"),
    (MILLION, "export short.rules --to html --data rows.csv"),
    *((10_000, f"show long.rules --format {f}") for f in ("table", "rules", "json", "csv")),
    (10_000, "predict long.rules fixed.csv"),
    (10_000, "diff long.rules rival.rules"),
    *((10_000, f"export long.rules --to {to}") for to in ("sql", "python", "html", "markdown")),
    (MILLION, "python rulecover.learn('rows.csv')"),
    (MILLION, "python rulecover.learn(pandas.read_parquet('rows.parquet'))"),
    (MILLION, "python rulecover.load('short.rules').predict(pandas.read_parquet('rows.parquet'))"),
]


@cache
def folder_for(size: int, scratch: Path) -> Path:
    (scratch / str(size)).mkdir()
    return scratch / str(size)


def command_for(case: str, size: int, scratch: Path) -> str:
    folder = folder_for(size, scratch)
    for name in set(re.findall(r"[\w.]+", case)) & set(INPUTS):
        if not (folder / name).exists():
            INPUTS[name](size, folder / name)
    if case.startswith("python "):
        imports = "import rulecover" + ", pandas" * ("pandas" in case)
        return f'cd {folder}; {PYTHON} -c "{imports}; {case.removeprefix("python ")}"'
    pipe, bar, arguments = case.format(n=size).rpartition("|")
    return f"cd {folder}; {pipe}{bar} {RULECOVER} {arguments}"


def main() -> None:
    heading("Case", "Size", "A tenth, s", "Full, s", "Growth", "A tenth, MB", "Full, MB")
    with tempfile.TemporaryDirectory() as scratch:
        for size, case in CASES:
            if not sys.argv[1:] or any(word in case for word in sys.argv[1:]):
                small, full = (
                    measure(command_for(case, n, Path(scratch)), 1) for n in (size // 10, size)
                )
                times = (f"{cost.seconds:.2f}" for cost in (small, full))
                peaks = (f"{cost.megabytes:.0f}" for cost in (small, full))
                name = case.removeprefix("python ").replace("|", "\\|")
                row(f"`{name}`", f"{size:,}", *times, f"{full.seconds / small.seconds:.1f}", *peaks)


if __name__ == "__main__":
    main()
