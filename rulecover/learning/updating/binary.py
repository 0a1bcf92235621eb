"""Update a risk list or a two-class scorecard."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from rulecover.arrays import Floats, total
from rulecover.datasets.training import TrainingData
from rulecover.learning.binary.rates import rounded_rate, smoothed
from rulecover.learning.logistic import RIDGE, fit_logistic, log_likelihood, regression
from rulecover.learning.updating.editing import (
    CONTRADICTION,
    Part,
    PartsDraft,
    freed,
)
from rulecover.model.bands import rules_by_feature
from rulecover.model.matching import all_matches
from rulecover.model.metrics import Ranking
from rulecover.model.model import RuleModel
from rulecover.model.rule import Basis, PointsHead, ProbabilityHead, Rule
from rulecover.model.scorecards import BinaryCard
from rulecover.table.features import Feature


class _Binary(PartsDraft):
    """The rows are counted once, by the patterns of all the old and fresh rules."""

    def __init__(self, old: RuleModel, fresh: RuleModel, data: TrainingData) -> None:
        bases = list(dict.fromkeys(map(Basis.of, (*old.rules, *fresh.rules))))
        patterns, pattern_of_row = all_matches([basis.conditions for basis in bases], data.table)
        self._holds = dict(zip(bases, patterns.T, strict=True))
        # In a sample, the evidence is that of its own rows.
        scale = min(1, total(data.support, np.arange(data.size)) / data.class_weights().sum())
        _, p, n = regression(patterns, pattern_of_row, data, data.weights)
        self.p, self.n = (p * scale, n * scale) if data.is_sample else (p, n)
        super().__init__(old, fresh)

    def holds(self, bases: Part) -> Floats:
        """Return which rules hold for each pattern. The default always does."""
        return np.column_stack([*(self._holds[x] for x in bases), np.ones(len(self.p))])

    @abstractmethod
    def _fit(self, bases: Part) -> tuple[float, Floats]:
        """Return the log-likelihood of some rules, and each pattern's log-odds."""

    def likelihood(self, bases: Part) -> float:
        return self._fit(bases)[0]

    def quality(self, bases: Part) -> float:
        log_odds = self._fit(bases)[1]
        ranking = Ranking.of(np.column_stack([log_odds.round(6), self.p, self.p + self.n]))
        return ranking.auc if ranking.has_both_classes else 0.5


class Risks(_Binary):
    def _sums(self, bases: Part) -> tuple[Floats, Floats, Floats]:
        """Return each pattern's first rule, and each rule's p and n."""
        first, size = self.holds(bases).argmax(axis=1), len(bases) + 1
        return first, np.bincount(first, self.p, size), np.bincount(first, self.n, size)

    def _fit(self, bases: Part) -> tuple[float, Floats]:
        first, p, n = self._sums(bases)
        log_odds = np.log(np.divide(*smoothed(p, n)))
        return round(float(log_likelihood(log_odds, p, n)), 6), log_odds[first]

    def with_heads(self, bases: Part) -> list[Rule]:
        _, p, n = self._sums(bases)
        saved, rules = {Basis.of(rule): rule.probability for rule in self.old.with_default}, []
        for basis, hits, misses, odds in zip(
            (*bases, Basis(())), p, n, np.divide(*smoothed(p, n)), strict=True
        ):
            risk, fitted = saved.get(basis), odds / (1 + odds)
            old, new = (np.clip(x or 0, 1e-9, 1 - 1e-9) for x in (risk, fitted))
            gain = hits * np.log(new / old) + misses * np.log((1 - new) / (1 - old))
            if risk is None or gain > CONTRADICTION:
                risk = rounded_rate(fitted, 2)
            rules.append(Rule(basis.conditions, ProbabilityHead(str(self.old.positive), risk)))
        return rules


class Points(_Binary):
    def parts(self, model: RuleModel) -> list[Part]:
        bases, kept = list(map(Basis.of, model.rules)), model.settings.get("keep", 0)
        start = kept if isinstance(kept, int) else 0
        groups = {at: own for own in _by_feature(bases[start:]).values() for at in own}
        positions = dict.fromkeys(tuple(groups.get(at, [at])) for at in range(len(bases) - start))
        return [(x,) for x in bases[:start]] + [
            tuple(bases[start + at] for at in own) for own in positions
        ]

    def _clashes(self, part: Part, other: Part) -> bool:
        """Tell whether two parts are bands of one column, unless the old model had both."""
        shared = _by_feature(part).keys() & _by_feature(other).keys()
        return part == other or (bool(shared) and not {part, other} <= set(self.parts(self.old)))

    def _fit(self, bases: Part) -> tuple[float, Floats]:
        design = self.holds(bases)
        coefficients, likelihood = fit_logistic(design, self.p, self.n, RIDGE)
        return likelihood, design @ coefficients

    def with_heads(self, bases: Part) -> list[Rule]:
        assert isinstance(self.old.aggregation, BinaryCard)
        scale, design = self.old.aggregation.scale, self.holds(bases)
        saved = {Basis.of(rule): rule.points or 0 for rule in self.old.with_default}
        points = np.array([saved.get(basis, 0) for basis in (*bases, Basis(()))], float)
        origin = np.append(np.zeros(len(bases)), scale.even_score)
        before = (points - origin) * scale.log_odds_per_point

        def fitted(free: list[int]) -> Floats:
            """Fit these rules and the start, with the others held at their old points."""
            held, own = before.copy(), [*free, len(bases)]
            held[own] = 0
            held[own], _ = fit_logistic(
                design[:, own], self.p, self.n, RIDGE, before[own], design @ held
            )
            return np.asarray(held)

        def value_of(log_odds: Floats) -> float:
            return float(log_likelihood(design @ log_odds, self.p, self.n))

        new = [at for at, basis in enumerate(bases) if basis not in saved]
        after = fitted(free := freed(len(bases), new, lambda free: value_of(fitted(free))))
        if free or value_of(after) > value_of(before) + CONTRADICTION:
            points = np.rint(after / scale.log_odds_per_point + origin)
        heads = (PointsHead(str(self.old.positive), int(x), scale.direction) for x in points)
        return list(map(Rule, (*(basis.conditions for basis in bases), ()), heads, strict=True))


def _by_feature(bases: Sequence[Basis]) -> dict[Feature, list[int]]:
    return rules_by_feature([basis.conditions for basis in bases])
