"""Models that give the probability of one class, and flag the rows where it is above a line."""

from abc import abstractmethod
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rulecover.arrays import Mask
from rulecover.model.matching import all_matches
from rulecover.model.model import Decisions, Fired, Outcome, RuleModel
from rulecover.model.ranking import Ranking
from rulecover.model.rule import Counts, Rule, round_count
from rulecover.model.rulelist import FirstMatch
from rulecover.model.words import percent_word, word
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table

POINTS_TO_DOUBLE = 10
MAX_REASONS = 3


@dataclass(frozen=True, kw_only=True)
class OddsModel(RuleModel):
    positive: str
    other: str
    """What is predicted for a row that is not flagged. It stands for every other class."""
    flag_above: float = 0.5

    @abstractmethod
    def probability(self, fired: Fired) -> float: ...

    @abstractmethod
    def ranking(self) -> Ranking | None:
        """Of the rows that were counted; None if the counts are gone."""

    @abstractmethod
    def _speaks_for_positive(self, rule: Rule) -> bool: ...

    def outcome(self, fired: Fired) -> Outcome:
        label, chance = self.label(fired), self.probability(fired)
        return Outcome(label, self.number(fired[0]), self.chance_of(label, fired), chance)

    def label(self, fired: Fired) -> str:
        return self.positive if self.probability(fired) > self.flag_above else self.other

    def chance_of(self, label: str, fired: Fired) -> float:
        return self.probability(fired) if label == self.positive else 1 - self.probability(fired)

    def heading(self) -> dict[str, str]:
        lines = {"risk of": word(self.positive), "flag above": percent_word(self.flag_above)}
        is_implied = self.other == other_class(self.positive, self._target_format)
        return super().heading() | lines | ({} if is_implied else {"other class": word(self.other)})

    @cached_property
    def classes(self) -> tuple[str, ...]:
        labels = self._target_format.labels
        return labels if set(labels) == {self.other, self.positive} else (self.other, self.positive)

    def class_of(self, label: str) -> str | None:
        format = self._target_format
        if label == self.positive or (format.complete and label not in format.code_of):
            return label if label == self.positive else None
        return self.other

    def positives(self, rule: Rule) -> float:
        assert rule.counts
        return rule.counts.of_class(self.positive, rule.label)

    def flagging(self, line: float) -> Self:
        """With this flag line, and with the labels and counts that follow from it."""
        model = replace(self, flag_above=line)
        model = model.with_rules([model._relabelled(rule) for rule in self.with_default])
        if not (model.reference and (ranking := model.ranking())):
            return model
        flagged, negatives = ranking.probability > line, ranking.rows - ranking.positives
        sides = {self.positive: (ranking.positives, flagged), self.other: (negatives, ~flagged)}
        recalls = {
            c: (round_count(sides[c][0][sides[c][1]].sum()), round_count(sides[c][0].sum()))
            for c in self.classes
        }
        reference = model.reference._replace(
            right=round_count(sum(right for right, _ in recalls.values())),
            recalls={label: pair for label, pair in recalls.items() if pair[1]},
            auc=round(ranking.auc, 4) if ranking.has_both else None,
        )
        return replace(model, reference=reference)

    def _relabelled(self, rule: Rule) -> Rule:
        label, rival = self.positive, self.other
        if not self._speaks_for_positive(rule):
            label, rival = rival, label
        if rule.counts is None:
            return rule._replace(label=label)
        covered, positives = rule.counts.covered, self.positives(rule)
        correct = positives if label == self.positive else round_count(covered - positives)
        wrong = ((rival, round_count(covered - correct)),) if correct < covered else ()
        return rule._replace(label=label, counts=Counts(covered, correct, wrong))

    @property
    def _target_format(self) -> LabelFormat:
        format = self.formats[self.target]
        assert isinstance(format, LabelFormat)
        return format


@dataclass(frozen=True, kw_only=True)
class RiskList(OddsModel, FirstMatch):
    """The first rule that matches a row gives its probability."""

    kind = "risk list"
    outputs = (*RuleModel.outputs, "probability")

    def probability(self, fired: Fired) -> float:
        return self.with_default[fired[0]].probability or 0.0

    def ranking(self) -> Ranking | None:
        if not self.is_counted:
            return None
        return Ranking.of(
            (rule.probability or 0, self.positives(rule), rule.counts.covered)
            for rule in self.with_default
            if rule.counts
        )

    def _speaks_for_positive(self, rule: Rule) -> bool:
        return (rule.probability or 0) > self.flag_above


@dataclass(frozen=True, kw_only=True)
class Scorecard(OddsModel):
    """Every rule that matches a row adds its points to those of `default`, the start."""

    kind = "scorecard"
    outputs = (*RiskList.outputs, "score", "reasons")
    is_ordered = False

    @property
    def start(self) -> int:
        return self.default.points or 0

    def decide(self, table: Table) -> Decisions:
        patterns, case_of_row = all_matches(self.rules, table)
        return Decisions(self.decide_by(patterns).cases, case_of_row)

    def decide_by(self, matches: Mask) -> Decisions:
        matching = np.column_stack([matches, np.ones(len(matches), bool)])
        positions = np.nonzero(matching)[1].tolist()
        ends = matching.sum(axis=1).cumsum().tolist()
        cases = [tuple(positions[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        return Decisions(cases, np.arange(len(cases)))

    def score(self, fired: Fired) -> int:
        return sum(map(self._points.__getitem__, fired))

    def probability(self, fired: Fired) -> float:
        return probability_of(self.score(fired))

    def outcome(self, fired: Fired) -> Outcome:
        raising = sorted(
            (at for at in fired[:-1] if self._points[at] > 0), key=lambda at: -self._points[at]
        )
        return (
            super()
            .outcome(fired)
            ._replace(
                rule=" ".join([str(at + 1) for at in fired[:-1]]),
                score=self.score(fired),
                reasons="; ".join([self._premises[at] for at in raising[:MAX_REASONS]]),
            )
        )

    def ranking(self) -> Ranking | None:
        if not (self.is_counted and self.reference and self.reference.scores):
            return None
        return Ranking.of((probability_of(s), *pair) for s, pair in self.reference.scores.items())

    def lowest_flagged_score(self) -> int:
        reach = sum(map(abs, self._points)) + 1
        scores = range(-reach, reach)
        return scores.start + bisect_right(scores, self.flag_above, key=probability_of)

    @cached_property
    def _points(self) -> list[int]:
        return [rule.points or 0 for rule in self.with_default]

    @cached_property
    def _premises(self) -> list[str]:
        return [rule.premise for rule in self.rules]

    def _speaks_for_positive(self, rule: Rule) -> bool:
        return (rule.points or 0) > 0


def probability_of(score: int) -> float:
    return float(1 / (1 + 2 ** min(-score / POINTS_TO_DOUBLE, 1000)))


def other_class(positive: str, target: LabelFormat) -> str:
    others = [label for label in target.labels if label != positive]
    return others[0] if len(others) == 1 and target.complete else f"not {positive}"
