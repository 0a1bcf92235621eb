"""Find out why one row got its prediction."""

from dataclasses import dataclass
from functools import cache

from rulecover.datasets.model_reader import ModelReader, cells_as_written
from rulecover.errors import InputError, option, plural
from rulecover.model.aggregations import Fired
from rulecover.model.conditions import Condition
from rulecover.model.model import Prediction, RuleModel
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
    notes: list[str]

    @property
    def outputs(self) -> Prediction:
        features = {condition.feature for condition in self.model.conditions}
        return self.model.predict(self.fired, [f for f in features if self.values[f.name] is None])

    @property
    def prediction(self) -> str:
        return self.outputs.prediction

    @property
    def rule(self) -> int | str:
        return self.outputs.rule

    @property
    def confidence(self) -> float | None:
        return self.outputs.confidence

    @property
    def probability(self) -> float | None:
        return self.outputs.probability


def explain_row(reader: ModelReader, row: int) -> Explanation:
    """Explain a row, counted from 1."""
    model, source = reader.model, reader.source
    chunk, at = _find(source, row)
    batch = reader.read(chunk)
    table = batch.table.take(slice(at, at + 1))
    holds = cache(lambda condition: bool(condition.holds(table)[0]))
    cells = cells_as_written(source, chunk, [at], [*model.tested, model.target.column])[0]
    values = {name: None if table[name].is_missing()[0] else cells[name] for name in model.tested}
    return Explanation(
        model,
        row,
        f"{source.line_word} {chunk.lines[at]} of {source.name}",
        values | _calendar_parts(model, table),
        cells.get(model.target.column),
        batch.firing.patterns[batch.firing.pattern_of_row[at]],
        [next((c for c in rule.conditions if not holds(c)), None) for rule in model.rules],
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
