"""Choose the kind of dataset for a path, a URL, a data frame or a table, and open it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from importlib import import_module
from typing import Any

from rulecover.datasets.dataset import Dataset
from rulecover.datasets.in_memory import InMemoryDataset
from rulecover.datasets.streamed import StreamedDataset
from rulecover.errors import InputError
from rulecover.options import refuse_unused
from rulecover.reading.locating import Data, is_database, rereadable
from rulecover.reading.options import ReadOptions
from rulecover.table.table import Table
lazy from rulecover.datasets.engines.engine import Engine
lazy from rulecover.datasets.relation import Relation
lazy from rulecover.datasets.sql_dataset import SqlDataset

ENGINES = {
    "duckdb": "duckdb",
    "sqlite": "sqlite",
    "postgresql": "postgres",
    "postgres": "postgres",
    "sc": "spark",
}
"""For each URL scheme, the engine's module, which is also the extra that installs its driver."""


@contextmanager
def open_dataset(
    data: Data, reading: ReadOptions, *, many_passes: bool = False
) -> Iterator[Dataset]:
    """Open any data. With `many_passes`, a pipe is first copied so that it can be read again."""
    if is_database(data):
        with open_database(data, reading) as dataset:
            yield dataset
        return
    refuse_unused(
        {"table": reading.table, "query": reading.query}, "a file; it needs a database's URL"
    )
    if isinstance(data, Table):
        yield InMemoryDataset(data, reading)
        return
    with rereadable(data) if many_passes else nullcontext(data) as rows:
        yield StreamedDataset(rows, reading)


@contextmanager
def open_database(
    data: Data, reading: ReadOptions, *, writing: bool = False
) -> Iterator[SqlDataset]:
    """Connect to a database, or wrap a Spark data frame. Its libraries are only imported now."""
    with closing(_connect(data, writing=writing)) as engine:
        yield SqlDataset(
            Relation(engine, reading.table or engine.own_table, reading.query), reading
        )


def _connect(data: Any, *, writing: bool) -> Engine:
    module = "spark"
    if isinstance(data, str):
        scheme, _, rest = data.partition("://")
        scheme = scheme.lower().partition("+")[0]  # SQLAlchemy names a driver after the +.
        if scheme not in ENGINES:
            raise InputError(
                f"cannot open {scheme}:// URLs; a database is duckdb:///FILE, sqlite:///FILE, "
                "postgresql://HOST/NAME or sc://HOST"
            )
        module, data = ENGINES[scheme], f"{scheme}://{rest}"
    try:
        engine: Engine = import_module(f"rulecover.datasets.engines.{module}").connect(
            data, writing
        )
    except ImportError:
        raise InputError(
            f"the driver for {module} is not installed; "
            f'in the folder of rulecover, run pip install ".[{module}]"'
        ) from None
    return engine
