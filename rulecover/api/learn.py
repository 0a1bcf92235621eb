from typing import Any

from rulecover.api.model import Model, ModelSource, content_of
from rulecover.learning.observer import Observer
from rulecover.populations.studying import open_study
from rulecover.reading.locating import Data


def learn(
    data: Data, *, keep: ModelSource | None = None, observer: Observer | None = None, **options: Any
) -> Model:
    """Learn a model. The options are the command's, with underscores for dashes."""
    with open_study(data, None if keep is None else content_of(keep), options) as study:
        model = study.learn(observer or Observer())
    return Model(model, tuple(study.notes_on(model)))
