from typing import Any

from rulecover.assessing.describe import Description, describe_table
from rulecover.learning.settings import Roles, Settings
from rulecover.options import refuse_unknown
from rulecover.populations.holding import reopenable, whole_or_sample
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions


def describe(data: Data, **options: Any) -> Description:
    """How a table is read: its columns' kinds, gaps and values, and its classes."""
    refuse_unknown(options, ReadOptions, Roles)
    roles, reading = Roles.among(options), ReadOptions.among(options)
    with reopenable(data, reading) as rows:
        table, outside = whole_or_sample(rows, reading, roles, Settings())
        description = describe_table(table, roles)
        if outside is None:
            return description
        from rulecover.populations.describing import with_exact_figures

        return with_exact_figures(description, outside, reading, roles)
