from typing import Any

from rulecover.api.model import Model, ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.assessing.counting import tally_of
from rulecover.errors import listed
from rulecover.learning.odds.cutoff import notes_on_flags, with_cutoff
from rulecover.learning.settings import Cutoff
from rulecover.model.odds import OddsModel
from rulecover.options import refuse_unknown
from rulecover.reading.locating import Data
from rulecover.reading.options import ReadOptions


def recount(model: ModelSource, data: Data, **options: Any) -> Model:
    """The same rules, default and comments, with the counts of this table."""
    refuse_unknown(options, Cutoff, ReadOptions)
    content, cutoff = content_of(model), Cutoff.among(options)
    reading = ReadOptions.among(options).given()
    with open_rows(data, reading, each_counts=False) as source:
        tally = tally_of(Application(content, source), alone=True)
    notes = [note for note in tally.notes() if note != content.caveat()]
    if tally.first_line_of:
        notes.append(f"added to the model's classes: {listed(list(tally.first_line_of))}")
    recounted = with_cutoff(tally.recounted, cutoff)
    notes += notes_on_flags(recounted, cutoff) if isinstance(recounted, OddsModel) else []
    return Model(recounted, (*notes, *tally.application.absent_values()))
