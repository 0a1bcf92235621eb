"""Write a query in steps, so that a value is worked out once and then used by name.

The result must still have only the table's own columns and the outputs. Engines differ in how that
can be said without knowing the table's columns.
"""

import re
from collections.abc import Mapping

from rulecover.sql.dialects import Dialect


class Steps:
    """With no dialect, or one that cannot hide a step's columns, each value is repeated instead.

    If the steps are `required`, they are taken in any case, and their columns may then show.
    """

    def __init__(self, dialect: Dialect | None = None, *, required: bool = False) -> None:
        self._style = (dialect.steps if dialect else "") or "SHOWN" * required
        self._barrier = f"\n{dialect.barrier}".rstrip() if dialect and required else ""
        self._steps: dict[str, dict[str, str]] = {}

    def __bool__(self) -> bool:
        return bool(self._style)

    def define(self, step: str, name: str, value: str) -> str:
        """Add a value to a step, and return what later steps call it."""
        if not self._style:
            return f"({value})"
        name = "rc_" + re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40]
        while any(name in own for own in self._steps.values()):
            name += "_"
        self._steps.setdefault(f"rc_{step}_step", {})[name] = value
        return name

    def query(self, table: list[str], outputs: Mapping[str, str]) -> str:
        source, steps = ".".join(table), self._steps
        if not steps:
            return f"SELECT *,\n{_listed(outputs)}\nFROM {source}\n"
        if self._style == "LATERAL":  # The offset stops the planner from repeating each value.
            joins = (
                f"LATERAL (SELECT\n{_listed(own)}\nOFFSET 0) AS {n}" for n, own in steps.items()
            )
            joined = ",\n".join([source, *joins])
            return f"SELECT {table[-1]}.*,\n{_listed(outputs)}\nFROM {joined}\n"
        # In SQLite, a step can refer to the row of the query that uses it.
        is_per_row, parts = self._style == "CORRELATED", []
        last = "" if is_per_row else source
        for name, own in steps.items():
            body = f"SELECT *,\n{_listed(own)}\nFROM {last}" if last else f"SELECT\n{_listed(own)}"
            parts.append(f"{name} AS {'NOT MATERIALIZED ' * is_per_row}(\n{body}{self._barrier}\n)")
            last = name
        if is_per_row:
            selected = _listed({name: f"(SELECT {x} FROM {last})" for name, x in outputs.items()})
            return f"WITH {', '.join(parts)}\nSELECT *,\n{selected}\nFROM {source}\n"
        hidden = f" {self._style} ({', '.join(self._names)})" * (self._style != "SHOWN")
        return f"WITH {', '.join(parts)}\nSELECT *{hidden},\n{_listed(outputs)}\nFROM {last}\n"

    def around(self, source: str, alias: str) -> str:
        """Return a source that has the columns of the steps too, for a query that names its own."""
        for own in self._steps.values():
            source = f"(SELECT {alias}.*,\n{_listed(own)}\nFROM {source}{self._barrier}) AS {alias}"
        return source

    @property
    def _names(self) -> list[str]:
        return [name for own in self._steps.values() for name in own]


def _listed(values: Mapping[str, str]) -> str:
    return ",\n".join(f"  {value} AS {name}" for name, value in values.items())
