"""Define how a model's rules combine: the first that matches decides, or their points add up."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from rulecover.arrays import Ints, Mask
from rulecover.model.bands import banded_terms
from rulecover.model.matching import all_matches, first_match
from rulecover.model.metrics import Reference
from rulecover.model.reasons import Reason, characteristics, ranked_reasons
from rulecover.model.rule import ProbabilityHead, Rule, RuleCounts
from rulecover.model.scale import Scale
from rulecover.model.targets import Binary, Target
from rulecover.table.column import Format
from rulecover.table.table import Table

Fired: TypeAlias = tuple[int, ...]
"""The rules that fire for a row, by position. The default comes after the last rule."""


class Firing(NamedTuple):
    """The rules that fire for each of some rows. Rows that are alike share a pattern."""

    patterns: Sequence[Fired]
    pattern_of_row: Ints


class Attribution(NamedTuple):
    """What `predict` says of the rules behind a prediction."""

    rule: int | str
    score: int | None = None


class ScoreCutoff(NamedTuple):
    """The scores for which the positive class is predicted, such as those >= 12."""

    operator: str
    score: int
    positive: str
    negative: str

    def flags(self, score: int) -> bool:
        return score >= self.score if self.operator == ">=" else score <= self.score

    def __str__(self) -> str:
        return f"{self.score} or {'more' if self.operator == '>=' else 'less'}"


class Aggregation(ABC):
    """In every method, `rules` ends with the default."""

    outputs: ClassVar[tuple[str, ...]]
    """The columns that `predict` writes because of this aggregation."""
    order_matters: ClassVar[bool]
    """Whether a rule hides the rows that it matches from the rules below it."""

    def header(self) -> dict[str, str]:
        """Return the lines of the text form that describe the aggregation, by their keywords."""
        return {}

    def reasons(self, rules: Sequence[Rule], formats: Mapping[str, Format]) -> list[Reason]:
        """Return what can count against a row, the worst first."""
        return []

    def terms(self, rules: Sequence[Rule]) -> int:
        """Return how much there is to read."""
        return sum(rule.terms for rule in rules)

    @abstractmethod
    def kind(self, target: Target) -> str:
        """Return what a model of this aggregation and target is called."""

    @abstractmethod
    def fire(self, rules: Sequence[Rule], table: Table) -> Firing:
        """Find the rules that fire for each row of a table."""

    @abstractmethod
    def fire_on(self, matches: Mask) -> Firing:
        """Find the rules that fire, from a matrix that says which rules each row matches."""

    @abstractmethod
    def combine(self, rules: Sequence[Rule], fired: Fired) -> Rule:
        """Return one rule that has the effect of all those that fired."""

    @abstractmethod
    def attribute(self, rules: Sequence[Rule], fired: Fired) -> Attribution:
        """Say which rules a prediction is due to."""

    @abstractmethod
    def reading_order(self, rules: Sequence[Rule]) -> list[int]:
        """Return the positions of the rules in the order in which they are written."""

    @abstractmethod
    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        """Return what the JSON form says of the aggregation."""

    @abstractmethod
    def group_of(self, rules: Sequence[Rule], fired: Fired) -> int:
        """Return a key that rows share if they get the same prediction in the same way."""

    @abstractmethod
    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        """Return each group of the counted rows, by its key, as a rule with its counts."""


@dataclass(frozen=True)
class FirstMatch(Aggregation):
    """A decision list: only the first rule that matches a row fires."""

    outputs = ()
    order_matters = True

    def kind(self, target: Target) -> str:
        return target.list_kind

    def fire(self, rules: Sequence[Rule], table: Table) -> Firing:
        return self.firing(first_match([rule.conditions for rule in rules[:-1]], table), len(rules))

    def fire_on(self, matches: Mask) -> Firing:
        return self.firing(_with_default(matches).argmax(axis=1), matches.shape[1] + 1)

    @staticmethod
    def firing(first: Ints, rules: int) -> Firing:
        """Return the firing in which each row fires the rule at its position in `first`."""
        return Firing(_single_rules(rules), first)

    def combine(self, rules: Sequence[Rule], fired: Fired) -> Rule:
        return rules[fired[0]]

    def attribute(self, rules: Sequence[Rule], fired: Fired) -> Attribution:
        return Attribution(rule_number(rules, fired[0]))

    def reading_order(self, rules: Sequence[Rule]) -> list[int]:
        return list(range(len(rules)))

    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        return {}

    def group_of(self, rules: Sequence[Rule], fired: Fired) -> int:
        return fired[0]

    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        return dict(enumerate(rules))


@dataclass(frozen=True)
class Additive(Aggregation):
    """A scorecard: every rule that matches a row adds its points to those of the default."""

    scale: Scale = field(default_factory=Scale)

    outputs = ("score", "reasons")
    order_matters = False

    def kind(self, target: Target) -> str:
        return "scorecard"

    def fire(self, rules: Sequence[Rule], table: Table) -> Firing:
        matches, pattern_of_row = all_matches([rule.conditions for rule in rules[:-1]], table)
        return Firing(self.fire_on(matches).patterns, pattern_of_row)

    def fire_on(self, matches: Mask) -> Firing:
        firing = _with_default(matches)
        positions, ends = np.nonzero(firing)[1].tolist(), firing.sum(axis=1).cumsum().tolist()
        patterns = [tuple(positions[start:end]) for start, end in pairwise([0, *ends])]
        return Firing(patterns, np.arange(len(patterns)))

    def combine(self, rules: Sequence[Rule], fired: Fired) -> Rule:
        return _rule_for_score(self.scale, self.score(rules, fired))

    def attribute(self, rules: Sequence[Rule], fired: Fired) -> Attribution:
        return Attribution(" ".join([str(at + 1) for at in fired[:-1]]), self.score(rules, fired))

    def reasons(self, rules: Sequence[Rule], formats: Mapping[str, Format]) -> list[Reason]:
        direction = self.scale.direction
        return ranked_reasons(characteristics(rules, formats, direction), direction)

    def reading_order(self, rules: Sequence[Rule]) -> list[int]:
        return [len(rules) - 1, *range(len(rules) - 1)]

    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        scale = {} if self.scale == Scale() else {"scale": self.scale._asdict()}
        return {"start": rules[-1].points or 0, **scale}

    def header(self) -> dict[str, str]:
        return {} if self.scale == Scale() else {"scale": str(self.scale)}

    def terms(self, rules: Sequence[Rule]) -> int:
        return banded_terms([rule.conditions for rule in rules])

    def group_of(self, rules: Sequence[Rule], fired: Fired) -> int:
        return self.score(rules, fired)

    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        positive = str(target.positive_class(reference, rules[-1]))
        return {
            score: target.relabelled(
                Rule(
                    (),
                    ProbabilityHead(positive, self.scale.probability(score)),
                    RuleCounts(rows, hits),
                )
            )
            for score, (hits, rows) in (reference.scores if reference else {}).items()
        }

    def score(self, rules: Sequence[Rule], fired: Fired) -> int:
        return sum([rules[at].points or 0 for at in fired])

    def cutoff(self, rules: Sequence[Rule], target: Target) -> ScoreCutoff:
        """Restate the target's decision threshold as a score."""
        assert isinstance(target, Binary)
        reach = sum(abs(rule.points or 0) for rule in rules) + 1
        scores = range(-reach, reach + 1)[:: self.scale.direction]  # From the safest.
        first = min(bisect_right(scores, target.threshold, key=self.scale.probability), 2 * reach)
        operator = ">=" if self.scale.direction > 0 else "<="
        return ScoreCutoff(operator, scores[first], target.positive, target.negative)


def rule_number(rules: Sequence[Rule], position: int) -> int | str:
    """Return what reports call the rule at a position: its number from 1, or "default"."""
    return "default" if position == len(rules) - 1 else position + 1


def _with_default(matches: Mask) -> Mask:
    return np.column_stack([matches, np.ones(len(matches), bool)])


@lru_cache(maxsize=4)
def _single_rules(count: int) -> list[Fired]:
    return [(position,) for position in range(count)]


@lru_cache(maxsize=10_000)
def _rule_for_score(scale: Scale, score: int) -> Rule:
    return Rule((), ProbabilityHead("", scale.probability(score)))
