"""Show the search's work as a textbook does, while it happens."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rulecover.arrays import Floats
from rulecover.learning.cover import Cover
from rulecover.learning.goal import Goal
from rulecover.learning.observer import Observer
from rulecover.learning.settings import BINARY
from rulecover.model.conditions import Condition
from rulecover.model.rule import Head, Rule, round_count
from rulecover.model.words import word
from rulecover.reports.wrapping import wrapped

MAX_LISTED = 50


class _Option(NamedTuple):
    parent: Cover
    condition: Condition
    p: float
    n: float
    score: float
    shown: float


class Trace(Observer):
    def __init__(
        self, write: Callable[[str], None], width: int | None = None, *, rows: bool = False
    ) -> None:
        self._write, self._width, self._lists_rows = write, width, rows
        self._options: list[_Option] = []
        self._measure = ""
        self._rules = self._steps = 0

    def _say(self, *lines: str) -> None:
        text = "".join(f"{line}\n" for line in lines)
        self._write(wrapped(text, self._width, 4) if self._width else text)

    def _list(self, rule: Cover) -> None:
        """List the rows that remain, as the textbook does. Rows with no class get no number."""
        if not self._lists_rows:
            return
        rows = np.sort(np.concatenate([rule.positives.rows(), rule.negatives.rows()]))
        if not 0 < len(rows) <= MAX_LISTED:
            self._say(*[f"  ({len(rows):,} rows are too many to list.)"] * bool(len(rows)))
            return
        data = rule.candidates.data
        columns = [data.table[name] for name in data.features] + [data.target]
        labelled = [column.take(rows).as_nominal() for column in columns]
        cells = [[c.name, *("?" if at < 0 else c.labels[at] for at in c.cells)] for c in labelled]
        cells.insert(0, ["#", *(str(row + 1) for row in rows)])
        widths = [max(map(len, column)) for column in cells]
        gap = "  " if sum(widths) + 2 * len(widths) <= (self._width or 80) else " "
        lines = (
            gap.join(map(str.ljust, row, widths, strict=False)).rstrip()
            for row in zip(*cells, strict=True)
        )
        self._say("", *(gap * (len(gap) - 1) + line for line in lines))

    def began(self, algorithm: str, rows: float) -> None:
        key = "Counts are p/t: right over covered."
        if algorithm in BINARY:
            key = "The score is the log-likelihood, less a penalty for each term."
        self._say(f"Trace of {algorithm} on {_n(rows)} rows. {key}")

    def class_began(self, label: str, remaining: Cover) -> None:
        self._say("", f"Class {word(label)}: {_n(remaining.p)} of {_total(remaining)} rows")

    def seeded(self, description: Sequence[Condition]) -> None:
        self._say("", f"  Seed, the first uncovered row: {_premise(description)}")

    def scored(self, parent: Cover, scores: Floats, goal: Goal) -> None:
        p, n = parent.specialisations()
        shown = goal.shown(p, n, parent)
        self._introduce(goal)
        # A value that no covered row has is listed, as 0/0, unless its column is used up.
        used = np.isin(
            parent.candidates.column,
            [parent.candidates.features.index(c.feature) for c in parent.conditions],
        )
        listed = (scores > -np.inf) & ((p + n > 0) | ~used)
        self._options += [
            _Option(parent, parent.candidates.condition(t), p[t], n[t], scores[t], shown[t])
            for t in np.flatnonzero(listed).tolist()
        ]

    def _introduce(self, goal: Goal) -> None:
        """Explain a measure before the first table that shows it."""
        if goal.name != self._measure and goal.explanation:
            self._say("", *(f"  {line}" for line in goal.explanation.splitlines()))
        self._measure = goal.name

    def chose(self, beam: Sequence[Cover]) -> None:
        options, self._options = self._options, []
        self._steps += 1
        chosen = {rule.conditions for rule in beam}
        width = min(
            max((len(str(o.condition)) for o in options), default=0), (self._width or 999) - 38
        )
        lines, parent = [], None
        for option in options:
            if option.parent is not parent:
                parent = option.parent
                so_far = _premise([*parent.conditions, "?"])
                lines += ["", f"  Rule {self._rules + 1}, step {self._steps}: IF {so_far}"]
                lines.append(f"    {'test':{max(width, 4)}}  {'p/t':>11}  {self._measure}")
            value = f"{option.shown:z.3f}" if option.p + option.n else "-"
            mark = "  <- chosen" if (*parent.conditions, option.condition) in chosen else ""
            lines.append(
                f"    {option.condition!s:{max(width, 4)}}  {_ratio(option):>11}  {value}{mark}"
            )
        if not beam:
            lines.append("    No test is left.")
        elif len(beam) > 1:
            lines += ["    Beam:", *(f"      {_premise(r.conditions)}  {_ratio(r)}" for r in beam)]
        elif not any(line.endswith("<- chosen") for line in lines):
            last = beam[0].conditions[-1]
            how = "As a set" if last.terms > 1 else "On the exact values"
            lines.append(f"    {how}: {last}  {_ratio(beam[0])}")
        self._say(*lines, *_tie(options, beam))
        if len(beam) == 1 and beam[0].n:
            self._list(beam[0])

    def generalised(
        self,
        conditions: Sequence[Condition],
        p: Floats,
        n: Floats,
        dropped: int | None,
        goal: Goal,
        start: Cover,
    ) -> None:
        self._steps += 1
        self._introduce(goal)
        width = max(len(str(condition)) for condition in conditions)
        lines = ["", f"  Rule {self._rules + 1}, step {self._steps}: IF {_premise(conditions)}"]
        lines.append(f"    {'without':{width}}  {'p/t':>11}  {goal.name}")
        for at, (condition, value) in enumerate(
            zip(conditions, goal.shown(p, n, start), strict=True)
        ):
            ratio, mark = f"{_n(p[at])}/{_n(p[at] + n[at])}", "  <- dropped" * (at == dropped)
            lines.append(f"    {condition!s:{width}}  {ratio:>11}  {value:z.3f}{mark}")
        self._say(*lines, *["    Dropping any of them would be worse."] * (dropped is None))

    def accepted(self, label: str, rule: Cover, remaining: Cover) -> None:
        self._rules, self._steps = self._rules + 1, 0
        self._say(
            "",
            f"  Rule {self._rules}: {Rule(rule.conditions, Head(label))}  ({_ratio(rule)})",
            f"  {_total(remaining)} rows remain, {_n(remaining.p)} of them {word(label)}.",
        )
        if remaining.p:
            self._list(remaining)

    def rejected(self, label: str, rule: Cover, reason: str) -> None:
        self._steps = 0
        best = f"IF {_premise(rule.conditions) or 'true'} THEN {word(label)}  ({_ratio(rule)})"
        self._say("", f"  Best rule: {best}", f"  Rejected: {reason}.")

    def log(self, text: str) -> None:
        self._say(text)


def _tie(options: list[_Option], beam: Sequence[Cover]) -> list[str]:
    """Say why the last rule in the beam got in, if a rival had the same score."""
    members = {frozenset(rule.conditions) for rule in beam}
    grown = [((*option.parent.conditions, option.condition), option) for option in options]
    winner = next((o for rule, o in grown if beam and rule == beam[-1].conditions), None)
    if winner is None:
        return []
    rivals = [o for rule, o in grown if o.score == winner.score and frozenset(rule) not in members]
    if not rivals:
        return []
    rival = max(rivals, key=lambda option: option.p)
    if rival.p < winner.p:
        reason = "the larger coverage"
    elif rival.parent is not winner.parent:
        reason = "the earlier rule in the beam"
    elif rival.condition.feature != winner.condition.feature:
        reason = "the earlier attribute"
    else:
        reason = "the earlier value"
    others = f" and {len(rivals) - 1} more" if len(rivals) > 1 else ""
    return [f"    Tie with {rival.condition}{others}: {winner.condition} wins by {reason}."]


def _premise(conditions: Sequence[object]) -> str:
    return " AND ".join(map(str, conditions))


def _n(weight: float) -> str:
    return str(round_count(round(weight, 3)))


def _total(rule: Cover | _Option) -> str:
    return _n(rule.p + rule.n)


def _ratio(rule: Cover | _Option) -> str:
    return f"{_n(rule.p)}/{_total(rule)}"
