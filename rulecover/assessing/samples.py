"""Score a list on a table and keep a few rows of each rule, for a report."""

from typing import NamedTuple

import numpy as np

from rulecover.applying.application import Application
from rulecover.applying.explain import cells_at
from rulecover.assessing.tally import EXAMPLES_PER_RULE, Tally, first_rows_per_rule

MOST_SAMPLE_COLUMNS = 12


class Sample(NamedTuple):
    line: int
    cells: dict[str, str | None]


class Survey(NamedTuple):
    tally: Tally
    samples: list[list[Sample]]


def survey(application: Application) -> Survey:
    """A sample holds only the target and the columns that its rule tests: a report gets shared."""
    model, source, tally = application.model, application.source, Tally(application)
    samples: list[list[Sample]] = [[] for _ in model.with_default]
    asked = model.answer_column
    for batch in application:
        tally.add(batch)
        cases, case_of_row = batch.decisions
        wanting = np.array([any(len(samples[at]) < EXAMPLES_PER_RULE for at in c) for c in cases])
        found = first_rows_per_rule(batch.decisions, np.flatnonzero(wanting[case_of_row]))
        records = cells_at(source, batch.chunk, [row for _, row in found], [*model.tested, asked])
        for (position, row), record in zip(found, records, strict=True):
            names = [c.feature.column for c in model.with_default[position].conditions]
            shown = [*(names or list(model.tested))[:MOST_SAMPLE_COLUMNS], asked]
            if len(samples[position]) < EXAMPLES_PER_RULE:
                cells = {name: record[name] for name in shown}
                samples[position].append(Sample(int(batch.chunk.lines[row]), cells))
    tally.require_rows()
    return Survey(tally, samples)
