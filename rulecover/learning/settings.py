"""The learning options, and which algorithm they call for."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Any

from rulecover.errors import InputError, quoted
from rulecover.learning.measures import MEASURES
from rulecover.model.rule import Rule
from rulecover.options import Options, flag, option

CLASS_LISTS, BINARY = ("compact", "prism", "threshold"), ("risk", "scorecard")
EXACT = ("prism", "threshold")
BINARY_BY_KIND = {"risk list": "risk", "scorecard": "scorecard"}
ALGORITHMS = ("auto", "prism", "threshold", "compact", *BINARY)
SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_SAMPLED = 100_000, 20_000_000, 20_000
_ONE_OR_MORE = (1, math.inf)


@dataclass(frozen=True)
class Cutoff(Options):
    """Ways to set the probability above which a row is flagged."""

    cost: float | None = option(
        float, "A miss costs this many false alarms.", "N", span=(0.001, 1e6), algorithms=BINARY
    )
    min_precision: float | None = option(
        float, "Flag as many as keep this precision.", "SHARE", span=(0, 1), algorithms=BINARY
    )
    min_recall: float | None = option(
        float, "Flag as few as reach this recall.", "SHARE", span=(0, 1), algorithms=BINARY
    )
    top: float | None = option(
        float, "Flag at most this share of the rows.", "SHARE", span=(0, 1), algorithms=BINARY
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [flag(name) for name in self.given() if name in Cutoff.declared()]) > 1:
            raise InputError(f"{given[0]} and {given[1]} each set the flag line; drop one of them")


@dataclass(frozen=True)
class Settings(Cutoff):
    """How rules are learned."""

    algorithm: str = option(
        str, "[default: auto]", default="auto", choices=ALGORITHMS, short="-a", remembered=False
    )
    balance: bool = option(bool, "Let every class matter as much in all.", algorithms=CLASS_LISTS)
    max_rules: int | None = option(int, "The most rules, without the default.", span=_ONE_OR_MORE)
    max_conditions: int | None = option(int, "The most conditions in one rule.", span=_ONE_OR_MORE)
    min_coverage: float | None = option(
        float, "The fewest rows that a rule may cover.", "ROWS", span=_ONE_OR_MORE
    )
    price: float | None = option(
        float,
        "Scales what a condition must earn: less buys a longer model. [default: 1]",
        "X",
        span=(0.01, 100),
        algorithms=("compact", *BINARY),
    )
    sample: str | None = option(
        str, "Search this many rows, or all. [default: 100,000 of a larger table]", "N|all"
    )
    only_class: str | None = option(
        str, "Learn rules for this class alone.", "CLASS", algorithms=CLASS_LISTS
    )
    class_order: str | None = option(
        str,
        "Which class is covered first. [default: rarest]",
        choices=("rarest", "declared"),
        algorithms=CLASS_LISTS,
    )
    no_negation: bool = option(bool, "Use neither != nor 'not in'.")
    positive: str | None = option(
        str, "The class to find. [default: the rarer]", "CLASS", algorithms=BINARY
    )
    increasing: tuple[str, ...] = option(
        tuple, "The risk never falls as these rise.", "COLUMNS", algorithms=BINARY
    )
    decreasing: tuple[str, ...] = option(
        tuple, "The risk never rises as these do.", "COLUMNS", algorithms=BINARY
    )
    threshold: float | None = option(
        float, "The least performance. [default: 0.8]", span=(0, 1), algorithms=("threshold",)
    )
    measure: str | None = option(
        str,
        "What ranks rules. [default: accuracy]",
        choices=tuple(MEASURES),
        algorithms=("threshold",),
    )
    m: float | None = option(
        float, "The m of the m-estimate. [default: 2]", span=(0, 1e9), algorithms=("threshold",)
    )
    beam: int | None = option(
        int, "Candidates kept per step. [default: 1]", span=(1, 10_000), algorithms=("threshold",)
    )
    no_restore: bool = option(bool, "Covered rows stay removed.", algorithms=("prism",))
    search: str | None = option(
        str,
        "How one rule is found. [default: general]",
        choices=("general", "seeded", "specific"),
        algorithms=("threshold", "prism"),
    )
    prune: bool = option(bool, "Prune on held-out rows.", algorithms=("prism", "threshold"))

    kept: tuple[Rule, ...] = ()
    """Rules to hold at the top, already fitted to the table."""
    shared: dict[Any, Any] | None = field(default=None, compare=False)
    """Where runs that differ only in `max_rules` leave work for each other."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.m is not None and self.measure not in (None, "m-estimate"):
            raise InputError("--m belongs to --measure m-estimate; drop one of them")
        if self.search == "specific" and (self.beam or 1) > 1:
            raise InputError("--search specific follows one path, so it cannot honour --beam")
        if self.max_rules is not None and self.max_rules < len(self.kept):
            raise InputError(f"--max-rules is below the {len(self.kept)} rules given to --keep")
        if self.sample not in (None, "all"):
            if (
                not (digits := re.sub("[,_]", "", str(self.sample))).isdecimal()
                or int(digits) < 100
            ):
                raise InputError(f"--sample takes 100 rows or more, or all, not {quoted(digits)}")
            object.__setattr__(self, "sample", digits)
            if self.is_exact:
                raise InputError(f"{self.algorithms()[0]} is exact, so it cannot use --sample")
        self.algorithms()

    @property
    def is_exact(self) -> bool:
        return self.algorithms()[0] in ("prism", "threshold")

    def sample_size(self, rows: float, columns: int) -> int | None:
        """None if all the rows are to be searched."""
        if self.is_exact or self.sample == "all":
            return None
        if self.sample is not None:
            return int(self.sample) if int(self.sample) < rows else None
        size = max(FEWEST_SAMPLED, min(SAMPLE_ROWS, SAMPLE_CELLS // max(columns, 1)))
        return size if rows > 2 * size else None

    @property
    def cutoff(self) -> Cutoff:
        return Cutoff.among(self.given())

    def algorithms(self) -> tuple[str, ...]:
        """Those that the options leave open. With `auto`, the data chooses among them."""
        declared = self.declared()
        offered: tuple[str, ...] = (
            (*CLASS_LISTS, *BINARY) if self.algorithm == "auto" else (self.algorithm,)
        )
        chosen = f"-a {self.algorithm}"
        for name in self.given():
            if able := declared[name].algorithms:
                if not (left := tuple(algorithm for algorithm in able if algorithm in offered)):
                    needs = " or -a ".join(able)
                    raise InputError(f"{flag(name)} does not go with {chosen}; it needs -a {needs}")
                if len(left) < len(offered):
                    offered, chosen = left, flag(name)
        return offered

    def for_algorithm(self, algorithm: str) -> "Settings":
        """The same options, less those that this algorithm cannot honour."""
        unable = [
            n for n, o in self.declared().items() if algorithm not in (o.algorithms or [algorithm])
        ]
        unable += ["sample"] * (algorithm in ("prism", "threshold"))
        return replace(self, algorithm=algorithm, **{n: getattr(Settings, n) for n in unable})
