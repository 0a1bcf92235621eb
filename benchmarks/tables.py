"""Generated tables. The same arguments always give the same file."""

import lzma
import sqlite3
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import csv, dataset, feather, parquet

import rulecover

PLANTED_RULES = 12
NOISE = 0.05


def planted(
    rows: int,
    columns: int = 20,
    values: int = 5,
    classes: int = 3,
    *,
    numeric: bool = False,
    gaps: float = 0,
    seed: int = 1,
    part: int = 0,
    noise: float = NOISE,
) -> pa.Table:
    """Classes set by a dozen rules of two or three conditions, with 5% of labels redrawn.

    Each part has the same rules and other rows.
    """
    rules, draw = np.random.default_rng(seed), np.random.default_rng(seed + 1 + part)
    cells = draw.random((columns, rows)) * values
    labels = np.zeros(rows, int)
    for number in range(max(PLANTED_RULES, classes)):
        tested = rules.choice(columns, rules.integers(2, 4), replace=False)
        wanted = rules.integers(values, size=(len(tested), 1))
        labels[(cells[tested].astype(int) == wanted).all(axis=0)] = number % classes
    noisy = draw.random(rows) < noise
    labels[noisy] = draw.integers(classes, size=noisy.sum())
    table = {}
    for index, column in enumerate(cells):
        missing = draw.random(rows) < gaps
        table[f"a{index}"] = (
            pa.array(column.round(7), mask=missing) if numeric else named("v", column, missing)
        )
    return pa.table({**table, "class": named("c", labels)})


def named(prefix: str, codes: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    names = pa.array([f"{prefix}{code}" for code in range(int(codes.max()) + 1)])
    return names.take(pa.array(codes.astype(int), mask=missing))


def with_many_valued_column(rows: int, values: int) -> pa.Table:
    return planted(rows).add_column(0, "shop", named("s", np.arange(rows) * 7919 % values))


def with_odds(rows: int) -> pa.Table:
    """A rare class that no rule separates: six columns each shift its odds."""
    table = planted(rows, numeric=True)
    log_odds = sum(table[f"a{i}"].to_numpy() / (1 + i) for i in range(6)) - 9
    is_positive = np.random.default_rng(3).logistic(size=rows) < log_odds
    return table.set_column(20, "class", named("c", is_positive))


def with_amount(rows: int) -> pa.Table:
    """A numeric target, from two slopes, a step and an interaction."""
    table = planted(rows, numeric=True)
    a, b, c, d = (table[f"a{i}"].to_numpy() for i in range(4))
    amount = 100 + 8 * a - 3 * b + 20 * (c > 2) + 30 * ((c > 3) & (d < 1))
    noise = np.random.default_rng(4).normal(0, 10, rows)
    return table.set_column(20, "amount", pa.array((amount + noise).round(2)))


def save_model(algorithm: str, path: Path, make: Callable[[int], pa.Table] = with_odds) -> None:
    rulecover.learn(make(20_000), algorithm=algorithm).save(path)


def with_rare_class(rows: int) -> pa.Table:
    table = planted(rows)
    rare = np.all([table[f"a{i}"].to_numpy() == "v0" for i in range(4)], axis=0)
    rare &= np.random.default_rng(1).random(rows) < 0.625  # With the above, 0.1% of the rows.
    return table.set_column(20, "class", named("c", rare))


def save(table: pa.Table, path: Path) -> Path:
    """In the format that the name gives."""
    WRITERS.get(path.suffix, _save_text)(table, path)
    return path


def _save_text(table: pa.Table, path: Path) -> None:
    header = ",".join(table.column_names) + "\n"
    if path.suffix == ".arff":
        header = (
            "@relation generated\n"
            + "".join(map(_declaration, table.column_names, table.columns, strict=False))
            + "@data\n"
        )
        table = pa.table(
            [c.cast(pa.string()).fill_null("?") for c in table.columns], table.column_names
        )
    with pa.output_stream(path) as file:
        file.write(header.encode())
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))


def _save_xz(table: pa.Table, path: Path) -> None:
    path.write_bytes(lzma.compress(save(table, path.with_suffix("")).read_bytes(), preset=0))


def _save_zip(table: pa.Table, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(save(table, path.with_suffix("")), "rows.csv")


def _save_duckdb(table: pa.Table, path: Path) -> None:
    with duckdb.connect(path) as link:
        link.from_arrow(table).create("t")


def _save_sqlite(table: pa.Table, path: Path) -> None:
    with closing(sqlite3.connect(path)) as link:
        table.to_pandas().to_sql("t", link, index=False)


WRITERS = {
    ".duckdb": _save_duckdb,
    ".sqlite": _save_sqlite,
    ".parquet": parquet.write_table,
    ".feather": feather.write_feather,
    ".folder": lambda table, path: dataset.write_dataset(
        table, path, format="parquet", partitioning=["a0"], partitioning_flavor="hive"
    ),
    ".jsonl": lambda table, path: table.to_pandas().to_json(path, orient="records", lines=True),
    ".xlsx": lambda table, path: table.to_pandas().to_excel(path, index=False),
    ".xz": _save_xz,
    ".zip": _save_zip,
}


def _declaration(name: str, column: pa.ChunkedArray) -> str:
    if column.type != pa.string():
        return f"@attribute {name} numeric\n"
    return f"@attribute {name} {{{','.join(sorted(column.drop_null().unique().to_pylist()))}}}\n"


def save_sparse(rows: int, path: Path, columns: int = 1000, filled: int = 20) -> Path:
    """Word counts, as text is given to Weka."""
    draw = np.random.default_rng(1)
    with path.open("w") as file:
        file.write("@relation sparse\n")
        file.writelines(f"@attribute w{index} numeric\n" for index in range(columns))
        file.write("@attribute class {no,yes}\n@data\n")
        for _ in range(rows):
            words = np.unique(draw.integers(columns, size=filled)).tolist()
            label = "yes" if (words[0] < 10) != (draw.random() < NOISE) else "no"
            file.write("{" + "".join(f"{w} {1 + w % 3}," for w in words) + f"{columns} {label}}}\n")
    return path


def save_long_list(rules: int, path: Path, seed: int = 1) -> Path:
    """A model for `planted` tables, with rules of five conditions."""
    draw = np.random.default_rng(seed)
    lines = ["target class"]
    for number in range(rules):
        tests = [f"a{column} = v{draw.integers(5)}" for column in draw.choice(20, 5, replace=False)]
        lines.append(f"IF {' AND '.join(tests)} THEN c{number % 3}  # covers 9, correct 3")
    path.write_text("\n".join([*lines, "ELSE c0  # covers 9, correct 3\n"]))
    return path


def with_ids_and_times(rows: int) -> pa.Table:
    """Like a database's export: two columns of text in which no cell repeats."""
    numbers = np.random.default_rng(1).permutation(rows)
    ids = pa.array([f"ORD-{number:08}" for number in numbers.tolist()])
    times = pa.array(np.datetime64("2024-01-01T00:00:00") + 31 * numbers)
    return planted(rows).add_column(0, "id", ids).add_column(1, "placed", times)
