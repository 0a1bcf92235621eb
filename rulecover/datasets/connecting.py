"""From a URL or a Spark data frame to an open relation. Drivers are imported on use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulecover.errors import InputError
from rulecover.options import refuse_unused
from rulecover.reading.locating import Data, is_database
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import RowProvider

if TYPE_CHECKING:
    from rulecover.datasets.engines.engine import Engine

ENGINES = {
    "duckdb": "duckdb",
    "sqlite": "sqlite",
    "postgresql": "postgres",
    "postgres": "postgres",
    "sc": "spark",
}
"""By a URL's scheme: the module, which is also the extra that installs its driver."""


@contextmanager
def connected(data: Data, options: ReadOptions, *, writing: bool = False) -> Iterator[Data]:
    """A database as rows that can be opened. Any other data is passed through."""
    if not is_database(data):
        if not isinstance(data, RowProvider):
            refuse_unused(
                {"table": options.table, "query": options.query},
                "a file; it needs a database's URL",
            )
        yield data
        return
    from rulecover.datasets.relation import Relation

    with closing(_engine(data, writing=writing)) as engine:
        yield Relation(engine, options.table or engine.own_table, options.query)


def database_file(url: str) -> str | None:
    """As in SQLAlchemy, a relative path follows three slashes, and an absolute one four."""
    scheme, _, rest = url.partition(":///")
    return rest if rest and scheme.lower() in ("duckdb", "sqlite") else None


def _engine(data: Any, *, writing: bool) -> "Engine":
    module = "spark"
    if isinstance(data, str):
        scheme, _, rest = data.partition("://")
        scheme = scheme.lower().partition("+")[0]  # SQLAlchemy names a driver there.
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
