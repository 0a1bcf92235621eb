from typing import Any

from rulecover.api.model import ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.applying.explain import Explanation, explain_row
from rulecover.reading.locating import Data


def explain(model: ModelSource, data: Data, row: int, **reading: Any) -> Explanation:
    """Why one row, counted from 1, got its class."""
    content = content_of(model)
    with open_rows(data, reading, each_counts=True) as source:
        return explain_row(Application(content, source), row)
