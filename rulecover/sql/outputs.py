"""Write the columns that `predict` adds to a row as SQL expressions."""

from functools import cache, singledispatch

from rulecover.model.aggregations import POINTS_TO_DOUBLE_ODDS, Additive, Aggregation, FirstMatch
from rulecover.model.model import RuleModel
from rulecover.sql.dialects import Dialect
from rulecover.sql.predicates import Predicates

Case = tuple[list[tuple[str, str]], str]
"""The tests of a CASE, each with its value, and the value if none holds."""


def output_columns(model: RuleModel, predicates: Predicates) -> dict[str, str]:
    """Return each output's expression by name. That of the prediction holds the guards."""
    cases = _cases(model.aggregation, model, predicates.premises(model), predicates.dialect)
    return {
        name: _case(*case, predicates.guards() if name == "prediction" else [])
        for name, case in cases.items()
    }


@singledispatch
def _cases(
    aggregation: Aggregation, model: RuleModel, premises: list[str], dialect: Dialect
) -> dict[str, Case]:
    raise NotImplementedError


@_cases.register
def _(
    aggregation: FirstMatch, model: RuleModel, premises: list[str], dialect: Dialect
) -> dict[str, Case]:
    @cache
    def literal(value: str | int | float | None) -> str:
        if value is None:
            return "NULL"
        return f"{value:.6f}" if isinstance(value, float) else dialect.string(str(value))

    predictions = [model.predict((position,)) for position in range(len(model.with_default))]
    columns = {name: [literal(getattr(p, name)) for p in predictions] for name in model.outputs}
    return {
        name: (list(zip(premises, values, strict=False)), values[-1])
        for name, values in columns.items()
    }


@_cases.register
def _(
    aggregation: Additive, model: RuleModel, premises: list[str], dialect: Dialect
) -> dict[str, Case]:
    # The sum is repeated in each output, because any name for it might be one of the table's own.
    terms = [
        f"CASE WHEN {premise} THEN {rule.points} ELSE 0 END"
        for premise, rule in zip(premises, model.rules, strict=True)
    ]
    score = "(" + "\n     + ".join([str(model.default.points), *terms]) + ")"
    probability = f"1 / (1 + POWER(2e0, {score} / -{POINTS_TO_DOUBLE_ODDS}.0e0))"
    cutoff = aggregation.cutoff(model.with_default, model.target)
    is_flagged = f"{score} >= {cutoff.score}"
    numbers = [f"CASE WHEN {p} THEN '{at} ' ELSE '' END" for at, p in enumerate(premises, 1)]
    return {
        "prediction": ([(is_flagged, dialect.string(cutoff.above))], dialect.string(cutoff.below)),
        "rule": ([], f"TRIM({dialect.concat(dialect.string(''), *numbers)})"),
        "confidence": ([(is_flagged, probability)], f"1 - {probability}"),
        "probability": ([], probability),
        "score": ([], score),
    }


def _case(branches: list[tuple[str, str]], otherwise: str, guards: list[tuple[str, str]]) -> str:
    def lines(pairs: list[tuple[str, str]]) -> list[str]:
        return [f"    WHEN {test}\n    THEN {value}" for test, value in pairs]

    if not branches:
        return otherwise
    first = [
        "    -- Stop at a cell that this query might misread.",
        *lines(guards),
        "    -- The rules.",
    ]
    return "\n".join(
        ["CASE", *(first if guards else []), *lines(branches), f"    ELSE {otherwise}", "  END"]
    )
