"""Score a database's table into a new one, without a row leaving the engine."""

from rulecover.applying.application import Application
from rulecover.datasets.profiler import ColumnProfiler
from rulecover.datasets.relation import Relation
from rulecover.errors import InputError, UnsafeInSql
from rulecover.sql.outcomes import outcome_columns


def predict_into(application: Application, name: str) -> list[str]:
    """Its notes."""
    model, source = application.model, application.source
    relation = source.origin
    assert isinstance(relation, Relation)
    try:
        survey = ColumnProfiler(source, application.readers, model.conditions)
    except UnsafeInSql as doubt:
        raise InputError(
            f"--into: {doubt.problem}; give it a type in --query, or leave out --into"
        ) from None
    outcomes, dialect = outcome_columns(model, survey.predicates()), relation.dialect
    added = ", ".join(
        f"{outcomes[stem]} AS {dialect.identifier(own)}"
        for stem, own in zip(model.outputs, application.added_names(), strict=True)
        if stem in outcomes
    )
    table = ".".join(dialect.table(name))
    relation.engine.execute(
        f"CREATE TABLE {table} AS SELECT given.*, {added} FROM {relation.sql}", "Scoring"
    )
    list(survey.columns())  # Reading them notes the new labels.
    unseen = [f"not seen in training: {phrase}" for phrase in application.new_values()[:5]]
    return [*application.notes(), *unseen, f"created the table {name}"]
