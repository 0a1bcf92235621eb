"""A model as Python users hold it."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from rulecover.applying.application import Application, open_rows
from rulecover.errors import InputError
from rulecover.model.model import RuleModel
from rulecover.model.storage.files import load_rules, save_rules
from rulecover.model.storage.text_writer import to_text
from rulecover.reading.locating import Data, Location, is_database


class Predictions(list[Any]):
    """An answer for each row, in order."""

    notes: tuple[str, ...] = ()
    """What deserves a look, such as labels that training never saw."""


@dataclass(frozen=True, repr=False)
class Model:
    """It has the attributes of its `content`, such as `rules`. `str()` gives its text form."""

    content: RuleModel
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was skipped or decided while it was learned or loaded."""

    def predict(self, data: Data, **reading: Any) -> Predictions:
        return self._answers("label", data, reading)

    def predict_probability(self, data: Data, **reading: Any) -> Predictions:
        """Of the positive class, from a risk list or a scorecard."""
        if "probability" not in self.content.outputs:
            raise InputError("a list of classes gives no probability; learn with algorithm='risk'")
        return self._answers("probability", data, reading)

    def predict_into(self, data: Data, name: str, **reading: Any) -> tuple[str, ...]:
        """Create a scored table in the same database, and return the notes."""
        if not is_database(data):
            raise InputError("--into needs a database; for a file, redirect the output")
        from rulecover.applying.into import predict_into

        with open_rows(data, reading, each_counts=True, writing=True) as source:
            return tuple(predict_into(Application(self.content, source), name))

    def save(self, path: Location) -> None:
        """As text, or as JSON if the name ends in .json. A failure leaves an old file whole."""
        save_rules(self.content, path)

    def _answers(self, part: str, data: Data, reading: dict[str, Any]) -> Predictions:
        answers = Predictions()
        with open_rows(data, reading, each_counts=True) as source:
            application = Application(self.content, source)
            for batch in application:
                cases, case_of_row = batch.decisions
                by_case = [getattr(self.content.outcome(fired), part) for fired in cases]
                answers += np.array(by_case, object)[case_of_row].tolist()
        answers.notes = tuple(application.notes())
        return answers

    def __getattr__(self, name: str) -> Any:
        if name == "content" or name.startswith("_"):  # As while it is being unpickled.
            raise AttributeError(name)
        return getattr(self.content, name)

    def __str__(self) -> str:
        return to_text(self.content)

    def __repr__(self) -> str:
        return f"<Model of {self.content.target!r}: {len(self.content.rules)} rules>"


ModelSource: TypeAlias = Model | Location


def load(path: Location) -> Model:
    """A saved or hand-written model, as text or JSON."""
    content = load_rules(path)
    return Model(content, tuple(filter(None, [content.caveat()])))


def content_of(model: ModelSource) -> RuleModel:
    return model.content if isinstance(model, Model) else load_rules(model)
