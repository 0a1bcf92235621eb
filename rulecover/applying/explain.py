"""Why one row got its class."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from rulecover.applying.application import Application
from rulecover.errors import InputError, counted
from rulecover.reading.source import Chunk, Source
from rulecover.rules.conditions import Condition
from rulecover.rules.rulelist import RuleList


@dataclass(frozen=True)
class Explanation:
    model: RuleList
    row: int
    place: str
    values: dict[str, str | None]
    """The row's cells in the tested columns, as written; None for a gap."""
    actual: str | None
    fired: int
    stopped_by: list[Condition]
    """The first condition that fails in each earlier rule."""
    disagreeing: list[int]
    """Later rules that match too, and name another class."""


def explain_row(application: Application, row: int) -> Explanation:
    model, source = application.model, application.source
    chunk, at = _find(source, row)
    batch = application.apply(chunk)
    table, fired = batch.table.take(slice(at, at + 1)), int(batch.fired[at])

    @cache
    def holds(condition: Condition) -> bool:
        return bool(condition.holds(table[condition.attribute])[0])

    label = model.with_default[fired].label
    values = cells_at(source, chunk, [at], [*model.tested, model.target])[0]
    return Explanation(
        model,
        row,
        f"{source.line_word} {chunk.lines[at]} of {source.name}",
        {name: None if table[name].gaps()[0] else values[name] for name in model.tested},
        values.get(model.target),
        fired,
        [next(c for c in rule.conditions if not holds(c)) for rule in model.rules[:fired]],
        [
            position
            for position, rule in enumerate(model.rules)
            if position > fired and rule.label != label and all(map(holds, rule.conditions))
        ],
    )


def cells_at(
    source: Source, chunk: Chunk, rows: list[int], names: Iterable[str]
) -> list[dict[str, str | None]]:
    """Some rows' cells as written, in those of the columns that the source has."""
    records: list[dict[str, str | None]] = [{} for _ in rows]
    for name in names if rows else ():
        if (found := source.names.find(name)) is not None:
            cells = chunk.cells[source.position[found]].distinct()
            for record, code in zip(records, cells.codes[rows].tolist(), strict=True):
                record[name] = cells.texts[code]
    return records


def _find(source: Source, row: int) -> tuple[Chunk, int]:
    if row < 1:
        raise InputError("--row counts from 1")
    passed = 0
    for chunk in source.chunks:
        if row <= passed + len(chunk.lines):
            return chunk, row - passed - 1
        passed += len(chunk.lines)
    raise InputError(f"{source.name}: no row {row}; it has {counted(passed, 'row')}")
