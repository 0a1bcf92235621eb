"""Tables too large to search whole: in files, and in DuckDB, PostgreSQL and Spark.

    python benchmarks/large.py [FOLDER] [--only tree,duckdb,servers,accuracy]

`accuracy` also samples the tables of FOLDER that have 45,000 rows or more. `servers` starts them as
the tests do, and `duckdb` needs 5 GB of disk.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
from pyarrow import csv, parquet
from sklearn.tree import DecisionTreeClassifier
from tables import planted, save
from timing import RULECOVER, heading, measure, row

import rulecover
from rulecover.datasets.engines.engine import Engine

MILLION = 1_000_000


def recovery(model: rulecover.Model, *, numeric: bool) -> str:
    """Its rules, and its accuracy on fresh rows with no noise."""
    clean = planted(200_000, numeric=numeric, part=999, noise=0)
    return f"{len(model.rules)} rules, {rulecover.evaluate(clean, model=model).accuracy:.2%}"


def tree(_: Path | None, scratch: Path) -> None:
    heading("1,000,000 numeric rows", "Tree's fit, s", "`learn`, s", "Times faster", "MB", "Found")
    table = planted(MILLION, numeric=True)
    cells, start = np.column_stack(table.columns[:-1]), time.perf_counter()
    DecisionTreeClassifier(max_leaf_nodes=64).fit(
        cells, table["class"].dictionary_encode().combine_chunks().indices
    )
    other = time.perf_counter() - start
    own = measure(f"{RULECOVER} learn {save(table, scratch / 't.csv')} -o {scratch}/m")
    found = recovery(rulecover.load(scratch / "m"), numeric=True)
    row(
        "CSV",
        f"{other:.1f}",
        f"{own.seconds:.1f}",
        f"{other / own.seconds:.1f}",
        f"{own.megabytes:.0f}",
        found,
    )


def in_parts(folder: Path, millions: int, *, numeric: bool = False) -> Path:
    folder.mkdir()
    for part in range(millions):
        parquet.write_table(
            planted(MILLION, numeric=numeric, part=part), folder / f"{part}.parquet"
        )
    return folder


def plain_count(link: duckdb.DuckDBPyConnection, model: rulecover.Model, table: str) -> float:
    """The seconds of the query that a person would write, once the table is in the cache."""

    def test(condition: object) -> str:
        labels = ", ".join(f"'{label}'" for label in condition.labels)
        return f"{condition.attribute} {condition.operator} ({labels})"

    branches = (
        f"WHEN {' AND '.join(map(test, r.conditions))} THEN {at}"
        for at, r in enumerate(model.rules)
    )
    link.sql("SET enable_progress_bar = false")
    query, times = (
        f"SELECT CASE {' '.join(branches)} END, class, count(*) FROM {table} GROUP BY ALL",
        [],
    )
    for _ in range(3):
        start = time.perf_counter()
        link.sql(query).fetchall()
        times.append(time.perf_counter() - start)
    return min(times)


def hundred_million(_: Path | None, scratch: Path) -> None:
    folder, stored, saved = in_parts(scratch / "parts", 100), scratch / "t.duckdb", scratch / "m"
    with duckdb.connect(stored) as link:
        link.sql("SET enable_progress_bar = false")
        link.sql(f"CREATE TABLE t AS FROM '{folder}/*.parquet'")
    heading("100,000,000 rows", "One query, s", "rulecover, s", "Times as long", "MB", "Found")
    places = {
        "DuckDB": (f"duckdb:///{stored} --table t", "t"),
        "Parquet folder": (folder, f"'{folder}/*.parquet'"),
    }
    for name, (data, table) in places.items():
        learning = measure(f"{RULECOVER} learn {data} -o {saved}")
        checking, model = measure(f"{RULECOVER} check {saved} {data}"), rulecover.load(saved)
        with duckdb.connect(stored, read_only=True) as link:
            query = plain_count(link, model, table)
        for command, cost, found in (
            ("learn", learning, recovery(model, numeric=False)),
            ("check", checking, ""),
        ):
            times = f"{query:.1f}", f"{cost.seconds:.1f}", f"{cost.seconds / query:.1f}"
            row(f"`{command}`, {name}", *times, f"{cost.megabytes:.0f}", found)


def servers(_: Path | None, scratch: Path) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent))
    from tests.engines import started

    folder, closed, close = in_parts(scratch / "five", 5, numeric=True), [], Engine.close
    Engine.close = lambda engine: (closed.append(engine), close(engine))
    heading("5,000,000 numeric rows", "Seconds", "Queries", "Rows fetched", "Found", "Exact counts")
    for name in ("postgres", "spark"):
        with started(name) as server:
            if name == "spark":
                server.connection.read.parquet(str(folder)).write.saveAsTable("data")
            else:
                server.load(planted(5, numeric=True).slice(0, 0))
                csv.write_csv(parquet.read_table(folder), scratch / "five.csv")
                with server.connection.cursor().copy(
                    "COPY data FROM STDIN (FORMAT csv, HEADER)"
                ) as copy:
                    copy.write((scratch / "five.csv").read_bytes())
                server.run("VACUUM ANALYZE data")
            start = time.perf_counter()
            model = rulecover.learn(server.url, table="data")
            middle = time.perf_counter()
            rulecover.check(model, server.url, table="data")
            seconds = middle - start, time.perf_counter() - middle
            is_exact = model.with_default == rulecover.recount(model, folder).with_default
            results = (recovery(model, numeric=True), "yes" if is_exact else "NO"), ("", "")
            for command, taken, engine, result in zip(
                ("learn", "check"), seconds, closed[-2:], results, strict=True
            ):
                row(
                    f"`{command}`, {name}",
                    f"{taken:.0f}",
                    engine.queries,
                    f"{engine.rows_fetched:,}",
                    *result,
                )


def accuracy(folder: Path | None, _: Path) -> None:
    heading("Held out", "Measure", "Sample", "Sampled", "`--sample all`")
    for kind in ("nominal", "numeric"):
        table, fresh = (planted(MILLION, numeric=kind == "numeric", part=part) for part in (0, 1))
        found = (
            rulecover.evaluate(table, test=fresh, sample=size).accuracy for size in (None, "all")
        )
        row(f"1,000,000 {kind} rows", "accuracy", "100,000", *(f"{100 * x:.2f}" for x in found))
    for path in sorted(folder.glob("*.csv")) if folder else ():
        if (table := rulecover.read(path)).size >= 45_000:
            for algorithm in ("compact", "risk", "scorecard"):
                runs = (
                    rulecover.evaluate(table, folds=5, algorithm=algorithm, sample=size)
                    for size in (15_000, "all")
                )
                figures = [
                    f"{r.auc:.3f}" if algorithm != "compact" else f"{100 * r.accuracy:.2f}"
                    for r in runs
                ]
                row(
                    f"{path.stem}, {algorithm}",
                    "accuracy" if algorithm == "compact" else "AUC",
                    "15,000",
                    *figures,
                )


def main() -> None:
    parts = {"tree": tree, "duckdb": hundred_million, "servers": servers, "accuracy": accuracy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    arguments = parser.parse_args()
    for name in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](arguments.folder, Path(scratch))


if __name__ == "__main__":
    main()
