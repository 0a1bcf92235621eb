"""Give a table's columns their roles: target, count, weight, feature, or left out."""

import re
from dataclasses import dataclass, replace

import numpy as np

from rulecover.arrays import Floats, product_of
from rulecover.datasets.training import TrainingData
from rulecover.datasets.user_conditions import read_target_condition
from rulecover.errors import InputError, listed, option, plural, quoted
from rulecover.model.conditions import Comparison, Condition, Inequality
from rulecover.model.targets import ONE_CLASS, yes_or_no
from rulecover.options import Options, declare
from rulecover.table import limits
from rulecover.table.column import MISSING, Column
from rulecover.table.features import Feature
from rulecover.table.formats.numbers import is_code
from rulecover.table.formats.quantities import QuantityFormat
from rulecover.table.table import Table

FEW_ROWS = 10
MANY_CLASSES = 30
_ID_NAME = re.compile(
    r"(?:^|[\W_])(?i:id|idx|index|key|uid|no|nr|row|rownum|serial|unnamed: 0)(?:$|[\W_])"
    r"|[a-z](?:Id|ID)$|^(?i:(?:user|customer|row|record|patient|passenger|order|item)id|number|#)$"
)


_QUANTITY_NAME = re.compile(
    r"\b(?:age|year|month|week|day|hour|minute|second|time|tenure|duration|size|count|quantity|qty"
    r"|amount|price|cost|income|score|level|grade|rank|point|percent|pct|dose|temp|temperature|degree"
    r"|height|weight|length|width|depth|distance|speed|visit|call|children|kg|cm|km|mg|mile)s?\b"
)


@dataclass(frozen=True)
class Roles(Options):
    """What each column is for."""

    target: str | None = declare(
        str,
        "What to predict, or a condition such as 'score > 70'. [default: the last column]",
        "COLUMN",
        remembered=False,
    )
    ignore: tuple[str, ...] = declare(
        tuple, "Leave these out. Repeat it, or separate names with commas.", "COLUMNS"
    )
    use: tuple[str, ...] = declare(
        tuple, "Keep these even if they look like identifiers.", "COLUMNS"
    )
    regression: bool = declare(bool, "The target is a number, though it has few values.")
    weight: str | None = declare(str, "How much each row matters, on any scale.", "COLUMN")
    count: str | None = declare(str, "How many rows each row stands for.", "COLUMN")

    @property
    def amounts(self) -> dict[str, str]:
        """The names of the "count" and "weight" columns that were given."""
        named = {"weight": self.weight, "count": self.count}
        return {role: name for role, name in named.items() if name is not None}


def choose_target(table: Table, roles: Roles) -> tuple[str, Condition | None]:
    """Return the column that gives the classes, and the condition on it if there is one."""
    if roles.target is not None:
        if not table.names.find(roles.target) and (
            condition := read_target_condition(roles.target, table)
        ):
            return condition.feature.column, condition
        return table.names.require(roles.target), None
    taken = set(table.names.require_all(roles.ignore))
    taken |= {table.names.require(name) for name in roles.amounts.values()}
    if not (free := [name for name in table.by_name if name not in taken]):
        raise InputError(f"{table.name}: no column is left to be the target")
    return table.declared_target if table.declared_target in free else free[-1], None


def training_data(table: Table, roles: Roles, notes: list[str]) -> TrainingData:
    """Return the table's labelled rows, with their features, classes, counts and weights."""
    target, condition = choose_target(table, roles)
    ignored, used = (set(table.names.require_all(names)) for names in (roles.ignore, roles.use))
    if clash := sorted(ignored & {target, *used}):
        raise InputError(
            f"{option('ignore')} names {quoted(clash[0])}, which is the target or in "
            f"{option('use')}"
        )
    amounts = {}
    for role, name in roles.amounts.items():
        column = table[table.names.require(name)]
        if column.name == target:
            raise InputError(f"{quoted(target)} cannot be both the target and the {role}")
        ignored.add(column.name)
        amounts[role] = row_amounts(column, role, table.name)
    offered = [c for c in table.columns if c.name != target and c.name not in ignored]
    identifiers = [c.name for c in offered if c.name not in used and is_identifier(c, table.size)]
    if identifiers:
        notes.append(
            f"left out {listed(identifiers)} as identifiers or free text; {option('use')} keeps one"
        )
    left_out = set(identifiers)
    features = tuple(column.name for column in offered if column.name not in left_out)
    if condition and roles.regression:
        raise InputError(f"the target {condition} is yes or no, so it is not a number to predict")
    numbers = None if condition else _numbers_of(table[target], table, roles)
    if numbers:
        classes = Column(target, ONE_CLASS, np.where(np.isfinite(numbers.cells), 0, MISSING))
    else:
        classes = yes_or_no(condition, table) if condition else _classes_of(table[target], table)
    is_sample, support = (
        table.sampling_weights is not None,
        product_of(table.counts, amounts.get("count")),
    )
    counts = product_of(support, table.sampling_weights)
    weight = amounts.get("weight")
    is_even = weight is None or 0 < weight.min() == weight.max()
    weights = counts if is_even else product_of(counts, weight)
    if is_sample and support is None:
        support = np.ones(table.size)
    data = TrainingData(
        table, features, classes, counts, weights, support, is_sample, None, numbers
    )
    data = _labelled(data, notes)
    if condition is None:
        data = replace(data, target=_without_unused_classes(data.target))
    if len(data.classes) > limits.CLASSES:
        raise InputError(
            f"{table.name}: the target {quoted(target)} has {len(data.classes):,} classes, and "
            f"the limit is {limits.CLASSES:,}; group them, or choose another {option('target')}"
        )
    return data


def row_amounts(column: Column, role: str, file: str) -> Floats:
    usable = (column.cells >= 0) & (column.cells < 1e100)
    if column.kind != "numeric" or not usable.all():
        where = f" (see row {np.argmin(usable) + 1})" if column.kind == "numeric" else ""
        raise InputError(
            f"{file}: the {role} column {quoted(column.name)} needs a number, 0 or more, "
            f"in every row{where}"
        )
    return column.cells.astype(float)


def _labelled(data: TrainingData, notes: list[str]) -> TrainingData:
    """Drop the rows that have no class, or a count of 0."""
    name, usable = quoted(data.target.name), ~data.target.is_missing()
    if (unlabelled := data.size - int(usable.sum())) and not data.is_sample:
        notes.append(f"skipped {plural(unlabelled, 'row')} with no {name}")
    if data.counts is not None:
        usable &= data.counts > 0
    if not (usable if data.weights is None else data.weights[usable]).any():
        raise InputError(
            f"{data.table.name}: no row has both a {name} and a weight or count above 0"
        )
    return data if usable.all() else data.take(np.flatnonzero(usable))


def _without_unused_classes(target: Column) -> Column:
    used = np.flatnonzero(target.label_counts()).tolist()
    return target.with_labels(tuple(target.labels[code] for code in used))


def _numbers_of(target: Column, table: Table, roles: Roles) -> Column | None:
    """Return the target's column if it is to be predicted as a number."""
    if target.kind != "numeric" and roles.regression:
        raise InputError(
            f"{table.name}: the target {quoted(target.name)} does not hold numbers; "
            f"if it should, {option('numeric', target.name)} shows what stands in the way"
        )
    if not (roles.regression or _holds_amounts(target, table.size)):
        return None
    cells = target.cells.astype(float)
    if (np.isfinite(cells) & (np.abs(cells) > limits.TARGET_SIZE)).any():
        raise InputError(
            f"{table.name}: the target {quoted(target.name)} holds a number beyond the limit of "
            f"{limits.TARGET_SIZE:g}; if that marks a missing value, give it to {option('missing')}"
        )
    return replace(target, cells=cells)


def _holds_amounts(column: Column, size: int) -> bool:
    """Tell whether a column's numbers measure something, and are not classes, codes or ids."""
    if column.kind != "numeric" or any(map(is_code, column.written.values())):
        return False
    return not (holds_classes(column) or is_identifier(column, size))


def _classes_of(target: Column, table: Table) -> Column:
    # In a small table, many classes may each have a single row.
    names_rows = target.kind == "nominal" and table.size > 50 and is_identifier(target, table.size)
    is_empty = target.is_missing().all()
    if holds_classes(target) and not names_rows and not is_empty:
        return target.as_nominal()
    able = [
        column.name
        for column in table.columns[:500]
        if (holds_classes(column) or _holds_amounts(column, table.size))
        and not is_identifier(column, table.size)
        and not column.is_missing().all()
    ]
    advice = f"choose {option('target')} from {listed(able, 12)}"
    advice = advice if able else "no other column holds classes or amounts"
    problem = "is empty in every row" if is_empty else "has a different value in most rows"
    if target.kind == "numeric" and not is_empty:
        problem = "looks like an identifier"
        advice += f"; or give {option('regression', True)} if it is an amount"
    elif target.kind != "nominal" and not is_empty:
        problem = f"holds {target.kind}s"
        advice += f"; or split it at its median with {option('target', str(median_split(target)))}"
    raise InputError(f"{table.name}: the target {quoted(target.name)} {problem}; {advice}")


def median_split(column: Column) -> Condition:
    """Return a condition that halves a column, at a value that the column holds."""
    assert isinstance(column.format, QuantityFormat)
    known = column.cells[np.isfinite(column.cells)]
    median = float(np.quantile(known, 0.5, method="lower")) if len(known) else 0.0
    side: Inequality = ">" if (column.cells > median).any() else ">="
    return Comparison(Feature(column.name), side, column.format.value(median))


def is_identifier(column: Column, size: int) -> bool:
    """Tell whether rules on a column would only learn the rows by heart."""
    if size < FEW_ROWS or column.kind in ("date", "time"):
        return False
    if column.kind == "nominal":
        counts = column.label_counts()
        known, distinct = int(counts.sum()), np.count_nonzero(counts)
        if known < FEW_ROWS or distinct <= known / 2:
            return False
        sample = column.labels[:200]
        is_prose = sum(label.count(" ") for label in sample) >= 3 * len(sample)
        return bool(is_prose or distinct >= 0.9 * known)
    cells = column.cells
    if cells[0] in (0, 1) and cells[-1] - cells[0] == size - 1 and (np.diff(cells) == 1).all():
        return bool(_ID_NAME.search(column.name) or not _QUANTITY_NAME.search(_words(column.name)))
    if not (_ID_NAME.search(column.name) or column.unnamed):
        return False
    if not (cells == np.trunc(cells)).all():
        return False
    # Ids too long for a float may have been rounded to the same one.
    return bool(cells.min() > 2.0**53 or len(np.unique_counts(cells).values) == size)


def _words(name: str) -> str:
    """Split a name such as ageYears or age_years into lower-case words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", name).lower()


def holds_classes(column: Column) -> bool:
    """Tell whether a column's values are classes, and not a continuous quantity."""
    if column.kind == "nominal":
        return True
    values, counts = np.unique(column.cells[~column.is_missing()], return_counts=True)
    repeats = counts.sum() / max(1, len(values))
    if any(map(is_code, column.written.values())):
        return bool(repeats >= 2)
    if column.kind != "numeric":  # Time slots and months may be classes, but not days.
        is_short = all(
            len(word) <= len("2024-01") + (column.kind == "time")
            for word in column.written.values()
        )
        return bool(column.written and is_short and len(values) <= MANY_CLASSES and repeats >= 2)
    if not (values == np.trunc(values)).all():
        return bool(len(values) <= 10 and repeats >= 3)
    if len(values) <= 2 or (len(values) <= MANY_CLASSES and repeats >= 2):
        return True
    # Classes that were numbered from 0 or 1, without a break.
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(numbered and (len(values) <= 10 or counts.min() >= 3))
