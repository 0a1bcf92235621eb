"""Read the text form of a model, as saved or as a person has edited it."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from rulecover.errors import InputError, quoted, suggestion
from rulecover.model.conditions import Condition
from rulecover.model.metrics import Reference
from rulecover.model.model import Comment, RuleModel, Setting
from rulecover.model.residuals import ErrorBand
from rulecover.model.rule import (
    UNBOUNDED,
    Head,
    ProbabilityHead,
    Rule,
    RuleCounts,
    ValueHead,
    round_count,
)
from rulecover.model.scorecards import BinaryCard, MulticlassCard, NumericCard
from rulecover.model.storage.builder import (
    FIGURES_BY_COLUMN,
    SAVED_ERRORS,
    ModelBuilder,
    with_errors,
)
from rulecover.model.storage.syntax import (
    STRING,
    ModelError,
    read_tests,
    text_of,
    tokens_of,
    unexpected,
)
from rulecover.table.formats.numbers import plain_number

_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]?\d{1,3})?"
_WRONG = rf'({STRING}|[^\s",;]++) ({_NUMBER})'
_COUNTS = re.compile(
    rf"#\s*covers (?P<covered>{_NUMBER}), "
    rf"(?:(?:correct|positive) (?P<correct>{_NUMBER})|mean (?P<mean>-?{_NUMBER}|-))"
    rf"(?:; alone (?P<alone_correct>{_NUMBER})/(?P<alone>{_NUMBER}))?"
    rf"(?:; wrong: (?P<wrong>{_WRONG}(?:, {_WRONG})*+))?(?:; seal (?P<seal>\w+))?"
)
_STATEMENTS = (
    "IF",
    "ELSE",
    "START",
    "ALWAYS",
    "never",
    "interval",
    "target",
    "risk",
    "flag",
    "other",
    "scale",
    "algorithm",
    "option",
    "read",
    "column",
    "value",
    "reference",
    "held-out",
    "end",
)


class _Column(NamedTuple):
    name: str
    kind: str
    labels: list[str] | None
    words: list[str]


def from_text(text: str, name: str) -> RuleModel:
    parser = _Parser(re.split(r"\r\n?|\n", text.rstrip()))
    try:
        return parser.parse()
    except ModelError as error:
        raise InputError(f"{name}, line {parser.line}: {error}") from None


class _Parser:
    def __init__(self, lines: list[str]) -> None:
        self.line = 1
        self._lines = lines
        self._builder = ModelBuilder()
        self._columns: list[tuple[int, _Column]] = []
        self._target_line: tuple[int, list[str]] | None = None
        self._above: list[str] = []
        self._ended = False

    def parse(self) -> RuleModel:
        builder = self._builder
        if version := re.fullmatch(r"#\s*rulecover (\d+)\s*", self._lines[0]):
            builder.set_version(version[1])
            self._lines[0] = ""
        # The rules come first for the reader, but their meaning depends on the columns below.
        rules: list[tuple[int, list[str], re.Match[str] | None]] = []
        for tokens, comment in self._statements():
            if tokens[0].lower() in ("if", "else", "start", "always"):
                counts, own = _split_comment(comment)
                self._keep_comment(f"line {self.line}", own)
                rules.append((self.line, tokens, counts))
            else:
                self._keep_comment(self._declaration(tokens), comment)
        self._keep_comment("last", "")
        if builder.algorithm and not self._ended:
            raise ModelError("the model is cut short: a saved model's last line is 'end'")
        for self.line, column in self._columns:  # noqa: B020
            builder.declare(*column)
        if self._target_line:
            self._read_target_condition(*self._target_line)
        # A scorecard's START is its default, wherever it stands.
        starts = [rule for rule in rules if rule[1][0].lower() == "start"]
        self.line = starts[0][0] if starts else self.line
        builder.set_aggregation(
            has_start=bool(starts), names_classes=any(len(x[1]) > 2 for x in starts)
        )
        for at, (self.line, tokens, counts) in enumerate(
            [r for r in rules if r not in starts] + starts
        ):
            if kept := builder.comments.pop(f"line {self.line}", None):
                builder.comments[f"rule {at}"] = kept
            self._rule(tokens, counts)
        self.line = len(self._lines) if builder.target is not None else 1
        return builder.finish()

    def _statements(self) -> Iterator[tuple[list[str], str]]:
        for self.line, text in enumerate(self._lines, 1):  # noqa: B020
            tokens, comment = tokens_of(text)
            if tokens:
                yield tokens, comment
            elif comment:
                self._above.append(comment)

    def _keep_comment(self, place: str, beside: str) -> None:
        if self._above or beside:
            above, earlier = self._builder.comments.get(place, Comment())
            above = (*above, *filter(None, [earlier]), *self._above)
            self._builder.comments[place], self._above = Comment(above, beside), []

    def _declaration(self, tokens: list[str]) -> str:
        """Read a line of the header, and return the key under which its comments are kept."""
        builder, keyword = self._builder, tokens[0].lower()
        match keyword, tokens[1:]:
            case "target", [name] if builder.target is None and not self._target_line:
                builder.target = text_of(name)
            case "target", [_, sign, *_] if builder.target is None and _is_operator(sign):
                self._target_line = self.line, tokens
            case "risk", [of, name] if of.lower() == "of" and builder.positive is None:
                builder.positive = text_of(name)
            case "flag", [above, line] if above.lower() == "above" and builder.threshold is None:
                builder.threshold = _share(line)
            case "other", [noun, name] if noun.lower() == "class" and builder.negative is None:
                builder.negative = text_of(name)
            case "scale", [score, "at", "odds", odds, "pdo", pdo] if builder.scale is None:
                numbers = (plain_number(text) for text in (score, odds, pdo))
                builder.set_scale(*(math.nan if number is None else number for number in numbers))
            case "never", ["below", "0"]:
                builder.never_negative = True
            case "interval", [low, high]:
                builder.interval.append(ErrorBand(math.inf, _amount(low), _amount(high)))
            case "interval", [low, high, "up", "to", limit]:
                builder.interval.append(ErrorBand(*map(_amount, (limit, low, high))))
            case "column", [name, "numeric", *words, "range", low, high, "median", median]:
                builder.set_range(text_of(name), *map(plain_number, (low, high, median)))
                return self._declaration([keyword, name, "numeric", *words])
            case "read", ["as", "format", "2"]:
                builder.reads_as_format_2 = True
            case "algorithm", [name]:
                builder.algorithm = text_of(name)
            case "option", [name, *value] if value:
                builder.settings[text_of(name)] = _setting(value)
            case "column", [name, kind, *rest]:
                listed = kind.endswith(":") or (kind in ("nominal", "ordered") and bool(rest))
                words = list(map(text_of, rest))
                column = _Column(text_of(name), kind.rstrip(":"), words if listed else None, words)
                self._columns.append((self.line, column))
            case "value", [label] if self._columns and self._columns[-1][1].labels is not None:
                self._columns[-1][1].labels.append(text_of(label))
            case "reference", ["spread", name, *words] if len(words) % 2 == 0:
                counts = [plain_number(text) for text in words[1::2]]
                builder.distributions[text_of(name)] = list(map(text_of, words[:-2:2])), counts
            case "reference", [figure, *words]:
                builder.reference = _with_figure(builder.reference, figure, words)
            case "held-out", ["method" | "seal" as name, text]:
                builder.held_out[name] = text_of(text)
            case "held-out", [name, *texts] if texts:
                values = tuple(map(plain_number, texts))
                builder.held_out[name] = values if len(values) > 1 else values[0]
            case "end", []:
                self._ended = True
            case _ if keyword in _STATEMENTS:
                raise ModelError(
                    f"this '{keyword}' line is repeated, misplaced or has the wrong number of "
                    'words; put a name with spaces in "double quotes"'
                )
            case _:
                advice = suggestion(tokens[0], _STATEMENTS)
                raise ModelError(f"a model has no line that starts {quoted(tokens[0])}; {advice}")
        is_named = keyword in ("option", "column", "value")
        return f"{keyword} {text_of(tokens[1])}" if is_named else keyword

    def _conditions(self, tokens: list[str], at: int) -> tuple[list[Condition], int]:
        builder = self._builder
        columns = builder.vocabulary.declared if builder.version > 1 else None
        tests, end = read_tests(tokens, at, columns)
        return [builder.condition(*test) for test in tests], end

    def _read_target_condition(self, line: int, tokens: list[str]) -> None:
        self.line = line
        conditions, end = self._conditions(tokens, 1)
        if len(conditions) > 1 or end < len(tokens):
            raise ModelError("a target is a column, or one condition such as: score > 70")
        self._builder.set_target_condition(conditions[0])

    def _rule(self, tokens: list[str], comment: re.Match[str] | None) -> None:
        conditions: list[Condition] = []
        at = 1
        joiner = "and" if tokens[0].lower() == "if" else "then"
        while joiner == "and":
            found, at = self._conditions(tokens, at)
            conditions += found
            if at >= len(tokens):
                raise ModelError("the rule is incomplete; write IF column = value THEN class")
            if (joiner := tokens[at].lower()) not in ("and", "then"):
                raise unexpected(tokens[at])
            at += 1
        counts, checksum = (_counts(comment), comment["seal"]) if comment else (None, None)
        head = self._head(tokens[0].lower(), tokens[at:])
        self._builder.add_rule(Rule(tuple(conditions), head, counts), checksum)

    def _head(self, keyword: str, tokens: list[str]) -> Head:
        """Read what follows THEN, which depends on the model's target and aggregation."""
        builder, aggregation = self._builder, self._builder.aggregation
        if keyword == "else" and not aggregation.order_matters:
            raise ModelError("a scorecard has START and no ELSE")
        if keyword == "always" and not (isinstance(aggregation, NumericCard) and len(tokens) == 3):
            raise ModelError("ALWAYS gives a numeric scorecard a slope, as in: ALWAYS +265 per age")
        match aggregation, tokens:
            case NumericCard(), [amount, per, name] if per.lower() == "per" and keyword != "start":
                return builder.amount(_amount(amount), text_of(name))
            case NumericCard(), [amount]:
                return builder.amount(_amount(amount), None)
            case NumericCard(), _:
                raise ModelError("a rule ends with an amount, such as +13400 or +265 per age")
            case MulticlassCard(), _:
                pairs = zip(tokens[::2], [*tokens[1::2], ""], strict=False)
                return builder.class_points([(text_of(a), _points(b)) for a, b in pairs])
            case BinaryCard(), [points]:
                return builder.points(str(builder.positive), _points(points))
            case _, [value] if builder.is_numeric:
                return ValueHead("", _amount(value))
            case _, [label] if builder.positive is None:
                return Head(text_of(label))
            case _, [probability]:
                return ProbabilityHead(str(builder.positive), _share(probability))
        raise ModelError('a rule ends with one class; put one with spaces in "double quotes"')


def _points(token: str) -> int:
    if not re.fullmatch(r"[-+]?\d{1,6}", token, re.ASCII):
        raise ModelError(f"expected whole points such as +19 or -4, not {quoted(token)}")
    return int(token)


def _amount(token: str) -> float:
    if (number := plain_number(token)) is None or not abs(number) < UNBOUNDED:
        raise ModelError(f"expected a number such as -2300 or +0.25, not {quoted(token)}")
    return number


def _share(token: str) -> float:
    if not re.fullmatch(r"\d{1,3}(?:\.\d{1,30})?%", token, re.ASCII) or Decimal(token[:-1]) > 100:
        advice = "; points need a START line" * (token[0] in "+-")
        raise ModelError(f"expected a probability such as 74%, not {quoted(token)}{advice}")
    return float(Decimal(token[:-1]).scaleb(-2))


def _is_operator(token: str) -> bool:
    return bool(re.match(r"[=<>!]|(?:is|not)$|in\s*\[", token, re.IGNORECASE))


def _setting(tokens: list[str]) -> Setting:
    if tokens[0] == "[" and tokens[-1] == "]":
        return tuple(map(text_of, tokens[1:-1]))
    if len(tokens) == 1:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(tokens[0]), int | float) and 0 <= value < 1e300:
                return value
        return text_of(tokens[0])
    raise ModelError("an option takes one value, or a list such as [ a, b ]")


def _with_figure(reference: Reference | None, figure: str, words: list[str]) -> Reference:
    if figure in ("scores", "weights") and reference:
        pairs = zip(words[::2], words[1::2], strict=False)
        found = [
            re.fullmatch(rf"(-?\d{{1,9}}) ({_NUMBER})/({_NUMBER})", " ".join(pair))
            for pair in pairs
        ]
        scores = {
            int(x[1]): (round_count(float(x[2])), round_count(float(x[3]))) for x in found if x
        }
        if 2 * len(scores) == len(words) and all(a <= b < 1e300 for a, b in scores.values()):
            merged: dict[str, Any] = {figure: {**getattr(reference, figure), **scores}}
            return reference._replace(**merged)
    if figure in ("predicted", "errors") and reference and words:
        with suppress(ValueError):
            return _with_outcome(reference, figure, *words)
    texts = words[-1].split("/") if words else []
    numbers = [round_count(float(text)) for text in texts if re.fullmatch(_NUMBER, text[:30])]
    match figure, list(map(text_of, words[:-1])), numbers:
        case "accuracy", [], [right, rows] if right <= rows > 0:
            return Reference(right, rows, {}, {}, {}, missing_positives={})
        case "rows", [], [rows] if 0 < rows < 1e300:
            return Reference(rows, rows, {}, {}, {})
        case "recall", [label], [right, rows] if reference and right <= rows > 0:
            return reference._replace(recalls={**reference.recalls, label: (right, rows)})
        case "recounted", [], [] if reference:
            return reference._replace(recounted=True)
        case "auc", [], [auc] if reference and auc <= 1:
            return reference._replace(auc=auc)
        case _, [name], [rows] if (
            figure in FIGURES_BY_COLUMN and reference and rows <= reference.rows
        ):
            getattr(reference, FIGURES_BY_COLUMN[figure])[name] = rows
            return reference
    raise ModelError("this 'reference' line is damaged; delete them all, and run recount")


def _with_outcome(reference: Reference, figure: str, key: str, *words: str) -> Reference:
    """Add the rows of one predicted class, or the errors in one bin of predictions."""
    pairs = dict(zip(map(text_of, words[::2]), map(_amount, words[1::2]), strict=True))
    if figure == "predicted" and min(pairs.values()) >= 0:
        rows = {label: round_count(number) for label, number in pairs.items()}
        return reference._replace(confusion={**reference.confusion, text_of(key): rows})
    if tuple(pairs) != SAVED_ERRORS:
        raise ValueError
    return with_errors(reference, None if key == "rest" else _amount(key), list(pairs.values()))


def _split_comment(comment: str) -> tuple[re.Match[str] | None, str]:
    """Split a rule's comment into its counts and what a person wrote."""
    if not (counts := _COUNTS.search(comment.replace("\xa0", " "))):
        return None, comment
    before, after = comment[: counts.start()].strip(), comment[counts.end() :].lstrip(" ;,")
    return counts, f"{before} {'# ' * (after[:1] not in '#')}{after}".strip()


def _counts(found: re.Match[str]) -> RuleCounts:
    covered, correct, alone, alone_correct = (
        round_count(float(found[key] or 0))
        for key in ("covered", "correct", "alone", "alone_correct")
    )
    if found["mean"]:
        return RuleCounts(covered, covered, mean=plain_number(found["mean"]))
    pairs = re.findall(_WRONG, found["wrong"]) if found["wrong"] else ()
    wrong = tuple((text_of(label), round_count(float(number))) for label, number in pairs)
    return RuleCounts(covered, correct, wrong, (alone, alone_correct) if found["alone"] else None)
