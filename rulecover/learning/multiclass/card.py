"""Add, share and delete the rules of a scorecard of many classes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rulecover.arrays import Floats, total
from rulecover.datasets.sampling import allocate, training_hashes, undersampled
from rulecover.datasets.training import TrainingData
from rulecover.learning.cover import Cover
from rulecover.learning.logistic import Correction
from rulecover.learning.multiclass.turn import Turn
from rulecover.learning.observer import Observer
from rulecover.learning.rule_edits import Stakes, with_sharp_thresholds
from rulecover.learning.search import learn_one_rule
from rulecover.learning.search_space import LEAST_SUPPORT, SearchSpace
from rulecover.learning.settings import Settings
from rulecover.learning.wording import worded
from rulecover.model.conditions import Comparison, Conditions, phrases, simplified
from rulecover.model.rule import ClassPointsHead, Rule
from rulecover.model.scorecards import POINTS_TO_DOUBLE
from rulecover.model.words import word
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import Quantity

BINS, MOST_ROWS = 18, 30_000
PER_NAT, PER_TERM, SURCHARGE = 0.15, 0.0005, 1
BORROWING_NATS = 0.7
"""What a class must gain from a rule that is in the card already."""
MAX_CLASSES_PER_RULE, RULES_PER_TURN = 3, 3
SMALL_CLASS = 100
SHRINKAGE = 4.5
"""The ridge is this over the mean square of the log-odds, so it is high where rules are weak."""
LEAST_RIDGE, ROWS_PER_RIDGE = 0.1, 250
"""A small class gets little ridge in any case, or it could never win."""
SMALL_ERROR, SURE_ROWS = 0.2, 200
"""A row about which the card is less wrong takes part in a turn only by chance. About so many
of the class's own rows always do, and as many of all the rows."""
POINTS_PER_NAT = POINTS_TO_DOUBLE / math.log(2)


def multiclass_scorecard(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Return the rules with their points, and last the starting points."""
    card = ClassCard(data, settings, settings.kept, observer)
    if card.stands_out_from_noise():
        card.grow()
        card.sharpen()
    return card.as_rules()


def continued_scorecard(
    data: TrainingData, settings: Settings, rules: Sequence[Rule]
) -> Iterator[list[Rule]]:
    """Yield some rules with points that suit these rows, and then with the rules that they lack."""
    card = ClassCard(data, replace(settings, price=3 * (settings.price or 1)), rules, Observer())
    yield card.as_rules()
    card.grow()
    yield card.as_rules()


class ClassCard:
    """A scorecard that is being edited. The rules that it starts from keep their classes."""

    def __init__(
        self, data: TrainingData, settings: Settings, kept: Sequence[Rule], observer: Observer
    ) -> None:
        quotas = allocate(np.bincount(data.actual, minlength=len(data.classes)), MOST_ROWS)
        self.data = sample = undersampled(data, quotas.tolist())
        self.space, self._observer = SearchSpace(data, sample, settings, BINS), observer
        sizes = sample.class_weights()
        self._codes: list[int] = np.flatnonzero(sizes).tolist()
        entropy = -sizes[self._codes] @ np.log(sizes[self._codes] / sizes.sum())
        self._penalty = self.space.priced(
            PER_NAT, PER_TERM * entropy / len(self._codes) ** 1.5, SURCHARGE
        )
        self._borrowing = BORROWING_NATS * (settings.price or 1)
        self._support = sample.by_class(sample.support)
        self._most_ridge, self._ridge = LEAST_RIDGE + sizes / ROWS_PER_RIDGE, 1.0
        self._covers = lru_cache(4000)(self.space.candidates.covers)
        self._draws = (training_hashes(sample) >> np.uint64(11)) / 2.0**53

        self._kept = dict.fromkeys(rule.conditions for rule in kept)
        self._log_odds: list[dict[Conditions, float]] = [{} for _ in sample.classes]
        """For each class, what each of its rules adds."""
        self._worth: dict[Conditions, dict[int, float]] = {}
        """For each rule, the nats that each of its classes would lose without it."""
        self._starts = np.log((sizes + 1e-3) / sizes.max())
        self._odds = np.exp(self._starts)[:, None].repeat(sample.size, axis=1)
        self._sum_of_odds = self._odds.sum(axis=0)
        for rule in kept:
            for label, _ in getattr(rule.head, "by_class", [(rule.label, 0)]):
                if label in sample.classes:
                    self._log_odds[code := sample.class_code(label)][rule.conditions] = 0
                    self._worth.setdefault(rule.conditions, {})[code] = math.inf
        self._refit(3 if kept else 0)

    def stands_out_from_noise(self) -> bool:
        """Tell whether some test is related to some class beyond chance."""
        if not self.space.candidates.size or len(self._codes) < 2:
            return False
        for code in self._codes:
            self._admit(self._turn(code).residuals())
            if self.space.admission.allowed.any():
                return True
        self._observer.log("No rule stands out from what noise would give, so none is kept.")
        return False

    def grow(self) -> None:
        """Let the classes take turns, each until it finds no rule that is worth its penalty."""
        # Where classes are small, few columns could prove themselves beyond chance.
        if np.median(self._support) < SMALL_CLASS:
            self.space.admission.admit_all()
        waiting, tried = (
            self._codes * bool(self.space.candidates.size),
            set[tuple[int, Conditions]](),
        )
        while waiting:
            offers = zip(waiting, self._offers(waiting), strict=True)
            waiting = [code for code, own in offers if self._take_turn(code, own, tried)]
            self._end_round()
            self._observer.advanced("Classes", len(self._codes) - len(waiting), len(self._codes))

    def sharpen(self) -> None:
        """Move a threshold off its round value where the raw values show a clear boundary."""
        candidates, edges = self.space.candidates, dict[tuple[Feature, Quantity], Quantity]()
        for rule in list(self._worth):
            is_coarse = any(isinstance(c, Comparison) and candidates.is_binned(c) for c in rule)
            if is_coarse and rule in self._worth and rule not in self._kept:
                new = with_sharp_thresholds(
                    rule, Stakes.of(candidates, self._gains_of_rows(rule)), edges
                )
                if new not in self._worth:
                    self._worth[new] = self._worth.pop(rule)
                    for code in self._worth[new]:
                        self._log_odds[code][new] = self._log_odds[code].pop(rule)
                        self._set_odds(code)

    def as_rules(self) -> list[Rule]:
        """Return the card with whole points. A rule stands with the class that it moves most."""
        self._refit(3)
        classes, rules = self.data.classes, {}
        for conditions, codes in self._worth.items():
            points = [
                (classes[c], round(POINTS_PER_NAT * self._log_odds[c][conditions]))
                for c in sorted(codes)
            ]
            if points := [pair for pair in points if pair[1] or conditions in self._kept]:
                rules[conditions] = ClassPointsHead.of(sorted(points, key=lambda pair: -pair[1]))

        def place(rule: Conditions) -> tuple[int, int]:
            label, points = max(rules[rule].by_class, key=lambda pair: abs(pair[1]))
            return classes.index(label), -points

        found = sorted((rule for rule in rules if rule not in self._kept), key=place)
        starts = np.rint(POINTS_PER_NAT * (self._starts - np.median(self._starts))).astype(int)
        return [
            *(Rule(rule, rules[rule]) for rule in self._kept if rule in rules),
            *(Rule(worded(rule, self.space.candidates), rules[rule]) for rule in found),
            Rule((), ClassPointsHead.of(zip(classes, starts.tolist(), strict=True))),
        ]

    # One class's turn.

    def _take_turn(
        self, code: int, offers: list[Conditions], tried: set[tuple[int, Conditions]]
    ) -> bool:
        """Add a few new or borrowed rules to a class, and tell whether there were any."""
        turn, before = self._turn(code).fitted(), len(tried)
        for _ in range(RULES_PER_TURN):
            rules = dict.fromkeys([*offers, *self._search(turn)])
            gains = {
                rule: turn.estimated_gain(rule) - self._price(rule)
                for rule in rules
                if (code, rule) not in tried
                and self._may_take(code, rule)
                and not turn.repeats(rule)
            }
            best = max(gains, key=gains.__getitem__, default=None)
            if not best or (
                longer := turn.with_rule(best)
            ).likelihood <= turn.likelihood + self._price(best):
                break
            tried.add((code, best))  # A rule that is deleted again must not come back for ever.
            self._worth.setdefault(best, {})[code] = math.inf
            self._log("Add", best, code)
            turn = longer
        self._adopt(code, turn)
        return len(tried) > before

    def _turn(self, code: int, small: float | None = None) -> Turn:
        is_own, odds, candidates = self.data.actual == code, self._odds[code], self.space.candidates
        # A row that takes part by chance weighs more, so that sums stay right on average.
        chances = np.abs(is_own - odds / self._sum_of_odds) / (small or SMALL_ERROR)
        chances = chances.clip(np.where(is_own, SURE_ROWS / is_own.sum(), SURE_ROWS / len(is_own)))
        rows, own = np.flatnonzero(self._draws < chances), self._log_odds[code]
        rest = np.maximum(self._sum_of_odds[rows] - odds[rows], 1e-12 * odds[rows])
        return Turn(
            candidates,
            rows,
            is_own[rows],
            self.space.weights[rows] / chances[rows].clip(max=1),
            -np.log(rest),
            min(self._ridge, self._most_ridge.item(code)),
            tuple(own),
            np.array([self._covers(rule).take(rows) for rule in (*own, ())], float),
            np.array([*own.values(), self._starts[code]]),
        )

    def _search(self, turn: Turn) -> Iterator[Conditions]:
        if len(self._worth) >= (self.space.settings.max_rules or math.inf):
            return
        goal = Correction(self._penalty, (root := turn.residuals()).p + root.n, 0)
        self._admit(root)
        for search in self.space.single_and_longer(1, 0):
            if rule := learn_one_rule(root, goal, search, Observer()).conditions:
                # In one order, so that two classes that find the same rule share it.
                order = self.space.candidates.features.index
                yield simplified(tuple(sorted(rule, key=lambda c: (order(c.feature), c.operator))))

    def _admit(self, root: Cover) -> None:
        """Admit the columns that help one class beyond chance, given that every class tries."""
        if not self.space.admission.allowed.all():
            gains = Correction(self._penalty, root.p + root.n, 0).gain(*root.specialisations())
            design_effect = max(1, self.space.weights.sum() / self._support.sum())
            self.space.admission.admit((gains / design_effect - math.log(len(self._codes))).clip(0))

    def _offers(self, codes: list[int]) -> list[list[Conditions]]:
        """Return, for each of some classes, the others' rules that it may gain most from."""
        rules = [rule for rule in self._worth if self._has_room(rule)]
        masks, offers = np.array([self._covers(rule) for rule in rules]).T.copy(), []
        for code in codes if rules else ():
            errors = (self.data.actual == code) - self._odds[code] / self._sum_of_odds
            rows = np.flatnonzero(self._draws < np.abs(errors) / SMALL_ERROR)
            sizes = self.space.weights[rows] * np.abs(errors[rows]).clip(SMALL_ERROR)
            sides = np.array([sizes * (errors[rows] > 0), sizes * (errors[rows] < 0)])
            gains = Correction(self._penalty, sizes.sum(), 0).gain(*(sides @ masks[rows]).round(6))
            offers.append(
                [rules[at] for at in (-gains).argsort(kind="stable")[: RULES_PER_TURN + 1]]
            )
        return offers or [[] for _ in codes]

    def _may_take(self, code: int, rule: Conditions) -> bool:
        if rule in self._worth:
            return code not in self._worth[rule] and self._has_room(rule)
        rows = np.flatnonzero(self._covers(rule))
        is_covering = total(self.data.counts, rows) >= (self.space.settings.min_coverage or 0)
        return is_covering and total(self.data.support, rows) >= min(
            LEAST_SUPPORT, self._support[code] / 2
        )

    def _has_room(self, rule: Conditions) -> bool:
        return len(self._worth[rule]) < MAX_CLASSES_PER_RULE and rule not in self._kept

    def _price(self, rule: Conditions) -> float:
        return self._borrowing if rule in self._worth else self._penalty.of(rule)

    def _adopt(self, code: int, turn: Turn) -> None:
        """Make a turn's fit the class's own, after deleting the rules that no longer pay."""
        while True:
            for rule, loss in zip(turn.rules, turn.estimated_losses(), strict=True):
                self._worth[rule][code] = loss
            weakest = min(turn.rules, key=lambda rule: self._surplus(code, rule), default=None)
            if not weakest or self._surplus(code, weakest) >= 0:
                break
            shorter = turn.without_rule(weakest)
            self._worth[weakest][code] = turn.likelihood - shorter.likelihood
            if self._surplus(code, weakest) >= 0:
                break
            del self._worth[weakest][code]
            if not self._worth[weakest]:
                del self._worth[weakest]
            self._log("Delete", weakest, code)
            turn = shorter
        *own, self._starts[code] = turn.coefficients.tolist()
        self._log_odds[code] = dict(zip(turn.rules, own, strict=True))
        self._set_odds(code)

    def _surplus(self, code: int, rule: Conditions) -> float:
        """Return by how much a rule earns its place in a class."""
        if rule in self._kept:
            return math.inf
        worth = self._worth[rule]
        of_all = sum(worth.values()) - self._penalty.of(rule) - self._borrowing * (len(worth) - 1)
        return min(of_all, worth[code] - self._borrowing) if len(worth) > 1 else of_all

    # The card as a whole.

    def _refit(self, rounds: int) -> None:
        for _ in range(rounds):
            for code in self._codes:
                self._adopt(code, self._turn(code, SMALL_ERROR / 10).fitted())
            self._end_round()

    def _end_round(self) -> None:
        self._sum_of_odds = self._odds.sum(axis=0)  # Adding and subtracting loses digits.
        squares = [own**2 for rules in self._log_odds for own in rules.values()]
        self._ridge = SHRINKAGE * (len(squares) + 1) / (sum(squares) + 4)

    def _set_odds(self, code: int) -> None:
        log_odds = np.full(self.data.size, self._starts[code], np.float32)
        for rule, own in self._log_odds[code].items():
            log_odds += self._covers(rule) * np.float32(own)
        odds = np.exp(log_odds.clip(-200, 200), dtype=float)
        self._sum_of_odds += odds - self._odds[code]
        self._sum_of_odds = np.maximum(self._sum_of_odds, odds)
        self._odds[code] = odds

    def _gains_of_rows(self, rule: Conditions) -> Floats:
        """Return the nats that each row gains if a rule matches it, against if it does not."""
        inside, outside, gains = self._sum_of_odds, self._sum_of_odds, np.zeros(self.data.size)
        for code in self._worth[rule]:
            own, odds = self._log_odds[code][rule], self._odds[code]
            without = odds * np.where(self._covers(rule), math.exp(-own), 1)
            inside, outside = inside + without * math.exp(own) - odds, outside + without - odds
            gains += own * (self.data.actual == code)
        return np.asarray(
            self.space.weights * (gains - np.log(inside.clip(1e-30) / outside.clip(1e-30)))
        )

    def _log(self, verb: str, rule: Conditions, code: int) -> None:
        label = word(self.data.classes[code])
        self._observer.log(f"  {verb} IF {' AND '.join(phrases(rule))}, for {label}")
