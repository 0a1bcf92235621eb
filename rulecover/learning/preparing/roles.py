"""Give a table's columns their roles: target, weight, count, features, left out."""

import shlex
from dataclasses import replace

import numpy as np

from rulecover.arrays import Floats
from rulecover.errors import InputError, listed, plural, quoted
from rulecover.learning.examples import Examples
from rulecover.learning.preparing.fitting import read_question
from rulecover.learning.preparing.suitability import holds_classes, is_identifier
from rulecover.learning.settings import Roles
from rulecover.model.conditions import Comparison, Condition, Inequality
from rulecover.model.question import answers
from rulecover.table import limits
from rulecover.table.column import Column
from rulecover.table.features import Feature
from rulecover.table.formats.quantities import QuantityFormat
from rulecover.table.table import Table


def choose_target(table: Table, roles: Roles) -> tuple[str, Condition | None]:
    """The column that gives the classes; and the condition on it, if they are yes and no."""
    if roles.target is not None:
        if not table.names.find(roles.target) and (question := read_question(roles.target, table)):
            return question.feature.column, question
        return table.names.require(roles.target), None
    taken = set(table.names.require_all(roles.ignore))
    taken |= {table.names.require(name) for name in (roles.weight, roles.count) if name is not None}
    if not (free := [name for name in table.by_name if name not in taken]):
        raise InputError(f"{table.name}: no column is left to be the target")
    return table.declared_target if table.declared_target in free else free[-1], None


def prepare(table: Table, roles: Roles, notes: list[str]) -> Examples:
    target, question = choose_target(table, roles)
    ignored, used = (set(table.names.require_all(names)) for names in (roles.ignore, roles.use))
    if clash := sorted(ignored & {target, *used}):
        raise InputError(f"--ignore names {quoted(clash[0])}, which is the target or in --use")
    amounts = {}
    for role, name in (("weight", roles.weight), ("count", roles.count)):
        if name is not None:
            column = table[table.names.require(name)]
            if column.name == target:
                raise InputError(f"{quoted(target)} cannot be both the target and the {role}")
            ignored.add(column.name)
            amounts[role] = row_amounts(column, role, table.name)
    if "count" in amounts:
        table = replace(
            table, counts=amounts["count"] * (1 if table.counts is None else table.counts)
        )

    offered = [c for c in table.columns if c.name != target and c.name not in ignored]
    identifiers = [c.name for c in offered if c.name not in used and is_identifier(c, table.size)]
    if identifiers:
        notes.append(f"left out {listed(identifiers)} as identifiers or free text; --use keeps one")
    left_out = set(identifiers)
    features = tuple(column.name for column in offered if column.name not in left_out)
    classes = answers(question, table) if question else _classes_of(table[target], table)
    examples = _labelled(Examples(table, features, classes, amounts.get("weight")), notes)
    if question is None:
        examples = replace(examples, target=_without_idle_classes(examples.target))
    if len(examples.classes) > limits.CLASSES:
        raise InputError(
            f"{table.name}: the target {quoted(target)} has {len(examples.classes):,} classes, and "
            f"the limit is {limits.CLASSES:,}; group them, or choose another --target"
        )
    return examples


def row_amounts(column: Column, role: str, file: str) -> Floats:
    usable = (column.cells >= 0) & (column.cells < 1e100)
    if column.kind != "numeric" or not usable.all():
        where = f" (see row {np.argmin(usable) + 1})" if column.kind == "numeric" else ""
        raise InputError(
            f"{file}: the {role} column {quoted(column.name)} needs a number, 0 or more, "
            f"in every row{where}"
        )
    return column.cells.astype(float)


def _labelled(examples: Examples, notes: list[str]) -> Examples:
    table, name = examples.table, quoted(examples.target.name)
    usable = ~examples.target.is_missing()
    if (unlabelled := table.size - int(usable.sum())) and table.stands_for is None:
        notes.append(f"skipped {plural(unlabelled, 'row')} with no {name}")
    if table.counts is not None:
        usable &= table.counts > 0
    if not (usable if examples.importance is None else examples.importance[usable]).any():
        raise InputError(f"{table.name}: no row has both a {name} and a weight or count above 0")
    return examples if usable.all() else examples.take(np.flatnonzero(usable))


def _without_idle_classes(target: Column) -> Column:
    used = np.flatnonzero(target.label_counts()).tolist()
    return target.with_labels(tuple(target.labels[code] for code in used))


def _classes_of(target: Column, table: Table) -> Column:
    # In a small table, many classes may each have a single row.
    names_rows = target.kind == "nominal" and table.size > 50 and is_identifier(target, table.size)
    is_empty = target.is_missing().all()
    if holds_classes(target) and not names_rows and not is_empty:
        return target.as_nominal()
    able = [
        column.name
        for column in table.columns[:500]
        if holds_classes(column)
        and not is_identifier(column, table.size)
        and not column.is_missing().all()
    ]
    advice = f"choose --target from {listed(able, 12)}" if able else "no other column holds classes"
    problem = "is empty in every row" if is_empty else "has a different value in most rows"
    if isinstance(target.format, QuantityFormat) and not is_empty:
        problem = "is a continuous quantity"
        advice = (
            f"split it at its median with --target {_in_shell_quotes(_median_split(target))}; "
            f"{'or ' * bool(able)}{advice}; or give it to --nominal if its values are classes"
        )
    raise InputError(f"{table.name}: the target {quoted(target.name)} {problem}; {advice}")


def _median_split(column: Column) -> Condition:
    """At a value that the column holds, and with rows on both sides if it has two values."""
    assert isinstance(column.format, QuantityFormat)
    known = column.cells[np.isfinite(column.cells)]
    median = float(np.quantile(known, 0.5, method="lower")) if len(known) else 0.0
    side: Inequality = ">" if (column.cells > median).any() else ">="
    return Comparison(Feature(column.name), side, column.format.value(median))


def _in_shell_quotes(condition: Condition) -> str:
    text = str(condition)
    return shlex.quote(text) if set(text) & set('"$`\\!') else f'"{text}"'
