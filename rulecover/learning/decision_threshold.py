"""Set the decision threshold, and reward a model whose rules suit it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.errors import InputError, option
from rulecover.learning.counting.cuts import threshold_between
from rulecover.learning.settings import Cutoff
from rulecover.model.metrics import Ranking
from rulecover.model.model import RuleModel
from rulecover.model.targets import Binary
from rulecover.model.words import percent_word

LEAST_RECALL = 0.1
"""If 50% would catch less, the default threshold flags about as many rows as are positive."""
MARGIN = 1.6
"""The standard errors by which a least recall or precision must be exceeded."""
_SHARES = np.linspace(0, 1, 401)
QUOTA_WEIGHT = 2
QUOTA_BINS = 12
"""How far a threshold may move at once, so as to fill a quota."""


class Optimism(NamedTuple):
    """How much less new rows show than training rows do, by the share of the rows flagged."""

    recall: Floats
    reached: Floats

    @classmethod
    def of(cls, folds: Sequence[Sequence[Ranking]]) -> Optimism:
        """Measure it from each fold's ranking of its training rows, and of its held-out rows."""
        gaps = []
        for trained, tested in folds:
            if trained.has_both_classes and tested.has_both_classes:
                flags = tested.probability >= trained.probability[:, None]
                reached = trained.rows.cumsum() / trained.rows.sum()
                pairs = (trained.positives, tested.positives), (trained.rows, tested.rows)
                falls = (a.cumsum() / a.sum() - flags @ b / b.sum() for a, b in pairs)
                gaps.append([np.interp(_SHARES, [0, *reached], [0, *fall]) for fall in falls])
        return cls(*np.mean(gaps, axis=0)) if gaps else cls(0 * _SHARES, 0 * _SHARES)

    def corrected(self, caught: Floats, reached: Floats) -> tuple[Floats, Floats]:
        """Return the positives and rows down to each group that as many new rows should show."""
        recall, share = (np.interp(reached / reached[-1], _SHARES, gap) for gap in self)
        rows = np.maximum(reached - share * reached[-1], reached / 2)
        return np.clip(caught - recall * caught[-1], 0, np.minimum(caught, rows)), rows


def decision_threshold(
    ranking: Ranking, cutoff: Cutoff, optimism: Optimism | None = None
) -> float | None:
    """Return the probability above which a row is flagged, or None if no option sets it."""
    if cutoff.by_cost is not None or not cutoff.given():
        return cutoff.by_cost
    return _threshold_below(ranking, _flagged(ranking.positives, ranking.rows, cutoff, optimism))


def _threshold_below(ranking: Ranking, flagged: int) -> float:
    """Return a round threshold that flags so many groups."""
    edges = [1.0, *ranking.probability.tolist(), 0.0]
    if not flagged or not edges[flagged]:
        return 1.0 if not flagged else 0.0
    threshold = threshold_between("numeric", 100 * edges[flagged + 1], 100 * edges[flagged])
    assert isinstance(threshold, float)
    threshold = float(f"{threshold / 100:.12g}")
    return threshold if edges[flagged + 1] <= threshold < edges[flagged] else edges[flagged + 1]


def with_threshold(model: RuleModel, cutoff: Cutoff) -> RuleModel:
    """Set a newly learned model's threshold: as asked, or else at 50% if that catches enough."""
    if cutoff.given() or not isinstance(model.target, Binary):
        return with_cutoff(model, cutoff)
    threshold, ranking = 0.5, model.ranking(by_weight=True)
    if ranking and ranking.has_both_classes:
        positives, risks = ranking.positives.sum(), ranking.probability
        floor = max(risks[-1], model.default.probability or 0)
        misses = np.abs(ranking.rows.cumsum() - positives)[risks > floor]
        if ranking.positives[risks > 0.5].sum() < LEAST_RECALL * positives and len(misses):
            threshold = min(0.5, _threshold_below(ranking, 1 + int(misses.argmin())))
    return model.with_target(replace(model.target, threshold=threshold))


def with_cutoff(model: RuleModel, cutoff: Cutoff, optimism: Optimism | None = None) -> RuleModel:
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
    threshold = decision_threshold(ranking or Ranking.of([]), cutoff, optimism)
    return model.with_target(replace(model.target, threshold=threshold or 0.0))


def _flagged(
    positives: Floats, rows: Floats, cutoff: Cutoff, optimism: Optimism | None = None
) -> int:
    """Return how many groups, from the riskiest down, meet the quota best."""
    caught, reached = positives.cumsum(), rows.cumsum()
    if cutoff.top is not None:
        return int((reached <= cutoff.top * reached[-1] + 1e-9).sum())
    if optimism:
        caught, reached = optimism.corrected(caught, reached)
    if cutoff.min_recall is not None:
        meets = _at_least(caught, caught[-1]) >= cutoff.min_recall - 1e-9
        return 1 + int(np.argmax(meets | (caught >= caught[-1])))
    enough = np.flatnonzero(_at_least(caught, reached) >= (cutoff.min_precision or 0) - 1e-9)
    return int(enough[-1]) + 1 if len(enough) else 0


def _at_least(part: Floats, whole: Floats) -> Floats:
    """Return a share less a margin for chance."""
    share = (part + 1) / (whole + 2)
    return np.asarray(part / (whole + 1e-12) - MARGIN * np.sqrt(share * (1 - share) / (whole + 2)))


def threshold_notes(model: RuleModel, cutoff: Cutoff, *, is_learned: bool = False) -> list[str]:
    """Say why the threshold is not 50% though no option set it, or why no row is flagged."""
    if not isinstance(model.target, Binary):
        return []
    ways = f"{option('cost')}, {option('min_precision')}, {option('min_recall')} or {option('top')}"
    if is_learned and not cutoff.given() and model.target.threshold != 0.5:
        return [
            f"the decision threshold is {percent_word(model.target.threshold)}, which flags about "
            f"as many rows as are positive, since 50% would catch under a tenth of them; {ways} "
            "moves it"
        ]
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
        f"{ways} moves the threshold"
    ]


class Quota(NamedTuple):
    """A share of the rows to flag, or a least precision or recall, which a rule should end near."""

    cutoff: Cutoff
    threshold: float
    """About where the decision threshold will fall."""

    @classmethod
    def of(cls, cutoff: Cutoff, estimate: Ranking) -> Quota | None:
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
