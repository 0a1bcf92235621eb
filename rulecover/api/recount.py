from typing import Any

from rulecover.api.model import Model, ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.assessing.tally import Tally
from rulecover.errors import listed
from rulecover.reading.locating import Data


def recount(model: ModelSource, data: Data, **reading: Any) -> Model:
    """The same rules, default and comments, with the counts of this table."""
    content = content_of(model)
    with open_rows(data, reading, each_counts=False) as source:
        tally = Tally(Application(content, source), alone=True).run()
    notes = [note for note in tally.notes() if note != content.caveat()]
    if tally.first_line_of:
        notes.append(f"added to the model's classes: {listed(list(tally.first_line_of))}")
    return Model(tally.recounted, (*notes, *tally.application.absent_values()))
