"""Why one row got its class."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from rulecover.applying.application import Application
from rulecover.errors import InputError, plural
from rulecover.model.conditions import Condition
from rulecover.model.model import Fired, Outcome, RuleModel
from rulecover.reading.source import Chunk, Source
from rulecover.table.table import Table


@dataclass(frozen=True)
class Explanation:
    model: RuleModel
    row: int
    place: str
    values: dict[str, str | None]
    """The row's cells in the tested columns, as written, and their tested calendar parts."""
    actual: str | None
    fired: Fired
    stopped_by: list[Condition | None]
    """For each rule, the first condition that fails; None if the rule matches."""
    notes: list[str]

    @property
    def outcome(self) -> Outcome:
        return self.model.outcome(self.fired)

    @property
    def prediction(self) -> str:
        return self.outcome.label

    @property
    def rule(self) -> int | str:
        return self.outcome.rule

    @property
    def confidence(self) -> float | None:
        return self.outcome.confidence

    @property
    def probability(self) -> float | None:
        return self.outcome.probability


def explain_row(application: Application, row: int) -> Explanation:
    model, source = application.model, application.source
    chunk, at = _find(source, row)
    batch = application.apply(chunk)
    table = batch.table.take(slice(at, at + 1))
    holds = cache(lambda condition: bool(condition.holds(table)[0]))
    asked = model.answer_column
    cells = cells_at(source, chunk, [at], [*model.tested, asked])[0]
    values = {name: None if table[name].is_missing()[0] else cells[name] for name in model.tested}
    return Explanation(
        model,
        row,
        f"{source.line_word} {chunk.lines[at]} of {source.name}",
        values | _calendar_parts(model, table),
        cells.get(asked),
        batch.decisions.cases[batch.decisions.case_of_row[at]],
        [next((c for c in rule.conditions if not holds(c)), None) for rule in model.rules],
        [*filter(None, [model.caveat()]), *source.notes],
    )


def _calendar_parts(model: RuleModel, row: Table) -> dict[str, str | None]:
    parts = [row.feature(c.feature).as_nominal() for c in model.conditions if c.feature.part]
    return {
        part.name: None if part.is_missing()[0] else part.labels[part.cells[0]] for part in parts
    }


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
    raise InputError(f"{source.name}: no row {row}; it has {plural(passed, 'row')}")
