"""A model as one SQL query that gives what `predict` gives, or else makes the engine raise."""

from rulecover.model.model import RuleModel
from rulecover.sql.dialects import dialect_named
from rulecover.sql.outputs import output_columns
from rulecover.sql.predicates import Predicates


def to_sql(
    model: RuleModel, table: str = "data", dialect: str = "sqlite", details: bool = False
) -> str:
    engine = dialect_named(dialect)
    source = engine.table(table)
    outcomes = output_columns(model, Predicates.for_any_table(model, engine, source))
    columns = [
        f"  {value} AS {engine.identifier(name) if name == 'rule' else name}"
        for name, value in outcomes.items()
        if details or name not in ("rule", "confidence")
    ]
    return "SELECT *,\n" + ",\n".join(columns) + f"\nFROM {'.'.join(source)}\n"
