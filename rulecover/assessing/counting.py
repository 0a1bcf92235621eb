"""Put a source's rows through one or two tallies: inside its engine if it has one, else here."""

from collections.abc import Iterator, Sequence

from rulecover.applying.application import Application
from rulecover.assessing.part import Part
from rulecover.assessing.tally import Tally
from rulecover.errors import UnsafeInSql
from rulecover.reading.columns.conforming import LabelReader
from rulecover.reading.source import chunks_with_progress

SOME_ROWS = 25_000


def counted_parts(
    sides: Sequence[Application], tallies: Sequence[Tally], by: LabelReader | None = None
) -> Iterator[Part]:
    """A side need not have a tally."""
    source = sides[0].source
    if source.origin:
        from rulecover.assessing.in_engine import counted_in_engine

        try:
            yield counted_in_engine(sides, tallies, by)
            return
        except UnsafeInSql as doubt:
            source.notes.append(str(doubt))
    readers = [reader for side in sides for reader in side.readers.values()]
    readers += [r for t in tallies for r in (t.answers.target, *t.answers.amounts.values())]
    source.needed = {source.names.require(reader.name) for reader in filter(None, [*readers, by])}
    for chunk in chunks_with_progress(source, "Counting"):
        batches = [side.apply(chunk) for side in sides]
        truths = [tally.add(batches[sides.index(tally.application)]) for tally in tallies]
        yield Part(
            [batch.decisions for batch in batches],
            truths,
            by.read(chunk) if by else None,
            batches[0].table,
        )


def tally_of(application: Application, *, alone: bool = False) -> Tally:
    tally = Tally(application, alone=alone)
    for _ in counted_parts([application], [tally]):
        pass
    tally.require_rows()
    return tally


def some_rows(counted: Tally) -> Application:
    """A fair part of a database's table, for what counts alone cannot tell."""
    from rulecover.datasets.relation import Relation

    source = counted.application.source
    assert isinstance(source.origin, Relation)
    part = source.origin.share(SOME_ROWS / counted.application.rows)
    return Application(counted.model, part.open(source.options))
