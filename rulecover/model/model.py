"""Define a model: rules, an aggregation that combines them, and a target that they predict.

|            | Classes        | Binary     | Numeric     |
|------------|----------------|------------|-------------|
| FirstMatch | list           | risk list  | segments    |
| Additive   | MulticlassCard | BinaryCard | NumericCard |
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rulecover.arrays import Floats, Ints, distinct
from rulecover.model.aggregations import Aggregation, decimals_of, rule_number, sum_of_amounts
from rulecover.model.conditions import Condition
from rulecover.model.firing import Firing
from rulecover.model.held_out import HeldOut
from rulecover.model.metrics import Confusion, Ranking, Reference, recalls_of
from rulecover.model.outputs import Output, Outputs
from rulecover.model.residuals import Errors
from rulecover.model.rule import Rule, Slope, round_count
from rulecover.model.targets import Numeric, Target
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.quantities import QuantityFormat
from rulecover.table.table import Table

type Setting = str | int | float | bool | tuple[str, ...]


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
        """The columns that the rules read, with their formats."""
        return {name: self.formats[name] for rule in self.rules for name in rule.columns}

    @cached_property
    def slopes(self) -> dict[str, Slope]:
        return {rule.slope.column: rule.slope for rule in self.rules if rule.slope}

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.target, Numeric)

    @property
    def columns(self) -> dict[str, Format]:
        """Every column that the model knows, with its format. The target comes last."""
        own = {} if self.target.condition else {self.target.name: self.target.column_format}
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
        return rule_number(len(self.with_default), position)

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
        return tuple(dict.fromkeys([*self.target.outputs, *self.aggregation.outputs]))

    def fire(self, table: Table) -> Firing:
        return self.aggregation.fire(self.with_default, table)

    def rule_for(self, outcome: int) -> Rule:
        return self.aggregation.rule_for(self.with_default, self.target, outcome)

    def outcomes(self, firing: Firing) -> tuple[list[int], Ints]:
        """Return the distinct outcomes of some rows, and the place of each row's among them."""
        return self.aggregation.distinct_outcomes(self.with_default, self.target, firing)

    def predict(self, firing: Firing, table: Table, wanted: Collection[str] = ()) -> Outputs:
        """Return the columns that `predict` adds to some rows, or just those that are wanted."""
        rules, target, wanted = self.with_default, self.target, wanted or self.outputs
        if isinstance(target, Numeric):
            values, of_row = prediction = Output.of_numbers(self.values(firing, table))
            ends = target.bounds(np.array(values), self.decimals)
            low, high = (x.tolist() if target.interval else [None] * len(x) for x in ends)
            found = {
                "prediction": prediction,
                "low": Output(low, of_row),
                "high": Output(high, of_row),
            }
        else:
            found = self.aggregation.predict(rules, target, firing, table)
        if "rule" in wanted:
            patterns, of_row = distinct(firing.pattern_of_row, firing.patterns)
            found["rule"] = Output(self.aggregation.numbers(firing, patterns), of_row)
        if "reasons" in wanted:
            found["reasons"] = self.aggregation.reasons(rules, target, self.formats, firing, table)
        return {name: found[name] for name in self.outputs if name in wanted}

    def predict_by_rule(self) -> list[dict[str, Any]]:
        """Return the outputs of the rows that each rule of a list decides."""
        size = len(self.with_default)
        outputs = self.predict(Firing(np.arange(size), size), Table("", (), size))
        return [{name: own.at(at) for name, own in outputs.items()} for at in range(size)]

    def values(self, firing: Firing, table: Table) -> Floats:
        """Return each row's prediction of a numeric target."""
        assert isinstance(self.target, Numeric)
        return self.target.rounded(sum_of_amounts(self.with_default, firing, table), self.decimals)

    @cached_property
    def decimals(self) -> int:
        return decimals_of(self.with_default)

    def predicted_codes(self, firing: Firing) -> Ints:
        """Return each row's predicted class, as its position in `classes`."""
        if self.is_numeric:
            return np.zeros(len(firing.pattern_of_row), np.intp)
        code_of, (found, of_row) = LabelFormat(self.classes).code_of, self.outcomes(firing)
        codes = [code_of[self.target.predict(self.rule_for(outcome))] for outcome in found]
        return np.array(codes, np.intp).take(of_row)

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
        if self.is_numeric or not (self.reference and self.rows):
            return None
        return self.reference.right / self.rows

    @property
    def errors(self) -> Errors | None:
        """The errors of a numeric target on the rows that were counted."""
        return self.reference.all_errors if self.reference and self.is_counted else None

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
        if self.is_numeric or not (self.groups and self.reference):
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
