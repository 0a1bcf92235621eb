"""Write the columns that `predict` adds to a row as SQL expressions."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, singledispatch

from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.conditions import IsMissing
from rulecover.model.model import RuleModel
from rulecover.model.outputs import MAX_REASONS
from rulecover.model.reasons import Reason, numeric_reasons
from rulecover.model.scale import Scale
from rulecover.model.scorecards import POINTS_TO_DOUBLE, BinaryCard, MulticlassCard, NumericCard
from rulecover.model.targets import Numeric
from rulecover.sql.dialects import Dialect, double
from rulecover.sql.predicates import Predicates
from rulecover.sql.steps import Steps


def output_columns(
    model: RuleModel, predicates: Predicates, wanted: Collection[str], steps: Steps | None = None
) -> dict[str, str]:
    """Return the expressions of some outputs by name. That of the prediction holds the guards."""
    steps, guards = steps or Steps(), predicates.guards()
    problem = None
    if guards:
        problem = steps.define(
            "read", "problem", _case(guards, "NULL", "Stop at a cell that might be misread.")
        )
        predicates = predicates.converted_once(model, steps) if steps else predicates
    outputs = _outputs(model.aggregation, model, predicates, steps, wanted)
    if problem:
        problem = f"LENGTH({problem})" if model.is_numeric else problem
        outputs["prediction"] = f"COALESCE({problem}, {outputs['prediction']})"
    return {name: outputs[name] for name in model.outputs if name in wanted}


def needs_steps(model: RuleModel, wanted: Collection[str]) -> bool:
    """Tell whether the outputs would be far too long if each value were repeated."""
    return isinstance(model.aggregation, MulticlassCard | NumericCard) and "reasons" in wanted


def rank_of(model: RuleModel, predicates: Predicates, positive: str | None) -> str:
    """Return an expression by which rows sort as `Selection.ranks` sorts them."""
    if model.is_numeric:
        return output_columns(model, predicates, ["prediction"])["prediction"]
    if isinstance(model.aggregation, MulticlassCard):
        odds = list(map(_odds, _totals(model.aggregation, model, predicates)))
        return f"{odds[model.classes.index(str(positive))]} / ({' + '.join(odds)})"
    outputs = output_columns(model, predicates, ["prediction", "probability", "confidence"])
    if "probability" in outputs:
        return f"({outputs['probability']}) * {1 if positive == model.positive else -1}"
    is_positive = f"{outputs['prediction']} = {predicates.dialect.string(str(positive))}"
    return f"COALESCE({outputs['confidence']}, 1) * CASE WHEN {is_positive} THEN 1 ELSE -1 END"


def interval_of(model: RuleModel, prediction: str, dialect: Dialect) -> list[str]:
    """Return the low and the high end of the interval around a numeric prediction."""
    target = model.target
    assert isinstance(target, Numeric)
    if not target.interval:
        return [f"CAST(NULL AS {dialect.double})"] * 2
    *bands, last = target.interval
    ends = []
    for end in ("low", "high"):
        branches = [(at_most(prediction, b.limit, model), double(getattr(b, end))) for b in bands]
        ends.append(
            _floored(
                f"{prediction} + {_case(branches, double(getattr(last, end)))}", model, dialect
            )
        )
    return ends


def at_most(value: str, limit: float, model: RuleModel) -> str:
    """Compare a numeric prediction with a limit as if it had been rounded."""
    return f"{value} <= {double(limit + 0.5 * 10.0**-model.decimals)}"


@singledispatch
def _outputs(
    aggregation: Aggregation,
    model: RuleModel,
    predicates: Predicates,
    steps: Steps,
    wanted: Collection[str],
) -> dict[str, str]:
    raise NotImplementedError


@_outputs.register
def _(
    aggregation: FirstMatch,
    model: RuleModel,
    predicates: Predicates,
    steps: Steps,
    wanted: Collection[str],
) -> dict[str, str]:
    @cache
    def literal(value: str | int | float | None) -> str:
        if value is None:
            return "NULL"
        if not isinstance(value, float):
            return predicates.dialect.string(str(value))
        return double(value) if model.is_numeric else f"{value:.6f}"

    premises = predicates.premises(model)
    predictions = model.predict_by_rule()
    columns = {name: [literal(own[name]) for own in predictions] for name in model.outputs}
    return {
        name: _case(list(zip(premises, values, strict=False)), values[-1])
        for name, values in columns.items()
    }


@_outputs.register
def _(
    aggregation: BinaryCard,
    model: RuleModel,
    predicates: Predicates,
    steps: Steps,
    wanted: Collection[str],
) -> dict[str, str]:
    dialect, premises = predicates.dialect, predicates.premises(model)
    terms = [
        f"CASE WHEN {premise} THEN {rule.points} ELSE 0 END"
        for premise, rule in zip(premises, model.rules, strict=True)
    ]
    score = steps.define("score", "score", "\n    + ".join([str(model.default.points), *terms]))
    probability = _probability(aggregation.scale, score)
    cutoff = aggregation.cutoff(model.with_default, model.target)
    is_flagged = f"{score} {cutoff.operator} {cutoff.score}"
    positive, negative = map(dialect.string, (cutoff.positive, cutoff.negative))
    return {
        "prediction": f"CASE WHEN {is_flagged} THEN {positive} ELSE {negative} END",
        "rule": _numbers(premises, dialect),
        "confidence": _case([(is_flagged, probability)], f"1 - {probability}"),
        "probability": probability,
        "score": score,
        "reasons": _reasons(aggregation, model, predicates, steps) if "reasons" in wanted else "",
    }


@_outputs.register
def _(
    aggregation: MulticlassCard,
    model: RuleModel,
    predicates: Predicates,
    steps: Steps,
    wanted: Collection[str],
) -> dict[str, str]:
    dialect, premises = predicates.dialect, predicates.premises(model)
    sums = _totals(aggregation, model, predicates)
    totals = [steps.define("score", f"total {at + 1}", own) for at, own in enumerate(sums)]

    def highest(values: Sequence[str], results: Iterable[object]) -> str:
        cases = "".join(f"\n    WHEN {a} THEN {b}" for a, b in zip(values, results, strict=True))
        return f"CASE {dialect.greatest(values)}{cases}\n  END"

    odds = list(map(_odds, totals))
    outputs = {
        "prediction": highest(totals, map(dialect.string, model.classes)),
        "rule": _numbers(premises, dialect),
        "confidence": f"{_odds(dialect.greatest(totals))} / ({' + '.join(odds)})",
    }
    if "reasons" not in wanted:
        return outputs
    winner = steps.define("winner", "winner", highest(totals, range(len(totals))))
    others = [
        f"CASE {winner} WHEN {at} THEN -2000000000 ELSE {x} END" for at, x in enumerate(totals)
    ]
    runner_up = steps.define("runner_up", "runner_up", highest(others, range(len(totals))))
    margins = []
    for premise, points in zip(
        premises, aggregation.points(model.with_default, model.target).T.tolist(), strict=False
    ):
        cases = "".join(f" WHEN {at} THEN {own}" for at, own in enumerate(points) if own)
        margin = " - ".join(f"CASE {x}{cases} ELSE 0 END" for x in (winner, runner_up))
        margins.append(f"CASE WHEN {premise} THEN {margin} ELSE 0 END" if cases else "0")
    texts = [rule.premise for rule in model.rules]
    return outputs | {"reasons": _strongest(texts, margins, dialect, steps)}


@_outputs.register
def _(
    aggregation: NumericCard,
    model: RuleModel,
    predicates: Predicates,
    steps: Steps,
    wanted: Collection[str],
) -> dict[str, str]:
    def where_it_fires(position: int, value: str) -> str:
        is_sure = not model.rules[position].conditions
        return value if is_sure else f"CASE WHEN {premises[position]} THEN {value} ELSE 0 END"

    dialect, premises = predicates.dialect, predicates.premises(model)
    terms = [
        where_it_fires(
            at, double(r.amount) + (f" * {predicates.slope(r.slope)}" if r.slope else "")
        )
        for at, r in enumerate(model.rules)
    ]
    total = _floored("\n    + ".join([double(model.default.amount), *terms]), model, dialect)
    prediction = steps.define("score", "prediction", f"CAST({total} AS {dialect.double})")
    low, high = interval_of(model, prediction, dialect)
    outputs = {
        "prediction": prediction,
        "low": low,
        "high": high,
        "rule": _numbers(premises, dialect),
    }
    if "reasons" not in wanted:
        return outputs
    reasons, effects = numeric_reasons(model.with_default), []
    for reason in reasons:
        size = double(reason.factor)
        if reason.slope:
            size += f" * ({predicates.slope(reason.slope)} - ({double(reason.origin)}))"
        size = dialect.least([double(reason.LARGEST), dialect.greatest(["0", size])])
        effects.append(where_it_fires(reason.position, dialect.whole.format(x=f"{size} + 0.5")))
    return outputs | {"reasons": _strongest([r.text for r in reasons], effects, dialect, steps)}


def _floored(value: str, model: RuleModel, dialect: Dialect) -> str:
    assert isinstance(model.target, Numeric)
    return dialect.greatest(["0e0", value]) if model.target.never_negative else value


def _totals(aggregation: MulticlassCard, model: RuleModel, predicates: Predicates) -> list[str]:
    premises, totals = predicates.premises(model), []
    for *points, start in aggregation.points(model.with_default, model.target).tolist():
        pairs = zip(premises, points, strict=True)
        terms = [f"CASE WHEN {premise} THEN {own} ELSE 0 END" for premise, own in pairs if own]
        totals.append("\n    + ".join([str(start), *terms]))
    return totals


def _odds(total: str) -> str:
    return f"POWER(2e0, ({total}) / {double(POINTS_TO_DOUBLE)})"


def _numbers(premises: Sequence[str], dialect: Dialect) -> str:
    numbers = [f"CASE WHEN {p} THEN '{at} ' ELSE '' END" for at, p in enumerate(premises, 1)]
    return f"TRIM({dialect.concat(dialect.string(''), *numbers)})"


def _strongest(texts: Sequence[str], effects: Sequence[str], dialect: Dialect, steps: Steps) -> str:
    """Do as `strongest` does. Each step finds the largest effect below that of the step before."""
    count, spelled, last = len(texts) + 1, [], ""
    keys = [
        steps.define("effect", f"effect {at + 1}", f"({effect}) * {count} + {len(texts) - at}")
        for at, effect in enumerate(effects)
    ]
    for place in range(min(MAX_REASONS, len(keys))):
        rest = [f"CASE WHEN {key} < {last} THEN {key} ELSE 0 END" if last else key for key in keys]
        last = steps.define(
            f"reason_{place + 1}", f"reason {place + 1}", dialect.greatest([str(count), *rest])
        )
        words = (dialect.string("; " * bool(place) + text) for text in texts)
        cases = "".join(
            f"\n    WHEN {key} THEN {own}" for key, own in zip(keys, words, strict=True)
        )
        spelled.append(f"CASE {last}{cases}\n    ELSE '' END")
    return dialect.concat("''", *spelled)


def _probability(scale: Scale, score: str) -> str:
    base, odds, pdo = map(double, scale)
    power = f"POWER(2e0, {f'({score} - {base})' if scale.base_score else score} / {pdo})"
    return f"1 / (1 + {f'{odds} * ' * (scale.base_odds != 1)}{power})"


def _reasons(card: BinaryCard, model: RuleModel, predicates: Predicates, steps: Steps) -> str:
    """List the codes of the reasons that apply, worst first, and then spell out the first few."""
    dialect, premises = predicates.dialect, predicates.premises(model)
    if not (reasons := card.ranked_reasons(model.with_default, model.formats)):
        return "''"

    def applies(reason: Reason) -> str:
        tests = [premises[at] for at in sorted(reason.holding)]
        if others := [premises[at] for at in sorted(reason.among - reason.holding)]:
            tests.append(f"NOT COALESCE({' OR '.join(others)}, 1 = 0)")
        if reason.feature:
            tests.append(predicates.of(IsMissing(reason.feature, reason.is_missing)))
        return " AND ".join(tests)

    width = len(str(len(reasons)))
    parts = [
        f"CASE WHEN {applies(r)} THEN '{at:0{width}}' ELSE '' END" for at, r in enumerate(reasons)
    ]
    codes = steps.define("score", "reasons", dialect.concat("''", *(f"\n    {x}" for x in parts)))
    spelled = []
    for place in range(min(MAX_REASONS, len(reasons))):
        texts = (dialect.string("; " * bool(place) + reason.text) for reason in reasons)
        cases = "".join(f"\n    WHEN '{at:0{width}}' THEN {x}" for at, x in enumerate(texts))
        spelled.append(
            f"CASE SUBSTR({codes}, {1 + place * width}, {width}){cases}\n    ELSE '' END"
        )
    return dialect.concat("''", *spelled)


def _case(branches: list[tuple[str, str]], otherwise: str, comment: str = "") -> str:
    if not branches:
        return otherwise
    lines = [f"    WHEN {test} THEN {value}" for test, value in branches]
    return "\n".join(
        [f"CASE  -- {comment}" if comment else "CASE", *lines, f"    ELSE {otherwise}", "  END"]
    )
