"""A target that is a condition, such as score > 70."""

import numpy as np

from rulecover.model.conditions import Condition, IsMissing
from rulecover.model.model import NO, YES
from rulecover.table.column import MISSING, Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table


def answers(question: Condition, table: Table) -> Column:
    """Each row's class. A row with a gap there has none, unless the gap is what is asked."""
    cells = question.holds(table).astype(np.int8)
    if not isinstance(question, IsMissing):
        cells[table.feature(question.feature).is_missing()] = MISSING
    return Column(str(question), LabelFormat((NO, YES)), cells)
