"""A rule list as one self-contained page."""

from typing import Any

from rulecover.assessing.samples import Survey
from rulecover.exports.templating import render
from rulecover.reports.drawing.document import amount, percent
from rulecover.reports.evaluate import confusion_grid
from rulecover.reports.models.odds import flag_sentence, score_table
from rulecover.reports.show import title
from rulecover.rules.model import RuleModel
from rulecover.rules.odds import OddsModel, Scorecard

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c00", "#666666")


def to_html(model: RuleModel, data: Survey | None = None) -> str:
    """The counts are those of the surveyed table if there is one, else those of training."""
    survey = data
    model = survey.tally.recounted if survey else model
    odds = model if isinstance(model, OddsModel) else None
    counts = [
        rule.counts and (rule.counts.covered, odds.positives(rule) if odds else rule.counts.correct)
        for rule in model.with_default
    ]
    scores = isinstance(model, Scorecard) and model.ranking() and score_table(model)
    total = model.rows or 0
    return render(
        "page.html.jinja",
        model=model,
        title=title(model),
        odds=odds,
        flagged=odds and flag_sentence(odds),
        rate=odds and (ranking := odds.ranking()) and percent(ranking.rate),
        scores=scores,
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
                "label": rule.conclusion if isinstance(model, OddsModel) else rule.label,
                "class_number": class_number[rule.label],
                "columns": " ".join(str(column_number[c.feature.column]) for c in rule.conditions),
                "covered": amount(covered if pair else None),
                "accuracy": percent(correct / covered if covered else None),
                "right_width": f"{100 * correct / widest:.1f}",
                "wrong_width": f"{100 * (covered - correct) / widest:.1f}",
                "cumulative": percent(so_far / total if total else None) * model.is_ordered,
                "cumulative_width": f"{100 * so_far / (total or 1) * model.is_ordered:.1f}",
                "samples": survey.samples[position] if survey else [],
            }
        )
    return rules if model.is_ordered else [rules[-1], *rules[:-1]]
