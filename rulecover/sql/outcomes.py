"""What `predict` adds to a row, as SQL expressions."""

from functools import cache

from rulecover.model.model import RuleModel
from rulecover.model.odds import POINTS_TO_DOUBLE, Scorecard
from rulecover.sql.dialects import Dialect
from rulecover.sql.predicates import Predicates

Case = tuple[list[tuple[str, str]], str]
"""Tests, each with its value; and the value if none holds."""


def outcome_columns(model: RuleModel, predicates: Predicates) -> dict[str, str]:
    """By name. The prediction holds the guards."""
    premises, engine = predicates.premises(model), predicates.dialect
    if isinstance(model, Scorecard):
        cases = _of_scorecard(model, premises, engine)
    else:
        cases = _of_list(model, premises, engine)
    return {
        name: _case(*case, predicates.guards() if name == "prediction" else [])
        for name, case in cases.items()
    }


def _of_list(model: RuleModel, premises: list[str], engine: Dialect) -> dict[str, Case]:
    @cache
    def literal(value: str | int | float | None) -> str:
        return (
            "NULL"
            if value is None
            else f"{value:.6f}"
            if isinstance(value, float)
            else engine.string(str(value))
        )

    outcomes = [model.outcome((position,)) for position in range(len(model.with_default))]
    columns = zip(model.outputs, zip(*outcomes, strict=True), strict=False)
    return {
        name: (list(zip(premises, map(literal, values), strict=False)), literal(values[-1]))
        for name, values in columns
    }


def _of_scorecard(card: Scorecard, premises: list[str], engine: Dialect) -> dict[str, Case]:
    """The sum is repeated, as a name for it might be one of the table's own."""
    terms = [
        f"CASE WHEN {p} THEN {r.points} ELSE 0 END"
        for p, r in zip(premises, card.rules, strict=True)
    ]
    score = "(" + "\n     + ".join([str(card.start), *terms]) + ")"
    probability = f"1 / (1 + POWER(2e0, {score} / -{POINTS_TO_DOUBLE}.0e0))"
    is_flagged = f"{score} >= {card.lowest_flagged_score()}"
    numbers = [f"CASE WHEN {p} THEN '{at} ' ELSE '' END" for at, p in enumerate(premises, 1)]
    return {
        "prediction": ([(is_flagged, engine.string(card.positive))], engine.string(card.other)),
        "rule": ([], f"TRIM({engine.concat(engine.string(''), *numbers)})"),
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
        ["CASE", *first * bool(guards), *lines(branches), f"    ELSE {otherwise}", "  END"]
    )
