"""Let the optimiser edit a model that is fitted again as a whole after each change."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Protocol, TypeVar

from rulecover.arrays import Floats
from rulecover.learning.local_search import LEAST_GAIN, Draft, Insertion, Optimiser
from rulecover.learning.observer import Observer
from rulecover.learning.rule_edits import Stakes, with_sharp_thresholds
from rulecover.learning.search_space import SearchSpace
from rulecover.model.conditions import Conditions, phrases
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import Quantity

type Rules = tuple[Conditions, ...]

INFEASIBLE = -1e9
"""The score of rules that break a limit. It is finite, so that gains can be worked out."""


class Scored(Protocol):
    @property
    def score(self) -> float:
        """The fit to the rows, less the penalties."""


F = TypeVar("F", bound=Scored)


class RefittedDraft[F: Scored](Draft[Conditions]):
    """A falling list or a scorecard that is being edited. F holds its fitted numbers."""

    def __init__(self, space: SearchSpace, rules: Sequence[Conditions]) -> None:
        self.space, self.rules = space, list(rules)
        self.fitted: F = self.fit(tuple(rules), None)
        self._fits = {tuple(rules): self.fitted}
        """The fits since the last insertion, so that the one that is chosen is not made twice."""

    @abstractmethod
    def fit(self, rules: Rules, similar: F | None) -> F:
        """Fit some rules. The fit of a similar set may serve as a starting point."""

    @abstractmethod
    def best_position(self, rule: Conditions, position: int) -> int: ...

    @abstractmethod
    def proposals(self) -> Iterable[tuple[Conditions, int]]:
        """Search for promising rules to add."""

    @abstractmethod
    def variants(self, rule: Conditions, position: int) -> Iterable[Conditions]:
        """Yield a rule that was just taken out, and rules that might replace it."""

    @abstractmethod
    def gains_of_rows(self, position: int) -> Floats:
        """Return the nats that each row gains if a rule matches it, against if it does not."""

    def insert(self, position: int, rule: Conditions) -> None:
        self.rules.insert(position, rule)
        self.fitted = self._fit_once(tuple(self.rules))
        self._fits = {tuple(self.rules): self.fitted}

    def pop(self, position: int) -> Conditions:
        rule = self.rules.pop(position)
        self.fitted = self._fit_once(tuple(self.rules))
        return rule

    def best_insertion(self, rule: Conditions, position: int) -> Insertion[Conditions]:
        if not rule or rule in self.rules:
            return Insertion(rule, position, 0)
        position = self.best_position(rule, position)
        longer = self._fit_once((*self.rules[:position], rule, *self.rules[position:]))
        return Insertion(rule, position, longer.score - self.fitted.score)

    def describe(self, rule: Conditions) -> str:
        return f"IF {' AND '.join(phrases(rule))}"

    def optimise(self, observer: Observer, max_rules: float, passes: int, fixed: int = 0) -> None:
        """Add rules, and then revise them and add more, up to so many times."""
        Optimiser(self, observer, max_rules, fixed).grow(self.proposals)
        self.revise(observer, max_rules, passes, fixed)

    def revise(self, observer: Observer, max_rules: float, passes: int, fixed: int = 0) -> None:
        """Revise the rules and add more, up to so many times."""
        optimiser = Optimiser(self, observer, max_rules, fixed)
        for _ in range(passes):
            before = self.fitted.score
            optimiser.revise(self.variants)
            for pair in self._tests_of_the_same_labels(fixed):
                optimiser.merge(pair, lambda _: (rule for rule, _ in self.proposals()))
            if self.fitted.score <= before + LEAST_GAIN:
                break
            optimiser.grow(self.proposals)

    def sharpen(self, observer: Observer, fixed: int = 0) -> None:
        """Move a threshold off its round value where the raw values show a clear boundary."""
        before, edges = list(self.rules), dict[tuple[Feature, Quantity], Quantity]()
        for at in range(fixed, len(self.rules)):
            stakes = Stakes.of(self.space.candidates, self.gains_of_rows(at))
            rule = with_sharp_thresholds(self.rules[at], stakes, edges)
            if rule not in self.rules:
                self.pop(at)
                self.insert(at, rule)
        if self.rules != before:  # Other rules may only have made up for a cut that was too coarse.
            Optimiser(self, observer, fixed=fixed).revise(lambda rule, _: [rule])

    def _tests_of_the_same_labels(self, fixed: int) -> Iterator[tuple[Conditions, Conditions]]:
        """Yield pairs such as `!= b` and `!= c`, which may be a long way to say `= a`."""
        lone = [r for r in self.rules[fixed:] if len(r) == 1 and r[0].operator in ("!=", "not in")]
        for first, second in combinations(lone, 2):
            if first[0].feature == second[0].feature and {first, second} <= set(self.rules):
                yield first, second

    def _fit_once(self, rules: Rules) -> F:
        if rules not in self._fits:
            self._fits[rules] = self.fit(rules, self.fitted)
        return self._fits[rules]
