"""The forms that a model can be exported to. Each needs a large library, so is imported on use."""

from importlib import import_module
from typing import NamedTuple

from rulecover.model.model import RuleModel


class Export(NamedTuple):
    module: str
    function: str
    takes: tuple[str, ...] = ()
    """The command's options that the function takes as keywords."""

    def write(self, model: RuleModel, **options: object) -> str:
        function = getattr(import_module(f"rulecover.exports.{self.module}"), self.function)
        return str(function(model, **options))


EXPORTS = {
    "sql": Export("sql", "to_sql", ("table", "dialect", "details")),
    "python": Export("python", "to_python"),
    "html": Export("page.html", "to_html", ("data",)),
    "markdown": Export("markdown", "rules_markdown"),
}
