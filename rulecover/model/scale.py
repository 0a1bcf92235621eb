"""Convert a scorecard's score to a probability."""

import math
from typing import NamedTuple

from rulecover.table.formats.numbers import format_number


class Scale(NamedTuple):
    """The odds against the positive class at a base score, and the points that double them.

    By default, 0 is even odds, and 10 more points double the odds in favour of the class.
    """

    base_score: float = 0
    base_odds: float = 1
    pdo: float = -10

    @property
    def direction(self) -> int:
        """1 if a higher score is riskier, and -1 if it is safer, as it is for lenders."""
        return 1 if self.pdo < 0 else -1

    @property
    def log_odds_per_point(self) -> float:
        return -math.log(2) / self.pdo

    @property
    def even_score(self) -> float:
        """The score at which the odds are even."""
        return self.base_score - self.pdo * math.log2(self.base_odds)

    def probability(self, score: int) -> float:
        doublings = (score - self.base_score) / self.pdo
        return float(1 / (1 + self.base_odds * 2 ** min(doublings, 900)))

    def __str__(self) -> str:
        score, odds, pdo = map(format_number, self)
        return f"{score} at odds {odds} pdo {pdo}"


LENDERS_SCALE = Scale(600, 50, 20)
