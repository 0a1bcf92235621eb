"""Assemble a saved or hand-edited model from its parts, whichever form they came in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from rulecover.errors import quoted, suggestion
from rulecover.model.conditions import Condition
from rulecover.model.model import NO, YES, Comment, Reference, RuleModel, Setting
from rulecover.model.odds import RiskList, Scorecard, other_class
from rulecover.model.rule import Rule, round_count
from rulecover.model.rulelist import RuleList
from rulecover.model.storage.mistake import ModelError
from rulecover.model.storage.seals import seals
from rulecover.model.storage.spellings import with_words
from rulecover.model.storage.vocabulary import Vocabulary
from rulecover.reading.options import missing_markers_of
from rulecover.table.column import FORMATS, Format
from rulecover.table.features import Feature
from rulecover.table.formats.labels import LabelFormat
from rulecover.table.formats.quantities import QuantityFormat

M = TypeVar("M", bound=RuleModel)
FORMAT_VERSION = 2
KINDS = (*FORMATS, "ordered")


class ModelBuilder:
    """Give it the heading and the columns first, and then the rules in order."""

    def __init__(self) -> None:
        self.version = FORMAT_VERSION
        self.target: str | None = None
        self.question: Condition | None = None
        self.algorithm: str | None = None
        self.positive: str | None = None
        self.other: str | None = None
        self.flag_above: float | None = None
        self.settings: dict[str, Setting] = {}
        self.reference: Reference | None = None
        self.remarks: dict[str, Comment] = {}
        self.vocabulary = Vocabulary()
        self.rules: list[Rule] = []
        self._seals: list[str | None] = []

    def set_version(self, version: object) -> None:
        if str(version) not in ("1", "2"):
            raise ModelError(
                f"model format {quoted(str(version))} is not known to this version, which reads "
                f"formats 1 to {FORMAT_VERSION}; upgrade rulecover"
            )
        self.version = int(str(version))

    def declare(self, name: str, kind: str, labels: list[str] | None, words: Sequence[str]) -> None:
        if kind not in KINDS:
            raise ModelError(f"unknown kind {quoted(kind)}; {suggestion(kind, KINDS)}")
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
        elif labels or name == self.target:
            raise ModelError(f"column {quoted(name)} holds labels, so it must be nominal")
        else:
            format = with_words(format, words)
        self.vocabulary.declared[name] = format
        self.vocabulary.is_closed = self.algorithm is not None

    def ask(self, question: Condition) -> None:
        """The classes are yes and no to this condition."""
        self.question, self.target = question, str(question)
        self.vocabulary.declared[self.target] = LabelFormat((NO, YES))

    def condition(self, feature: Feature, operator: str, texts: tuple[str, ...]) -> Condition:
        if feature.column == (self.question.feature.column if self.question else self.target):
            raise ModelError(
                f"{quoted(feature.column)} is the target, so a condition cannot test it"
            )
        return self.vocabulary.condition(feature, operator, texts)

    def add_rule(self, rule: Rule, seal: str | None) -> None:
        """A rule that gives a probability or points comes with the positive class as its label."""
        if self.rules and not self.rules[-1].conditions:
            raise ModelError("this rule comes after ELSE and can never fire; move it up")
        if rule.counts and not 0 <= rule.counts.correct <= rule.counts.covered < 1e300:
            raise ModelError(
                "these counts cannot be right, as a part is above its whole; delete them"
            )
        self.vocabulary.label(self.target or "", rule.label, "class")
        self.rules.append(rule)
        self._seals.append(seal if rule.counts else None)

    def finish(self) -> RuleModel:
        if self.target is None:
            raise ModelError("no target; a model starts with a line such as 'target play'")
        if not self.rules or self.rules[-1].conditions:
            raise ModelError(
                "the rules do not end with a default, as in 'ELSE yes'; is it cut short?"
            )
        if self.version == 1:  # Its --weight said how many rows a row stands for.
            self.settings = {"count" if k == "weight" else k: v for k, v in self.settings.items()}
        formats = {name: self._with_gaps(name, f) for name, f in self.vocabulary.formats().items()}
        parts = self.target, tuple(self.rules[:-1]), self.rules[-1], formats, self.algorithm
        if self.positive is None:
            if self.flag_above is not None or self.other is not None:
                raise ModelError(
                    "a flag line needs a class to flag; add a line such as 'risk of Yes'"
                )
            reference = self.reference or _reference_from(self.rules)
            model = RuleList(*parts, self.settings, self.question, reference, remarks=self.remarks)
            return self._without_stale_counts(model)
        target = formats[self.target]
        assert isinstance(target, LabelFormat)
        if self.other == self.positive:
            raise ModelError("the other class cannot be the one whose risk is given")
        odds = (RiskList if self.rules[-1].points is None else Scorecard)(
            *parts,
            self.settings,
            self.question,
            self.reference
            or (_reference_from(self.rules) if self.rules[-1].points is None else None),
            remarks=self.remarks,
            positive=self.positive,
            other=other_class(self.positive, target) if self.other is None else self.other,
        )
        return self._without_stale_counts(odds).flagging(
            0.5 if self.flag_above is None else self.flag_above
        )

    def _with_gaps(self, name: str, format: Format) -> Format:
        missing = self.settings.get("missing")
        format = replace(
            format,
            missing_markers=missing_markers_of(name, missing if isinstance(missing, tuple) else ()),
        )
        if isinstance(format, QuantityFormat):
            return replace(format, lenient=self.settings.get("unreadable") == "gap")
        return format

    def _without_stale_counts(self, model: M) -> M:
        if any(self._seals):
            fresh = [seal == due for seal, due in zip(self._seals, seals(model), strict=True)]
        else:  # With no seals, only a rule that has no counts betrays an edit.
            edited = next((at for at, rule in enumerate(self.rules) if not rule.counts), None)
            fresh = [edited is None or at < edited for at in range(len(self.rules))]
        rules = [
            r if ok else r._replace(counts=None) for r, ok in zip(self.rules, fresh, strict=True)
        ]
        sealed = any(self._seals) or not any(fresh)
        return replace(model.with_rules(rules), sealed=sealed)


def _reference_from(rules: list[Rule]) -> Reference | None:
    """As much as the rules' own counts tell."""
    right: Counter[str] = Counter()
    rows: Counter[str] = Counter()
    counted = [(rule.label, rule.counts) for rule in rules if rule.counts]
    for label, counts in counted:
        right.update({label: counts.correct})
        rows.update({label: counts.correct, **dict(counts.wrong)})
    if not (total := round_count(sum(counts.covered for _, counts in counted))):
        return None
    is_whole = len(counted) == len(rules) and abs(rows.total() - total) < 1e-6 * total
    recalls = {
        c: (round_count(right[c]), round_count(n)) for c, n in rows.items() if n and is_whole
    }
    return Reference(round_count(right.total()), total, recalls)
