"""Declare an option once, as a field of a dataclass.

The command line, the checks on values, the classifier's parameters and what a model remembers
are all made from these fields.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

from rulecover.errors import InputError, option, quoted, suggestion


class Option(NamedTuple):
    kind: type
    """bool is a switch, and tuple is text that may be given many times."""
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    span: tuple[float, float] = (-math.inf, math.inf)
    short: str | None = None
    algorithms: tuple[str, ...] = ()
    """Those that honour it, if not all do. With `auto`, it selects the first."""
    remembered: bool = True
    """A model keeps it as an `option` line."""


def declare(
    kind: type, help: str, metavar: str | None = None, default: Any = None, **more: Any
) -> Any:
    """Return a dataclass field that is an option."""
    unset = {bool: False, tuple: ()}.get(kind, default)
    return field(default=unset, metadata={"option": Option(kind, help, metavar, **more)})


@dataclass(frozen=True)
class Options:
    """A group of options. None, False or () means that one was not given."""

    def __post_init__(self) -> None:
        declared = self.declared()
        for name, value in self.given().items():
            object.__setattr__(self, name, _checked(name, declared[name], value))

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {f.name: f.metadata["option"] for f in fields(cls) if f.metadata}

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """Pick this group's options from keywords that may hold those of others too."""
        declared = cls.declared()
        return cls(**{k: v for k, v in keywords.items() if k in declared and is_given(v)})

    def given(self) -> dict[str, Any]:
        values = ((f, getattr(self, f.name)) for f in fields(self) if f.metadata)
        return {f.name: v for f, v in values if is_given(v) and not _is_default(v, f.default)}

    def remembered(self) -> dict[str, Any]:
        declared = self.declared()
        return {k.replace("_", "-"): v for k, v in self.given().items() if declared[k].remembered}


def _is_default(value: object, default: object) -> bool:
    return isinstance(value, str) and value == default


def is_given(value: object) -> bool:
    return not (value is None or value is False or (isinstance(value, tuple | list) and not value))


def refuse_unknown(keywords: Mapping[str, Any], *groups: type[Options]) -> None:
    known = sorted(name for group in groups for name in group.declared())
    for name in keywords:
        if name not in known:
            raise InputError(f"unknown option {quoted(name)}; {suggestion(name, known)}")


def refuse_unused(keywords: Mapping[str, object], mode: str) -> None:
    for name, value in keywords.items():
        if is_given(value):
            raise InputError(f"{option(name)} does not go with {mode}")


def _checked(name: str, declared: Option, value: Any) -> Any:
    if declared.kind is tuple:
        many: Sequence[object] = [value] if isinstance(value, str | Real) else value
        return tuple(map(str, many))
    if declared.kind is bool:
        return bool(value)
    if declared.kind is str:
        if declared.choices and value not in declared.choices:
            advice = suggestion(str(value), declared.choices)
            raise InputError(f"{option(name)} cannot be {quoted(str(value))}; {advice}")
        return str(value)
    (low, high), whole = declared.span, declared.kind is int
    if not (
        isinstance(value, Integral if whole else Real) and low <= float(value) <= min(high, 1e18)
    ):
        span = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:,.0f}"
        raise InputError(f"{option(name)} must be a {'whole ' * whole}number, {span}, not {value}")
    return int(float(value)) if isinstance(value, Integral) else float(value)
