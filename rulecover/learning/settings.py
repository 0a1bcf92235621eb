"""The learning options: their ranges, and which algorithms honour each."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from rulecover.errors import InputError, quoted, suggestion
from rulecover.learning.measures import MEASURES
from rulecover.rules.rulelist import Rule

ALGORITHMS = ("auto", "prism", "threshold", "compact")
CHOICES = {
    "algorithm": ALGORITHMS,
    "measure": tuple(MEASURES),
    "class_order": ("rarest", "declared"),
    "search": ("general", "seeded", "specific"),
}
RANGES: dict[str, tuple[type, float, float]] = {
    "threshold": (float, 0, 1),
    "m": (float, 0, 1e9),
    "beam": (int, 1, 10_000),
    "min_coverage": (float, 1, math.inf),
    "max_conditions": (int, 1, math.inf),
    "max_rules": (int, 1, math.inf),
}
# With `auto`, an option selects the first algorithm that honours it. All honour the others.
HONOURED_BY = {
    "threshold": ("threshold",),
    "measure": ("threshold",),
    "m": ("threshold",),
    "beam": ("threshold",),
    "no_restore": ("prism",),
    "search": ("threshold", "prism"),
    "prune": ("prism", "threshold"),
}


@dataclass(frozen=True)
class Settings:
    """None or False means that the option was not given."""

    algorithm: str = "auto"
    target: str | None = None
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    weight: str | None = None
    balance: bool = False
    threshold: float | None = None
    measure: str | None = None
    m: float | None = None
    beam: int | None = None
    search: str | None = None
    min_coverage: float | None = None
    max_conditions: int | None = None
    max_rules: int | None = None
    class_order: str | None = None
    only_class: str | None = None
    prune: bool = False
    no_restore: bool = False
    no_negation: bool = False
    keep: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            _check_value(name, value)
        if self.m is not None and self.measure not in (None, "m-estimate"):
            raise InputError("--m belongs to --measure m-estimate; drop one of them")
        if self.search == "specific" and (self.beam or 1) > 1:
            raise InputError("--search specific follows one path, so it cannot honour --beam")
        if self.max_rules is not None and self.max_rules < len(self.keep):
            raise InputError(f"--max-rules is below the {len(self.keep)} rules given to --keep")
        self.resolved_algorithm()

    def given(self) -> dict[str, Any]:
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return {name: value for name, (value, default) in values.items() if value != default}

    def resolved_algorithm(self) -> str:
        """The algorithm that the options call for; "auto" if the data is to decide."""
        special = [name for name in HONOURED_BY if name in self.given()]
        if self.algorithm == "auto" and not special:
            return "auto"
        offered = HONOURED_BY[special[0]] if self.algorithm == "auto" else (self.algorithm,)
        for name in special:
            if not (able := [a for a in offered if a in HONOURED_BY[name]]):
                chosen = f"-a {offered[0]}" if self.algorithm != "auto" else flag(special[0])
                raise InputError(
                    f"{flag(name)} does not go with {chosen}; "
                    f"it needs -a {' or -a '.join(HONOURED_BY[name])}"
                )
            offered = tuple(able)
        return offered[0]

    def for_algorithm(self, algorithm: str) -> "Settings":
        """The same options, less those that this algorithm cannot honour."""
        blank = Settings()
        dropped = {n: getattr(blank, n) for n, able in HONOURED_BY.items() if algorithm not in able}
        return replace(self, algorithm=algorithm, **dropped)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_value(name: str, value: object) -> None:
    if name in CHOICES and value not in CHOICES[name]:
        advice = suggestion(str(value), CHOICES[name])
        raise InputError(f"{flag(name)} cannot be {quoted(str(value))}; {advice}")
    if name in RANGES:
        kind, low, high = RANGES[name]
        fits = isinstance(value, int | float) and low <= value <= min(high, 1e18)
        if not fits or (kind is int and not isinstance(value, int)):
            span = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:,.0f}"
            noun = "a whole number" if kind is int else "a number"
            raise InputError(f"{flag(name)} must be {noun}, {span}, not {value}")
