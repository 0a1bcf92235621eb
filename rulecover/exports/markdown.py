"""A model as Markdown, for a pull-request comment."""

from rulecover.reports.drawing.document import Line
from rulecover.reports.drawing.markdown import to_markdown
from rulecover.reports.show import rules_report
from rulecover.rules.model import RuleModel


def rules_markdown(model: RuleModel) -> str:
    caveat = [Line(f"Note: {text}.") for text in filter(None, [model.caveat()])]
    return to_markdown([*rules_report(model), *caveat])
