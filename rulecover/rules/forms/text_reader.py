"""Read the text form of a model, as saved or as a person has edited it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rulecover.errors import InputError, quoted, suggestion
from rulecover.rules.conditions import Condition
from rulecover.rules.forms.builder import ModelBuilder
from rulecover.rules.forms.mistake import Mistake
from rulecover.rules.forms.syntax import STRING, read_tests, text_of, tokens_of, unexpected
from rulecover.rules.model import Reference, Remark, RuleModel, Setting
from rulecover.rules.rule import Counts, plain

_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d{1,2})?"
_WRONG = rf'({STRING}|[^\s",;]++) ({_NUMBER})'
_COUNTS = re.compile(
    rf"#\s*covers (?P<covered>{_NUMBER}), correct (?P<correct>{_NUMBER})"
    rf"(?:; alone (?P<alone_correct>{_NUMBER})/(?P<alone>{_NUMBER}))?"
    rf"(?:; wrong: (?P<wrong>{_WRONG}(?:, {_WRONG})*+))?(?:; seal (?P<seal>\w+))?"
)
_STATEMENTS = ("IF", "ELSE", "target", "algorithm", "option", "column", "value", "reference", "end")


class _Column(NamedTuple):
    name: str
    kind: str
    labels: list[str] | None
    words: list[str]


def from_text(text: str, name: str) -> RuleModel:
    parser = _Parser(re.split(r"\r\n?|\n", text.rstrip()))
    try:
        return parser.parse()
    except Mistake as mistake:
        raise InputError(f"{name}, line {parser.line}: {mistake}") from None


class _Parser:
    def __init__(self, lines: list[str]) -> None:
        self.line = 1
        self._lines = lines
        self._builder = ModelBuilder()
        self._columns: list[tuple[int, _Column]] = []
        self._question: tuple[int, list[str]] | None = None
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
            if tokens[0].lower() in ("if", "else"):
                counts, own = _split_comment(comment)
                self._remark(f"rule {len(rules)}", own)
                rules.append((self.line, tokens, counts))
            else:
                self._remark(self._declaration(tokens), comment)
        self._remark("last", "")
        if builder.algorithm and not self._ended:
            raise Mistake("the model is cut short: a saved model's last line is 'end'")
        for self.line, column in self._columns:  # noqa: B020
            builder.declare(*column)
        if self._question:
            self._ask(*self._question)
        for self.line, tokens, counts in rules:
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

    def _remark(self, place: str, beside: str) -> None:
        if self._above or beside:
            above, earlier = self._builder.remarks.get(place, Remark())
            above = (*above, *filter(None, [earlier]), *self._above)
            self._builder.remarks[place], self._above = Remark(above, beside), []

    def _declaration(self, tokens: list[str]) -> str:
        """It returns a name for the line, under which a remark on it is kept."""
        builder, keyword = self._builder, tokens[0].lower()
        match keyword, tokens[1:]:
            case "target", [name] if builder.target is None and not self._question:
                builder.target = text_of(name)
            case "target", [_, sign, *_] if builder.target is None and _is_operator(sign):
                self._question = self.line, tokens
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
            case "reference", [figure, *words]:
                builder.reference = _with_figure(builder.reference, figure, words)
            case "end", []:
                self._ended = True
            case _ if keyword in _STATEMENTS:
                raise Mistake(
                    f"this '{keyword}' line is repeated, misplaced or has the wrong number of "
                    'words; put a name with spaces in "double quotes"'
                )
            case _:
                advice = suggestion(tokens[0], _STATEMENTS)
                raise Mistake(f"a model has no line that starts {quoted(tokens[0])}; {advice}")
        is_named = keyword in ("option", "column", "value")
        return f"{keyword} {text_of(tokens[1])}" if is_named else keyword

    def _conditions(self, tokens: list[str], at: int) -> tuple[list[Condition], int]:
        builder = self._builder
        columns = builder.vocabulary.declared if builder.version > 1 else None
        tests, end = read_tests(tokens, at, columns)
        return [builder.condition(*test) for test in tests], end

    def _ask(self, line: int, tokens: list[str]) -> None:
        self.line = line
        conditions, end = self._conditions(tokens, 1)
        if len(conditions) > 1 or end < len(tokens):
            raise Mistake("a target is a column, or one condition such as: score > 70")
        self._builder.ask(conditions[0])

    def _rule(self, tokens: list[str], comment: re.Match[str] | None) -> None:
        conditions: list[Condition] = []
        at = 1
        joiner = "and" if tokens[0].lower() == "if" else "then"
        while joiner == "and":
            found, at = self._conditions(tokens, at)
            conditions += found
            if at >= len(tokens):
                raise Mistake("the rule is incomplete; write IF column = value THEN class")
            if (joiner := tokens[at].lower()) not in ("and", "then"):
                raise unexpected(tokens[at])
            at += 1
        if len(tokens) != at + 1:
            raise Mistake('a rule ends with one class; put one with spaces in "double quotes"')
        counts, seal = (_counts(comment), comment["seal"]) if comment else (None, None)
        self._builder.add_rule(conditions, text_of(tokens[at]), counts, seal)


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
    raise Mistake("an option takes one value, or a list such as [ a, b ]")


def _with_figure(reference: Reference | None, figure: str, words: list[str]) -> Reference:
    texts = words[-1].split("/") if words else []
    numbers = [plain(float(text)) for text in texts if re.fullmatch(_NUMBER, text[:30])]
    match figure, list(map(text_of, words[:-1])), numbers:
        case "accuracy", [], [right, rows] if right <= rows > 0:
            return Reference(right, rows, {}, {}, {})
        case "recall", [label], [right, rows] if reference and right <= rows > 0:
            return reference._replace(recalls={**reference.recalls, label: (right, rows)})
        case "gaps" | "novel", [name], [rows] if reference and rows <= reference.rows:
            getattr(reference, figure)[name] = rows
            return reference
    raise Mistake("this 'reference' line is damaged; delete them all, and run recount")


def _split_comment(comment: str) -> tuple[re.Match[str] | None, str]:
    """The counts in a rule's comment, and the rest, which is the writer's own."""
    if not (counts := _COUNTS.search(comment.replace("\xa0", " "))):
        return None, comment
    before, after = comment[: counts.start()].strip(), comment[counts.end() :].lstrip(" ;,")
    return counts, f"{before} {'# ' * (after[:1] not in '#')}{after}".strip()


def _counts(found: re.Match[str]) -> Counts:
    covered, correct, alone, alone_correct = (
        plain(float(found[key] or 0)) for key in ("covered", "correct", "alone", "alone_correct")
    )
    pairs = re.findall(_WRONG, found["wrong"]) if found["wrong"] else ()
    wrong = tuple((text_of(label), plain(float(number))) for label, number in pairs)
    return Counts(covered, correct, wrong, (alone, alone_correct) if found["alone"] else None)
