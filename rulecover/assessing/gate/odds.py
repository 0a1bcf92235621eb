"""Checks on a model that gives probabilities: does it still rank, and do its rates still hold?"""

import math

from rulecover.assessing.gate.chance import chance_of_rise
from rulecover.assessing.gate.drift import NO_COUNTS
from rulecover.assessing.gate.verdict import Check, at_least, at_most, none_of, skipped
from rulecover.assessing.tally import Tally
from rulecover.errors import InputError
from rulecover.model.odds import OddsModel

USUAL_DROP, LARGEST_LUCK = 0.03, 0.12
RATE_CHANCE, ODDS_RATIO = 0.001, 1.5


def auc(tally: Tally, least: float | None, positive: str | None) -> Check:
    """Without a limit: the drop from the reference, beyond what a fresh sample may lose."""
    if positive is None:
        raise InputError("--min-auc needs a model of two classes")
    model, now = tally.model, tally.census.ranking(positive)
    name = "auc-drop" if least is None else "min-auc"
    if not now.has_both:
        if least is not None:
            raise InputError("--min-auc needs rows of both classes, and the data has only one")
        return skipped(name, "the data holds only one class")
    causes = [f"AUC is {now.auc:.3f}, where 0.5 is chance", *tally.application.new_values()]
    if least is not None:
        return at_least(name, now.auc, least, causes)
    if not (reference := model.reference) or reference.auc is None or len(reference.recalls) < 2:
        return (
            at_least("min-auc", now.auc, 0.5001, causes)
            if model.rules
            else skipped(name, NO_COUNTS)
        )
    rare_then = min(rows for _, rows in reference.recalls.values())
    rare_now = min(now.positives.sum(), (now.rows - now.positives).sum())
    spread = math.sqrt(reference.auc * (1 - reference.auc) / 2)
    fitted = min(LARGEST_LUCK, 0.8 * spread * math.sqrt(model.terms / rare_then))
    drawn = 2.5 * spread * math.sqrt(1 / rare_then + 1 / rare_now)
    causes[0] = f"AUC is {now.auc:.3f}, down from {reference.auc:.3f}"
    return at_most(name, reference.auc - now.auc, round(max(USUAL_DROP, fitted + drawn), 3), causes)


def rates(tally: Tally) -> Check:
    model, recounted = tally.model, tally.recounted
    assert isinstance(model, OddsModel) and isinstance(recounted, OddsModel)
    causes, checked = [], 0
    for at, (rule, now) in enumerate(zip(model.with_default, recounted.with_default, strict=True)):
        assert now.counts
        if not (rule.counts and rule.counts.covered):
            continue
        checked += 1
        was, rows, found, among = (
            model.positives(rule),
            rule.counts.covered,
            recounted.positives(now),
            now.counts.covered,
        )
        # The search chose each rule partly for its luck, which a fresh sample takes back.
        luck = math.sqrt(rule.terms * was * (rows - was) / rows) + rule.terms / 2
        fell = among and found / among < was / rows
        then = (min(rows, rows - was + luck), rows) if fell else (min(rows, was + luck), rows)
        share = (among - found, among) if fell else (found, among)
        is_large = share[0] * (rows - then[0]) > ODDS_RATIO * then[0] * (among - share[0])
        if is_large and chance_of_rise(then, share) < RATE_CHANCE / len(model.with_default):
            name = (
                f"rule {at + 1}"
                if rule.conditions
                else "the default"
                if model.is_ordered
                else "the table"
            )
            causes.append(
                f"{name} has a rate of {found / among:.1%} ({found:,} of {among:,}), "
                f"not {was / rows:.1%}: {rule}"
            )
    return none_of("rates", causes) if checked else skipped("rates", NO_COUNTS)
