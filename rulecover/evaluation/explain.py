"""Find out why one row got its prediction."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from rulecover.datasets.model_reader import ModelReader, cells_as_written
from rulecover.errors import InputError, option, plural
from rulecover.model.conditions import Condition
from rulecover.model.firing import Fired
from rulecover.model.model import RuleModel
from rulecover.reading.source import Chunk, Source
from rulecover.table.table import Table


@dataclass(frozen=True)
class Explanation:
    model: RuleModel
    row: int
    place: str
    """Where the row is, in words."""
    values: dict[str, str | None]
    """The row's cells in the tested columns, as written, and their tested calendar parts."""
    actual: str | None
    fired: Fired
    stopped_by: list[Condition | None]
    """For each rule, the first condition that fails, or None if the rule matches."""
    outputs: dict[str, Any]
    """The columns that `predict` adds to the row."""
    slopes: dict[str, float]
    """The row's value of each slope's column, after it is clipped or filled."""
    notes: list[str]

    @property
    def prediction(self) -> Any:
        return self.outputs["prediction"]

    @property
    def rule(self) -> Any:
        return self.outputs["rule"]

    @property
    def confidence(self) -> float | None:
        return self.outputs.get("confidence")

    @property
    def probability(self) -> float | None:
        return self.outputs.get("probability")


def explain_row(reader: ModelReader, row: int) -> Explanation:
    """Explain a row, counted from 1."""
    model, source = reader.model, reader.source
    chunk, at = _find(source, row)
    firing = model.fire(table := reader.read(chunk).table.take(slice(at, at + 1)))
    holds = cache(lambda condition: bool(condition.holds(table)[0]))
    cells = cells_as_written(source, chunk, [at], [*model.tested, model.target.column])[0]
    values = {name: None if table[name].is_missing()[0] else cells[name] for name in model.tested}
    return Explanation(
        model,
        row,
        f"{source.line_word} {chunk.lines[at]} of {source.name}",
        values | _calendar_parts(model, table),
        cells.get(model.target.column),
        firing.fired(firing.pattern_of_row[0]),
        [next((c for c in rule.conditions if not holds(c)), None) for rule in model.rules],
        {name: output.at(0) for name, output in model.predict(firing, table).items()},
        {name: slope.values(table).item() for name, slope in model.slopes.items()},
        [*model.notes, *source.notes],
    )


def _calendar_parts(model: RuleModel, row: Table) -> dict[str, str | None]:
    parts = [row.feature(c.feature).as_nominal() for c in model.conditions if c.feature.part]
    return {
        part.name: None if part.is_missing()[0] else part.labels[part.cells[0]] for part in parts
    }


def _find(source: Source, row: int) -> tuple[Chunk, int]:
    """Return the chunk that holds a row, and the row's position in it."""
    if row < 1:
        raise InputError(f"{option('row')} counts from 1")
    passed = 0
    for chunk in source.chunks:
        if row <= passed + len(chunk.lines):
            return chunk, row - passed - 1
        passed += len(chunk.lines)
    raise InputError(f"{source.name}: no row {row}; it has {plural(passed, 'row')}")
