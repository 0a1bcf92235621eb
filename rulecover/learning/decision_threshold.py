"""Set the decision threshold, and reward a model whose rules suit it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.errors import InputError, option
from rulecover.learning.counting.cuts import threshold_between
from rulecover.learning.measures import Amount
from rulecover.learning.settings import Cutoff
from rulecover.model.metrics import Ranking
from rulecover.model.model import RuleModel
from rulecover.model.targets import Binary

QUOTA_WEIGHT = 2
QUOTA_BINS = 12
"""How far a threshold may move at once, so as to fill a quota."""


def decision_threshold(ranking: Ranking, cutoff: Cutoff) -> float | None:
    """Return the probability above which a row is flagged, or None if no option sets it."""
    if cutoff.by_cost is not None or not cutoff.given():
        return cutoff.by_cost
    flagged = _flagged(ranking.positives, ranking.rows, cutoff)
    edges = [1.0, *ranking.probability.tolist(), 0.0]
    if not flagged or not edges[flagged]:
        return 1.0 if not flagged else 0.0
    threshold = threshold_between("numeric", 100 * edges[flagged + 1], 100 * edges[flagged])
    assert isinstance(threshold, float)
    threshold = float(f"{threshold / 100:.12g}")
    return threshold if edges[flagged + 1] <= threshold < edges[flagged] else edges[flagged + 1]


def with_cutoff(model: RuleModel, cutoff: Cutoff) -> RuleModel:
    """Set a model's decision threshold as asked, by the rows that it was counted on."""
    if not (given := cutoff.given()):
        return model
    if not isinstance(model.target, Binary):
        raise InputError(f"{option(next(iter(given)))} needs a risk list or a scorecard")
    if (ranking := model.ranking()) is None and cutoff.cost is None:
        raise InputError(
            f"{option(next(iter(given)))} needs a model with counts; run recount first"
        )
    if ranking and (weighted := model.ranking(by_weight=True)):
        ranking = weighted.scaled_to(ranking.rows.sum())
    threshold = decision_threshold(ranking or Ranking.of([]), cutoff)
    return model.with_target(replace(model.target, threshold=threshold or 0.0))


def _flagged(positives: Floats, rows: Floats, cutoff: Cutoff) -> int:
    """Return how many groups, from the riskiest down, meet the quota best."""
    caught, reached = positives.cumsum(), rows.cumsum()
    if cutoff.min_recall is not None:
        return 1 + int(np.argmax(caught >= cutoff.min_recall * caught[-1] - 1e-9))
    if cutoff.top is not None:
        return int((reached <= cutoff.top * reached[-1] + 1e-9).sum())
    meets = np.flatnonzero(sure_precision(caught, reached) >= (cutoff.min_precision or 0) - 1e-9)
    return int(meets[-1]) + 1 if len(meets) else 0


def sure_precision(caught: Floats, reached: Floats) -> Floats:
    """Return a lower bound on precision, since rules were chosen to do well on these rows."""
    share = (caught + 1) / (reached + 2)
    doubt = 1.5 * np.sqrt(share * (1 - share) / (reached + 2))
    return np.asarray(caught / (reached + 1e-12) - doubt)


def threshold_notes(model: RuleModel, cutoff: Cutoff) -> list[str]:
    """Say why no row is flagged, if none is."""
    if not isinstance(model.target, Binary):
        return []
    if (ranking := model.ranking(by_weight=True)) is None or (
        ranking.probability > model.target.threshold
    ).any():
        return []
    if cutoff.min_precision is not None:
        best = (ranking.positives.cumsum() / ranking.rows.cumsum()).max()
        return [
            f"{option('min_precision', cutoff.min_precision)} cannot be met, so no row is "
            "flagged: the "
            f"best that any threshold gives is {best:.1%}, and new rows will give less"
        ]
    if cutoff.top is not None:
        share = ranking.rows[0] / ranking.rows.sum()
        return [
            f"{option('top', cutoff.top)} cannot be met, so no row is flagged: "
            f"{share:.1%} share the highest risk"
        ]
    return [
        f"no row is flagged, as none has a risk above {100 * model.target.threshold:g}%; "
        f"{option('cost')}, {option('min_precision')}, {option('min_recall')} or "
        f"{option('top')} moves the threshold"
    ]


def net_benefit(p: Amount, n: Amount, threshold: float) -> Amount:
    """Return what flagging a group would save, scaled to weigh about as much as its likelihood.

    Added to an objective, it makes the order of the rows matter most near the threshold.
    """
    return _scale(threshold) * np.maximum(p - threshold * (p + n), 0)


class Quota(NamedTuple):
    """A share of the rows to flag, or a least precision or recall, which a rule should end near."""

    cutoff: Cutoff
    threshold: float
    """About where the decision threshold will fall."""

    @classmethod
    def of(cls, cutoff: Cutoff, estimate: Ranking) -> "Quota | None":
        """Return the options' quota, if any. `estimate` is a finer ranking than the model's."""
        if (
            cutoff.by_cost is not None
            or (threshold := decision_threshold(estimate, cutoff)) is None
        ):
            return None
        threshold = min(max(threshold, estimate.probability[-1]), estimate.probability[0])
        return cls(cutoff, float(threshold)) if 0 < threshold < 1 else None

    def bonus(self, p: Floats, n: Floats) -> float:
        """Score how well whole groups, taken from the riskiest down, can fill the quota."""
        flagged, weight = _flagged(p, p + n, self.cutoff), QUOTA_WEIGHT * _scale(self.threshold)
        if self.cutoff.min_recall is not None:
            return -weight * self.threshold * float((p + n)[:flagged].sum())
        return weight * float(p[:flagged].sum())

    def bonus_by_score(self, scores: Floats, p: Floats, n: Floats) -> float:
        """Return `bonus` for groups in any order, of which those with equal scores are one."""
        _, group = np.unique(-scores, return_inverse=True)
        return self.bonus(np.bincount(group, p), np.bincount(group, n))


def _scale(threshold: float) -> float:
    return 0.5 / math.sqrt(threshold * (1 - threshold))
