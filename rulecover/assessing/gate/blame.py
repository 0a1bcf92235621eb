"""Which rules are behind a failed check."""

from rulecover.assessing.gate.verdict import ROUNDING
from rulecover.assessing.tally import Tally


def decayed_rules(tally: Tally) -> list[str]:
    """Worst first: by the mistakes beyond those that training would lead one to expect."""
    if not tally.model.is_ordered:
        return tally.application.new_values()
    excess, mistakes = [], []
    for then, now in zip(tally.model.with_default, tally.recounted.with_default, strict=True):
        assert now.counts
        usual = then.counts and then.counts.accuracy
        excess.append(now.counts.covered * (1 if usual is None else usual) - now.counts.correct)
        mistakes.append(now.counts.covered - now.counts.correct)
    # If nothing decayed, the limit asks more than the model ever gave: show where it errs most.
    blame = excess if max(excess) >= 0.5 else mistakes
    worst = sorted(range(len(blame)), key=lambda position: -blame[position])[:3]
    reports = [rule_report(tally, at) for at in worst if blame[at] > ROUNDING]
    return [*reports, *tally.application.new_values()]


def rule_report(tally: Tally, position: int) -> str:
    rule, now = tally.model.with_default[position], tally.recounted.with_default[position].counts
    assert now
    name = f"rule {position + 1}" if rule.conditions else "the default"
    was = rule.counts and rule.counts.accuracy
    lines = tally.wrong_lines[position]
    where = tally.application.source.line_word + "s" * (len(lines) > 1)
    return (
        f"{name} is right on {now.correct:,} of {now.covered:,} ({now.accuracy:.1%}"
        + ("" if was is None else f", was {was:.1%}")
        + ")"
        + f", wrong on {where} {', '.join(map(str, lines))}" * bool(lines)
        + f": {rule}"
    )
