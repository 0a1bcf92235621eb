"""Draw a stratified sample that depends on what the rows hold, and not on their order.

A row is drawn if the hash of its cells is below its chance. That chance is its stratum's rate times
the row's amount, which is its count and weight. A row's copies have the same hash and are drawn
with it, so where they are many, the chance is multiplied by their number. Each kind of dataset
draws in its own way, and everything else is here.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Array, Floats, Ints, Mask, product_of
from rulecover.datasets.roles import Roles, choose_target
from rulecover.datasets.training import TrainingData
from rulecover.model.aggregations import FirstMatch
from rulecover.model.model import RuleModel
from rulecover.model.rule import Head, Rule
from rulecover.model.targets import NO, YES, YES_OR_NO, Classes
from rulecover.table.table import Table

type Key = tuple[str, ...]
"""What the rows of one stratum have in common."""

CERTAIN = 1e100
"""The rate of a stratum that is taken whole."""


class Strata(NamedTuple):
    """Rows share a stratum if they have the same text in a column, and the same predictions."""

    column: str | None
    models: Sequence[RuleModel] = ()


class Sizes(NamedTuple):
    """The rows of each stratum, and the sum of their amounts."""

    rows: Ints
    amounts: Floats


class Draw(NamedTuple):
    """The distinct rows that were drawn, in order of their hashes."""

    rows: Ints
    """Their positions in the table that the dataset has read them into."""
    strata: Ints
    copies: Floats
    amounts: Floats
    """The amount of one copy."""
    chances: Floats


type Drawer = Callable[[Floats, bool], Draw]
"""It takes each stratum's rate, and whether to multiply a row's chance by its copies."""


def class_strata(table: Table, roles: Roles) -> Strata:
    """Return strata that are the classes. A few rows of the table are enough to tell how."""
    name, condition = choose_target(table, roles)
    if condition is None:
        return Strata(None if roles.regression else name)
    rules, default = (Rule((condition,), Head(YES)),), Rule((), Head(NO))
    target, formats = Classes("", YES_OR_NO), {name: table[name].format}
    return Strata(None, [RuleModel(rules, default, FirstMatch(), target, formats)])


def allocate(sizes: Ints, budget: int) -> Ints:
    """Share a sample among strata by the roots of their sizes, so that a small one is whole."""
    shares = np.maximum(np.sqrt(sizes), np.sqrt(sizes).mean() / 4)
    low, high = 0.0, float(budget) * len(sizes)
    for _ in range(60):  # Bisect for the scale at which the shares fill the budget.
        scale = (low + high) / 2
        is_short = np.minimum(sizes, scale * shares).sum() < budget
        low, high = (scale, high) if is_short else (low, scale)
    return np.asarray(np.minimum(sizes, np.maximum(np.rint(high * shares), 1)).astype(np.int64))


def stratified_sample(sizes: Sizes, quotas: Ints, draw: Drawer) -> tuple[Ints, Floats]:
    """Draw about so many rows of each stratum, and return them with their sampling weights."""
    rates = np.where(quotas < sizes.rows, quotas / np.maximum(sizes.amounts, 1e-90), CERTAIN)
    drawn = draw(rates, False)
    if _is_distorted_by_copies(drawn, sizes, quotas):
        drawn = draw(rates, True)
    # The weights undo the sampling, and are then scaled to each stratum's known total.
    weights = drawn.copies / drawn.chances
    estimates = np.bincount(drawn.strata, weights * drawn.amounts, len(rates))
    weights *= np.divide(sizes.amounts, estimates, np.ones(len(rates)), where=estimates > 0)[
        drawn.strata
    ]
    # A row with many copies is repeated, as it would be in any other sample.
    repeats = np.rint(drawn.copies * chances_of(drawn.amounts, rates[drawn.strata]))
    repeats = repeats.clip(1, None).astype(np.intp)
    order = drawn.strata.argsort(kind="stable")
    order = order.repeat(repeats[order])
    return drawn.rows[order], (weights / repeats)[order]


def chances_of(amounts: Floats, rates: Floats) -> Floats:
    return np.where(rates >= CERTAIN, 1, np.minimum(amounts * rates, 1))


def is_drawn(hashes: Ints, chances: Floats) -> Mask:
    return np.asarray(hashes >> 11 < chances * 2.0**53)


def _is_distorted_by_copies(drawn: Draw, sizes: Sizes, quotas: Ints) -> bool:
    """Tell whether many drawn rows have copies, or a row with very many was missed."""
    estimates = np.bincount(drawn.strata, drawn.copies * drawn.amounts / drawn.chances, len(quotas))
    is_off = np.abs(estimates - sizes.amounts) * np.sqrt(quotas) > 5 * sizes.amounts
    return bool(is_off.any() or (drawn.copies[drawn.chances < 1] > 1).sum() > len(drawn.rows) / 20)


def sample_in_memory(
    hashes: Ints, strata: Ints, amounts: Floats | None, quotas: Ints
) -> tuple[Ints, Floats]:
    """Return `stratified_sample` for rows whose hashes, strata and amounts are at hand."""
    each = np.ones(len(hashes)) if amounts is None else amounts
    sizes = Sizes(np.bincount(strata, None, len(quotas)), np.bincount(strata, each, len(quotas)))

    def draw(rates: Floats, by_copies: bool) -> Draw:
        rows = np.arange(len(hashes))
        if not by_copies:  # Then only the rows that are drawn need to be sorted.
            rows = np.flatnonzero(is_drawn(hashes, chances_of(each, rates.take(strata))))
        rows = rows[hashes[rows].argsort()]
        starts = np.flatnonzero(np.diff(hashes[rows], prepend=~hashes[rows[:1]]))
        rows, copies = rows[starts], np.diff(starts, append=len(rows)).astype(float)
        chances = chances_of(each[rows] * (copies if by_copies else 1), rates[strata[rows]])
        kept = is_drawn(hashes[rows], chances)
        return Draw(rows[kept], strata[rows[kept]], copies[kept], each[rows[kept]], chances[kept])

    return stratified_sample(sizes, quotas, draw)


def row_hashes(columns: Iterable[Array], size: int) -> Ints:
    """Hash each row to 64 bits, so that two of ten million hardly ever share a hash."""
    hashes = np.zeros(size, np.uint64)
    for position, cells in enumerate(columns):
        hashes += cell_hashes(cells, position)
    return hashes


def cell_hashes(cells: Array, position: int) -> Ints:
    """Hash numbers together with the position of their column. A row's hash is the sum."""
    if cells.dtype.kind == "i" and cells.itemsize <= 2 and len(cells) > 1 << 8 * cells.itemsize:
        every = np.arange(1 << 8 * cells.itemsize).astype(cells.dtype)
        return cell_hashes(every, position).take(cells)
    bits = np.fmax(cells, -1e308, dtype=float).view(np.uint64)  # NaN has many bit patterns.
    bits += np.uint64(0x9E3779B97F4A7C15 * (position + 1) % 2**64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # The multipliers of SplitMix64.
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(factor)
    return np.asarray(bits)


def training_hashes(data: TrainingData) -> Ints:
    """Hash each row's features, target and weight."""
    columns = (data.table[name] for name in data.features)
    cells = [data.truth, *(column.cells for column in columns if column.varies)]
    return row_hashes(cells if data.weights is None else [*cells, data.weights], data.size)


def undersampled(data: TrainingData, quotas: Sequence[int]) -> TrainingData:
    """Keep about so many rows of each class, with counts and weights that stand for the others."""
    if (np.bincount(data.actual, minlength=len(quotas)) <= quotas).all():
        return data
    rows, factors = sample_in_memory(
        training_hashes(data), data.actual, data.weights, np.array(quotas)
    )
    part = data.take(rows)
    counts = product_of(factors, part.counts)
    weights = product_of(factors, part.weights) if part.is_weighted else counts
    return replace(part, counts=counts, weights=weights)
