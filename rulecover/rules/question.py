"""A target that is a condition, such as score > 70."""

import numpy as np

from rulecover.rules.conditions import Condition, Gap
from rulecover.rules.model import NO, YES
from rulecover.table.column import MISSING, Column
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table


def answers(question: Condition, table: Table) -> Column:
    """Each row's class. A row with a gap there has none, unless the gap is what is asked."""
    cells = question.holds(table).astype(np.int8)
    if not isinstance(question, Gap):
        cells[table.feature(question.feature).gaps()] = MISSING
    return Column(str(question), LabelFormat((NO, YES)), cells)
