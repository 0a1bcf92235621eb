"""Where to draw the flag line, and how to make a rule end near it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats
from rulecover.errors import InputError
from rulecover.learning.counting.cuts import threshold_between
from rulecover.learning.measures import Amount
from rulecover.learning.settings import Cutoff
from rulecover.model.metrics import Ranking
from rulecover.model.model import RuleModel
from rulecover.model.targets import Binary
from rulecover.options import flag

STEERING, QUOTA = 1, 2
QUOTA_BINS = 12
"""How far a threshold may move at once, so as to fill a quota."""


def flag_line(ranking: Ranking, cutoff: Cutoff) -> float | None:
    """None if no line is asked for."""
    if cutoff.cost is not None:
        return float(f"{1 / (1 + cutoff.cost):.3g}")
    if not cutoff.given():
        return None
    flagged = _flagged(ranking.positives, ranking.rows, cutoff)
    edges = [1.0, *ranking.probability.tolist(), 0.0]
    if not flagged or not edges[flagged]:
        return 1.0 if not flagged else 0.0
    line = threshold_between("numeric", 100 * edges[flagged + 1], 100 * edges[flagged])
    assert isinstance(line, float)
    line = float(f"{line / 100:.12g}")
    return line if edges[flagged + 1] <= line < edges[flagged] else edges[flagged + 1]


def with_cutoff(model: RuleModel, cutoff: Cutoff) -> RuleModel:
    """With its line moved as asked, by the rows that it was counted on."""
    if not (given := cutoff.given()):
        return model
    if not isinstance(model.target, Binary):
        raise InputError(f"{flag(next(iter(given)))} needs a risk list or a scorecard")
    if (ranking := model.ranking()) is None and cutoff.cost is None:
        raise InputError(f"{flag(next(iter(given)))} needs a model with counts; run recount first")
    line = flag_line(ranking or Ranking.of([]), cutoff)
    return model.with_target(replace(model.target, threshold=line or 0.0))


def _flagged(positives: Floats, rows: Floats, cutoff: Cutoff) -> int:
    """How many groups, from the top, meet the quota best."""
    caught, reached = positives.cumsum(), rows.cumsum()
    if cutoff.min_recall is not None:
        return 1 + int(np.argmax(caught >= cutoff.min_recall * caught[-1] - 1e-9))
    if cutoff.top is not None:
        return int((reached <= cutoff.top * reached[-1] + 1e-9).sum())
    meets = np.flatnonzero(sure_precision(caught, reached) >= (cutoff.min_precision or 0) - 1e-9)
    return int(meets[-1]) + 1 if len(meets) else 0


def sure_precision(caught: Floats, reached: Floats) -> Floats:
    """Rules were chosen for doing well on their training rows, so there they get less credit."""
    share = (caught + 1) / (reached + 2)
    doubt = 1.5 * np.sqrt(share * (1 - share) / (reached + 2))
    return np.asarray(caught / (reached + 1e-12) - doubt)


def threshold_notes(model: RuleModel, cutoff: Cutoff) -> list[str]:
    if not isinstance(model.target, Binary):
        return []
    if (ranking := model.ranking()) is None or (ranking.probability > model.target.threshold).any():
        return []
    if cutoff.min_precision is not None:
        best = (ranking.positives.cumsum() / ranking.rows.cumsum()).max()
        return [
            f"--min-precision {cutoff.min_precision:g} cannot be met, so no row is flagged: the "
            f"best that any line gives is {best:.1%}, and new rows will give less"
        ]
    if cutoff.top is not None:
        share = ranking.rows[0] / ranking.rows.sum()
        return [
            f"--top {cutoff.top:g} cannot be met, so no row is flagged: "
            f"{share:.1%} share the highest risk"
        ]
    return [
        f"no row is flagged, as none has a risk above {100 * model.target.threshold:g}%; "
        "--cost, --min-precision, --min-recall or --top moves the line"
    ]


@dataclass(frozen=True)
class Steering:
    """It adds what the flags save to the likelihood, so that the order matters most at the line."""

    cutoff: Cutoff
    line: float

    @classmethod
    def towards(cls, cutoff: Cutoff, likely: Ranking) -> "Steering | None":
        """`likely` is a finer ranking, which shows about where the line will fall."""
        cutoff = cutoff if cutoff.given() else Cutoff(cost=1)
        line = flag_line(likely, cutoff) or 0
        if cutoff.cost is None:
            line = min(max(line, likely.probability[-1]), likely.probability[0])
        return cls(cutoff, float(line)) if 0 < line < 1 else None

    @property
    def has_quota(self) -> bool:
        return self.cutoff.cost is None

    def saving(self, p: Amount, n: Amount) -> Amount:
        return self._scale * np.maximum(p - self.line * (p + n), 0)

    def bonus(self, p: Floats, n: Floats) -> float:
        """For the groups of a list in order: how well whole groups can fill the quota."""
        if not self.has_quota:
            return 0
        flagged = _flagged(p, p + n, self.cutoff)
        if self.cutoff.min_recall is not None:
            return -QUOTA * self._scale * self.line * float((p + n)[:flagged].sum())
        return QUOTA * self._scale * float(p[:flagged].sum())

    @property
    def _scale(self) -> float:
        return STEERING / math.sqrt(self.line * (1 - self.line)) / 2
