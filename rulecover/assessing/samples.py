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
    for batch in tally.application:
        tally.add(batch)
        wanting = np.array([len(found) < EXAMPLES_PER_RULE for found in samples])
        rows = first_rows_per_rule(batch.fired, np.flatnonzero(wanting[batch.fired]))
        records = cells_at(source, batch.chunk, rows, [*model.tested, model.target])
        for row, record in zip(rows, records, strict=True):
            position = batch.fired[row]
            names = [c.attribute for c in model.with_default[position].conditions] or [
                *model.tested
            ]
            shown = {name: record[name] for name in [*names[:MOST_SAMPLE_COLUMNS], model.target]}
            if len(samples[position]) < EXAMPLES_PER_RULE:
                samples[position].append(Sample(int(batch.chunk.lines[row]), shown))
    tally.require_rows()
    return Survey(tally, samples)
