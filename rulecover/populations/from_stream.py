"""Draw a sample as a file streams by."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from rulecover.applying.application import Application
from rulecover.arrays import Array, Floats, Ints
from rulecover.populations.drawing import MOST_STRATA, Drawer, Drawn, Key, Strata
from rulecover.reading.locating import Data
from rulecover.reading.opening import open_source
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import BufferedRows, Chunk, Source, chunks_with_progress
from rulecover.table.formats.text import MISSING_WORDS

BUCKETS = 1 << 24


class StreamDrawer(Drawer):
    def __init__(self, data: Data, options: ReadOptions) -> None:
        self._data, self._options = data, options

    def sizes(self, strata: Strata) -> dict[Key, int]:
        sizes: Counter[Key] = Counter()
        with open_source(self._data, self._options) as source:
            tested = (name for model in strata.models for name in model.tested)
            source.needed = set(map(source.names.require, filter(None, [strata.column, *tested])))
            for _, keys, key_of_row in _stratified(source, strata, "Counting classes"):
                for key, rows in zip(keys, np.bincount(key_of_row).tolist(), strict=False):
                    sizes[key] += rows
                if len(sizes) > MOST_STRATA:
                    break
        return dict(+sizes)

    def draw(self, strata: Strata, rates: Mapping[Key, float], *, by_copies: bool) -> Drawn:
        place_of, by_place = {key: at for at, key in enumerate(rates)}, np.array([*rates.values()])
        boosts = self._rough_copies() if by_copies else None
        copies: Counter[int] = Counter()
        chunks, parts = [], []
        with open_source(self._data, self._options) as source:
            source.needed = set(source.position)
            for chunk, keys, key_of_row in _stratified(source, strata, "Sampling"):
                hashes = _hashes(chunk)
                places = np.array([place_of.get(key, 0) for key in keys]).take(key_of_row)
                chances = by_place.take(places)
                if boosts is not None:
                    chances = np.minimum(chances * boosts[hashes % BUCKETS], 1)
                rows = np.flatnonzero(hashes >> 11 < chances * 2.0**53)
                distinct, first, counts = np.unique(
                    hashes[rows], return_index=True, return_counts=True
                )
                rows = rows[first][[found not in copies for found in distinct.tolist()]]
                copies.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
                if len(rows):
                    chunks.append(chunk.take(rows))
                    parts.append((hashes[rows], places[rows], chances[rows]))
        empty = np.zeros(0, np.uint64), np.zeros(0, np.intp), np.zeros(0)
        hashes, places, chances = map(np.concatenate, zip(empty, *parts, strict=True))
        counts = np.array([copies[found] for found in hashes.tolist()], float)
        return Drawn(BufferedRows(source, chunks), places, counts, chances, hashes.argsort())

    def _rough_copies(self) -> Floats:
        """In fixed memory: by a row's bucket, the rows in it beyond what others would explain."""
        buckets = np.zeros(BUCKETS)
        with open_source(self._data, self._options) as source:
            source.needed = set(source.position)
            for chunk in chunks_with_progress(source, "Counting copies"):
                np.add.at(buckets, (_hashes(chunk) % BUCKETS).astype(np.intp), 1)
        return np.maximum(buckets - 2 * np.median(buckets), 1)


def _stratified(
    source: Source, strata: Strata, activity: str
) -> Iterator[tuple[Chunk, list[Key], Ints]]:
    """Each chunk, with its strata and the place among them of each row's."""
    sides = [Application(model, source) for model in strata.models]
    for chunk in chunks_with_progress(source, activity):
        keys: list[Key] = [()]
        key_of_row = np.zeros(len(chunk.lines), np.intp)
        if strata.column:
            cells = chunk.cells[source.position[strata.column]].distinct()
            keys, key_of_row = [(text or "",) for text in cells.texts], cells.codes.astype(np.intp)
        for side in sides:
            classes = side.model.classes
            predicted = side.model.predicted(side.apply(chunk).decisions)
            found, key_of_row = np.unique(
                key_of_row * len(classes) + predicted, return_inverse=True
            )
            keys = [
                (*keys[at // len(classes)], classes[at % len(classes)]) for at in found.tolist()
            ]
        yield chunk, keys, key_of_row


def _hashes(chunk: Chunk) -> Ints:
    """Not of how a chunk happens to hold its cells: as numbers, or as text."""
    hashes = np.zeros(len(chunk.lines), np.uint64)
    for place, cells in enumerate(chunk.cells):
        if (numbers := cells.numbers()) is not None:
            hashes += _mixed(numbers, place)
        else:
            distinct = cells.distinct()
            hashes += _mixed(np.array(list(map(_as_number, distinct.texts))), place).take(
                distinct.codes
            )
    return hashes if chunk.counts is None else hashes + _mixed(chunk.counts, len(chunk.cells))


def _as_number(text: str | None) -> float:
    if text is None or text.lower() in MISSING_WORDS:
        return math.nan
    with suppress(ValueError):
        return float(text)
    content = text.encode(errors="replace")
    return zlib.crc32(content) + zlib.adler32(content) % 2**20 / 2**20


def _mixed(numbers: Floats, place: int) -> Array:
    bits = np.fmax(numbers, -1e308).view(np.uint64)  # NaN has many bit patterns.
    bits += np.uint64(0x9E3779B97F4A7C15 * (place + 1) % 2**64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(factor)
    return np.asarray(bits)
