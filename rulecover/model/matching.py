"""Find which rules fire for each row, and what each rule covers.

A condition becomes a bitset of rows, so a rule costs a few ANDs per 64 rows. A long list is first
split by its leading conditions, so that each part sees only the rows that can match it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask, distinct
from rulecover.model.conditions import Condition, Conditions
from rulecover.table.table import Table

ROWS_AT_ONCE = 1 << 16
RULES_AT_ONCE = 128
BITSETS_KEPT = 4096
MAX_RULES_FOR_PATTERNS = 48
MIN_WORK_TO_SPLIT = 20_000_000  # Rules times rows.


class _Block(NamedTuple):
    positions: Ints
    rows: Ints
    matches: Array
    """One bitset over `rows` for each of `positions`."""


def first_match(premises: Sequence[Conditions], table: Table) -> Ints:
    """Return, for each row, the position of the first premise that holds, or their number."""
    first = np.full(table.size, len(premises), np.int32)
    for block in _blocks(premises, table):
        _record_first(first, block)
    return first


def first_and_alone(
    premises: Sequence[Conditions], own: Ints, table: Table, actual: Ints, counts: Floats | None
) -> tuple[Ints, Floats]:
    """Return `first_match`, and each rule's covered and correct rows if none stood above it.

    `own` holds the class of each rule, and `actual` that of each row.
    """
    first, alone = np.full(table.size, len(premises), np.int32), np.zeros((len(premises), 2))
    for block in _blocks(premises, table):
        _record_first(first, block)
        amounts = None if counts is None else counts[block.rows]
        codes, code_of_rule = np.unique(own[block.positions], return_inverse=True)
        classes = actual[block.rows]
        right = np.array([bitset(classes == code) for code in codes])[code_of_rule]
        alone[block.positions, 0] += _total(block.matches, amounts)
        alone[block.positions, 1] += _total(block.matches & right, amounts)
    return first, alone


def all_matches(premises: Sequence[Conditions], table: Table) -> tuple[Array, Ints]:
    """Return the patterns of which premises hold for a row, and each row's pattern.

    Rows that are alike share a pattern, unless the premises are so many that few rows would be.
    """
    holds, every_row = cache(lambda condition: condition.holds(table)), np.ones(table.size, bool)
    masks = [reduce(and_, map(holds, premise)) if premise else every_row for premise in premises]
    if len(masks) > MAX_RULES_FOR_PATTERNS:
        return np.array(masks).T, np.arange(table.size)
    return patterns_of(masks, table.size)


def patterns_of(masks: Sequence[Mask], size: int) -> tuple[Array, Ints]:
    """Return the distinct patterns of some masks, and each row's pattern, without sorting rows."""
    patterns, pattern_of_row = np.zeros((1, 0), bool), np.zeros(size, np.intp)
    done = 0
    while done < len(masks):
        width = min(
            len(masks) - done, 16, max(1, size.bit_length() + 1 - len(patterns).bit_length())
        )
        bits = np.zeros(size, np.uint16)
        for mask in reversed(masks[done : done + width]):
            bits += bits
            bits += mask
        keys = (pattern_of_row << width) + bits if done else bits.astype(np.intp)
        found, pattern_of_row = distinct(keys, len(patterns) << width)
        new = (found[:, None] >> np.arange(width) & 1).astype(bool)
        patterns = np.hstack([patterns[found >> width], new])
        done += width
    return patterns, pattern_of_row


def _record_first(first: Ints, block: _Block) -> None:
    taken = np.zeros(block.matches.shape[1], np.uint64)
    fresh = np.empty_like(block.matches)
    for index, matches in enumerate(block.matches):
        np.bitwise_and(matches, ~taken, out=fresh[index])
        taken |= matches
    places = np.flatnonzero(fresh != 0)
    words = fresh.ravel()[places]
    while len(words):  # Each round takes the lowest bit that is left in every word.
        below = words - np.uint64(1)
        rule, word = np.divmod(places, len(taken))
        rows = block.rows[word * 64 + np.bitwise_count(~words & below)]
        first[rows] = np.minimum(first[rows], block.positions[rule])
        words &= below
        left = np.flatnonzero(words)
        words, places = words[left], places[left]


def _blocks(premises: Sequence[Conditions], table: Table) -> Iterator[_Block]:
    return _split(dict(enumerate(premises)), np.arange(table.size), table)


def _split(premises: dict[int, Conditions], rows: Ints, table: Table) -> Iterator[_Block]:
    if len(premises) * len(rows) > MIN_WORK_TO_SPLIT:
        by_lead = defaultdict(list)
        for position, conditions in premises.items():
            by_lead[conditions[:1]].append(position)
        for lead, group in by_lead.items():
            if lead and len(group) >= RULES_AT_ONCE:
                passing = rows[lead[0].holds(table, rows)]
                yield from _split({p: premises.pop(p)[1:] for p in group}, passing, table)
    for start in range(0, len(rows) if premises else 0, ROWS_AT_ONCE):
        yield from _match(premises, rows[start : start + ROWS_AT_ONCE], table)


def _match(premises: dict[int, Conditions], rows: Ints, table: Table) -> Iterator[_Block]:
    names = {c.feature.column for conditions in premises.values() for c in conditions}
    part = table.only(names).take(rows)
    everything = bitset(np.ones(len(rows), bool))
    bitsets: dict[Condition, Array] = {}
    positions = list(premises)
    for start in range(0, len(positions), RULES_AT_ONCE):
        batch = positions[start : start + RULES_AT_ONCE]
        matches = np.tile(everything, (len(batch), 1))
        if len(bitsets) > BITSETS_KEPT:
            bitsets.clear()
        for position, match in zip(batch, matches, strict=True):
            for condition in premises[position]:
                if (bits := bitsets.get(condition)) is None:
                    bits = bitset(condition.holds(part))
                    bitsets[condition] = bits
                match &= bits
        yield _Block(np.array(batch), rows, matches)


def bitset(mask: Mask) -> Array:
    """Pack a mask into words. Row r is bit r % 64 of word r // 64."""
    packed = np.zeros(-(-len(mask) // 64) * 8, np.uint8)
    packed[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return packed.view("<u8")


def _total(bitsets: Array, weights: Floats | None) -> Array:
    if weights is None:
        return np.asarray(np.bitwise_count(bitsets).sum(axis=1, dtype=np.uint32))
    masks = np.unpackbits(bitsets.view(np.uint8), axis=1, count=len(weights), bitorder="little")
    return np.array([weights[mask].sum() for mask in masks.view(bool)])
