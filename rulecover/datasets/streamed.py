"""Implement a dataset for a file, which is read again for each pass unless it fits in memory."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from rulecover.arrays import Floats, Ints, distinct, product_of
from rulecover.datasets.dataset import ColumnProfile, Dataset, Profile, SampleDesign
from rulecover.datasets.in_memory import InMemoryDataset
from rulecover.datasets.model_reader import ModelReader
from rulecover.datasets.roles import Roles, choose_target, is_identifier, row_amounts
from rulecover.datasets.sampling import (
    Draw,
    Key,
    Sizes,
    Strata,
    allocate,
    cell_hashes,
    chances_of,
    class_strata,
    is_drawn,
    stratified_sample,
)
from rulecover.errors import TableTooLarge
from rulecover.model.model import RuleModel
from rulecover.reading.columns.conforming import ColumnReader, QuantityReader, column_reader
from rulecover.reading.loading import load_table, refuse_too_large
from rulecover.reading.locating import Data
from rulecover.reading.opening import open_source
from rulecover.reading.source import BufferedRows, Chunk, Source, chunks_with_progress
from rulecover.table import limits
from rulecover.table.column import Column
from rulecover.table.formats.numbers import NumberFormat
from rulecover.table.formats.text import MISSING_WORDS
from rulecover.table.table import Table

MAX_CELLS_TO_LOAD = 60_000_000
MAX_STRATA = 20_000
MAX_LABELS_TO_PROFILE = 10_000
HEAD_ROWS = 5000
HASH_BUCKETS = 1 << 24

type StratumSizes = dict[Key, tuple[int, float]]
"""The rows of each stratum, and the sum of their amounts."""


class StreamedDataset(Dataset):
    def for_learning(self, design: SampleDesign) -> tuple[Dataset, Table]:
        is_sampled = design.size(limits.ROWS + 1, 1) is not None
        try:
            most = MAX_CELLS_TO_LOAD if is_sampled else limits.CELLS
            table = load_table(self.data, self.reading, design.roles.ignore, design.needed, most)
        except TableTooLarge:
            if not is_sampled:
                raise
            return self._sampled_if_large(design)
        return InMemoryDataset(table), table

    def sample(self, design: SampleDesign, models: Sequence[RuleModel] = ()) -> Table:
        strata, found = self._classes
        if models:
            strata, found = self._limited(
                Strata(strata.column, (*strata.models, *models)), design.roles
            )
        keys, fetched = sorted(found), list[BufferedRows]()
        sizes = Sizes(*map(np.array, zip(*(found[key] for key in keys), strict=True)))

        def draw(rates: Floats, by_copies: bool) -> Draw:
            by_key = dict(zip(keys, rates.tolist(), strict=True))
            rows, drawn = self._draw(strata, design.roles, by_key, by_copies=by_copies)
            fetched[:] = [rows]
            return drawn

        rows, weights = stratified_sample(sizes, allocate(sizes.rows, self._sample_size), draw)
        table = load_table(fetched[0], self.reading, design.roles.ignore, design.needed)
        return replace(table.take(rows), sampling_weights=weights)

    def profile(self, table: Table, roles: Roles) -> Profile:
        columns = {column.name: ColumnProfile(column, None) for column in table.columns}
        target = choose_target(table, roles)[0]
        with self.open() as source:
            readers = {
                column.name: column_reader(source, column.name, column.format)
                for column in table.columns
                if len(column.labels) <= MAX_LABELS_TO_PROFILE
                and not (
                    column.labels and column.name != target and is_identifier(column, table.size)
                )
            }
            counter = None if roles.count is None else readers[source.names.require(roles.count)]
            for column, counts in self._column_parts(source, readers, counter):
                columns[column.name] += ColumnProfile.of(column, counts)
        notes = [*source.notes, "the kinds of the columns were told from a sample"]
        return Profile(self._rows, list(columns.values()), notes)

    def _sampled_if_large(self, design: SampleDesign) -> tuple[Dataset, Table]:
        """Count the classes, and then draw a sample if the table is large, or else load it."""
        with open_source(self._head(design.roles), self.reading) as source:
            chunks = list(source.chunks if source.in_database else islice(source.chunks, 1))
        head = BufferedRows(
            source, [c.take(np.arange(min(HEAD_ROWS, len(c.lines)))) for c in chunks]
        )
        # The first rows only have to show which column is the target, and how a condition reads it.
        is_column = design.roles.target is None or source.names.find(design.roles.target)
        table = load_table(
            head, self.reading, list(source.position) if is_column else design.roles.ignore
        )
        self._classes = self._limited(class_strata(table, design.roles), design.roles)
        self._rows = sum(rows for rows, _ in self._classes[1].values())
        self._sample_size = design.size(self._rows, len(source.fields)) or 0
        if self._sample_size:
            return self, self.sample(design)
        refuse_too_large(source, self._rows)
        table = self.load(design.roles.ignore, design.needed)
        return InMemoryDataset(table), table

    def _limited(self, strata: Strata, roles: Roles) -> tuple[Strata, StratumSizes]:
        """Return the strata with their sizes, after making them coarser if they are too many."""
        sizes = self._stratum_sizes(strata, roles)
        # More values than there may be classes are those of a numeric target.
        if len(sizes) <= (MAX_STRATA if strata.models else limits.CLASSES):
            return strata, sizes
        return self._limited(
            Strata(strata.column if strata.models else None, strata.models[:-1]), roles
        )

    # A database does each of the following in its own way.

    def _head(self, roles: Roles) -> Data:
        """Return data that starts with the table's first rows."""
        return self.data

    def _stratum_sizes(self, strata: Strata, roles: Roles) -> StratumSizes:
        """Measure the strata. It may stop once there are more than MAX_STRATA."""
        sizes: StratumSizes = {}
        with self.open() as source:
            tested = (name for model in strata.models for name in model.tested)
            names = filter(None, [strata.column, *tested, *roles.amounts.values()])
            source.needed = set(map(source.names.require, names))
            for _, keys, key_of_row, amounts in _stratified(
                source, strata, roles, "Counting classes"
            ):
                sums = np.bincount(key_of_row).tolist(), np.bincount(key_of_row, amounts).tolist()
                for key, rows, amount in zip(keys, *sums, strict=False):
                    before = sizes.get(key, (0, 0.0))
                    sizes[key] = before[0] + rows, before[1] + amount
                if len(sizes) > MAX_STRATA:
                    break
        return {key: size for key, size in sizes.items() if size[0]}

    def _draw(
        self, strata: Strata, roles: Roles, rates: Mapping[Key, float], *, by_copies: bool
    ) -> tuple[BufferedRows, Draw]:
        """Fetch each distinct row whose hash is below its chance."""
        position_of, by_position = (
            {key: at for at, key in enumerate(rates)},
            np.array([*rates.values()]),
        )
        rough_copies = self._rough_copies() if by_copies else None
        copies: Counter[int] = Counter()
        chunks, parts = (
            [],
            [(np.zeros(0, np.uint64), np.zeros(0, np.intp), np.zeros(0), np.zeros(0))],
        )
        with self.open() as source:
            source.needed = set(source.position)
            for chunk, keys, key_of_row, amounts in _stratified(source, strata, roles, "Sampling"):
                hashes, each = (
                    _hashes(chunk),
                    np.ones(len(key_of_row)) if amounts is None else amounts,
                )
                own = np.array([position_of.get(key, 0) for key in keys]).take(key_of_row)
                sizes = each if rough_copies is None else each * rough_copies[hashes % HASH_BUCKETS]
                chances = chances_of(sizes, by_position.take(own))
                rows = np.flatnonzero(is_drawn(hashes, chances))
                found, first, counts = np.unique(
                    hashes[rows], return_index=True, return_counts=True
                )
                rows = rows[first][[one not in copies for one in found.tolist()]]
                copies.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
                if len(rows):
                    chunks.append(chunk.take(rows))
                    parts.append((hashes[rows], own[rows], each[rows], chances[rows]))
        hashes, own, each, chances = map(np.concatenate, zip(*parts, strict=True))
        order = hashes.argsort()
        counts = np.array([copies[one] for one in hashes[order].tolist()], float)
        return BufferedRows(source, chunks), Draw(
            order, own[order], counts, each[order], chances[order]
        )

    def _column_parts(
        self, source: Source, readers: dict[str, ColumnReader], counter: ColumnReader | None
    ) -> Iterator[tuple[Column, Floats | None]]:
        """Yield each column in parts, with what the cells of each part count for."""
        source.needed = set(readers)
        for chunk in chunks_with_progress(source, "Counting"):
            counts = product_of(chunk.counts, counter.read(chunk).cells if counter else None)
            yield from ((reader.read(chunk), counts) for reader in readers.values())

    def _rough_copies(self) -> Floats:
        """Estimate each row's copies in fixed memory, by how crowded the bucket of its hash is."""
        buckets = np.zeros(HASH_BUCKETS)
        with self.open() as source:
            source.needed = set(source.position)
            for chunk in chunks_with_progress(source, "Counting copies"):
                np.add.at(buckets, (_hashes(chunk) % HASH_BUCKETS).astype(np.intp), 1)
        return np.maximum(buckets - 2 * np.median(buckets), 1)


def amount_readers(source: Source, roles: Roles) -> dict[str, QuantityReader]:
    """Return readers for the count and weight columns, by role."""
    return {
        role: QuantityReader(source, name, NumberFormat()) for role, name in roles.amounts.items()
    }


def _stratified(
    source: Source, strata: Strata, roles: Roles, activity: str
) -> Iterator[tuple[Chunk, list[Key], Ints, Floats | None]]:
    """Yield each chunk with the keys of its strata, each row's key, and each row's amount."""
    readers = [ModelReader(model, source) for model in strata.models]
    amounts = amount_readers(source, roles)
    for chunk in chunks_with_progress(source, activity):
        keys: list[Key] = [()]
        key_of_row = np.zeros(len(chunk.lines), np.intp)
        if strata.column:
            cells = chunk.cells[source.position[strata.column]].distinct()
            keys, key_of_row = [(text or "",) for text in cells.texts], cells.codes.astype(np.intp)
        for reader in readers:
            classes = reader.model.classes
            predicted = reader.model.predicted_codes(reader.read(chunk).firing)
            found, key_of_row = distinct(
                key_of_row * len(classes) + predicted, len(keys) * len(classes)
            )
            keys = [
                (*keys[at // len(classes)], classes[at % len(classes)]) for at in found.tolist()
            ]
        columns = (row_amounts(r.read(chunk), role, source.name) for role, r in amounts.items())
        yield chunk, keys, key_of_row, product_of(chunk.counts, *columns)


def _hashes(chunk: Chunk) -> Ints:
    """Hash each row, alike whether the chunk holds its cells as numbers or as text."""
    hashes = np.zeros(len(chunk.lines), np.uint64)
    for position, cells in enumerate(chunk.cells):
        if (numbers := cells.numbers()) is not None:
            hashes += cell_hashes(numbers, position)
        else:
            texts = cells.distinct()
            hashes += cell_hashes(np.array(list(map(_as_number, texts.texts))), position).take(
                texts.codes
            )
    return hashes if chunk.counts is None else hashes + cell_hashes(chunk.counts, len(chunk.cells))


def _as_number(text: str | None) -> float:
    if text is None or text.lower() in MISSING_WORDS:
        return math.nan
    with suppress(ValueError):
        return float(text)
    content = text.encode(errors="replace")
    return zlib.crc32(content) + zlib.adler32(content) % 2**20 / 2**20
