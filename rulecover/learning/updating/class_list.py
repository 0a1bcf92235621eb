"""Update a list of classes."""

import numpy as np

from rulecover.datasets.training import TrainingData
from rulecover.learning.compact.decision_list import DecisionList, ListRule
from rulecover.learning.compact.objective import Objective
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.local_search import Draft, Insertion, Optimiser
from rulecover.learning.observer import Observer
from rulecover.learning.updating.editing import Limits
from rulecover.model.model import RuleModel
from rulecover.model.rule import Head, Rule


class _Classes(DecisionList, Draft[ListRule]):
    """A list of classes, in which an old rule costs nothing to keep."""

    def __init__(self, old: RuleModel, start: RuleModel, candidates: Candidates) -> None:
        super().__init__(candidates, candidates.data.class_code(start.default.label))
        self._old = {(frozenset(rule.conditions), rule.label) for rule in old.rules}
        self._old_conditions = set(old.conditions)
        self._objective = Objective.of(candidates, 1)
        for rule in start.rules:
            self.insert(len(self.rules), self.of(rule))

    def of(self, rule: Rule) -> ListRule:
        return self.rule(rule.conditions, self.data.class_code(rule.label))

    def is_old(self, rule: ListRule) -> bool:
        return (frozenset(rule.conditions), self.data.classes[rule.code]) in self._old

    def penalty(self, rule: ListRule) -> float:
        """Return the usual penalty, which is doubled for a condition that the old model lacks."""
        new = [condition for condition in rule.conditions if condition not in self._old_conditions]
        return self._objective.penalties[rule.code].of([*rule.conditions, *new])

    def score(self) -> float:
        return self.correct() - sum(self.penalty(r) for r in self.rules if not self.is_old(r))

    def best_insertion(self, rule: ListRule, position: int) -> Insertion[ListRule]:
        gains, penalty = self.gains(rule), self.penalty(rule)
        if self.is_old(rule):  # It stays where it is, unless it does real harm there.
            return Insertion(rule, position, gains.item(position) + penalty)
        position = len(gains) - 1 - int(gains[::-1].argmax())
        return Insertion(rule, position, gains.item(position) - penalty)

    def describe(self, rule: ListRule) -> str:
        return ""


def updated_list(
    old: RuleModel, fresh: RuleModel, data: TrainingData, limits: Limits
) -> list[Rule]:
    candidates = Candidates(data, Language(bins=16))
    draft, rival = (_Classes(old, start, candidates) for start in (old, fresh))
    optimiser = Optimiser(draft, Observer(), *limits)
    optimiser.revise(lambda rule, _: [rule])
    proposals = [rule for rule in rival.rules if not draft.is_old(rule)]
    for rule in proposals:
        optimiser.grow([(rule, 0)].copy)
    optimiser.revise(lambda rule, _: [rule])
    left = data.class_weights(draft.uncovered())
    if left.max() - left[draft.default] > 2 * np.sqrt(left.sum()):
        draft.set_default(int(left.argmax()))
    best = max((draft, rival), key=_Classes.score)
    rules = [Rule(rule.conditions, Head(data.classes[rule.code])) for rule in best.rules]
    return [*rules, Rule((), Head(data.classes[best.default]))]
