"""Define a model: rules, an aggregation that combines them, and a target that they predict.

|            | Classes | Binary    |
|------------|---------|-----------|
| FirstMatch | list    | risk list |
| Additive   |         | scorecard |
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, islice
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from rulecover.arrays import Ints, distinct
from rulecover.model.aggregations import Aggregation, Fired, Firing, rule_number
from rulecover.model.conditions import Condition
from rulecover.model.held_out import HeldOut
from rulecover.model.matching import patterns_of
from rulecover.model.metrics import Confusion, Ranking, Reference, recalls_of
from rulecover.model.reasons import MAX_REASONS, Reason
from rulecover.model.rule import Rule, round_count
from rulecover.model.targets import Target
from rulecover.table.column import Format
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import QuantityFormat
from rulecover.table.table import Table

Setting: TypeAlias = str | int | float | bool | tuple[str, ...]


Case: TypeAlias = tuple[Fired, tuple[Feature, ...]]


class Prediction(NamedTuple):
    """Everything that `predict` can write for a row. A model's `outputs` say which parts apply."""

    prediction: str
    rule: int | str
    confidence: float | None
    probability: float | None
    score: int | None
    reasons: str | None


class Comment(NamedTuple):
    """What a person wrote above one line of the text form, and at its end."""

    above: tuple[str, ...] = ()
    beside: str = ""


@dataclass(frozen=True)
class RuleModel:
    rules: tuple[Rule, ...]
    default: Rule
    aggregation: Aggregation
    target: Target
    formats: Mapping[str, Format]
    """How to read each column that is tested or was learned from."""
    algorithm: str | None = None
    """None for a model that was written by hand."""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    """The options that it was learned with."""
    reference: Reference | None = None
    held_out: HeldOut | None = None
    has_checksums: bool = True
    """Whether the counts are known to belong to the rules as they now stand."""
    comments: Mapping[str, Comment] = field(default_factory=dict, compare=False)

    # Its parts and its size.

    @property
    def kind(self) -> str:
        return self.aggregation.kind(self.target)

    @cached_property
    def with_default(self) -> tuple[Rule, ...]:
        return (*self.rules, self.default)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes

    @property
    def positive(self) -> str | None:
        """The class that rankings look for, or None if there are more than two."""
        return self.target.positive_class(self.reference, self.default)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The distinct conditions of all the rules."""
        return tuple(dict.fromkeys(c for rule in self.rules for c in rule.conditions))

    @cached_property
    def tested(self) -> dict[str, Format]:
        """The columns that the rules test, with their formats."""
        return {c.feature.column: self.formats[c.feature.column] for c in self.conditions}

    @property
    def columns(self) -> dict[str, Format]:
        """Every column that the model knows, with its format. The target comes last."""
        own = {} if self.target.condition else {self.target.name: self.target.format}
        return {**self.formats, **own}

    @property
    def reads_as_format_2(self) -> bool:
        """Whether it gives some cells the meaning that they had in formats 1 and 2."""
        return any(isinstance(f, QuantityFormat) and f.as_format_2 for f in self.formats.values())

    @property
    def condition_count(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    @property
    def terms(self) -> int:
        return self.aggregation.terms(self.with_default)

    def header(self) -> dict[str, str]:
        """Return the lines that stand above the rules in the text form, by their keywords."""
        return self.target.header() | self.aggregation.header()

    def number(self, position: int) -> int | str:
        return rule_number(self.with_default, position)

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        """Return the model with other rules, of which the last is the default."""
        return replace(self, rules=tuple(rules[:-1]), default=rules[-1])

    def with_target(self, target: Target) -> Self:
        """Return the model with another target, and the labels and figures that follow from it."""
        rules = list(map(target.relabelled, self.with_default))
        model = replace(self, target=target).with_rules(rules)
        if self.held_out and target.header() != self.target.header():
            model = replace(model, held_out=self.held_out._replace(edited=True))
        if not (model.reference and (ranking := model.ranking())):
            return model
        confusion = model._confusion_of(model.groups or ())
        reference = model.reference._replace(
            right=round_count(confusion.matrix.trace()),
            recalls=recalls_of(confusion),
            auc=round(ranking.auc, 4) if ranking.has_both_classes else None,
        )
        return replace(model, reference=reference)

    # Predicting.

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the columns that `predict` adds."""
        return ("prediction", "rule", *self.target.outputs, *self.aggregation.outputs)

    def fire(self, table: Table) -> Firing:
        return self.aggregation.fire(self.with_default, table)

    def combine(self, fired: Fired) -> Rule:
        return self.aggregation.combine(self.with_default, fired)

    def label(self, fired: Fired) -> str:
        """Return the predicted class of a row for which these rules fired."""
        return self.target.predict(self.combine(fired))

    def predict(self, fired: Fired, missing: Collection[Feature] = ()) -> Prediction:
        """Return all the outputs for a row. Its missing features bear only on the reasons."""
        rule, target = self.combine(fired), self.target
        numbers, score = self.aggregation.attribute(self.with_default, fired)
        label, confidence = target.predict(rule), target.confidence(rule)
        texts = (reason.text for reason in self.reasons if reason.applies(fired, missing))
        reasons = "; ".join(islice(texts, MAX_REASONS))
        return Prediction(label, numbers, confidence, rule.probability, score, reasons)

    @cached_property
    def reasons(self) -> list[Reason]:
        return self.aggregation.reasons(self.with_default, self.formats)

    def cases(self, table: Table, firing: Firing) -> tuple[list[Case], Ints]:
        """Return the distinct arguments that some rows give `predict`, and each row's."""
        features = dict.fromkeys(reason.feature for reason in self.reasons if reason.feature)
        masks = {f: mask for f in features if (mask := table.feature(f).is_missing()).any()}
        if not masks:
            return [(fired, ()) for fired in firing.patterns], firing.pattern_of_row
        gaps, gap_of_row = patterns_of(list(masks.values()), table.size)
        missing = [tuple(compress(masks, own)) for own in gaps.tolist()]
        keys = firing.pattern_of_row.astype(np.int64) * len(gaps) + gap_of_row
        found, case_of_row = distinct(keys, len(firing.patterns) * len(gaps))
        pairs = (divmod(key, len(gaps)) for key in found.tolist())
        return [(firing.patterns[a], missing[b]) for a, b in pairs], case_of_row

    def predicted_codes(self, firing: Firing) -> Ints:
        """Return each row's predicted class, as its position in `classes`."""
        code_of = {label: code for code, label in enumerate(self.classes)}
        codes = np.array([code_of[self.label(fired)] for fired in firing.patterns], np.intp)
        return codes.take(firing.pattern_of_row)

    # What its saved counts tell.

    @cached_property
    def is_counted(self) -> bool:
        return all(rule.counts for rule in self.with_default)

    @property
    def rows(self) -> float | None:
        """The rows that were counted, or None if some rule has lost its counts."""
        return round_count(self.reference.rows) if self.reference and self.is_counted else None

    @property
    def accuracy(self) -> float | None:
        """The accuracy on the rows that were counted."""
        return self.reference.right / self.rows if self.reference and self.rows else None

    @cached_property
    def groups(self) -> Sequence[Rule] | None:
        """The counted rows in groups that share a prediction, each as a rule with counts."""
        return self.groups_of(self.reference) if self.is_counted else None

    def groups_of(self, reference: Reference | None) -> Sequence[Rule]:
        groups = self.aggregation.groups(self.with_default, reference, self.target)
        if not (reference and reference.weights):
            return list(groups.values())
        return [
            rule._replace(counts=rule.counts._replace(by_weight=reference.weights.get(key, (0, 0))))
            for key, rule in groups.items()
            if rule.counts
        ]

    def ranking(self, *, by_weight: bool = False) -> Ranking | None:
        """Rank the counted rows, if the model gives probabilities and has its counts."""
        return self.target.ranking(self.groups, by_weight) if self.groups else None

    def confusion(self) -> Confusion | None:
        """Return the confusion matrix of the counted rows, if the saved counts tell all of it."""
        if not (self.groups and self.reference):
            return None
        confusion = self._confusion_of(self.groups)
        is_whole = math.isclose(confusion.matrix.sum(), self.reference.rows, rel_tol=1e-4)
        return confusion if is_whole else None

    @property
    def notes(self) -> tuple[str, ...]:
        """Why the counts are missing or in doubt, if they are."""
        renew = "`rulecover recount MODEL DATA` renews them"
        if self.reference and not self.is_counted:
            first = next(at for at, rule in enumerate(self.with_default) if not rule.counts)
            where = f"from rule {first + 1} on" if first < len(self.rules) else "for the default"
            return (f"the model was edited, so it has no counts {where}; {renew}",)
        if self.algorithm and not self.has_checksums:
            return (
                f"the model's counts have no checksum, so are stale if it was ever edited; {renew}",
            )
        return ()

    def _confusion_of(self, groups: Sequence[Rule]) -> Confusion:
        code_of = {label: code for code, label in enumerate(self.classes)}
        matrix = np.zeros((len(code_of), len(code_of)))
        for group in groups:
            assert group.counts
            predicted = code_of[self.target.predict(group)]
            for label, rows in [(group.label, group.counts.correct), *group.counts.wrong]:
                if label in code_of:
                    matrix[code_of[label], predicted] += rows
        return Confusion(self.classes, matrix)
