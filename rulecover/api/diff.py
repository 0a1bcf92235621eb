from typing import Any

from rulecover.api.model import ModelSource, content_of
from rulecover.applying.application import open_rows
from rulecover.assessing.diff import Difference, diff_rules
from rulecover.assessing.impact import diff_predictions
from rulecover.options import refuse_unused
from rulecover.reading.locating import Data


def diff(
    old: ModelSource, new: ModelSource, data: Data | None = None, **reading: Any
) -> Difference:
    """How two models differ in their rules; and, given a table, in what they say of its rows."""
    before, after = content_of(old), content_of(new)
    if data is None:
        refuse_unused(reading, "a diff that has no --data")
        return Difference(diff_rules(before, after))
    with open_rows(data, reading, each_counts=True) as source:
        return Difference(diff_rules(before, after), diff_predictions(before, after, source))
