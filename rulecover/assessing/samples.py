"""Score a list on a table and keep a few rows of each rule, for a report."""

from typing import NamedTuple

import numpy as np

from rulecover.applying.application import Application, Batch
from rulecover.applying.explain import cells_at
from rulecover.arrays import Mask
from rulecover.assessing.counting import some_rows, tally_of
from rulecover.assessing.importance import Importance
from rulecover.assessing.tally import Tally, first_rows_per_rule

EACH, MOST_SAMPLE_COLUMNS = 2, 12


class Sample(NamedTuple):
    line: int
    cells: dict[str, str | None]
    """The last is the row's true class, or the column that tells it."""
    predicted: str
    is_wrong: bool


class Survey(NamedTuple):
    tally: Tally
    samples: list[list[Sample]]
    """For each rule, a few rows that are predicted right and a few that are not."""
    losses: dict[str, float]


def survey(application: Application) -> Survey:
    whole = tally_of(application) if application.source.origin else None
    tally = Tally(some_rows(whole) if whole else application)
    importance = Importance(tally.census)
    samples: list[tuple[list[Sample], ...]] = [([], []) for _ in application.model.with_default]
    for batch in tally.application:
        classes, counts, _ = tally.add(batch)
        importance.add(batch.table, classes, counts)
        wrong = application.model.predicted(batch.decisions) != classes
        for is_wrong in (False, True):
            among = (wrong == is_wrong) & (True if counts is None else counts > 0)
            _collect(
                [pair[is_wrong] for pair in samples], tally.application, batch, among, is_wrong
            )
    (whole or tally).require_rows()
    return Survey(whole or tally, [right + wrong for right, wrong in samples], importance.losses())


def _collect(
    samples: list[list[Sample]], application: Application, batch: Batch, among: Mask, is_wrong: bool
) -> None:
    """A sample holds only the target and the columns that its rule tests: a report gets shared."""
    model, (cases, case_of_row) = application.model, batch.decisions
    wanting = np.array([any(len(samples[at]) < EACH for at in case) for case in cases])
    found = first_rows_per_rule(batch.decisions, np.flatnonzero(wanting[case_of_row] & among))
    names = [*model.tested, model.answer_column]
    records = cells_at(application.source, batch.chunk, [row for _, row in found], names)
    for (position, row), record in zip(found, records, strict=True):
        if len(samples[position]) < EACH:
            own = [c.feature.column for c in model.with_default[position].conditions]
            shown = [*(own or list(model.tested))[:MOST_SAMPLE_COLUMNS], model.answer_column]
            cells, label = (
                {name: record[name] for name in shown},
                model.label(cases[case_of_row[row]]),
            )
            samples[position].append(Sample(int(batch.chunk.lines[row]), cells, label, is_wrong))
