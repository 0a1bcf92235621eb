"""A model as one SQL query that gives what `predict` gives, or else makes the engine raise."""

from rulecover.model.model import RuleModel
from rulecover.sql.dialects import dialect_named
from rulecover.sql.outputs import needs_steps, output_columns
from rulecover.sql.predicates import Predicates
from rulecover.sql.steps import Steps

DETAILS = ("rule", "confidence", "reasons")


def to_sql(
    model: RuleModel,
    table: str = "data",
    dialect: str = "sqlite",
    details: bool = False,
    typed: bool = False,
) -> str:
    engine = dialect_named(dialect)
    wanted = [name for name in model.outputs if details or name not in DETAILS]
    source, steps = engine.table(table), Steps(engine, required=needs_steps(model, wanted))
    predicates = Predicates.for_any_table(model, engine, source, typed=typed)
    outputs = output_columns(model, predicates, wanted, steps)
    return steps.query(
        source, {engine.identifier(n) if n == "rule" else n: x for n, x in outputs.items()}
    )
