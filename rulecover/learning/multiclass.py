"""Learn a scorecard for many classes, in which the classes take turns.

With the points of the other classes held still, one class is a logistic regression of its own. So
in its turn, a class searches for a rule as a two-class scorecard does. It may also borrow a rule
that another class has found, which costs next to nothing.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats, Ints, total
from rulecover.datasets.sampling import allocate, training_hashes, undersampled
from rulecover.datasets.training import TrainingData
from rulecover.learning.cover import Cover
from rulecover.learning.logistic import Correction, fit_logistic
from rulecover.learning.observer import Observer
from rulecover.learning.search import learn_one_rule
from rulecover.learning.search_space import LEAST_SUPPORT, SearchSpace
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.conditions import Conditions, phrases, simplified
from rulecover.model.rule import ClassPointsHead, Rule
from rulecover.model.scorecards import POINTS_TO_DOUBLE
from rulecover.model.words import word
from rulecover.learning.rule_edits import Stakes, with_sharp_thresholds
from rulecover.model.conditions import Comparison
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import Quantity

BINS, BEAM = 14, 2
PER_NAT, PER_TERM, SURCHARGE = 0.35, 0.0008, 0.1
RIDGE = 0.15
BORROWING_NATS = 2.5
"""What a class must gain from a rule that is in the card already."""
MAX_CLASSES_PER_RULE = 3
SMALL_ERROR = 0.03
"""A row about which the card is less wrong than this takes part in a turn only by chance."""
MOST_ROWS = 30_000
REVISIONS, STAGE = 1, 0
ADMIT, BONUS, SHRINKAGE, POWER = 1, 100, 0, 1


def multiclass_scorecard(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules with their points, and last the starting points."""
    quotas = allocate(np.bincount(data.actual, minlength=len(data.classes)), MOST_ROWS)
    space = SearchSpace(data, undersampled(data, quotas.tolist()), settings, BINS)
    card = ClassCard(space, settings.kept, observer)
    if space.candidates.size:
        if STAGE:
            card.longest = 1
            card.grow()
        card.longest = 9
        card.grow()
        for _ in range(REVISIONS):
            card.revise()
            card.grow()
        card.sharpen()
    return card.as_rules()


class ClassCard:
    """A scorecard that is being edited. Each class has log-odds for its own rules."""

    def __init__(self, space: SearchSpace, kept: Sequence[Rule], observer: Observer) -> None:
        self.space, self._observer, data = space, observer, space.data
        sizes = data.class_weights()
        self.codes = np.flatnonzero(sizes).tolist()
        self.kept = [rule.conditions for rule in kept]
        self.rules: list[dict[Conditions, float]] = [{} for _ in data.classes]
        self.starts = np.log((sizes + 1e-3) / sizes.max())
        self.worth: dict[Conditions, dict[int, float]] = {rule: {} for rule in self.kept}
        """For each rule, the nats that each of its classes would lose without it."""
        for rule in kept:
            for label, _ in getattr(rule.head, "by_class", [(rule.label, 0)])[
                :MAX_CLASSES_PER_RULE
            ]:
                self._add(data.class_code(label), rule.conditions)
        self.odds = np.exp(self.starts)[:, None].repeat(data.size, axis=1)
        self.sum_of_odds = self.odds.sum(axis=0)
        self.draws = (training_hashes(data) >> np.uint64(11)) / 2.0**53
        shares = sizes[self.codes] / sizes.sum()
        entropy = -sizes[self.codes] @ np.log(shares)
        self.penalty = space.priced(PER_NAT, PER_TERM * entropy / len(self.codes), SURCHARGE)
        self.ridge = RIDGE
        self._borrowing = BORROWING_NATS * (space.settings.price or 1)

    def grow(self) -> None:
        """Let the classes take turns, each until it finds no rule that is worth its penalty."""
        waiting, seen = list(self.codes), set[tuple[int, Conditions]]()
        while waiting:
            offers = self._offers()
            waiting = [code for code in waiting if self._turn(code, offers[code], seen)]
            self.sum_of_odds = self.odds.sum(axis=0)  # Adding and subtracting loses digits.
            if SHRINKAGE:
                sizes = [own**2 for rules in self.rules for own in rules.values()]
                self.ridge = SHRINKAGE / ((sum(sizes) + 4) / (len(sizes) + 1)) ** POWER
            self._observer.advanced("Classes", len(self.codes) - len(waiting), len(self.codes))

    def revise(self) -> None:
        """Let each class replace each rule that is its alone with a similar one."""
        for code in self.codes:
            for rule in list(self.rules[code]):
                if (
                    rule in self.rules[code]
                    and len(self.worth[rule]) == 1
                    and rule not in self.kept
                ):
                    self._revise(code, rule)

    def sharpen(self) -> None:
        """Move a threshold off its round value where the raw values show a clear boundary."""
        space, edges = self.space, dict[tuple[Feature, Quantity], Quantity]()
        rows, before = np.arange(space.data.size), list(self.worth)
        for rule in before:
            if rule in self.kept or rule not in self.worth:
                continue
            if not any(isinstance(c, Comparison) and space.candidates.is_binned(c) for c in rule):
                continue
            covers, gains = space.candidates.covers(rule), np.zeros(len(rows))
            inside, outside = self.sum_of_odds.copy(), self.sum_of_odds.copy()
            for code in self.worth[rule]:
                own = self.rules[code][rule]
                without = self.odds[code] * np.where(covers, math.exp(-own), 1)
                outside += without - self.odds[code]
                inside += without * math.exp(own) - self.odds[code]
                gains += own * (space.data.actual == code)
            gains -= np.log(inside.clip(1e-30) / outside.clip(1e-30))
            new = with_sharp_thresholds(rule, Stakes.of(space.candidates, gains * space.weights), edges)
            if new not in self.worth:
                self.worth[new] = self.worth.pop(rule)
                for code in list(self.worth[new]):
                    self.rules[code][new] = self.rules[code].pop(rule)
                    self._settle(code, Turn(self, code), prune=False)

    def as_rules(self) -> list[Rule]:
        for _ in range(4):
            for code in self.codes:
                self._settle(code, Turn(self, code, 0.003), prune=True)
        scale, classes, rules = POINTS_TO_DOUBLE / math.log(2), self.space.data.classes, []
        for conditions, worth in self.worth.items():
            points = [(classes[c], round(scale * self.rules[c][conditions])) for c in sorted(worth)]
            points = sorted((pair for pair in points if pair[1]), key=lambda pair: -pair[1])
            if conditions in self.kept:
                rules.append(Rule(conditions, ClassPointsHead.of(points or [(classes[0], 0)])))
            elif points:
                rules.append(
                    Rule(worded(conditions, self.space.candidates), ClassPointsHead.of(points))
                )
        fixed = len(self.kept)
        rules[fixed:] = sorted(rules[fixed:], key=lambda rule: _place(rule, classes))
        starts = np.rint(scale * (self.starts - np.median(self.starts))).astype(int).tolist()
        return [*rules, Rule((), ClassPointsHead.of(zip(classes, starts, strict=True)))]

    def _turn(self, code: int, offers: list[Conditions], seen: set[tuple[int, Conditions]]) -> bool:
        """Add the best new or borrowed rule to a class, and tell whether there was one."""
        turn = Turn(self, code)
        found = offers
        if len(self.worth) < (self.space.settings.max_rules or math.inf):
            found = [*offers, *turn.search()]
        found = [
            rule
            for rule in dict.fromkeys(found)
            if (code, rule) not in seen and self._may_take(code, rule)
        ]
        best = max(found, key=lambda rule: turn.estimate(rule) - self._price(rule), default=None)
        if is_added := best is not None and turn.add(best, self._price(best)):
            assert best
            seen.add((code, best))  # A rule that was deleted again must not come back for ever.
            self._add(code, best)
            self._log("Add", best, code)
        self._settle(code, turn, prune=True)
        return bool(is_added)

    def _revise(self, code: int, rule: Conditions) -> None:
        own = self.rules[code].pop(rule)
        self.rules[code][rule] = own
        turn = Turn(self, code)
        before = turn.value - self.penalty.of(rule)
        turn.remove(rule)
        root, goal = turn.residuals()
        new = simplified(self.space.regrown(rule, root, goal, 0))
        if (
            set(new) != set(rule)
            and self._may_take(code, new)
            and turn.add(new, before - turn.value + self._price(new))
        ):
            self._drop(code, rule)
            self._add(code, new)
            self._log("Revise", rule, code)
            self._settle(code, turn, prune=False)

    def _settle(self, code: int, turn: "Turn", *, prune: bool) -> None:
        """Take a turn's fit as the class's own, after deleting a rule that no longer pays."""
        for rule, loss in zip(turn.rules, turn.losses().tolist(), strict=True):
            self.worth[rule][code] = loss
        weakest = min(turn.rules, key=lambda rule: self._surplus(code, rule), default=None)
        if prune and weakest and self._surplus(code, weakest) < 0:
            value, state = turn.value, turn.state()
            turn.remove(weakest)
            self.worth[weakest][code] = value - turn.value
            if self._surplus(code, weakest) < 0:
                self._drop(code, weakest)
                self._log("Delete", weakest, code)
            else:
                turn.restore(state)
        self.rules[code] = dict(zip(turn.rules, turn.coefficients.tolist(), strict=False))
        self.starts[code] = turn.coefficients[-1]
        log_odds = turn.coefficients[:-1].astype(np.float32) @ turn.masks + self.starts[code]
        odds = np.exp(log_odds.clip(-25, 25), dtype=float)
        self.sum_of_odds += odds - self.odds[code]
        self.odds[code] = odds

    def _surplus(self, code: int, rule: Conditions) -> float:
        """Return by how much a rule earns its place in a class."""
        worth = self.worth[rule]
        if rule in self.kept:
            return math.inf
        of_all = sum(worth.values()) - self.penalty.of(rule) - self._borrowing * (len(worth) - 1)
        return min(of_all, worth[code] - self._borrowing) if len(worth) > 1 else of_all

    def _price(self, rule: Conditions) -> float:
        return self._borrowing if rule in self.worth else self.penalty.of(rule)

    def _may_take(self, code: int, rule: Conditions) -> bool:
        if rule in self.worth:
            return code not in self.worth[rule] and len(self.worth[rule]) < MAX_CLASSES_PER_RULE
        data, rows = self.space.data, np.flatnonzero(self.space.candidates.covers(rule))
        least = min(LEAST_SUPPORT, data.by_class(data.support)[code] / 2)
        is_covering = total(data.counts, rows) >= (self.space.settings.min_coverage or 0)
        return bool(rule) and is_covering and total(data.support, rows) >= least

    def _offers(self) -> list[list[Conditions]]:
        """Return, for each class, the few rules of other classes that it may gain most from."""
        rules = [rule for rule, own in self.worth.items() if len(own) < MAX_CLASSES_PER_RULE]
        if not rules:
            return [[] for _ in self.rules]
        space, chances = self.space, (self.odds / self.sum_of_odds).astype(np.float32)
        is_own = space.data.actual == np.arange(len(chances))[:, None]
        errors = np.abs(is_own - chances) * space.weights.astype(np.float32)
        masks = np.array([space.candidates.covers(rule) for rule in rules], np.float32)
        p, n = np.split((np.vstack([errors * is_own, errors * ~is_own]) @ masks.T).round(2), 2)
        gains = Correction(self.penalty, errors.sum(axis=1, keepdims=True), 0).gain(p, n)
        best = (-gains).argsort(axis=1, kind="stable")[:, :2].tolist()
        return [[rules[at] for at in own] for own in best]

    def _add(self, code: int, rule: Conditions) -> None:
        self.rules[code][rule] = 0
        self.worth.setdefault(rule, {})[code] = math.inf

    def _drop(self, code: int, rule: Conditions) -> None:
        del self.worth[rule][code]
        if not self.worth[rule]:
            del self.worth[rule]

    def _log(self, verb: str, rule: Conditions, code: int) -> None:
        label = word(self.space.data.classes[code])
        self._observer.log(f"  {verb} IF {' AND '.join(phrases(rule))}, for {label}")


class Turn:
    """One class's logistic regression, on the rows about which the card is still in doubt."""

    def __init__(self, card: ClassCard, code: int, small: float | None = None) -> None:
        self._card, space, small = card, card.space, small or SMALL_ERROR
        is_own, odds = space.data.actual == code, card.odds[code]
        rest = np.maximum(card.sum_of_odds - odds, 1e-12 * odds)
        # The other rows take part by chance, and then weigh more, so that sums stay right.
        chances = (np.where(is_own, 1, odds / card.sum_of_odds / small)).clip(max=1)
        self._rows: Ints = np.flatnonzero(card.draws < chances)
        weights, self._is_own = space.weights[self._rows] / chances[self._rows], is_own[self._rows]
        self._p, self._n = weights * self._is_own, weights * ~self._is_own
        self._offset = -np.log(rest[self._rows])
        self.rules = list(card.rules[code])
        self.coefficients = np.array([*card.rules[code].values(), card.starts[code]])
        masks = np.array([*map(space.candidates.covers, self.rules), np.ones(len(odds), bool)])
        self.masks, self._design = masks[:-1], masks.take(self._rows, axis=1).astype(float)
        self._fit()

    def state(self) -> dict[str, object]:
        return dict(vars(self))

    def restore(self, state: dict[str, object]) -> None:
        vars(self).update(state)

    def _fit(self) -> None:
        self.coefficients, self.value = fit_logistic(
            self._design.T, self._p, self._n, self._card.ridge, self.coefficients, self._offset
        )
        self._chances = 1 / (1 + np.exp(-self.coefficients @ self._design - self._offset))
        self._curvature = (self._p + self._n) * self._chances * (1 - self._chances)
        gram = (self._design * self._curvature) @ self._design.T
        self._inverse = np.linalg.inv(gram + self._card.ridge * np.eye(len(gram)))

    def losses(self) -> Floats:
        """Estimate the nats that would be lost without each rule. This is Wald's statistic."""
        return np.asarray((self.coefficients**2 / self._inverse.diagonal() / 2)[:-1].round(4))

    def residuals(self) -> tuple[Cover, Correction]:
        space, errors = self._card.space, np.zeros(self._card.space.data.size)
        errors[self._rows] = self._p * (1 - self._chances) + self._n * self._chances
        sides = self._rows[self._is_own], self._rows[~self._is_own]
        root = Cover.root(space.candidates.reweighted(errors), *sides)
        return root, Correction(self._card.penalty, root.p + root.n, 0)

    def search(self) -> Iterable[Conditions]:
        space, (root, goal) = self._card.space, self.residuals()
        gains = goal.gain(*root.specialisations())
        space.admission.admit(np.maximum(gains - ADMIT * math.log(len(self._card.codes)) + BONUS, 0))
        single = replace(space.search(1, 0), max_conditions=1, sets=None)
        for search in (single, space.search(BEAM, 0))[: self._card.longest]:
            if rule := learn_one_rule(root, goal, search, Observer()).conditions:
                yield _ordered(rule)

    def estimate(self, rule: Conditions) -> float:
        """Estimate a rule's gain, allowing for the part of it that the other rules repeat."""
        covers = self._card.space.candidates.covers(rule).take(self._rows)
        p, n = (self._p * (1 - self._chances)) @ covers, (self._n * self._chances) @ covers
        shared, size = self._design @ (self._curvature * covers), self._curvature @ covers + (ridge := self._card.ridge)
        return float((p - n) ** 2 / (2 * max(size - shared @ self._inverse @ shared, ridge)))

    def add(self, rule: Conditions, price: float) -> bool:
        """Add a rule if that gains more than its price."""
        state, before, covers = self.state(), self.value, self._card.space.candidates.covers(rule)
        self.rules, self.masks = [*self.rules, rule], np.vstack([self.masks, covers])
        self._design = np.insert(self._design, -1, covers.take(self._rows), axis=0)
        self.coefficients = np.insert(self.coefficients, -1, 0)
        self._fit()
        if not (is_worth_it := self.value > before + price):
            self.restore(state)
        return is_worth_it

    def remove(self, rule: Conditions) -> None:
        at = self.rules.index(rule)
        self.rules = self.rules[:at] + self.rules[at + 1 :]
        self.masks, self._design, self.coefficients = (
            np.delete(own, at, axis=0) for own in (self.masks, self._design, self.coefficients)
        )
        self._fit()


def _ordered(rule: Conditions) -> Conditions:
    """Put conditions in one order, so that two classes that find the same rule share it."""
    return simplified(tuple(sorted(rule, key=str)))


def _place(rule: Rule, classes: Sequence[str]) -> tuple[int, int]:
    """Put a rule with the class that it moves most, the strongest rule first."""
    assert isinstance(rule.head, ClassPointsHead)
    label, points = max(rule.head.by_class, key=lambda pair: abs(pair[1]))
    return classes.index(label), -points
