"""Write the columns that `predict` adds to a row as SQL expressions."""

from collections.abc import Collection
from functools import cache, singledispatch

from rulecover.model.aggregations import Additive, Aggregation, FirstMatch
from rulecover.model.conditions import IsMissing
from rulecover.model.model import RuleModel
from rulecover.model.reasons import MAX_REASONS, Reason
from rulecover.model.scale import Scale
from rulecover.sql.predicates import Predicates
from rulecover.sql.steps import Steps
from rulecover.table.formats.numbers import format_number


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
        outputs["prediction"] = f"COALESCE({problem}, {outputs['prediction']})"
    return {name: outputs[name] for name in model.outputs if name in wanted}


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
        return f"{value:.6f}" if isinstance(value, float) else predicates.dialect.string(str(value))

    premises = predicates.premises(model)
    predictions = [model.predict((position,)) for position in range(len(model.with_default))]
    columns = {name: [literal(getattr(p, name)) for p in predictions] for name in model.outputs}
    return {
        name: _case(list(zip(premises, values, strict=False)), values[-1])
        for name, values in columns.items()
    }


@_outputs.register
def _(
    aggregation: Additive,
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
    numbers = [f"CASE WHEN {p} THEN '{at} ' ELSE '' END" for at, p in enumerate(premises, 1)]
    positive, negative = map(dialect.string, (cutoff.positive, cutoff.negative))
    return {
        "prediction": f"CASE WHEN {is_flagged} THEN {positive} ELSE {negative} END",
        "rule": f"TRIM({dialect.concat(dialect.string(''), *numbers)})",
        "confidence": _case([(is_flagged, probability)], f"1 - {probability}"),
        "probability": probability,
        "score": score,
        "reasons": _reasons(model, predicates, steps) if "reasons" in wanted else "",
    }


def _probability(scale: Scale, score: str) -> str:
    base, odds, pdo = (f"{format_number(x)}{'e0' * ('e' not in format_number(x))}" for x in scale)
    power = f"POWER(2e0, {f'({score} - {base})' if scale.base_score else score} / {pdo})"
    return f"1 / (1 + {f'{odds} * ' * (scale.base_odds != 1)}{power})"


def _reasons(model: RuleModel, predicates: Predicates, steps: Steps) -> str:
    """List the codes of the reasons that apply, worst first, and then spell out the first few."""
    dialect, premises, reasons = predicates.dialect, predicates.premises(model), model.reasons
    if not reasons:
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
