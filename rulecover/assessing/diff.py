"""How two rule lists differ in their rules."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rulecover.assessing.impact import Impact
from rulecover.model.conditions import Comparison, Condition, InSet, OrdinalComparison
from rulecover.model.model import RuleModel
from rulecover.model.rule import Rule

Kind = Literal["added", "removed", "moved", "altered"]


class Change(NamedTuple):
    kind: Kind
    old_number: int | str | None
    new_number: int | str | None
    old: str | None
    new: str | None

    @property
    def place(self) -> str:
        numbers = [str(n) for n in (self.old_number, self.new_number) if n is not None]
        return " -> ".join(dict.fromkeys(numbers))

    def __str__(self) -> str:
        texts = dict.fromkeys(text for text in (self.old, self.new) if text)
        return f"{self.kind} {self.place}: {'  ==>  '.join(texts)}"


def _same(rule: Rule) -> Iterable[Hashable]:
    yield frozenset(rule.conditions), _side(rule)


def _side(rule: Rule) -> str | None:
    """A rule whose rate or points have changed too is still the same rule."""
    return rule.label if rule.probability is None and rule.points is None else None


def _same_but_for_thresholds(rule: Rule) -> Iterable[Hashable]:
    yield frozenset(map(_without_threshold, rule.conditions)), _side(rule)


def _without_threshold(condition: Condition) -> Hashable:
    match condition:
        case Comparison() | OrdinalComparison():
            return condition.feature, condition.is_upper
        case InSet() if condition.terms > 1 or not condition.labels:
            return condition.feature, condition.negated
    return condition


def _same_but_for_class(rule: Rule) -> Iterable[Hashable]:
    yield frozenset(rule.conditions)


def _one_condition_apart(rule: Rule) -> Iterable[Hashable]:
    """One condition is added, dropped, or given another value or operator."""
    conditions = frozenset(rule.conditions)
    for condition in rule.conditions[:50]:
        yield conditions - {condition}, condition.feature, _side(rule)


def _whole_or_less_one(rule: Rule) -> Iterable[Hashable]:
    conditions = frozenset(rule.conditions)
    for condition in rule.conditions[:50]:
        yield conditions - {condition}, _side(rule)


_Keys = Callable[[Rule], Iterable[Hashable]]
# Rules are paired by the closest likeness first. Each entry gives an old and a new rule's keys.
_LIKENESSES: list[tuple[_Keys, _Keys]] = [
    (_same, _same),
    (_same_but_for_thresholds, _same_but_for_thresholds),
    (_same_but_for_class, _same_but_for_class),
    (_same, _whole_or_less_one),
    (_whole_or_less_one, _same),
    (_one_condition_apart, _one_condition_apart),
]


def diff_rules(old: RuleModel, new: RuleModel) -> list[Change]:
    """Counts and the order of a rule's conditions do not matter."""
    origin = _pair(old.rules, new.rules)
    unchanged = [j for j in sorted(origin) if _is_unchanged(old.rules[origin[j]], new.rules[j])]
    in_place = _longest_ascending([origin[j] for j in unchanged])
    intact = set(unchanged)
    changes = []
    before, after = old.heading(), new.heading()
    for line in before | after:
        if before.get(line) != after.get(line):
            kind: Kind = (
                "added" if line not in before else "altered" if line in after else "removed"
            )
            changes.append(Change(kind, line, line, before.get(line), after.get(line)))
    for i in sorted(set(range(len(old.rules))) - set(origin.values())):
        changes.append(Change("removed", i + 1, None, str(old.rules[i]), None))
    for j, rule in enumerate(new.rules):
        if j not in origin:
            changes.append(Change("added", None, j + 1, None, str(rule)))
        elif j not in intact:
            changes.append(
                Change("altered", origin[j] + 1, j + 1, str(old.rules[origin[j]]), str(rule))
            )
        elif origin[j] not in in_place and new.is_ordered:
            changes.append(Change("moved", origin[j] + 1, j + 1, str(rule), str(rule)))
    if str(old.default) != str(new.default):
        changes.append(Change("altered", "default", "default", str(old.default), str(new.default)))
    return changes


def _is_unchanged(old: Rule, new: Rule) -> bool:
    return set(old.conditions) == set(new.conditions) and old.conclusion == new.conclusion


def _pair(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> dict[int, int]:
    """For each new rule that has one, the position of the old rule that it comes from."""
    origin: dict[int, int] = {}
    free = dict(enumerate(old))
    for old_keys, new_keys in _LIKENESSES:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for i, rule in free.items():
            for key in old_keys(rule):
                waiting[key].append(i)
        for j, rule in enumerate(new):
            for key in () if j in origin or not free else new_keys(rule):
                while j not in origin and waiting.get(key):
                    if free.pop(i := waiting[key].popleft(), None):
                        origin[j] = i
    return origin


def _longest_ascending(numbers: list[int]) -> set[int]:
    """The most rules that kept their order; the others count as moved."""
    tails: list[int] = []
    before: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(tails, number)
        before[number] = tails[length - 1] if length else None
        tails[length : length + 1] = [number]
    kept, last = set(), tails[-1] if tails else None
    while last is not None:
        kept.add(last)
        last = before[last]
    return kept


@dataclass(frozen=True)
class Difference:
    changes: list[Change]
    impact: Impact | None = None

    @property
    def same(self) -> bool:
        """In their rules, and in what they say of any rows that were given."""
        return not self.changes and not (self.impact and self.impact.changed)

    @property
    def notes(self) -> list[str]:
        return self.impact.notes if self.impact else []
