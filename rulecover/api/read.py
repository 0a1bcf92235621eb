from typing import Any

from rulecover.options import refuse_unknown
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions
from rulecover.table.table import Table


def read(data: Data, **reading: Any) -> Table:
    """A table from a path, or from a pandas, polars or Arrow table."""
    refuse_unknown(reading, ReadOptions)
    return load_table(data, ReadOptions.among(reading))
