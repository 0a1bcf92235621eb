from typing import Any

from rulecover.api.model import ModelSource, content_of
from rulecover.applying.application import Application, open_rows
from rulecover.assessing.samples import survey
from rulecover.errors import InputError, quoted, suggestion
from rulecover.exports.forms import EXPORTS
from rulecover.options import is_given, refuse_unused
from rulecover.reading.locating import Data, is_database


class Exported(str):
    notes: tuple[str, ...] = ()


def export(
    model: ModelSource,
    to: str,
    *,
    table: str | None = None,
    dialect: str | None = None,
    details: bool = False,
    data: Data | None = None,
    **reading: Any,
) -> Exported:
    """The model as the text of an "sql" query, a "python" module, an "html" page or "markdown"."""
    if to not in EXPORTS:
        raise InputError(f"no export to {quoted(to)}; {suggestion(to, EXPORTS)}")
    if to == "html" and is_database(data):
        table, reading = None, reading | {"table": table}
    named = {"table": table, "dialect": dialect, "details": details, "data": data}
    extras: dict[str, Any] = {name: value for name, value in named.items() if is_given(value)}
    refuse_unused({k: v for k, v in extras.items() if k not in EXPORTS[to].takes}, f"--to {to}")
    content = content_of(model)
    notes = list(filter(None, [content.caveat()]))
    if data is None:
        refuse_unused(reading, "an export that has no --data")
    else:
        with open_rows(data, reading, each_counts=False) as source:
            extras["data"] = surveyed = survey(Application(content, source))
        notes = surveyed.tally.notes()
    text = Exported(EXPORTS[to].write(content, **extras))
    text.notes = tuple(notes)
    return text
