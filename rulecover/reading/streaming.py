"""Go through a long table with both cores, and say how far that has come."""

from collections.abc import Iterator
from itertools import islice

from rulecover import progress
from rulecover.reading.source import Chunk, Source


def watched(source: Source, activity: str) -> Iterator[Chunk]:
    rows = 0
    for chunk in source.chunks if source.origin else _read_ahead(source.chunks):
        rows += len(chunk.lines)
        progress.report(f"{activity}: {rows:,} rows", rows, source.least_rows or None)
        yield chunk


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Parse the next chunk while this one is in use."""
    yield from islice(chunks, 2)
    if (chunk := next(chunks, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as reader:
        while chunk is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk
            chunk = coming.result()
