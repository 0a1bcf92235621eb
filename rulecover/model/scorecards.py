"""Define the aggregations in which every rule that matches a row adds to a total."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask, distinct
from rulecover.model.aggregations import Aggregation
from rulecover.model.bands import banded_terms
from rulecover.model.firing import Firing
from rulecover.model.matching import all_matches, patterns_of
from rulecover.model.metrics import Reference
from rulecover.model.outputs import Output, Outputs, strongest
from rulecover.model.reasons import Reason, characteristics, numeric_reasons, ranked_reasons
from rulecover.model.rule import (
    ClassPointsHead,
    Head,
    ProbabilityHead,
    Rule,
    RuleCounts,
    round_count,
)
from rulecover.model.scale import Scale
from rulecover.model.targets import Binary, Target
from rulecover.table.column import Format
from rulecover.table.table import Table

POINTS_TO_DOUBLE = 10
"""Among many classes, so many more points double a class's probability against the others."""


class Additive(Aggregation):
    """A scorecard. Its default rule fires for every row, and gives the starting total."""

    outputs: ClassVar[tuple[str, ...]] = ("reasons",)
    order_matters = False

    def kind(self, target: Target) -> str:
        return "scorecard"

    def reading_order(self, rules: Sequence[Rule]) -> list[int]:
        return [len(rules) - 1, *range(len(rules) - 1)]

    def terms(self, rules: Sequence[Rule]) -> int:
        steps = [rule.conditions for rule in rules if not rule.slope]
        return banded_terms(steps) + sum(rule.terms for rule in rules if rule.slope)

    def fire(self, rules: Sequence[Rule], table: Table) -> Firing:
        matches, pattern_of_row = all_matches([rule.conditions for rule in rules], table)
        return Firing(pattern_of_row, len(rules), np.ascontiguousarray(matches.T))

    def fire_on(self, matches: Mask) -> Firing:
        with_default = np.vstack([matches.T, np.ones(len(matches), bool)])
        return Firing(np.arange(len(matches)), len(with_default), with_default)

    def numbers(self, firing: Firing, patterns: Ints) -> list[int | str]:
        assert firing.matches is not None
        words = np.array([str(number) for number in range(1, firing.rules)], object)
        return [" ".join(words[own].tolist()) for own in firing.matches[:-1].T[patterns]]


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


@dataclass(frozen=True)
class BinaryCard(Additive):
    """Points add up to a score, which gives the probability of the positive class."""

    scale: Scale = field(default_factory=Scale)
    outputs = ("score", "reasons")

    def header(self) -> dict[str, str]:
        return {} if self.scale == Scale() else {"scale": str(self.scale)}

    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        scale = {} if self.scale == Scale() else {"scale": self.scale._asdict()}
        return {"start": rules[-1].points or 0, **scale}

    def outcomes(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Ints:
        return firing.totals(np.array([rule.points or 0 for rule in rules]))

    def rule_for(self, rules: Sequence[Rule], target: Target, outcome: int) -> Rule:
        assert isinstance(target, Binary)
        return Rule((), ProbabilityHead(target.positive, self.scale.probability(outcome)))

    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        return {
            score: target.relabelled(
                self.rule_for(rules, target, score)._replace(counts=RuleCounts(rows, hits))
            )
            for score, (hits, rows) in (reference.scores if reference else {}).items()
        }

    def predict(
        self, rules: Sequence[Rule], target: Target, firing: Firing, table: Table
    ) -> Outputs:
        outputs = super().predict(rules, target, firing, table)
        scores = self.distinct_outcomes(rules, target, firing)[0]
        return outputs | {"score": outputs["prediction"]._replace(values=scores)}

    def reasons(
        self,
        rules: Sequence[Rule],
        target: Target,
        formats: Mapping[str, Format],
        firing: Firing,
        table: Table,
    ) -> Output:
        # Rows get the same reasons if they share a pattern, and miss the same values.
        assert firing.matches is not None
        reasons = self.ranked_reasons(rules, formats)
        features = list(dict.fromkeys(reason.feature for reason in reasons if reason.feature))
        gaps, gap_of_row = patterns_of(
            [table.feature(f).is_missing() for f in features], table.size
        )
        keys = firing.pattern_of_row.astype(np.int64) * len(gaps) + gap_of_row
        cases, case_of_row = distinct(keys, firing.patterns * len(gaps))
        matches = firing.matches.take(cases // len(gaps), axis=1)
        missing = dict(zip(features, gaps[cases % len(gaps)].T, strict=True))
        effects = (reason.applies(matches, missing) for reason in reasons)
        texts, of_case = strongest([reason.text for reason in reasons], effects, len(cases))
        return Output(texts, of_case.take(case_of_row))

    def ranked_reasons(self, rules: Sequence[Rule], formats: Mapping[str, Format]) -> list[Reason]:
        """Return what can count against a row, the worst first."""
        direction = self.scale.direction
        return ranked_reasons(characteristics(rules, formats, direction), direction)

    def cutoff(self, rules: Sequence[Rule], target: Target) -> ScoreCutoff:
        """Restate the target's decision threshold as a score."""
        assert isinstance(target, Binary)
        reach = sum(abs(rule.points or 0) for rule in rules) + 1
        scores = range(-reach, reach + 1)[:: self.scale.direction]  # From the safest.
        first = min(bisect_right(scores, target.threshold, key=self.scale.probability), 2 * reach)
        operator = ">=" if self.scale.direction > 0 else "<="
        return ScoreCutoff(operator, scores[first], target.positive, target.negative)


@dataclass(frozen=True)
class MulticlassCard(Additive):
    """Each class has a total, and the highest wins. Of equals, the first class does."""

    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        return {"start": rules[-1].head.json_fields()["points"]}

    def points(self, rules: Sequence[Rule], target: Target) -> Ints:
        """Return the points as a matrix, with a row for each class and a column for each rule."""
        points = np.zeros((len(target.classes), len(rules)), np.int32)
        for at, rule in enumerate(rules):
            assert isinstance(rule.head, ClassPointsHead)
            for label, own in rule.head.by_class:
                points[target.format.code_of[label], at] = own
        return points

    def totals(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Ints:
        """Return each class's total in each pattern."""
        return np.array(list(map(firing.totals, self.points(rules, target))))

    def probabilities(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Floats:
        """Return each class's probability in each pattern."""
        totals = self.totals(rules, target, firing)
        odds = np.exp2((totals - totals.max(axis=0)) / POINTS_TO_DOUBLE)
        return np.asarray(odds / odds.sum(axis=0))

    def outcomes(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Ints:
        return np.asarray(self.totals(rules, target, firing).argmax(axis=0))

    def rule_for(self, rules: Sequence[Rule], target: Target, outcome: int) -> Rule:
        return Rule((), Head(target.classes[outcome]))

    def ranks(self, rules: Sequence[Rule], target: Target, firing: Firing, label: str) -> Floats:
        chances = self.probabilities(rules, target, firing)[target.classes.index(label)]
        return np.asarray(chances.round(12).take(firing.pattern_of_row))

    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        groups = {}
        for label, rows in (reference.confusion if reference else {}).items():
            wrong = tuple(pair for pair in rows.items() if pair[0] != label)
            counts = RuleCounts(round_count(sum(rows.values())), rows.get(label, 0), wrong)
            if label in target.classes:
                groups[target.classes.index(label)] = Rule((), Head(label), counts)
        return groups

    def predict(
        self, rules: Sequence[Rule], target: Target, firing: Firing, table: Table
    ) -> Outputs:
        chances, rows = self.probabilities(rules, target, firing), firing.pattern_of_row
        confidences, of_pattern = Output.of_numbers(chances.max(axis=0).round(6))
        return {
            "prediction": Output(target.classes, chances.argmax(axis=0).take(rows)),
            "confidence": Output(confidences, of_pattern.take(rows)),
        }

    def reasons(
        self,
        rules: Sequence[Rule],
        target: Target,
        formats: Mapping[str, Format],
        firing: Firing,
        table: Table,
    ) -> Output:
        assert firing.matches is not None
        order = (-self.totals(rules, target, firing)).argsort(axis=0, kind="stable")
        winner, runner_up = order[0], order[:2][-1]
        margins = (
            fires * (own.take(winner) - own.take(runner_up))
            for own, fires in zip(self.points(rules, target).T, firing.matches[:-1], strict=False)
        )
        texts, of_pattern = strongest([r.premise for r in rules[:-1]], margins, firing.patterns)
        return Output(texts, of_pattern.take(firing.pattern_of_row))


@dataclass(frozen=True)
class NumericCard(Additive):
    """Amounts add up to the prediction itself."""

    def json_fields(self, rules: Sequence[Rule]) -> dict[str, object]:
        return {"start": rules[-1].amount}

    def outcomes(self, rules: Sequence[Rule], target: Target, firing: Firing) -> Ints:
        raise TypeError("with slopes, the rules that fire do not settle the prediction")

    def rule_for(self, rules: Sequence[Rule], target: Target, outcome: int) -> Rule:
        raise TypeError("with slopes, the rules that fire do not settle the prediction")

    def groups(
        self, rules: Sequence[Rule], reference: Reference | None, target: Target
    ) -> Mapping[int, Rule]:
        return {}

    def reasons(
        self,
        rules: Sequence[Rule],
        target: Target,
        formats: Mapping[str, Format],
        firing: Firing,
        table: Table,
    ) -> Output:
        assert firing.matches is not None
        reasons, matches = numeric_reasons(rules), firing.matches

        def effects() -> Iterator[Array]:
            for reason in reasons:
                size = reason.size(table) * matches[reason.position].take(firing.pattern_of_row)
                yield np.floor(size.clip(0, reason.LARGEST) + 0.5)

        return strongest([reason.text for reason in reasons], effects(), table.size)
