"""What a list of classes is for: getting rows right."""

from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Ints
from rulecover.datasets.training import TrainingData
from rulecover.learning.measures import Amount


@dataclass(frozen=True)
class Accuracy:
    only_class: int | None = None
    """If only one class may have rules, the default is another."""

    def gain(self, fixed: Amount, broken: Amount) -> Amount:
        """What a rule adds to a list."""
        return fixed - broken

    def default(self, data: TrainingData, uncovered: Ints) -> int:
        """The commonest class of the rows that no rule covers, or else of all rows."""
        weights, overall = data.class_weights(uncovered), data.class_weights()
        if self.only_class is not None and len(overall) > 1:
            weights[self.only_class], overall[self.only_class] = 0, -1
        return int(np.argmax(weights if weights.any() else overall))
