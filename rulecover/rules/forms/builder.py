"""Check the parts of a saved or hand-edited model, whichever form they came in."""

import math
from datetime import datetime

from rulecover.errors import quoted, suggestion
from rulecover.rules.conditions import OPERATORS, Condition, Operator, Value
from rulecover.rules.rulelist import FORMAT_VERSION, Counts, Rule, RuleList, Setting
from rulecover.table.formats.dates import read_iso, to_moment
from rulecover.table.formats.numbers import plain_number
from rulecover.table.table import Attribute, Kind

KINDS: tuple[Kind, ...] = ("nominal", "numeric", "date")
_OPERATOR_ADVICE = {
    "==": "did you mean '='?",
    "<>": "did you mean '!='?",
    "<": "did you mean '<='? Thresholds use <= and >",
    "=<": "did you mean '<='?",
    ">=": "did you mean '>'? Thresholds use <= and >",
}


class Mistake(Exception):
    """Something wrong in a model. The parser adds where it is."""


def check_version(version: object) -> None:
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise Mistake(
            f"model format {quoted(str(version))} is not known to this version, which reads "
            f"format {FORMAT_VERSION}; upgrade rulecover"
        )


class ModelBuilder:
    """Give it the target and the columns first, and then the rules in order."""

    def __init__(self) -> None:
        self.target: str | None = None
        self.algorithm: str | None = None
        self.settings: dict[str, Setting] = {}
        self._declared: dict[str, Attribute] = {}
        self._labels: dict[str, frozenset[str]] = {}
        self._implied: dict[str, Kind | None] = {}
        self._conditions: dict[tuple[str, str, str | None], Condition] = {}
        self._rules: list[Rule] = []

    def declare(self, name: str, kind: str, labels: list[str] | None, spelling: str | None) -> None:
        if kind not in KINDS:
            raise Mistake(f"unknown kind {quoted(kind)}; {suggestion(kind, KINDS)}")
        if name in self._declared:
            raise Mistake(f"column {quoted(name)} is declared twice; delete one")
        if kind != "nominal" and (labels or name == self.target):
            raise Mistake(f"column {quoted(name)} holds labels, so it must be nominal")
        values = None if labels is None or kind != "nominal" else tuple(dict.fromkeys(labels))
        self._declared[name] = Attribute(name, kind, values, spelling)
        if values is not None:
            self._labels[name] = frozenset(values)

    def condition(self, name: str, operator: str, text: str | None) -> Condition:
        key = (name, operator, text)
        if key not in self._conditions:
            if operator not in OPERATORS:
                advice = _OPERATOR_ADVICE.get(operator) or suggestion(operator, OPERATORS)
                raise Mistake(f"unknown operator {quoted(operator)}; {advice}")
            self._conditions[key] = Condition(name, operator, self._value(name, operator, text))
        return self._conditions[key]

    def add_rule(self, conditions: list[Condition], label: str, counts: Counts | None) -> None:
        if self.complete:
            raise Mistake("this rule comes after ELSE and can never fire; move it up")
        if counts and not 0 <= counts.correct <= counts.covered < 1e300:
            raise Mistake("'correct' must be between 0 and 'covers'; fix or delete the counts")
        self._check_label(self.target or "", label, "class")
        self._rules.append(Rule(tuple(conditions), label, counts))

    @property
    def complete(self) -> bool:
        return bool(self._rules) and not self._rules[-1].conditions

    def finish(self) -> RuleList:
        if self.target is None:
            raise Mistake("no target; a model starts with a line such as 'target play'")
        if not self.complete:
            raise Mistake("the rules do not end with a default, as in 'ELSE yes'; is it cut short?")
        attributes = dict(self._declared)
        for name, kind in {**self._implied, self.target: None}.items():
            attributes.setdefault(name, Attribute(name, kind or "nominal"))
        *rules, default = self._rules
        return RuleList(
            self.target, tuple(rules), default, attributes, self.algorithm, self.settings
        )

    def _value(self, name: str, operator: Operator, text: str | None) -> Value:
        if name == self.target:
            raise Mistake(f"{quoted(name)} is the target, so a condition cannot test it")
        declared = self._declared.get(name)
        if declared is None and self.algorithm and self._declared:
            raise Mistake(
                f"no column {quoted(name)}; {suggestion(name, self._declared)} "
                "(A new column needs a 'column' line.)"
            )
        if (text is None) != operator.startswith("is "):
            raise Mistake(f"{operator!r} takes {'a' if text is None else 'no'} value")
        if text is None:
            self._implied.setdefault(name, None)
            return None
        ordered = operator in ("<=", ">")
        kind = declared.kind if declared else self._implied.get(name)
        if kind is None:
            kind = "nominal" if not ordered else "numeric" if read_iso(text) is None else "date"
            self._implied[name] = kind
        if kind != "nominal":
            return ordered_value(name, kind, text)
        if ordered:
            hint = "" if declared else f", or add the line 'column {name} numeric'"
            raise Mistake(f"column {quoted(name)} is nominal; test it with = or !={hint}")
        self._check_label(name, text, "value")
        return text

    def _check_label(self, name: str, label: str, noun: str) -> None:
        if name in self._labels and label not in self._labels[name]:
            seen = self._declared[name].labels or ()
            raise Mistake(
                f"the model has never seen the {noun} {quoted(label)} in column {quoted(name)}; "
                f"{suggestion(label, seen)} (If it is new, add it to that 'column' line.)"
            )


def ordered_value(name: str, kind: Kind, text: str) -> float | datetime:
    number = plain_number(text) if kind == "numeric" else read_iso(text)
    if number is None or not math.isfinite(number):
        example = "a number, such as 77.5" if kind == "numeric" else "a date, such as 2024-01-31"
        raise Mistake(f"column {quoted(name)} must be compared with {example}, not {quoted(text)}")
    return number if kind == "numeric" else to_moment(number)
