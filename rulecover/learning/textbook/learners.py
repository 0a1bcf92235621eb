"""Define the textbook algorithms, as choices for the covering loop."""

import math
from dataclasses import dataclass
from itertools import islice

from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.cover import Cover
from rulecover.learning.covering import FindRule, Plan, classes_to_cover, cover_classes
from rulecover.learning.goal import Goal, Merit
from rulecover.learning.measures import MEASURES, Amount, Context, Measure, accuracy
from rulecover.learning.observer import Observer
from rulecover.learning.search import learn_one_rule
from rulecover.learning.settings import Settings
from rulecover.learning.textbook.every_test import EveryTest
from rulecover.learning.textbook.seeded_search import seeded, specific_to_general
from rulecover.model.rule import Rule

DEFAULT_THRESHOLD = 0.8
DEFAULT_M = 2.0
LANGUAGE = Language(bins=256)
SEARCHES: dict[str, FindRule] = {
    "general": learn_one_rule,
    "seeded": seeded,
    "specific": specific_to_general,
}


class Purity(Goal):
    """PRISM: keep adding the most accurate test, and accept wherever that ends."""

    name = "accuracy"

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return accuracy(p, n)

    def merit(self, rule: Cover) -> Merit:
        return len(rule.conditions), 0


@dataclass(frozen=True)
class ThresholdGoal(Goal):
    """Mitchell: the best rule seen by some measure, if it reaches a threshold."""

    name: str
    measure: Measure
    context: Context
    threshold: float

    @property
    def explanation(self) -> str:
        return self.measure.explanation.format_map(self.context._asdict())

    def shown(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self.measure.value(p, n, self.context)

    def rank(self, p: Amount, n: Amount, parent: Cover) -> Amount:
        return self.measure.rank(p, n, self.context)

    def merit(self, rule: Cover) -> Merit:
        return self.rank(rule.p, rule.n, rule), rule.p

    def may_improve(self, rule: Cover, best: Merit) -> bool:
        return (self.rank(rule.p, 0, rule), rule.p) > best

    def objection(self, rule: Cover, remaining: Cover) -> str | None:
        performance = self.measure.performance(rule.p, rule.n, self.context)
        if performance >= self.threshold - 1e-12:
            return None
        return f"its performance, {performance:.3f}, is below the threshold, {self.threshold:g}"


def prism(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Learn a list by PRISM (Cendrowska 1987)."""
    plan = Plan(
        classes_to_cover(data, settings),
        lambda _: Purity(),
        _search(settings),
        SEARCHES[settings.search or "general"],
        restores_rows=not settings.no_restore,
    )
    return _cover(data, plan, settings, observer)


def threshold(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Learn a list by sequential covering with a threshold (Mitchell 1997, chapter 10)."""
    name = settings.measure or (
        "m-estimate" if settings.given().keys() & {"m", "prior"} else "accuracy"
    )
    m = DEFAULT_M if settings.m is None else settings.m
    limit = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
    priors = (data.class_weights() / data.class_weights().sum()).tolist()
    if settings.prior is not None:
        priors = [settings.prior] * len(priors)
    plan = Plan(
        classes_to_cover(data, settings),
        lambda code: ThresholdGoal(
            name, MEASURES[name], Context(priors[code], len(priors), m), limit
        ),
        _search(settings),
        SEARCHES[settings.search or "general"],
        removes_wrong_rows=False,
    )
    rules = _cover(data, plan, settings, observer)
    observer.log("Sort the rules by the accuracy that they had when learned, and recount.")
    return sorted(rules, key=lambda rule: -((rule.counts and rule.counts.accuracy) or 0))


def _search(settings: Settings) -> EveryTest:
    return EveryTest(
        settings.beam or 1, settings.max_conditions or math.inf, settings.min_coverage or 0
    )


def _cover(data: TrainingData, plan: Plan, settings: Settings, observer: Observer) -> list[Rule]:
    rules = cover_classes(Candidates(data, LANGUAGE), plan, observer)
    return list(islice(rules, settings.max_rules))
