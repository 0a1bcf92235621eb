"""The textbook algorithms, as choices for the covering loop."""

import math
from itertools import islice

from rulecover.datasets.training import TrainingData
from rulecover.learning.counting.candidates import Candidates, Language
from rulecover.learning.covering import FindRule, Plan, classes_to_cover, cover_classes
from rulecover.learning.measures import MEASURES, Context
from rulecover.learning.observer import Observer
from rulecover.learning.search import learn_one_rule
from rulecover.learning.settings import Settings
from rulecover.learning.textbook.every_test import EveryTest
from rulecover.learning.textbook.goals import Purity, ThresholdGoal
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


def prism(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Cendrowska 1987."""
    plan = Plan(
        classes_to_cover(data, settings),
        lambda _: Purity(),
        _search(settings),
        SEARCHES[settings.search or "general"],
        restores_rows=not settings.no_restore,
    )
    return _cover(data, plan, settings, observer)


def threshold(data: TrainingData, settings: Settings, observer: Observer) -> list[Rule]:
    """Mitchell 1997, chapter 10."""
    name = settings.measure or ("accuracy" if settings.m is None else "m-estimate")
    m = DEFAULT_M if settings.m is None else settings.m
    limit = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
    priors = (data.class_weights() / data.class_weights().sum()).tolist()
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
