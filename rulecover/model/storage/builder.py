"""Assemble a saved or hand-written model from its parts, whichever form they were read from."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rulecover.errors import quoted, suggestion
from rulecover.model.aggregations import Aggregation, FirstMatch
from rulecover.model.conditions import Condition
from rulecover.model.distributions import Distribution
from rulecover.model.held_out import HeldOut
from rulecover.model.metrics import Reference
from rulecover.model.model import Comment, RuleModel, Setting
from rulecover.model.residuals import ErrorBand, Errors
from rulecover.model.rule import (
    UNBOUNDED,
    AmountHead,
    ClassPointsHead,
    PointsHead,
    Rule,
    Slope,
    round_count,
)
from rulecover.model.scale import Scale
from rulecover.model.scorecards import BinaryCard, MulticlassCard, NumericCard
from rulecover.model.storage.checksums import checksums, held_out_checksum
from rulecover.model.storage.format_words import with_words
from rulecover.model.storage.syntax import ModelError
from rulecover.model.storage.vocabulary import Vocabulary
from rulecover.model.targets import YES_OR_NO, Binary, Classes, Numeric, Target, negative_class
from rulecover.reading.options import missing_markers_of
from rulecover.table.column import FORMATS, Format
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.numbers import NumberFormat, plain_number
from rulecover.table.formats.quantities import QuantityFormat

FORMAT_VERSION = 3
FIGURES_BY_COLUMN = {"gaps": "missing", "novel": "unseen", "positive_gaps": "missing_positives"}
"""The saved name of each of a reference's counts by column."""
SAVED_ERRORS = Errors._fields[:6]
COLUMN_KINDS = (*FORMATS, "ordered")


class ModelBuilder:
    """Set the header's fields and declare the columns first, and then add the rules in order."""

    def __init__(self) -> None:
        self.version = FORMAT_VERSION
        self.reads_as_format_2 = False
        self.aggregation: Aggregation = FirstMatch()
        self.scale: Scale | None = None
        self.target: str | None = None
        self.target_condition: Condition | None = None
        self.algorithm: str | None = None
        self.positive: str | None = None
        self.negative: str | None = None
        self.threshold: float | None = None
        self.never_negative = False
        self.interval: list[ErrorBand] = []
        self.settings: dict[str, Setting] = {}
        self.reference: Reference | None = None
        self.distributions: dict[str, tuple[Sequence[str | float], Sequence[float | None]]] = {}
        self.held_out: dict[str, object] = {}
        self.comments: dict[str, Comment] = {}
        self.vocabulary = Vocabulary()
        self.rules: list[Rule] = []
        self._checksums: list[str | None] = []
        self._slopes: dict[str, Slope] = {}

    def set_version(self, version: object) -> None:
        if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
            raise ModelError(
                f"model format {quoted(str(version))} is not known to this version, which reads "
                f"formats 1 to {FORMAT_VERSION}; upgrade rulecover"
            )
        self.version = int(str(version))

    def set_scale(self, base_score: float, base_odds: float, pdo: float) -> None:
        if not (abs(base_score) <= 1e5 and 1e-6 <= base_odds <= 1e6 and 1 <= pdo <= 1e4):
            raise ModelError("a scale is such as: scale 600 at odds 50 pdo 20")
        self.scale = Scale(base_score, base_odds, pdo)

    def set_aggregation(self, *, has_start: bool, names_classes: bool) -> None:
        """Choose the aggregation, by whether there is a START and whether it names classes."""
        if self.scale and not (has_start and self.positive is not None):
            raise ModelError("a scale belongs to a scorecard, which has START and 'risk of' lines")
        if not has_start:
            self.aggregation = FirstMatch()
        elif self.positive is not None:
            self.aggregation = BinaryCard(self.scale or Scale())
        elif names_classes and not self.is_numeric:
            self.aggregation = MulticlassCard()
        else:
            self.aggregation = NumericCard()
            self.vocabulary.declared.setdefault(self.target or "", NumberFormat())
            if not self.is_numeric:
                raise ModelError("a scorecard needs a line such as 'risk of Yes'")

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.vocabulary.declared.get(self.target or ""), NumberFormat)

    def class_points(self, pairs: Sequence[tuple[str, int]]) -> ClassPointsHead:
        if not pairs or len(dict(pairs)) < len(pairs):
            raise ModelError("name each class once with its points, as in: setosa +40, other -15")
        for label, _ in pairs:
            self.vocabulary.label(self.target or "", label, "class")
        return ClassPointsHead.of(pairs)

    def amount(self, amount: float, per: str | None) -> AmountHead:
        if per is None:
            return AmountHead("", amount)
        if (format := self.vocabulary.format_of(per)) and format.kind != "numeric":
            raise ModelError(f"a slope needs a numeric column, and {quoted(per)} is {format.kind}")
        self.condition(Feature(per), ">", ("0",))  # The column is checked as if it were tested.
        return AmountHead("", amount, self._slopes.get(per, Slope(per)))

    def set_range(self, name: str, *numbers: float | None) -> None:
        """Give the column of a slope its least value, its greatest and its median."""
        low, high, median = (math.nan if x is None else x for x in numbers)
        if not -UNBOUNDED <= low <= median <= high <= UNBOUNDED:
            raise ModelError("the range of a slope is such as: range 18 64 median 39")
        self._slopes[name] = Slope(name, low, high, median)

    def points(self, positive: str, points: int) -> PointsHead:
        return PointsHead(positive, points, (self.scale or Scale()).direction)

    def declare(self, name: str, kind: str, labels: list[str] | None, words: Sequence[str]) -> None:
        """Declare a column, with its labels or with the words that describe its format."""
        if kind not in COLUMN_KINDS:
            raise ModelError(f"unknown kind {quoted(kind)}; {suggestion(kind, COLUMN_KINDS)}")
        if name in self.vocabulary.declared:
            raise ModelError(f"column {quoted(name)} is declared twice; delete one")
        format = FORMATS.get(kind, LabelFormat)()
        if isinstance(format, LabelFormat):
            if kind == "ordered" and labels is None:
                raise ModelError(
                    "list the labels from low to high, as in 'ordered: none, mild, bad'"
                )
            listed = tuple(dict.fromkeys(labels or ()))
            format = LabelFormat(listed, (), kind == "ordered", complete=labels is not None)
        elif labels or (name == self.target and kind != "numeric"):
            raise ModelError(f"column {quoted(name)} holds labels, so it must be nominal")
        else:
            format = with_words(format, words)
        self.vocabulary.declared[name] = format
        self.vocabulary.is_closed = self.algorithm is not None

    def set_target_condition(self, condition: Condition) -> None:
        """Make the classes yes and no to a condition."""
        self.target_condition, self.target = condition, str(condition)
        self.vocabulary.declared[self.target] = YES_OR_NO

    def condition(self, feature: Feature, operator: str, texts: tuple[str, ...]) -> Condition:
        asked = self.target_condition
        if feature.column == (asked.feature.column if asked else self.target):
            raise ModelError(
                f"{quoted(feature.column)} is the target, so a condition cannot test it"
            )
        return self.vocabulary.condition(feature, operator, texts)

    def add_rule(self, rule: Rule, checksum: str | None) -> None:
        """Add the next rule. A head with a number has the positive class as its label."""
        if self.rules and self.rules[-1].is_default:
            raise ModelError("this rule comes after ELSE and can never fire; move it up")
        if rule.counts and not 0 <= rule.counts.correct <= rule.counts.covered < 1e300:
            raise ModelError(
                "these counts cannot be right, as a part is above its whole; delete them"
            )
        if not self.is_numeric:
            self.vocabulary.label(self.target or "", rule.label, "class")
        self.rules.append(rule)
        self._checksums.append(checksum if rule.counts else None)

    def finish(self) -> RuleModel:
        if self.target is None:
            raise ModelError("no target; a model starts with a line such as 'target play'")
        if not (self.rules and self.rules[-1].is_default):
            raise ModelError(
                "the rules do not end with a default, as in 'ELSE yes'; is it cut short?"
            )
        self._migrate()
        formats = {n: self._with_options(n, f) for n, f in self.vocabulary.formats().items()}
        target = self._target(self.target, formats.pop(self.target))
        # Rules that overlap, as a scorecard's do, tell nothing of the totals.
        tells_totals = self.aggregation.order_matters and not self.is_numeric
        from_rules = _reference_from(self.rules) if tells_totals else None
        if self.reference:
            if self.reference.errors and math.inf not in self.reference.errors:
                raise ModelError("the saved errors are cut short; delete them, and run recount")
            spreads = {
                n: _distribution(formats[n], *x)
                for n, x in self.distributions.items()
                if n in formats
            }
            self.reference = self.reference._replace(distributions=spreads)
        model = RuleModel(
            tuple(self.rules[:-1]),
            self.rules[-1],
            self.aggregation,
            target,
            formats,
            self.algorithm,
            self.settings,
            self.reference or from_rules,
            comments=self.comments,
        )
        model = self._without_stale_counts(model).with_target(target)
        return replace(model, held_out=self._held_out(model)) if self.held_out else model

    def _held_out(self, model: RuleModel) -> HeldOut:
        def is_number(value: object) -> bool:
            return isinstance(value, int | float) and abs(value) < 1e300

        saved = {k: v for k, v in self.held_out.items() if k in HeldOut._fields and v is not None}
        figures: dict[str, Any] = {k: v for k, v in saved.items() if k not in ("method", "edited")}
        for name, value in figures.items():
            is_pair = (
                isinstance(value, tuple | list) and len(value) == 2 and all(map(is_number, value))
            )
            if not (is_pair if name.endswith("interval") else is_number(value)):
                figures = {}
        if "rows" not in figures or not isinstance(method := saved.get("method"), str):
            raise ModelError("the held-out figures are damaged; delete them all")
        figures = {k: tuple(v) if isinstance(v, list) else v for k, v in figures.items()}
        edited = self.held_out.get("seal") != held_out_checksum(model)
        return HeldOut(
            method, **{**figures, "rows": round_count(figures["rows"]), "edited": edited}
        )

    def _migrate(self) -> None:
        """Restate a model of an earlier format, so that it means what it did."""
        if self.version == 1:  # Its --weight said how many rows a row stands for.
            self.settings = {"count" if k == "weight" else k: v for k, v in self.settings.items()}
        self.reads_as_format_2 |= self.version <= 2

    def _target(self, name: str, format: Format) -> Target:
        if isinstance(format, NumberFormat):
            return self._numeric_target(name, format)
        assert isinstance(format, LabelFormat)
        if self.never_negative or self.interval:
            raise ModelError("only a numeric target has an interval, or is never below 0")
        if self.positive is None:
            if self.threshold is not None or self.negative is not None:
                raise ModelError(
                    "a decision threshold needs a class to flag; add a line such as 'risk of Yes'"
                )
            return Classes(name, format, self.target_condition)
        if self.negative == self.positive:
            raise ModelError("the other class cannot be the one whose risk is given")
        negative = negative_class(self.positive, format) if self.negative is None else self.negative
        return Binary(
            name,
            format,
            self.target_condition,
            positive=self.positive,
            negative=negative,
            threshold=0.5 if self.threshold is None else self.threshold,
        )

    def _numeric_target(self, name: str, format: NumberFormat) -> Numeric:
        if (self.positive, self.negative, self.threshold) != (None, None, None):
            raise ModelError(f"{quoted(name)} is numeric, so it has no class to flag")
        bands, limits = self.interval, [band.limit for band in self.interval]
        is_sound = all(-UNBOUNDED < band.low <= 0 <= band.high < UNBOUNDED for band in bands)
        if bands and not (is_sound and limits == sorted({*limits, math.inf})):
            raise ModelError("the interval is damaged; delete all its lines")
        return Numeric.of(name, format, never_negative=self.never_negative, interval=tuple(bands))

    def _with_options(self, name: str, format: Format) -> Format:
        """Apply the saved options that say which cells are missing."""
        missing = self.settings.get("missing")
        markers = missing_markers_of(name, missing if isinstance(missing, tuple) else ())
        format = replace(format, missing_markers=markers)
        if isinstance(format, QuantityFormat):
            lenient = self.settings.get("unreadable") == "gap"
            return replace(format, lenient=lenient, as_format_2=self.reads_as_format_2)
        return format

    def _without_stale_counts(self, model: RuleModel) -> RuleModel:
        """Drop the counts of the first rule that was edited, and of all below it."""
        if any(self._checksums):
            fresh = [
                saved == due for saved, due in zip(self._checksums, checksums(model), strict=True)
            ]
        else:  # Then only a rule that has no counts shows an edit.
            edited = next((at for at, rule in enumerate(self.rules) if not rule.counts), None)
            fresh = [edited is None or at < edited for at in range(len(self.rules))]
        rules = [
            r if ok else r._replace(counts=None) for r, ok in zip(self.rules, fresh, strict=True)
        ]
        has_checksums = any(self._checksums) or not any(fresh)
        return replace(model.with_rules(rules), has_checksums=has_checksums)


def with_errors(reference: Reference, limit: float | None, figures: Sequence[float]) -> Reference:
    """Add the errors of the next bin of predictions. The last has no limit."""
    limit, rows = math.inf if limit is None else limit, round_count(figures[0])
    is_sound = rows > 0 <= min(figures[3:]) and max(map(abs, figures)) < UNBOUNDED
    if not (is_sound and limit > max(reference.errors, default=-math.inf)):
        raise ModelError("the saved errors are damaged; delete the reference, and run recount")
    return reference._replace(errors={**reference.errors, limit: Errors(rows, *figures[1:])})


def _distribution(
    format: Format, bins: Sequence[str | float], rows: Sequence[float | None]
) -> Distribution:
    counts = tuple(round_count(x) for x in rows if x is not None and 0 <= x < 1e300)
    if len(counts) == len(rows) == len(bins) + 1 <= 1000:
        if isinstance(format, LabelFormat):
            return Distribution(tuple(map(str, bins)), counts)
        edges = [plain_number(str(edge)) for edge in bins]
        if edges == (ordered := sorted({x for x in edges if x is not None and math.isfinite(x)})):
            return Distribution(tuple(ordered), counts)
    raise ModelError("a 'reference spread' is damaged; delete it, and run recount")


def _reference_from(rules: list[Rule]) -> Reference | None:
    """Work out as much of a reference as the counts of a list's rules tell."""
    right: Counter[str] = Counter()
    rows: Counter[str] = Counter()
    counted = [(rule.label, rule.counts) for rule in rules if rule.counts]
    for label, counts in counted:
        right.update({label: counts.correct})
        rows.update({label: counts.correct, **dict(counts.wrong)})
    if not (covered := round_count(sum(counts.covered for _, counts in counted))):
        return None
    is_whole = len(counted) == len(rules) and abs(rows.total() - covered) < 1e-6 * covered
    recalls = {
        c: (round_count(right[c]), round_count(n)) for c, n in rows.items() if n and is_whole
    }
    return Reference(round_count(right.total()), covered, recalls)
