"""Rules, their counts, and the ordered list that is the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from rulecover.rules.conditions import Condition, word
from rulecover.table.table import Attribute

FORMAT_VERSION = 1
Setting: TypeAlias = str | int | float | bool | tuple[str, ...]

# Long lists repeat a few conditions many times.
_spelled = lru_cache(maxsize=100_000)(Condition.__str__)


class Counts(NamedTuple):
    """Training rows, by weight. `covered` are those for which this rule is the first to match."""

    covered: float
    correct: float
    wrong: tuple[tuple[str, float], ...] = ()
    """The true classes of the covered rows that are not correct."""
    alone: tuple[float, float] | None = None
    """Covered and correct if no rule stood above this one."""

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.covered if self.covered else None


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    label: str
    counts: Counts | None = None

    @property
    def premise(self) -> str:
        return " AND ".join(map(_spelled, self.conditions))

    def __str__(self) -> str:
        label = word(self.label)
        return f"IF {self.premise} THEN {label}" if self.conditions else f"ELSE {label}"


@dataclass(frozen=True)
class RuleList:
    """The first rule that matches a row gives its class; `default` catches the rest."""

    target: str
    rules: tuple[Rule, ...]
    default: Rule
    attributes: Mapping[str, Attribute]
    """Every column that is tested, the target, and any others that were learned from."""
    algorithm: str | None = None
    """None for a list that was written by hand."""
    settings: Mapping[str, Setting] = field(default_factory=dict)

    @cached_property
    def with_default(self) -> tuple[Rule, ...]:
        return (*self.rules, self.default)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        known = self.attributes[self.target].labels or ()
        return tuple(dict.fromkeys([*known, *(rule.label for rule in self.with_default)]))

    @cached_property
    def tested(self) -> dict[str, tuple[str, ...]]:
        """Each tested column, with the labels that the model knows for it."""
        named: dict[str, list[str]] = {}
        for condition in dict.fromkeys(c for rule in self.rules for c in rule.conditions):
            labels = named.setdefault(condition.attribute, [])
            if isinstance(condition.value, str):
                labels.append(condition.value)
        return {
            name: tuple(dict.fromkeys([*(self.attributes[name].labels or ()), *labels]))
            for name, labels in named.items()
        }

    @property
    def condition_count(self) -> int:
        return sum(len(rule.conditions) for rule in self.rules)

    @property
    def rows(self) -> float | None:
        counts = [rule.counts.covered for rule in self.with_default if rule.counts]
        return plain(sum(counts)) if counts else None

    @property
    def accuracy(self) -> float | None:
        """On the training rows."""
        rows = self.rows
        correct = plain(sum(rule.counts.correct for rule in self.with_default if rule.counts))
        return correct / rows if rows else None

    @property
    def missing_words(self) -> tuple[str, ...]:
        """Cells that stood for a gap in training, and so do wherever the list is applied."""
        words = self.settings.get("missing")
        return words if isinstance(words, tuple) else ()

    def confidence(self, rule: Rule) -> float | None:
        """The Laplace estimate of the chance that the rule is right."""
        if rule.counts is None:
            return None
        return (rule.counts.correct + 1) / (rule.counts.covered + max(2, len(self.classes)))

    def number(self, position: int) -> int | str:
        return "default" if position == len(self.rules) else position + 1


def plain(weight: float) -> float:
    """A sum of weights without rounding noise; an int if it is whole."""
    if not float(weight).is_integer():
        weight = float(f"{weight:.12g}")
    return int(weight) if float(weight).is_integer() and abs(weight) < 2**53 else float(weight)
