"""Score a decision list for the optimiser, and propose new rules and variants for it."""

from collections.abc import Iterator

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.compact.decision_list import DecisionList, ListRule
from rulecover.learning.compact.objective import NetGain, Objective
from rulecover.learning.counting.candidates import Candidates
from rulecover.learning.counting.leave_one_out import LeaveOneOut
from rulecover.learning.local_search import LEAST_GAIN, Draft, Insertion
from rulecover.learning.observer import Observer
from rulecover.learning.penalty import evidence
from rulecover.learning.rule_edits import Stakes, generalisation, with_best_thresholds, without_each
from rulecover.learning.search import Search, learn_one_rule
from rulecover.model.conditions import Condition, Conditions
from rulecover.model.rule import Head, Rule


class ListDraft(DecisionList, Draft[ListRule]):
    def __init__(
        self, candidates: Candidates, default: int, objective: Objective, search: Search
    ) -> None:
        super().__init__(candidates, default)
        self.objective, self.search = objective, search

    def penalty(self, rule: ListRule) -> float:
        return self.objective.penalties[rule.code].of(rule.conditions)

    def score(self) -> float:
        return self.correct() - sum(map(self.penalty, self.rules))

    def best_insertion(self, rule: ListRule, position: int) -> Insertion[ListRule]:
        gains = self.gains(rule)
        if self.search.min_coverage:
            gains[self.coverages(rule) < self.search.min_coverage] = -np.inf
        if gains.max() > gains[position]:
            position = int(gains.argmax())
        return Insertion(rule, position, gains.item(position) - self.penalty(rule))

    def has_evidence(self, insertion: Insertion[ListRule]) -> bool:
        needed = self.objective.evidence_needed(insertion.rule.conditions)
        return self.evidence(insertion.rule, insertion.position) >= needed

    def describe(self, rule: ListRule) -> str:
        return str(Rule(rule.conditions, Head(self.data.classes[rule.code])))

    def proposals(self, code: int, depth: float) -> Iterator[tuple[ListRule, int]]:
        """Search for a new rule of a class, at a depth from 0, the top, to 1, the end."""
        position = int(depth * len(self.rules))
        stakes, goal = self.stakes(code, position), NetGain(self.objective, code)
        if found := learn_one_rule(stakes.cover(), goal, self.search, Observer()).conditions:
            editor = RuleEditor(found, code, stakes, self.objective)
            editor.climb(self.search.max_conditions)
            if editor.net_gain > 0:
                yield self.rule(with_best_thresholds(editor.conditions, stakes), code), position

    def improved(self, rule: ListRule, position: int) -> Iterator[ListRule]:
        """Yield the rule after hill climbing, and the rule after pruning alone."""
        stakes = self.stakes(rule.code, position)
        editor = RuleEditor(rule.conditions, rule.code, stakes, self.objective)
        pruned, gain = editor.prune(), editor.net_gain
        climbed = editor.climb(self.search.max_conditions)
        best = with_best_thresholds(climbed if editor.net_gain > gain else pruned, stakes)
        return (self._changed(rule, conditions) for conditions in dict.fromkeys([best, pruned]))

    def pruned(self, rule: ListRule, position: int) -> Iterator[ListRule]:
        """Yield the rule without the conditions that gain too little where it stands."""
        stakes = self.stakes(rule.code, position)
        yield self._changed(
            rule, RuleEditor(rule.conditions, rule.code, stakes, self.objective).prune()
        )

    def shortened(self, rule: ListRule, position: int) -> Iterator[ListRule]:
        """Yield the rule, and the rule without each condition.

        A condition whose only job is to let a later rule fire can go, if the rule moves below that.
        """
        yield rule
        yield from (self.rule(own, rule.code) for own in without_each(rule.conditions) if own)

    def merged(self, pair: tuple[ListRule, ListRule], position: int) -> Iterator[ListRule]:
        """Yield a rule that covers the rows of two others, after hill climbing."""
        both = generalisation(pair[0].conditions, pair[1].conditions)
        if len(pair[0].conditions) <= 2 * len(both) <= 2 * self.search.max_conditions:
            yield from self.improved(self.rule(both, pair[0].code), position)

    def similar_pairs(self) -> Iterator[tuple[ListRule, ListRule]]:
        """Yield each rule with the later one of its class that tests most of the same features."""
        for rule in list(self.rules):
            if rule in self.rules:
                own = {condition.feature for condition in rule.conditions}
                later = [r for r in self.rules[self.rules.index(rule) + 1 :] if r.code == rule.code]
                if later:
                    yield (
                        rule,
                        max(later, key=lambda r: len(own & {c.feature for c in r.conditions})),
                    )

    def _changed(self, rule: ListRule, conditions: Conditions) -> ListRule:
        return rule if conditions == rule.conditions else self.rule(conditions, rule.code)


class RuleEditor:
    """A rule in a fixed place, whose conditions are dropped, replaced and added one at a time."""

    def __init__(
        self, conditions: Conditions, code: int, stakes: Stakes, objective: Objective
    ) -> None:
        self._candidates, self._objective = stakes.candidates, objective
        self._penalty = objective.penalties[code]
        self._without = LeaveOneOut(map(self._candidates.mask, conditions), stakes.signs)
        self._count(conditions)

    @property
    def net_gain(self) -> float:
        return float(self._gains[-1]) - self._penalty.of(self.conditions)

    def prune(self) -> Conditions:
        """Drop conditions, the weakest first, while one has too little gain or evidence."""
        while len(self.conditions) > 1:
            savings = (self._gains + self._penalties)[:-1] - self._gains[-1]
            if savings[weakest := int(savings.argmax())] < 0:
                shortfalls = self._missing_evidence()
                if shortfalls[weakest := int(shortfalls.argmax())] <= 0:
                    break
            self._replace(weakest)
        return self.conditions

    def climb(self, max_conditions: float) -> Conditions:
        """Drop, replace or add the one condition that gains most, until none gains. Then prune."""
        while True:
            gains = self._without.replacements(self._candidates) - self._penalty.of_candidates
            tests = gains.argmax(axis=1)
            by_change = gains[np.arange(len(tests)), tests] + self._penalties
            at = int(by_change[: int(min(max_conditions, len(tests)))].argmax())
            by_drop = (self._gains + self._penalties)[: -1 if len(self.conditions) > 1 else 0]
            if by_drop.max(initial=-np.inf) >= max(by_change[at], self._gains[-1]):
                self._replace(int(by_drop.argmax()))
            elif by_change[at] > self._gains[-1] + LEAST_GAIN:
                self._replace(at, self._candidates.condition(int(tests[at])))
            else:
                return self.prune()

    def _missing_evidence(self) -> Floats:
        """Return by how many bits each condition falls short, given the others."""
        data = self._candidates.data
        is_same = data.support is data.weights
        p, n = self._covered if is_same else self._without.covered(data.support)
        own_p, own_n = p[-1:].repeat(len(p)), n[-1:].repeat(len(n))
        needed = [self._objective.evidence_needed([condition]) for condition in self.conditions]
        return np.asarray(needed - evidence(own_p, own_n, p, n)[:-1])

    def _replace(self, at: int, *new: Condition) -> None:
        self._without.replace(at, *map(self._candidates.mask, new))
        self._count((*self.conditions[:at], *new, *self.conditions[at + 1 :]))

    def _count(self, conditions: Conditions) -> None:
        """Set arrays with an entry for dropping each condition, and last for dropping none."""
        self.conditions = conditions
        self._covered = self._without.covered(self._candidates.weights)
        self._gains = self._covered[0] - self._covered[1]
        self._penalties = np.array([*(self._penalty.of([own]) for own in conditions), 0])
