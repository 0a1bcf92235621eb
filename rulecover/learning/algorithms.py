"""From examples and options to a finished, counted model of the kind that suits them."""

from dataclasses import replace

import numpy as np

from rulecover.arrays import Ints
from rulecover.errors import InputError, listed
from rulecover.learning.class_lists import class_list
from rulecover.learning.examples import Examples
from rulecover.learning.observer import Observer
from rulecover.learning.preparing.sampling import thinned
from rulecover.learning.settings import ODDS, Settings
from rulecover.model.census import Census
from rulecover.model.matching import first_match
from rulecover.model.model import RuleModel
from rulecover.model.odds import OddsModel, RiskList, Scorecard, other_class
from rulecover.model.rule import Rule
from rulecover.model.rulelist import RuleList
from rulecover.table.column import Format
from rulecover.table.formats.labels import LabelFormat

CLEAN = 0.75
"""The F1 from which a list separates the rarer of two classes."""
FEWEST_ROWS_FOR_ODDS = 100
TRIAL_ROWS = 4000


def learn_model(examples: Examples, settings: Settings, observer: Observer) -> RuleModel:
    """The examples must be `as_a_model_knows_them`."""
    offered, rows = settings.algorithms(), examples.by_class(examples.table.counts)
    if offered[0] in ODDS:
        return _odds_model(offered[0], examples, settings, observer)
    may_be_odds = "risk" in offered and not settings.kept and len(rows) == 2 and rows.all()
    if not (may_be_odds and rows.sum() >= FEWEST_ROWS_FOR_ODDS):
        return _list_model(examples, settings, observer)
    # Whether the classes can be told apart is a fact of the table, not of the limits on a list.
    free = replace(settings, max_rules=None, max_conditions=None, min_coverage=None, price=None)
    is_very_rare = rows.min() / rows.sum() * TRIAL_ROWS < 20
    if (
        examples.table.size <= 3 * TRIAL_ROWS
        or is_very_rare
        or _trial_f1(examples, free) > CLEAN - 0.05
    ):
        model = _list_model(examples, free, observer if free == settings else Observer())
        if _f1(model, int(rows.argmin())) >= CLEAN:
            return model if free == settings else _list_model(examples, settings, observer)
    observer.remark("\nNo list separates the rarer class cleanly, so a risk list is learned.")
    return _odds_model("risk", examples, settings, observer)


def _trial_f1(examples: Examples, settings: Settings) -> float:
    """On a part of a large table, in the table's own proportions unless a class is very rare."""
    sizes = examples.by_class(examples.table.stands_for).astype(np.int64)
    most = np.maximum(sizes * TRIAL_ROWS // sizes.sum(), np.minimum(sizes, 100))
    part = thinned(examples.weighed(balance=False), most.tolist())
    assert part.table.counts is not None
    part = replace(
        part,
        table=replace(
            part.table, counts=part.table.counts / part.table.counts.max(), stands_for=None
        ),
        importance=None,
    )
    return _f1(
        _list_model(part, replace(settings, class_order="rarest"), Observer()), int(sizes.argmin())
    )


def _f1(model: RuleModel, code: int) -> float:
    assert model.reference
    found, _ = model.reference.recalls[model.classes[code]]
    return 2 * found / (2 * found + model.reference.rows - model.reference.right)


def _list_model(examples: Examples, settings: Settings, observer: Observer) -> RuleList:
    weighed = examples.weighed(balance=settings.balance)
    algorithm, rules, objective = class_list(weighed, settings, observer)
    stand_in = Rule((), examples.classes[0])
    model = RuleList(examples.target.name, tuple(rules), stand_in, _formats(examples), algorithm)
    census = Census(model)
    first = census.count(examples.table, examples.truth).case_of_row
    if weighed.table.size < examples.table.size:
        first = first_match(rules, weighed.table)
    default = objective.default(weighed, np.flatnonzero(first == len(rules)))
    return census.counted(replace(model, default=Rule((), examples.classes[default])))


def _odds_model(
    algorithm: str, examples: Examples, settings: Settings, observer: Observer
) -> OddsModel:
    # Imports are most of a small run, and a class list has no need of these.
    from rulecover.learning.odds.stages import risk_list, scorecard

    code, target = positive_class(examples, settings), examples.target.format
    assert isinstance(target, LabelFormat)
    weighed = examples.one_against_the_rest(code).weighed(balance=False)
    observer.began(algorithm, float(weighed.class_weights().sum()))
    learner, kind = (risk_list, RiskList) if algorithm == "risk" else (scorecard, Scorecard)
    *rules, default = learner(weighed, settings, observer)
    positive, other = examples.classes[code], other_class(examples.classes[code], target)
    model: OddsModel = kind(
        examples.target.name,
        tuple(rules),
        default,
        _formats(examples),
        algorithm,
        positive=positive,
        other=other,
    )
    return _flagged(census_of(model, examples), model, settings)


def truth_for(model: RuleModel, examples: Examples) -> Ints:
    """Each row's class, as its place among the model's."""
    codes = [model.classes.index(model.class_of(label) or label) for label in examples.classes]
    return np.array(codes).take(examples.truth)


def census_of(model: RuleModel, examples: Examples) -> Census:
    census = Census(model)
    census.count(examples.table, truth_for(model, examples))
    return census


def counted_on(census: Census, settings: Settings, *, is_weighted: bool) -> RuleModel:
    """A model from a sample, with the counts, rates and flag line that all the rows give it."""
    model = census.model
    if not isinstance(model, OddsModel):
        return census.counted(model)
    if isinstance(model, RiskList) and not is_weighted:
        from rulecover.learning.odds.finishing import falling_rates

        code = model.classes.index(model.positive)
        p, n = np.array([[rows[c] for rows in census.by_rule()] for c in (code, 1 - code)])
        rates = zip(model.with_default, falling_rates(p, n, len(settings.kept)), strict=True)
        census.model = model = model.with_rules([r._replace(probability=x) for r, x in rates])
    return _flagged(census, model, settings)


def _flagged(census: Census, model: OddsModel, settings: Settings) -> OddsModel:
    from rulecover.learning.odds.cutoff import flag_line

    line = flag_line(census.ranking(model.positive), settings.cutoff)
    return census.counted(model.flagging(model.flag_above if line is None else line))


def positive_class(examples: Examples, settings: Settings) -> int:
    if (label := settings.positive or examples.rarer) is not None:
        return examples.class_code(label)
    if len(examples.classes) > 2:
        raise InputError(
            f"name the class to find with --positive; there are {listed(examples.classes)}"
        )
    # Of equals, the later: yes sorts after no, and 1 after 0.
    return len(examples.classes) - 1 - int(examples.by_class(examples.table.counts)[::-1].argmin())


def _formats(examples: Examples) -> dict[str, Format]:
    return {column.name: column.format for column in (*examples.table.columns, examples.target)}


def as_a_model_knows_them(examples: Examples, kept: tuple[Rule, ...]) -> Examples:
    """The columns that may be tested, each with the labels that it holds or a kept rule names."""
    named: dict[str, list[str]] = {name: [] for name in examples.features}
    for condition in dict.fromkeys(c for rule in kept for c in rule.conditions):
        labels = named.setdefault(condition.feature.column, [])
        labels += () if condition.feature.part else condition.labels
    columns = []
    for name, labels in named.items():
        column = examples.table[name].without_unused_labels()
        if new := [label for label in dict.fromkeys(labels) if label not in column.code_of]:
            column = column.with_labels((*column.labels, *new))
        columns.append(column)
    return replace(examples, table=replace(examples.table, columns=tuple(columns)))
