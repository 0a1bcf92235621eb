"""A model as Markdown, for a pull-request comment."""

from rulecover.model.model import RuleModel
from rulecover.reports.document import Line
from rulecover.reports.markdown import to_markdown
from rulecover.reports.show import rules_report


def rules_markdown(model: RuleModel) -> str:
    return to_markdown([*rules_report(model), *(Line(f"Note: {note}.") for note in model.notes)])
