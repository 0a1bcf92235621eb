"""Rows in order of the probability that a model gives them, and how good that order is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rulecover.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """An entry for each distinct probability, from the highest down."""

    probability: Floats
    positives: Floats
    rows: Floats

    @classmethod
    def of(cls, entries: Iterable[tuple[float, float, float]] | Array) -> "Ranking":
        """From probabilities, each with its positive rows and all its rows, in any order."""
        table = np.array(entries if isinstance(entries, np.ndarray) else list(entries), float)
        chance, positives, rows = table.reshape(-1, 3)[table.reshape(-1, 3)[:, 2] > 0].T
        distinct, which = np.unique(-chance, return_inverse=True)
        return cls(-distinct, np.bincount(which, positives), np.bincount(which, rows))

    @property
    def entries(self) -> Array:
        return np.column_stack([self.probability, self.positives, self.rows])

    @property
    def rate(self) -> float:
        return float(self.positives.sum() / self.rows.sum())

    @property
    def has_both(self) -> bool:
        return bool(self.positives.any() and (self.rows > self.positives).any())

    @property
    def auc(self) -> float:
        """The chance that a positive row ranks above a negative one; a tie counts half."""
        negatives = self.rows - self.positives
        above = self.positives.cumsum() - self.positives / 2
        return float((negatives * above).sum() / self.positives.sum() / negatives.sum())

    @property
    def average_precision(self) -> float:
        precision = self.positives.cumsum() / self.rows.cumsum()
        return float((self.positives * precision).sum() / self.positives.sum())

    @property
    def log_loss(self) -> float:
        chance = self.probability.clip(1e-15, 1 - 1e-15)
        losses = self.positives * np.log(chance) + (self.rows - self.positives) * np.log1p(-chance)
        return float(-losses.sum() / self.rows.sum())

    def within(self, shares: Floats, amounts: Floats) -> Floats:
        """How much of an amount lies in each top share of the rows. Ties are shared out."""
        reached = np.concatenate([[0], self.rows.cumsum()]) / self.rows.sum()
        return np.asarray(np.interp(shares, reached, np.concatenate([[0], amounts.cumsum()])))

    def caught(self, share: float) -> float:
        """The share of the positives that lie in this top share of the rows."""
        return float(self.within(np.array(share), self.positives) / self.positives.sum())

    def tenths(self) -> tuple[Floats, Floats]:
        """The predicted and the observed rate in each tenth of the rows, from the top."""
        edges, size = np.linspace(0, 1, 11), self.rows.sum() / 10
        expected = self.probability * self.rows
        return np.diff(self.within(edges, expected)) / size, np.diff(
            self.within(edges, self.positives)
        ) / size
