"""Draw a sample in SQL."""

from collections.abc import Mapping

import numpy as np

from rulecover.applying.application import Application
from rulecover.datasets.engines.engine import HASHES
from rulecover.datasets.profiler import ColumnProfiler, aliased
from rulecover.datasets.relation import Relation, ordinals
from rulecover.populations.drawing import MOST_STRATA, Drawer, Drawn, Key, Strata
from rulecover.reading.files.arrow import source_of_batches
from rulecover.reading.options import ReadOptions
from rulecover.reading.source import BufferedRows
from rulecover.sql.outcomes import outcome_columns


class DatabaseDrawer(Drawer):
    def __init__(self, relation: Relation, options: ReadOptions) -> None:
        self._relation, self._options = relation, options

    def sizes(self, strata: Strata) -> dict[Key, int]:
        keys, relation = self._keys(strata), self._relation
        rows = relation.engine.rows(
            f"SELECT {aliased(keys)}, COUNT(*) AS total FROM {relation.sql} "
            f"GROUP BY {ordinals(len(keys))} LIMIT {MOST_STRATA + 1}",
            "Counting classes",
        )
        return {row[:-1]: int(row[-1]) for row in rows}

    def draw(self, strata: Strata, rates: Mapping[Key, float], *, by_copies: bool) -> Drawn:
        relation, keys, values = self._relation, self._keys(strata), self._relation.values()
        string, width = relation.dialect.string, len(values)
        bars = ", ".join(
            f"({at}, {rate * HASHES:.17e}, {', '.join(map(string, key))})"
            for at, (key, rate) in enumerate(rates.items())
        )
        own = [f"k{at}" for at in range(len(keys))]
        columns = ", ".join(f"c{at}" for at in range(width))
        query = (
            f"WITH rulecover_bars (stratum, bar, {', '.join(own)}) AS (VALUES {bars}) "
            f"SELECT luck, stratum, {columns}, COUNT(*) AS copies "
            f"FROM (SELECT {aliased(values)}, {aliased(keys, 'k')}, "
            f"{relation.engine.hashed(values)} AS luck FROM {relation.sql}) AS hashed "
            f"JOIN rulecover_bars USING ({', '.join(own)}) "
            + "WHERE luck < bar " * (not by_copies)
            + f"GROUP BY {ordinals(width + 2)} "
            + "HAVING luck < MAX(bar) * COUNT(*) " * by_copies
            + f"ORDER BY {ordinals(width + 2)}"
        )
        batches = list(relation.engine.batches(query, "Sampling"))
        drawn_strata, copies = (
            np.array([cell for batch in batches for cell in batch.column(at).to_pylist()], np.int64)
            for at in (1, width + 2)
        )
        rows = (batch.select(range(2, width + 2)) for batch in batches)
        source = source_of_batches(relation.name, relation.schema, rows, self._options)
        source.line_word = "sampled row"
        chances = np.minimum(
            np.array([*rates.values()])[drawn_strata] * (copies if by_copies else 1), 1
        )
        return Drawn(
            BufferedRows(source, list(source.chunks)),
            drawn_strata,
            copies,
            chances,
            np.arange(len(copies)),
        )

    def _keys(self, strata: Strata) -> list[str]:
        """Each is text, and none is a constant, which GROUP BY would refuse."""
        relation = self._relation
        text = relation.cell(strata.column or next(iter(relation.kinds))).text
        keys = [f"COALESCE({text if strata.column else f'SUBSTR({text}, 1, 0)'}, '')"]
        for model in strata.models:
            source = relation.open(self._options)
            survey = ColumnProfiler(source, Application(model, source).readers, model.conditions)
            keys += [outcome_columns(model, survey.predicates())["prediction"]] * bool(model.rules)
        return keys
