"""A model as one SQL query that gives what `predict` gives, or else makes the engine raise."""

from collections.abc import Callable
from functools import cache

from rulecover.rules.model import Outcome, RuleModel
from rulecover.sql.dialects import dialect_named
from rulecover.sql.predicates import Predicates


def to_sql(
    model: RuleModel, table: str = "data", dialect: str = "sqlite", details: bool = False
) -> str:
    engine = dialect_named(dialect)
    source = engine.table(table)
    predicates, string = Predicates(model, engine, source), cache(engine.string)
    premises = ["\n     AND ".join(map(predicates.of, rule.conditions)) for rule in model.rules]
    outcomes = [model.outcome((position,)) for position in range(len(model.with_default))]

    def column(name: str, value: Callable[[Outcome], str], guards: list[tuple[str, str]]) -> str:
        *values, default = map(value, outcomes)
        if not premises:
            return f"  {default} AS {name}"
        lines = ["  CASE", *["    -- Stop at a cell that this query might misread."] * bool(guards)]
        lines += [f"    WHEN {doubt}\n    THEN {fail}" for doubt, fail in guards]
        lines += ["    -- The rules."] * bool(guards)
        lines += [f"    WHEN {p}\n    THEN {v}" for p, v in zip(premises, values, strict=True)]
        return "\n".join([*lines, f"    ELSE {default}", f"  END AS {name}"])

    columns = [column("prediction", lambda outcome: string(outcome.label), predicates.guards())]
    if details:
        columns.append(column(engine.identifier("rule"), lambda o: string(str(o.rule)), []))
        columns.append(column("confidence", lambda outcome: _share(outcome.confidence), []))
    return "SELECT *,\n" + ",\n".join(columns) + f"\nFROM {'.'.join(source)}\n"


def _share(value: float | None) -> str:
    return "NULL" if value is None else f"{value:.6f}"
