"""Describe a table that is not held whole: its kinds by a sample, its figures by all its rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rulecover.arrays import Floats
from rulecover.assessing.describe import ColumnSummary, Description, summary
from rulecover.errors import UnsafeInSql
from rulecover.learning.settings import Roles
from rulecover.model.rule import round_count
from rulecover.populations.outside import Outside
from rulecover.reading.columns.conforming import ColumnReader, column_reader
from rulecover.reading.opening import open_source
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import Source, chunks_with_progress
from rulecover.table.column import Column

MANY_LABELS = 10_000


def with_exact_figures(
    sampled: Description, outside: Outside, reading: ReadOptions, roles: Roles
) -> Description:
    """A column of very many labels is left out of the count, and has no figures."""
    skipped = {
        s.column.name
        for s in sampled.columns
        if len(s.values) > MANY_LABELS or (s.identifier and s.values)
    }
    totals = {
        s.column.name: replace(s, missing=None, values={}, span=None) for s in sampled.columns
    }
    with open_source(outside.data, reading) as source:
        readers = {
            n: column_reader(source, n, s.column.format)
            for n, s in totals.items()
            if n not in skipped
        }
        counter = roles.count and readers[source.names.require(roles.count)]
        for column, counts in _columns(source, readers, counter or None):
            totals[column.name] = _added(totals[column.name], summary(column, counts, False))
    rows = outside.rows
    notes = [*sampled.notes, *source.notes, "the kinds of the columns were told from a sample"]
    description = replace(
        sampled, columns=list(totals.values()), rows=rows, notes=notes, contradictory_rows=None
    )
    if sampled.weight == rows:  # Each class was a stratum, so the sample has their exact sizes.
        return description
    target = totals[sampled.target]
    weight = sum(target.values.values()) + (target.missing or 0)
    return (
        replace(description, weight=round_count(weight), classes=target.values)
        if target.values
        else description
    )


def _columns(
    source: Source, readers: dict[str, ColumnReader], counter: ColumnReader | None
) -> Iterator[tuple[Column, Floats | None]]:
    if source.origin:
        from rulecover.datasets.profiler import ColumnProfiler

        try:
            survey = ColumnProfiler(source, readers)
            yield from list(survey.columns(survey.value(counter.name) if counter else "1"))
            return
        except UnsafeInSql as doubt:
            source.notes.append(str(doubt))
    source.needed = set(readers)
    for chunk in chunks_with_progress(source, "Counting"):
        counts = chunk.counts
        if counter:
            counts = counter.read(chunk).cells * (1 if counts is None else counts)
        yield from ((reader.read(chunk), counts) for reader in readers.values())


def _added(so_far: ColumnSummary, more: ColumnSummary) -> ColumnSummary:
    values = Counter(so_far.values)
    values.update(more.values)
    ends = [*(so_far.span or ()), *(more.span or ())]
    missing = round_count((so_far.missing or 0) + (more.missing or 0))
    return replace(
        so_far, missing=missing, values=dict(values), span=(min(ends), max(ends)) if ends else None
    )
