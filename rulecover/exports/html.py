"""A rule list as one self-contained page."""

from typing import Any

from rulecover.assessing.samples import Survey
from rulecover.exports.templating import render
from rulecover.reports.drawing.document import amount, percent
from rulecover.reports.evaluate import confusion_grid
from rulecover.rules.model import RuleModel

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c00", "#666666")


def to_html(model: RuleModel, data: Survey | None = None) -> str:
    """The counts are those of the surveyed table if there is one, else those of training."""
    survey = data
    model = survey.tally.recounted if survey else model
    counts = [rule.counts and rule.counts[:2] for rule in model.with_default]
    total = model.rows or 0
    return render(
        "page.html.jinja",
        model=model,
        rules=_rules(model, counts, total, survey),
        rows=amount(total) if total else None,
        accuracy=percent(model.accuracy),
        baseline=model.reference and model.reference.baseline and percent(model.reference.baseline),
        caveat=model.caveat(),
        table_name=survey and survey.tally.application.source.name.rpartition("/")[2],
        line_word=survey and survey.tally.application.source.line_word,
        confusion=survey and confusion_grid(survey.tally.confusion),
        palette=PALETTE,
    )


def _rules(
    model: RuleModel, counts: list[tuple[float, float] | None], total: float, survey: Survey | None
) -> list[dict[str, Any]]:
    column_number = {name: number for number, name in enumerate(model.tested)}
    class_number = {label: number for number, label in enumerate(model.classes)}
    widest = max((pair[0] for pair in counts if pair), default=0) or 1
    rules, so_far = [], 0.0
    for position, (rule, pair) in enumerate(zip(model.with_default, counts, strict=True)):
        covered, correct = pair or (0, 0)
        so_far += covered
        rules.append(
            {
                "number": position + 1 if rule.conditions else "",
                "premise": rule.premise,
                "label": rule.label,
                "class_number": class_number[rule.label],
                "columns": " ".join(str(column_number[c.feature.column]) for c in rule.conditions),
                "covered": amount(covered if pair else None),
                "accuracy": percent(correct / covered if covered else None),
                "right_width": f"{100 * correct / widest:.1f}",
                "wrong_width": f"{100 * (covered - correct) / widest:.1f}",
                "cumulative": percent(so_far / total if total else None),
                "cumulative_width": f"{100 * so_far / (total or 1):.1f}",
                "samples": survey.samples[position] if survey else [],
            }
        )
    return rules
