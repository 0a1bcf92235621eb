"""List the formats that a model can be exported to."""

from importlib import import_module
from typing import NamedTuple

from rulecover.model.model import RuleModel


class Export(NamedTuple):
    """A function that writes one format. Each needs a large library, so it is imported on use."""

    module: str
    function: str
    takes: tuple[str, ...] = ()
    """The options of `export` that the function takes as keywords."""

    def write(self, model: RuleModel, **options: object) -> str:
        function = getattr(import_module(f"rulecover.exports.{self.module}"), self.function)
        return str(function(model, **options))


EXPORTS = {
    "sql": Export("sql", "to_sql", ("table", "dialect", "details", "typed")),
    "pmml": Export("pmml", "to_pmml"),
    "python": Export("python", "to_python"),
    "html": Export("html.page", "to_html", ("data",)),
    "markdown": Export("markdown", "rules_markdown"),
}
