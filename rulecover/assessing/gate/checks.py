"""Every check, in the order of the report."""

from collections.abc import Iterator

import numpy as np

from rulecover.assessing.gate import drift, odds
from rulecover.assessing.gate.blame import decayed_rules, rule_report
from rulecover.assessing.gate.verdict import Check, Limits, at_least, at_most, none_of
from rulecover.assessing.tally import Tally
from rulecover.assessing.trial import rarer_class
from rulecover.errors import plural, quoted
from rulecover.model.odds import OddsModel
from rulecover.options import refuse_unused
from rulecover.table.formats.dates import read_date
from rulecover.table.formats.numbers import read_number
from rulecover.table.formats.quantities import UNREADABLE


def run_checks(tally: Tally, limits: Limits) -> Iterator[Check]:
    """A limit that is given takes the place of the check against chance."""
    model = tally.model
    if not model.is_ordered:
        unfit = {name: getattr(limits, name) for name in ("min_rule_accuracy", "max_default")}
        refuse_unused(unfit, "a scorecard, where no one rule decides a row")
    yield none_of("columns", [*tally.application.broken(), *_no_longer_labels(tally)])
    yield none_of("classes", _new_classes(tally))
    yield drift.drop(tally, limits.max_drop)
    if (limit := limits.min_accuracy) is not None:
        yield at_least("min-accuracy", tally.confusion.accuracy, limit, decayed_rules(tally))
    elif model.reference is None and not isinstance(model, OddsModel):
        yield drift.baseline(tally)
    if isinstance(model, OddsModel):
        yield odds.auc(tally, limits.min_auc, model.positive)
        yield odds.rates(tally)
    elif limits.min_auc is not None:
        yield odds.auc(tally, limits.min_auc, rarer_class(model))
    yield drift.recall(tally) if limits.min_recall is None else _recall(tally, limits.min_recall)
    yield drift.gaps(tally) if limits.max_gaps is None else _gaps(tally, limits.max_gaps)
    new_values = tally.application.new_values()
    if (limit := limits.max_unseen) is not None:
        yield at_most("max-unseen", tally.unseen / tally.rows, limit, new_values)
    else:
        yield drift.unseen(tally)
    if (limit := limits.min_rule_accuracy) is not None:
        yield _rule_accuracy(tally, limit)
    if (limit := limits.max_default) is not None:
        causes = [f"{plural(tally.fired[-1], 'row')} matched no rule", *new_values]
        yield at_most("max-default", tally.fired[-1] / tally.rows, limit, causes)
    if limits.no_dead_rules:
        dead = np.flatnonzero(tally.fired[:-1] == 0).tolist()
        causes = [f"rule {at + 1} never fired: {tally.model.rules[at]}" for at in dead]
        yield none_of("no-dead-rules", causes)


def _recall(tally: Tally, limit: float) -> Check:
    recalls = sorted((s.recall, s.label) for s in tally.confusion.per_class if s.recall is not None)
    causes = [f"class {quoted(c)} has recall {r:.1%}" for r, c in recalls if r < limit]
    return at_least("min-recall", recalls[0][0], limit, causes)


def _gaps(tally: Tally, limit: float) -> Check:
    shares = {name: rows / tally.confusion.rows for name, rows in tally.census.gaps.items()}
    causes = [
        f"column {quoted(n)} is empty in {s:.1%} of rows" for n, s in shares.items() if s > limit
    ]
    return at_most("max-gaps", max(shares.values(), default=0), limit, causes)


def _rule_accuracy(tally: Tally, limit: float) -> Check:
    accuracies = (rule.counts and rule.counts.accuracy for rule in tally.recounted.rules)
    scores = sorted((score, at) for at, score in enumerate(accuracies) if score is not None)
    causes = [rule_report(tally, at) for score, at in scores if score < limit]
    return at_least("min-rule-accuracy", scores[0][0] if scores else 1.0, limit, causes)


def _no_longer_labels(tally: Tally) -> Iterator[str]:
    def is_quantity(text: str) -> bool:
        return read_number(text) != UNREADABLE or read_date(text) != UNREADABLE

    for reader in tally.application.label_readers:
        new, known = list(reader.new_values), reader.format.labels
        replaced = bool(new and known) and not reader.seen.any()
        if replaced and all(map(is_quantity, new)) and not any(map(is_quantity, known)):
            yield (
                f"column {quoted(reader.name)} was nominal, with labels such as "
                f"{quoted(known[0])}, and is now numeric or dates, such as {quoted(new[0])}"
            )


def _new_classes(tally: Tally) -> list[str]:
    word = tally.application.source.line_word
    return [
        f"new class {quoted(label)}" + f", first on {word} {line}" * bool(line)
        for label, line in tally.first_line_of.items()
    ]
