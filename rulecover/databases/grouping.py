"""Count rows by the rules that they fire, in one query."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rulecover.arrays import Mask
from rulecover.datasets.profiler import aliased
from rulecover.datasets.relation import Relation, ordinals
from rulecover.model.model import RuleModel
from rulecover.sql.predicates import Predicates

RULES_PER_KEY = 30


class Firing(NamedTuple):
    """Unless `every_match` is asked for, only a row's first rule."""

    premises: list[str]
    every_match: bool

    @classmethod
    def of(cls, model: RuleModel, predicates: Predicates, *, alone: bool = False) -> "Firing":
        return cls(predicates.premises(model), alone or not model.is_ordered)

    def expressions(self) -> list[str]:
        if not self.every_match:
            branches = "".join(f"WHEN {p} THEN {at} " for at, p in enumerate(self.premises))
            return [f"CASE {branches}ELSE {len(self.premises)} END"] * bool(branches)
        bits = [
            f"CASE WHEN {p} THEN {1 << at % RULES_PER_KEY} ELSE 0 END"
            for at, p in enumerate(self.premises)
        ]
        return [
            " + ".join(bits[at : at + RULES_PER_KEY]) for at in range(0, len(bits), RULES_PER_KEY)
        ]

    def matches(self, keys: Sequence[Sequence[Any]], groups: int) -> Mask:
        """For each group, the rules that it matches."""
        numbers = (
            np.array([list(map(int, key)) for key in keys], np.int64).reshape(len(keys), groups).T
        )
        places = np.arange(len(self.premises))
        if not self.every_match:
            return np.asarray(numbers == places)
        return np.asarray(numbers[:, places // RULES_PER_KEY] >> places % RULES_PER_KEY & 1 == 1)


def grouped(
    relation: Relation, keys: Sequence[str], totals: Sequence[str]
) -> list[tuple[Any, ...]]:
    """A column of results for each key and each total."""
    grouping = f"GROUP BY {ordinals(len(keys))} ORDER BY {ordinals(len(keys))}" * bool(keys)
    query = f"SELECT {aliased([*keys, *totals])} FROM {relation.sql} {grouping}"
    return list(zip(*relation.engine.rows(query, "Counting"), strict=True)) or [()] * (
        len(keys) + len(totals)
    )
