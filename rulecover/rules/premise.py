"""A rule's conditions taken together: without the idle ones, and with two bounds as a range."""

from functools import lru_cache

from rulecover.rules.conditions import Bound, Condition, Conditions, Rank
from rulecover.rules.words import value_word

# Long lists repeat a few conditions many times.
_spelled = lru_cache(maxsize=100_000)(str)


def phrases(conditions: Conditions) -> list[str]:
    """What a rule says between its ANDs."""
    if len({condition.feature for condition in conditions}) == len(conditions):
        return list(map(_spelled, conditions))
    return [
        f"{value_word(low.value)} {low.operator.replace('>', '<')} {high}" if low else str(high)
        for low, high in ranges(conditions)
    ]


def tidied(conditions: Conditions) -> Conditions:
    """A tighter condition takes the place of one that it implies; a range's bounds are adjacent."""
    if len({condition.feature for condition in conditions}) == len(conditions):
        return conditions
    kept: list[Condition] = []
    for condition in conditions:
        if not any(earlier.implies(condition) for earlier in kept):
            kept = [condition if condition.implies(earlier) else earlier for earlier in kept]
            kept = list(dict.fromkeys([*kept, condition]))
    return tuple(bound for pair in ranges(tuple(kept)) for bound in pair if bound)


def ranges(conditions: Conditions) -> list[tuple[Bound | Rank | None, Condition]]:
    """Each upper bound with its lower one, at the earlier one's place; any other stands alone."""
    found: list[tuple[Bound | Rank | None, Condition]] = []
    for new in conditions:
        for at, (low, old) in enumerate(found):
            if low or not (isinstance(old, Bound | Rank) and isinstance(new, Bound | Rank)):
                continue
            if old.feature == new.feature and old.is_upper != new.is_upper:
                found[at] = (old, new) if new.is_upper else (new, old)
                break
        else:
            found.append((None, new))
    return found
