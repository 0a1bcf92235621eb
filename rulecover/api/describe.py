from typing import Any

from rulecover.assessing.describe import Description, describe_table
from rulecover.learning.settings import Roles
from rulecover.options import refuse_unknown
from rulecover.reading.loading import load_table
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions


def describe(data: Data, **options: Any) -> Description:
    """How a table is read: its columns' kinds, gaps and values, and its classes."""
    refuse_unknown(options, ReadOptions, Roles)
    roles = Roles.among(options)
    return describe_table(load_table(data, ReadOptions.among(options), roles.ignore), roles)
