"""A stratified sample that depends on what the rows hold, and not on their order.

A row is drawn if the hash of its cells is below its stratum's rate. Its copies are then drawn with
it, which is harmless unless they are many. In that case a second draw gives each distinct row a
chance in proportion to its copies.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.learning.preparing.sampling import quotas
from rulecover.model.model import RuleModel
from rulecover.reading.source import BufferedRows

MOST_STRATA = 20_000
Key: TypeAlias = tuple[str, ...]


class Strata(NamedTuple):
    """Rows are alike if they have the same text in a column, and the same predictions."""

    column: str | None
    models: Sequence[RuleModel]


class Drawn(NamedTuple):
    """Distinct rows. The arrays have an entry for each."""

    rows: BufferedRows
    strata: Ints
    """Places among the rates that were asked for."""
    copies: Floats
    chances: Floats
    order: Ints


class Drawer(ABC):
    @abstractmethod
    def sizes(self, strata: Strata) -> dict[Key, int]:
        """It may stop once there are more than MOST_STRATA."""

    @abstractmethod
    def draw(self, strata: Strata, rates: Mapping[Key, float], *, by_copies: bool) -> Drawn: ...

    def sample(
        self, strata: Strata, sizes: dict[Key, int], budget: int
    ) -> tuple[BufferedRows, Ints, Floats]:
        """The rows; which to take, in what order and how often; and what each stands for."""
        keys = sorted(sizes)
        totals = np.array([sizes[key] for key in keys])
        wanted = quotas(totals, budget)
        rates = wanted / totals
        drawn = self.draw(
            strata, asked := dict(zip(keys, rates.tolist(), strict=True)), by_copies=False
        )
        found = np.bincount(drawn.strata, drawn.copies, len(keys))
        are_bunched = (drawn.copies[rates[drawn.strata] < 1] > 1).sum() > 0.05 * len(drawn.copies)
        if are_bunched or (np.abs(found - wanted) > 5 * np.sqrt(wanted)).any():
            drawn = self.draw(strata, asked, by_copies=True)
        # A row with many copies is repeated, as it would be in any other sample.
        estimates = drawn.copies / drawn.chances
        repeats = np.clip(np.rint(drawn.copies * rates[drawn.strata]), 1, None).astype(np.intp)
        rows = drawn.order.repeat(repeats[drawn.order])
        rows = rows[drawn.strata[rows].argsort(kind="stable")]
        own, shares = drawn.strata[rows], (estimates / repeats)[rows]
        # Whole numbers that add up to each stratum's size.
        shares *= (totals / np.maximum(np.bincount(own, shares, len(keys)), 1e-9))[own]
        stands_for = np.diff(np.rint(shares.cumsum()), prepend=0)
        return drawn.rows, rows[stands_for > 0], stands_for[stands_for > 0]
