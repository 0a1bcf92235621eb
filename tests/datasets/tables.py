"""Tables for the tests of databases and samples."""

from datetime import datetime

import numpy as np
import pyarrow as pa

ODD_LABEL = "it's; \\ ${x} %s"


def orders(size, seed=0):
    """Three planted rules and some noise, with gaps in every type and stray spellings."""
    draw = np.random.default_rng(seed)
    region = draw.choice(["north", "south", "east", "west", ODD_LABEL], size)
    kg, items = draw.integers(1000, size=size) / 10, draw.integers(1, 20, size)
    placed = np.datetime64(datetime(2024, 1, 1), "us") + draw.integers(8760, size=size).astype(
        "m8[h]"
    )
    no_region, no_kg, no_day, no_class = draw.random((4, size)) < 0.03
    weekend = ~np.is_busday(placed.astype("M8[D]")) & ~no_day
    concepts = [
        (region == ODD_LABEL) & ~no_region & (items > 9),
        (kg > 80) & ~no_kg,
        weekend & (items <= 5),
    ]
    speed = np.select(concepts, ["lost", "slow", "slow"], "fast")
    speed = np.where(draw.random(size) < 0.04, draw.choice(["lost", "slow", "fast"], size), speed)
    stray = (draw.random(size) < 0.05) & (region != ODD_LABEL)
    return pa.table({
        "the region": pa.array(np.where(stray, np.char.upper(region), region), mask=no_region),
        "kg": pa.array(kg, mask=no_kg),
        "share": pa.array(draw.integers(100, size=size).astype(np.float32) / 100),
        "items": items,
        "placed": pa.array(placed, mask=no_day),
        "speed": pa.array(speed, mask=no_class),
    })  # fmt: skip


PLANTED = """
target speed
IF "the region" = "it's; \\\\ ${x} %s" AND items > 9 THEN lost
IF kg > 80 THEN slow
IF weekday(placed) in [Sat, Sun] AND items <= 5 THEN slow
ELSE fast
"""


def shuffled(table, seed=1):
    return table.take(np.random.default_rng(seed).permutation(len(table)))
