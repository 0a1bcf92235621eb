from typing import Any

from rulecover.datasets.connecting import connected
from rulecover.options import refuse_unknown
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions
from rulecover.table.table import Table


def read(data: Data, **reading: Any) -> Table:
    """A table from a path, a database, or a pandas, polars or Arrow table."""
    refuse_unknown(reading, ReadOptions)
    with connected(data, options := ReadOptions.among(reading)) as rows:
        return load_table(rows, options)
