"""Lay out the parts of a model's report that depend on its target."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from rulecover.errors import plural
from rulecover.model.held_out import HeldOut
from rulecover.model.metrics import Ranking, share
from rulecover.model.model import RuleModel
from rulecover.model.residuals import spelled_amount
from rulecover.model.rule import Rule, RuleCounts, round_count
from rulecover.model.targets import Binary, Classes, Numeric, Target
from rulecover.model.words import percent_word, word
from rulecover.reports.document import Document, Grid, Line, amount, bar, percent, times

CLASS_STYLES = ("cyan", "magenta", "green", "yellow", "blue", "red")
CAUGHT_BAR_WIDTH = 6


class TargetView(ABC):
    """What reports say about one kind of target."""

    def __init__(self, model: RuleModel) -> None:
        self.model = model

    @property
    @abstractmethod
    def title(self) -> str: ...

    def warning(self) -> Document:
        """Say so if the model was no better than the baseline on held-out rows."""
        if not ((held_out := self.model.held_out) and self.is_no_better(held_out)):
            return []
        when = "Before its last edit, this model was" if held_out.edited else "This model is"
        return [Line(f"{when} no better than the baseline on new rows.", "bold red"), Line("")]

    def headline(self) -> list[str]:
        """Return what to expect on new rows, if it is known, and what the counted rows show."""
        model, lines = self.model, []
        if (held_out := model.held_out) and (expected := self.expected(held_out)):
            when = (
                "Before its last edit, on new rows:" if held_out.edited else "On new rows, expect"
            )
            lines.append(f"{when} {expected}")
        if counted := self.counted():
            is_training = model.algorithm and not (model.reference and model.reference.recounted)
            rows = "the training rows" if is_training else "the rows last counted"
            lines.append(f"On {rows}{', unless edited since' * bool(model.notes)}: {counted}.")
        return lines

    @abstractmethod
    def expected(self, held_out: HeldOut) -> str | None:
        """State the held-out figures, in sentences of which the first has no start."""

    @abstractmethod
    def is_no_better(self, held_out: HeldOut) -> bool: ...

    @abstractmethod
    def counted(self) -> str | None:
        """State the main figure of the rows that were counted."""

    @abstractmethod
    def opening(self) -> Document:
        """Return what stands above the rules."""

    @abstractmethod
    def with_figures(self, names: Grid, heads: Sequence[str], groups: Sequence[Rule]) -> Grid:
        """Extend a grid that names disjoint groups of rows with each group's head and figures."""

    @abstractmethod
    def closing(self) -> Document:
        """Return what stands below the rules."""

    @abstractmethod
    def certainty(self, outputs: Mapping[str, Any]) -> str | None:
        """Say how sure a prediction is, in a phrase that starts with "with"."""


class ClassesView(TargetView):
    def __init__(self, model: RuleModel, _: Classes) -> None:
        super().__init__(model)
        self._style_of = dict(zip(model.classes, cycle(CLASS_STYLES)))

    @property
    def title(self) -> str:
        name = "Rules" if self.model.aggregation.order_matters else "Scorecard"
        return f"{name} for {self.model.target.subject}"

    def opening(self) -> Document:
        return []

    def with_figures(self, names: Grid, heads: Sequence[str], groups: Sequence[Rule]) -> Grid:
        grid = names.extended(["THEN"], "<", [[head] for head in heads])
        if any(group.counts for group in groups):
            cells = [_count_cells(group.counts) for group in groups]
            grid = grid.extended(["Covers", "Right", "Accuracy", "Alone"], ">>>>", cells)
        styles = [self._style_of[group.label] for group in groups]
        return replace(grid, styles=styles, styled_column=len(names.titles))

    def expected(self, held_out: HeldOut) -> str | None:
        if held_out.interval is None:
            return None
        text = "accuracy {} ({} to {})".format(
            *map(percent, (held_out.accuracy, *held_out.interval))
        )
        if self.model.settings.get("balance"):
            text += f", and balanced accuracy {percent(held_out.balanced_accuracy)}"
        return f"{text}."

    def is_no_better(self, held_out: HeldOut) -> bool:
        if self.model.settings.get("balance"):
            return (held_out.balanced_accuracy or 1) <= 1 / len(self.model.classes) + 1e-6
        return (held_out.accuracy or 0) <= (held_out.baseline or 0) < 1

    def counted(self) -> str | None:
        model = self.model
        if not (model.rows and model.reference):
            return None
        # Before counts had checksums, --balance scaled them.
        is_scaled = model.settings.get("balance") and not model.has_checksums
        rows = f"{amount(model.rows)} {'rows, balanced by class' if is_scaled else 'rows'}"
        text = f"accuracy {percent(model.accuracy)} ({amount(model.reference.right)} of {rows})"
        baseline = model.reference.baseline
        return f"{text}; majority baseline {percent(baseline)}" if baseline else text

    def closing(self) -> Document:
        if not (self.model.rows and self.model.reference):
            return []
        lines: list[Line | Grid] = [Line(""), self._class_grid()]
        if isinstance(weight := self.model.settings.get("weight"), str):
            lines += [
                Line(""),
                Line(f"These are rows, not weights from {word(weight)}."),
            ]
        return lines

    def certainty(self, outputs: Mapping[str, Any]) -> str | None:
        confidence = outputs["confidence"]
        return None if confidence is None else f"with confidence {percent(confidence)}"

    def _class_grid(self) -> Grid:
        """Tabulate the classes. Coverage leaves out the rows that the default gets right."""
        model = self.model
        rules = Counter(rule.label for rule in model.rules)
        rows, by_rules, by_default = (dict.fromkeys(model.classes, 0.0) for _ in range(3))
        for rule in model.groups or ():
            if rule.counts:
                (by_rules if rule.conditions else by_default)[rule.label] += rule.counts.correct
                for label, count in [(rule.label, rule.counts.correct), *rule.counts.wrong]:
                    rows[label] = rows.get(label, 0) + count
        cells = [
            [
                word(label),
                *map(amount, (rules[label], rows[label], by_rules[label])),
                percent(share(by_rules[label], rows[label])),
                percent(share(by_rules[label] + by_default[label], rows[label])),
            ]
            for label in model.classes
        ]
        titles = ["Class", "Rules", "Rows", "Covered", "Coverage", "Recall"]
        grid = Grid(titles, "<>>>>>", cells, list(self._style_of.values()))
        return (
            grid if model.aggregation.order_matters else grid.without("Covered").without("Coverage")
        )


class BinaryView(TargetView):
    def __init__(self, model: RuleModel, target: Binary) -> None:
        super().__init__(model)
        self._target, self._ranking = target, model.ranking(by_weight=True)
        self._is_weighted = bool(model.reference and model.reference.weights)
        self._threshold = percent_word(target.threshold)

    @property
    def title(self) -> str:
        return f"{self.model.kind.capitalize()} for {self._target.subject}"

    def opening(self) -> Document:
        if not (self._ranking and (ranking := self.model.ranking()) and len(ranking.rows)):
            return []
        positives, rows = (
            amount(round_count(ranking.positives.sum())),
            plural(ranking.rows.sum(), "row"),
        )
        detail = f"{positives} of {rows} are {word(self._target.positive)}"
        lines = [f"Overall rate: {percent(ranking.rate)} ({detail})"]
        if self._is_weighted:
            lines[0] += f"; {percent(self._ranking.rate)} by weight"
            lines.append(
                f"Below, Rows and Positives count rows. Every other figure is weighted by "
                f"{word(str(self.model.settings.get('weight')))}."
            )
        return [*map(Line, lines), Line("")]

    def with_figures(self, names: Grid, heads: Sequence[str], groups: Sequence[Rule]) -> Grid:
        grid = names.extended(["Risk"], ">", [[head] for head in heads])
        if self._ranking and self._ranking.positives.any():
            titles = ["Rows", "Positives", "Rate", "Lift", "Reached", "Caught", ""]
            grid = grid.extended(titles, ">>>>>>=", list(self._cumulative_cells(groups)))
            grid = replace(grid, spare=["Positives", "Rate", ""])
        is_flagged = [group.label == self._target.positive for group in groups]
        at = max((at + 1 for at, flagged in enumerate(is_flagged) if flagged), default=0)
        line = ["", f"-- flag above {self._threshold} --", *[""] * (len(grid.titles) - 2)]
        styles = ["red" if flagged else "" for flagged in is_flagged]
        rows = [*grid.rows[:at], line, *grid.rows[at:]]
        return replace(grid, rows=rows, styles=[*styles[:at], "dim", *styles[at:]], styled_column=1)

    def closing(self) -> Document:
        if not (self._ranking and self._ranking.has_both_classes):
            return []
        return [
            Line(""),
            Line(
                "Reached and Caught are the shares of all rows, and of all positives, down to "
                "that line."
            ),
            Line(self._flagged(self._ranking)),
        ]

    def expected(self, held_out: HeldOut) -> str | None:
        if held_out.auc is None or held_out.auc_interval is None:
            return None
        text = "AUC {:.2f} ({:.2f} to {:.2f}).".format(held_out.auc, *held_out.auc_interval)
        if held_out.precision is None or not self.model.rules:
            return text
        flagging = "Flagging" if held_out.edited else f"Flagging above {self._threshold}"
        return (
            f"{text} {flagging} catches {held_out.recall:.0%} of the positives; "
            f"{held_out.precision:.0%} of those flagged are positive."
        )

    def is_no_better(self, held_out: HeldOut) -> bool:
        if held_out.auc is None or held_out.auc_interval is None:
            return False
        return not self.model.rules or (held_out.auc + held_out.auc_interval[0]) / 2 <= 0.5

    def counted(self) -> str | None:
        if not (self._ranking and self._ranking.has_both_classes):
            return None
        return f"AUC {self._ranking.auc:.2f}, where 0.5 is chance"

    def certainty(self, outputs: Mapping[str, Any]) -> str:
        side = "above" if outputs["prediction"] == self._target.positive else "not above"
        risk = f"a risk of {percent(outputs['probability'])} for {word(self._target.positive)}"
        return f"with {risk}, {side} the decision threshold of {self._threshold}"

    def _flagged(self, ranking: Ranking) -> str:
        """Say what the decision threshold picks and catches."""
        if not (flagged := ranking.probability > self._target.threshold).any():
            return f"Flagging above {self._threshold} picks no rows."
        rows, caught = ranking.rows[flagged].sum(), ranking.positives[flagged].sum()
        return (
            f"Flagging above {self._threshold} picks {percent(rows / ranking.rows.sum())} of the "
            f"rows and catches {percent(caught / ranking.positives.sum())} of the positives; "
            f"{percent(caught / rows)} of those picked are positive."
        )

    def _cumulative_cells(self, groups: Sequence[Rule]) -> Iterator[list[str]]:
        """Yield each group's own figures, and the shares of the rows and positives so far."""
        weights = np.array([self._target.positives_among(group, True) for group in groups])
        all_positives, all_rows = np.maximum(weights.sum(axis=0), 1e-300).tolist()
        for group, own, (caught, reached) in zip(groups, weights, weights.cumsum(0), strict=True):
            rate, (positives, rows) = share(*own), self._target.positives_among(group, False)
            yield [
                amount(round_count(rows)),
                amount(round_count(positives)),
                percent(rate),
                times(rate and rate * all_rows / all_positives),
                percent(reached / all_rows),
                percent(caught / all_positives),
                bar(caught / all_positives, CAUGHT_BAR_WIDTH),
            ]


class NumericView(TargetView):
    def __init__(self, model: RuleModel, target: Numeric) -> None:
        super().__init__(model)
        self._target = target
        self.spelled = partial(spelled_amount, scale=model.reference and model.reference.all_errors)

    @property
    def title(self) -> str:
        return f"{self.model.kind.capitalize()} for {self._target.subject}"

    def opening(self) -> Document:
        return []

    def with_figures(self, names: Grid, heads: Sequence[str], groups: Sequence[Rule]) -> Grid:
        grid = names.extended(["THEN"], ">", [[head] for head in heads])
        if not any(group.counts for group in groups):
            return grid
        cells = [
            [amount(g.counts and g.counts.covered), self.spelled(g.counts and g.counts.mean)]
            for g in groups
        ]
        return grid.extended(["Rows", "Mean"], ">>", cells)

    def expected(self, held_out: HeldOut) -> str | None:
        text = "" if held_out.r2 is None else f"R² {held_out.r2:z.2f}, and "
        return (
            f"{text}an error of {spelled_amount(held_out.mae)} on average; "
            f"always predicting the mean is off by {spelled_amount(held_out.baseline_mae)}."
        )

    def is_no_better(self, held_out: HeldOut) -> bool:
        return held_out.r2 is not None and (held_out.r2 <= 0 or not self.model.rules)

    def counted(self) -> str | None:
        if not (errors := self.model.errors):
            return None
        text = "" if errors.r2 is None else f"R² {errors.r2:z.2f}, and "
        rows = plural(round_count(errors.rows), "row")
        return f"{text}an error of {spelled_amount(errors.mae)} on average, in {rows}"

    def closing(self) -> Document:
        lines = ["A prediction below 0 counts as 0."] * (
            self._target.never_negative and not self.model.aggregation.order_matters
        )
        if self.model.is_counted:
            lines.append(f"Mean is the mean {self._target.subject} of a line's rows.")
        if isinstance(weight := self.model.settings.get("weight"), str):
            lines.append(f"The figures of the counted rows are not weighted by {word(weight)}.")
        return [Line(""), *map(Line, lines)] if lines else []

    def certainty(self, outputs: Mapping[str, Any]) -> str | None:
        low, high = (self.spelled(outputs[end]) for end in ("low", "high"))
        return None if outputs["low"] is None else f"with a 90% interval of {low} to {high}"


_VIEWS: dict[type[Target], Callable[[RuleModel, Any], TargetView]] = {
    Classes: ClassesView,
    Binary: BinaryView,
    Numeric: NumericView,
}


def target_view(model: RuleModel) -> TargetView:
    return _VIEWS[type(model.target)](model, model.target)


def _count_cells(counts: RuleCounts | None) -> list[str]:
    if counts is None:
        return ["-", "-", "-", ""]
    alone = f"{amount(counts.alone[1])}/{amount(counts.alone[0])}" if counts.alone else ""
    return [amount(counts.covered), amount(counts.correct), percent(counts.accuracy), alone]
