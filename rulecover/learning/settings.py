"""Declare the learning options, and find which algorithms they call for."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Any

from rulecover.errors import InputError, option, quoted
from rulecover.learning.measures import MEASURES
from rulecover.model.rule import Rule
from rulecover.model.scale import LENDERS_SCALE, Scale
from rulecover.options import Options, declare

CLASS_LISTS, BINARY = ("compact", "prism", "threshold"), ("risk", "scorecard")
CARD, NUMERIC = ("scorecard",), ("scorecard", "segments")
MONOTONE = (*BINARY, "segments")
EXACT = ("prism", "threshold")
ALGORITHM_BY_KIND = {"risk list": "risk", "scorecard": "scorecard", "segments": "segments"}
ALGORITHMS = ("auto", "prism", "threshold", "compact", *MONOTONE)
SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_SAMPLED = 100_000, 20_000_000, 20_000
_ONE_OR_MORE = (1, math.inf)


@dataclass(frozen=True)
class Cutoff(Options):
    """Ways to set the probability above which a row is flagged."""

    cost: float | None = declare(
        float, "A miss costs this many false alarms.", "N", span=(0.001, 1e6), algorithms=BINARY
    )
    min_precision: float | None = declare(
        float, "Flag as many as keep this precision.", "SHARE", span=(0, 1), algorithms=BINARY
    )
    min_recall: float | None = declare(
        float, "Flag as few as reach this recall.", "SHARE", span=(0, 1), algorithms=BINARY
    )
    top: float | None = declare(
        float, "Flag at most this share of the rows.", "SHARE", span=(0, 1), algorithms=BINARY
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [option(name) for name in self.given() if name in Cutoff.declared()]) > 1:
            raise InputError(
                f"{given[0]} and {given[1]} each set the decision threshold; drop one of them"
            )

    @property
    def by_cost(self) -> float | None:
        """The threshold at which a miss and a false alarm are expected to cost the same."""
        return None if self.cost is None else float(f"{1 / (1 + self.cost):.3g}")


@dataclass(frozen=True)
class Settings(Cutoff):
    """How rules are learned."""

    algorithm: str = declare(
        str,
        "By default, the table decides: compact or risk, or scorecard for a number.",
        default="auto",
        choices=ALGORITHMS,
        short="-a",
        remembered=False,
    )
    balance: bool = declare(bool, "Let every class matter as much in all.", algorithms=CLASS_LISTS)
    max_rules: int | None = declare(int, "The most rules, without the default.", span=_ONE_OR_MORE)
    max_conditions: int | None = declare(int, "The most conditions in one rule.", span=_ONE_OR_MORE)
    min_coverage: float | None = declare(
        float, "The fewest rows that a rule may cover.", "ROWS", span=_ONE_OR_MORE
    )
    price: float | None = declare(
        float,
        "Scales what a condition must earn: less buys a longer model. [default: 1]",
        "X",
        span=(0.01, 100),
        algorithms=("compact", *MONOTONE),
    )
    sample: str | None = declare(
        str, "Search this many rows, or all. [default: 100,000 of a larger table]", "N|all"
    )
    only_class: str | None = declare(
        str, "Learn rules for this class alone.", "CLASS", algorithms=CLASS_LISTS
    )
    class_order: str | None = declare(
        str,
        "Which class is covered first. [default: rarest]",
        choices=("rarest", "declared"),
        algorithms=CLASS_LISTS,
    )
    no_negation: bool = declare(bool, "Use neither != nor 'not in'.")
    positive: str | None = declare(
        str, "The class to find. [default: the rarer]", "CLASS", algorithms=BINARY
    )
    increasing: tuple[str, ...] = declare(
        tuple, "The risk or value never falls as these rise.", "COLUMNS", algorithms=MONOTONE
    )
    decreasing: tuple[str, ...] = declare(
        tuple, "The risk or value never rises as these do.", "COLUMNS", algorithms=MONOTONE
    )
    base_score: float | None = declare(
        float, "The score at the base odds. [default: 600]", "N", span=(0, 1e5), algorithms=CARD
    )
    base_odds: float | None = declare(
        float,
        "Negatives to each positive there. [default: 50]",
        "N",
        span=(1e-6, 1e6),
        algorithms=CARD,
    )
    pdo: float | None = declare(
        float, "Points to double those odds. [default: 20]", "N", span=(1, 1e4), algorithms=CARD
    )
    threshold: float | None = declare(
        float, "The least performance. [default: 0.8]", span=(0, 1), algorithms=("threshold",)
    )
    measure: str | None = declare(
        str,
        "What ranks rules. [default: accuracy]",
        choices=tuple(MEASURES),
        algorithms=("threshold",),
    )
    m: float | None = declare(
        float, "The m of the m-estimate. [default: 2]", span=(0, 1e9), algorithms=("threshold",)
    )
    prior: float | None = declare(
        float,
        "The prior of the m-estimate. [default: the class's share]",
        "SHARE",
        span=(0, 1),
        algorithms=("threshold",),
    )
    beam: int | None = declare(
        int, "Candidates kept per step. [default: 1]", span=(1, 10_000), algorithms=("threshold",)
    )
    no_restore: bool = declare(bool, "Covered rows stay removed.", algorithms=("prism",))
    search: str | None = declare(
        str,
        "How one rule is found. [default: general]",
        choices=("general", "seeded", "specific"),
        algorithms=("threshold", "prism"),
    )
    prune: bool = declare(bool, "Prune on held-out rows.", algorithms=("prism", "threshold"))

    kept: tuple[Rule, ...] = ()
    """Rules to hold at the top, already fitted to the table."""
    cache: dict[Any, Any] | None = field(default=None, compare=False)
    """Where runs that differ only in `max_rules` leave work for each other."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("m", "prior"):
            if name in self.given() and self.measure not in (None, "m-estimate"):
                raise InputError(
                    f"{option(name)} belongs to {option('measure', 'm-estimate')}; drop one of them"
                )
        if self.search == "specific" and (self.beam or 1) > 1:
            raise InputError(
                f"{option('search', 'specific')} follows one path, so it cannot honour "
                f"{option('beam')}"
            )
        if self.max_rules is not None and self.max_rules < len(self.kept):
            raise InputError(
                f"{option('max_rules')} is below the {len(self.kept)} rules given to "
                f"{option('keep')}"
            )
        if self.sample not in (None, "all"):
            if (
                not (digits := re.sub("[,_]", "", str(self.sample))).isdecimal()
                or int(digits) < 100
            ):
                raise InputError(
                    f"{option('sample')} takes 100 rows or more, or all, not {quoted(digits)}"
                )
            object.__setattr__(self, "sample", digits)
            if self.is_exact:
                raise InputError(
                    f"{self.algorithms()[0]} is exact, so it cannot use {option('sample')}"
                )
        self.algorithms()

    @property
    def is_exact(self) -> bool:
        return self.algorithms()[0] in ("prism", "threshold")

    def sample_size(self, rows: float, columns: int) -> int | None:
        """Return how many rows to search, or None for all of them."""
        if self.is_exact or self.sample == "all":
            return None
        if self.sample is not None:
            return int(self.sample) if int(self.sample) < rows else None
        size = max(FEWEST_SAMPLED, min(SAMPLE_ROWS, SAMPLE_CELLS // max(columns, 1)))
        return size if rows > 2 * size else None

    @property
    def cutoff(self) -> Cutoff:
        return Cutoff.among(self.given())

    @property
    def scale(self) -> Scale:
        """The lenders' scale if any part of it is given, and otherwise the usual one."""
        given = {name: value for name, value in self.given().items() if name in Scale._fields}
        return LENDERS_SCALE._replace(**given) if given else Scale()

    @classmethod
    def options_for(cls, algorithm: str) -> list[str]:
        """List the options that an algorithm honours."""
        return [
            n for n, own in cls.declared().items() if algorithm in (own.algorithms or [algorithm])
        ]

    def for_two_classes(self) -> list[str]:
        """List the given options that only a risk list or a two-class scorecard can honour."""
        declared = self.declared()
        return [name for name in self.given() if declared[name].algorithms in (BINARY, CARD)]

    def algorithms(self) -> tuple[str, ...]:
        """List the algorithms that the options leave open. With `auto`, the data chooses."""
        declared = self.declared()
        offered: tuple[str, ...] = (
            (*CLASS_LISTS, *MONOTONE) if self.algorithm == "auto" else (self.algorithm,)
        )
        chosen = option("algorithm", self.algorithm)
        for name in self.given():
            if able := declared[name].algorithms:
                if not (left := tuple(algorithm for algorithm in able if algorithm in offered)):
                    needs = " or ".join(option("algorithm", other) for other in able)
                    raise InputError(f"{option(name)} does not go with {chosen}; it needs {needs}")
                if len(left) < len(offered):
                    offered, chosen = left, option(name)
        return offered

    def for_algorithm(self, algorithm: str) -> Settings:
        """Return the same options, less those that an algorithm cannot honour."""
        unable = [name for name in self.declared() if name not in self.options_for(algorithm)]
        unable += ["sample"] * (algorithm in ("prism", "threshold"))
        return replace(self, algorithm=algorithm, **{n: getattr(Settings, n) for n in unable})
