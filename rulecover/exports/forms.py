"""The forms that a rule list can be exported to. Each is imported only when it is used."""

from importlib import import_module
from typing import NamedTuple

from rulecover.rules.rulelist import RuleList


class Export(NamedTuple):
    module: str
    function: str
    takes: tuple[str, ...] = ()
    """The command's options that the function takes as keywords."""

    def write(self, model: RuleList, **options: object) -> str:
        function = getattr(import_module(f"rulecover.{self.module}"), self.function)
        return str(function(model, **options))


EXPORTS = {
    "sql": Export("exports.sql", "to_sql", ("table", "dialect")),
    "python": Export("exports.python", "to_python"),
    "html": Export("exports.html", "to_html", ("data",)),
    "markdown": Export("reports.drawing.markdown", "rules_markdown"),
}
