"""What every kind of model has, and what each kind must be able to say of a row."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from rulecover.arrays import Ints, Mask
from rulecover.model.conditions import Condition
from rulecover.model.rule import Rule, round_count
from rulecover.model.words import word
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.table import Table

Setting: TypeAlias = str | int | float | bool | tuple[str, ...]
Fired: TypeAlias = tuple[int, ...]
"""The rules that decide a row, as positions in `with_default`."""

YES, NO = "yes", "no"


class Decisions(NamedTuple):
    """Many rows fire the same rules, so each such case is listed once."""

    cases: Sequence[Fired]
    case_of_row: Ints


class Outcome(NamedTuple):
    label: str
    rule: int | str
    confidence: float | None
    probability: float | None = None
    score: int | None = None
    reasons: str | None = None


class Reference(NamedTuple):
    """How the model did when it was last counted. It outlives edits, for `check` to go by."""

    right: float
    rows: float
    recalls: Mapping[str, tuple[float, float]] = {}
    """For each class, its rows that were right, and all its rows."""
    gaps: Mapping[str, float] = {}
    novel: Mapping[str, float] = {}
    """For each column of labels, how many of as many fresh rows should hold an unseen one."""
    auc: float | None = None
    scores: Mapping[int, tuple[float, float]] = {}
    """For each score of a scorecard, its positive rows and all its rows."""

    @property
    def baseline(self) -> float | None:
        """The accuracy of always naming the commonest class."""
        return max(rows for _, rows in self.recalls.values()) / self.rows if self.recalls else None


class Comment(NamedTuple):
    """A person's own comments at one line of the text form."""

    above: tuple[str, ...] = ()
    beside: str = ""


@dataclass(frozen=True)
class RuleModel(ABC):
    kind: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]] = ("prediction", "rule", "confidence")
    """The names of the parts of an `Outcome` that it gives."""
    is_ordered: ClassVar[bool] = True

    target: str
    rules: tuple[Rule, ...]
    default: Rule
    formats: Mapping[str, Format]
    """Every column that is tested, the target, and any others that were learned from."""
    algorithm: str | None = None
    """None for a model that was written by hand."""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    question: Condition | None = None
    """If the classes are yes and no to a condition, that condition."""
    reference: Reference | None = None
    sealed: bool = True
    """The counts are known to be those of the rules as they now stand."""
    remarks: Mapping[str, Comment] = field(default_factory=dict, compare=False)

    @abstractmethod
    def decide(self, table: Table) -> Decisions: ...

    @abstractmethod
    def decide_by(self, matches: Mask) -> Decisions:
        """From the rules that each row matches."""

    @abstractmethod
    def outcome(self, fired: Fired) -> Outcome: ...

    @abstractmethod
    def label(self, fired: Fired) -> str:
        """Just the class of the outcome."""

    @abstractmethod
    def chance_of(self, label: str, fired: Fired) -> float:
        """The probability of one of two classes."""

    def predicted(self, decisions: Decisions) -> Ints:
        """Each row's class, as its place in `classes`."""
        code_of = {label: code for code, label in enumerate(self.classes)}
        codes = np.array([code_of[self.label(fired)] for fired in decisions.cases], np.intp)
        return codes.take(decisions.case_of_row)

    def heading(self) -> dict[str, str]:
        """The lines above the rules that bear on what it predicts, by their first words."""
        return {"target": str(self.question or word(self.target))}

    def class_of(self, label: str) -> str | None:
        """What a label of the target column counts as; None if it is a new class."""
        return label if label in self.classes else None

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        """The last is the default."""
        return replace(self, rules=tuple(rules[:-1]), default=rules[-1])

    @cached_property
    def with_default(self) -> tuple[Rule, ...]:
        return (*self.rules, self.default)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        format = self.formats[self.target]
        assert isinstance(format, LabelFormat)
        return format.labels

    @property
    def answer_column(self) -> str:
        """The column of a table that tells a row's true class."""
        return self.question.feature.column if self.question else self.target

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """Each once."""
        return tuple(dict.fromkeys(c for rule in self.rules for c in rule.conditions))

    @cached_property
    def tested(self) -> dict[str, Format]:
        return {c.feature.column: self.formats[c.feature.column] for c in self.conditions}

    @property
    def condition_count(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    @property
    def terms(self) -> int:
        return sum(rule.terms for rule in self.rules)

    @cached_property
    def is_counted(self) -> bool:
        return all(rule.counts for rule in self.with_default)

    @property
    def rows(self) -> float | None:
        """None unless every rule has its counts."""
        return round_count(self.reference.rows) if self.reference and self.is_counted else None

    @property
    def accuracy(self) -> float | None:
        """On the rows that were counted."""
        return self.reference.right / self.rows if self.reference and self.rows else None

    def number(self, position: int) -> int | str:
        return "default" if position == len(self.rules) else position + 1

    def caveat(self) -> str | None:
        """Why the counts are missing or in doubt."""
        renew = "`rulecover recount MODEL DATA` renews them"
        if self.reference and not self.is_counted:
            first = next(at for at, rule in enumerate(self.with_default) if not rule.counts)
            where = f"from rule {first + 1} on" if first < len(self.rules) else "for the default"
            return f"the model was edited, so it has no counts {where}; {renew}"
        if self.algorithm and not self.sealed:
            return f"the model's counts have no seal, so are stale if it was ever edited; {renew}"
        return None
