"""The readable text that is the model: write it, and read it back."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from rulecover.errors import InputError, quoted, suggestion
from rulecover.rules.conditions import Condition, word
from rulecover.rules.forms.builder import Mistake, ModelBuilder, check_version
from rulecover.rules.rulelist import FORMAT_VERSION, Counts, Rule, RuleList, Setting, plain
from rulecover.table.formats.numbers import format_number
from rulecover.table.table import Attribute

COMMENT_COLUMN = 64
LINE_WIDTH = 100

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf'{_STRING}|#.*|[=<>!]+|[^\s"#,=<>!]+|"')
_NUMBER = r"(\d+(?:\.\d+)?(?:e-?\d{1,2})?)"
_COUNTS = re.compile(
    rf"#\s*covers {_NUMBER}, correct {_NUMBER}"
    rf"(?:; alone {_NUMBER}/{_NUMBER})?(?:; wrong: (.*))?"
)
_JSON_WORDS = ("true", "false", "NaN", "Infinity")
_STATEMENTS = ("IF", "ELSE", "target", "algorithm", "option", "column", "value", "end")


def to_text(model: RuleList) -> str:
    lines = [f"# rulecover {FORMAT_VERSION}", f"target {word(model.target)}"]
    if model.algorithm:
        lines.append(f"algorithm {word(model.algorithm)}")
    lines += [f"option {word(name)} {_literal(value)}" for name, value in model.settings.items()]
    lines += ["", *map(_rule_line, model.with_default), ""]
    for attribute in model.attributes.values():
        lines += _column_lines(attribute)
    return "\n".join([*lines, "end", ""])


def _literal(value: Setting) -> str:
    if isinstance(value, tuple):
        return f"[ {', '.join(map(word, value))} ]"
    # Text that starts with a letter cannot be mistaken for a number.
    plain_word = isinstance(value, str) and value[:1].isalpha() and value not in _JSON_WORDS
    return word(str(value)) if plain_word else json.dumps(value)


def _rule_line(rule: Rule) -> str:
    if (counts := rule.counts) is None:
        return str(rule)
    comment = f"covers {format_number(counts.covered)}, correct {format_number(counts.correct)}"
    if counts.alone:
        comment += f"; alone {format_number(counts.alone[1])}/{format_number(counts.alone[0])}"
    if counts.wrong:
        comment += "; wrong: " + ", ".join(f"{word(c)} {format_number(n)}" for c, n in counts.wrong)
    return f"{rule!s:{COMMENT_COLUMN}}  # {comment}"


def _column_lines(attribute: Attribute) -> list[str]:
    line = f"column {word(attribute.name)} {attribute.kind}"
    if attribute.spelling:
        return [f"{line} {word(attribute.spelling)}"]
    if attribute.labels is None:
        return [line]
    labels = [word(label) for label in attribute.labels]
    one_line = f"{line}: {', '.join(labels)}".rstrip()
    if len(one_line) <= LINE_WIDTH:
        return [one_line]
    return [f"{line}:", *(f"  value {label}" for label in labels)]


def from_text(text: str, name: str) -> RuleList:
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
        self._columns: list[tuple[int, str, str, list[str] | None, str | None]] = []
        self._ended = False

    def parse(self) -> RuleList:
        if version := re.fullmatch(r"#\s*rulecover (\d+)\s*", self._lines[0]):
            check_version(version[1])
        # The rules come first for the reader, but their meaning depends on the columns below.
        rules = []
        for tokens, comment in self._statements():
            if tokens[0].lower() in ("if", "else"):
                rules.append((self.line, tokens, comment))
            else:
                self._declaration(tokens)
        if self._builder.algorithm and not self._ended:
            raise Mistake("the model is cut short: a saved model's last line is 'end'")
        for self.line, *column in self._columns:  # noqa: B020
            self._builder.declare(*column)  # type: ignore[arg-type]
        for self.line, tokens, comment in rules:
            self._rule(tokens, comment)
        self.line = len(self._lines) if self._builder.target is not None else 1
        return self._builder.finish()

    def _statements(self) -> Iterator[tuple[list[str], str]]:
        for self.line, text in enumerate(self._lines, 1):  # noqa: B020
            tokens = _TOKEN.findall(text)
            comment = tokens.pop() if tokens and tokens[-1][0] == "#" else ""
            if '"' in tokens:
                raise Mistake("a quote is never closed")
            if tokens:
                yield tokens, comment

    def _declaration(self, tokens: list[str]) -> None:
        builder = self._builder
        match tokens[0].lower(), tokens[1:]:
            case "target", [name] if builder.target is None:
                builder.target = _text(name)
            case "algorithm", [name]:
                builder.algorithm = _text(name)
            case "option", [name, *value] if value:
                builder.settings[_text(name)] = _setting(value)
            case "column", [name, kind, *rest]:
                listed = kind.endswith(":") or (kind == "nominal" and bool(rest))
                labels = [_text(label) for label in rest] if listed else None
                spelling = _text(rest[0]) if rest and not listed else None
                self._columns.append((self.line, _text(name), kind.rstrip(":"), labels, spelling))
            case "value", [label] if self._columns and self._columns[-1][3] is not None:
                self._columns[-1][3].append(_text(label))
            case "end", []:
                self._ended = True
            case keyword, _ if keyword in _STATEMENTS:
                raise Mistake(
                    f"this '{keyword}' line is repeated, misplaced or has the wrong number of "
                    'words; put a name with spaces in "double quotes"'
                )
            case _:
                advice = suggestion(tokens[0], _STATEMENTS)
                raise Mistake(f"a model has no line that starts {quoted(tokens[0])}; {advice}")

    def _rule(self, tokens: list[str], comment: str) -> None:
        conditions: list[Condition] = []
        at = 1
        joiner = "and" if tokens[0].lower() == "if" else "then"
        while joiner == "and":
            if len(tokens) < at + 4:
                raise Mistake("the rule is incomplete; write IF column = value THEN class")
            conditions.append(self._condition(*tokens[at : at + 3]))
            joiner = tokens[at + 3].lower()
            if joiner not in ("and", "then"):
                raise Mistake(_unexpected(tokens[at + 3]))
            at += 4
        if len(tokens) != at + 1:
            raise Mistake('a rule ends with one class; put one with spaces in "double quotes"')
        self._builder.add_rule(conditions, _text(tokens[at]), _counts(comment))

    def _condition(self, name: str, operator: str, value: str) -> Condition:
        if operator.lower() == "is":
            return self._builder.condition(_text(name), f"is {value.lower()}", None)
        if operator[0] not in "=<>!":
            raise Mistake(
                f"expected an operator after {quoted(name)}, not {quoted(operator)}; use =, !=, "
                '<=, >, is missing or is known, and put a name with spaces in "double quotes"'
            )
        return self._builder.condition(_text(name), operator, _text(value))


def _unexpected(token: str) -> str:
    advice = suggestion(token, ["AND", "THEN"])
    if token.lower() == "or":
        advice = "write a rule for each alternative"
    elif advice.startswith("choose"):
        advice = 'put a value with spaces in "double quotes"'
    return f"expected AND or THEN, not {quoted(token)}; {advice}"


def _text(token: str) -> str:
    if token[0] in "'=<>!":
        raise Mistake(f'put {quoted(token.strip(chr(39)))} in "double quotes"')
    if token[0] != '"':
        return token
    try:
        text: str = json.loads(token, strict=False)
        text.encode()
    except ValueError:
        raise Mistake(f"bad escape in {quoted(token)}; write a backslash as \\\\") from None
    return text


def _setting(tokens: list[str]) -> Setting:
    if tokens[0] == "[" and tokens[-1] == "]":
        return tuple(map(_text, tokens[1:-1]))
    if len(tokens) == 1:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(tokens[0]), int | float) and 0 <= value < 1e300:
                return value
        return _text(tokens[0])
    raise Mistake("an option takes one value, or a list such as [ a, b ]")


def _counts(comment: str) -> Counts | None:
    """Any other comment is the writer's own."""
    if not (found := _COUNTS.match(comment.replace("\xa0", " "))):
        return None
    covered, correct, alone_correct, alone_covered = (
        plain(float(number or 0)) for number in found.groups()[:4]
    )
    pairs = re.findall(rf'({_STRING}|[^\s",]++) {_NUMBER}', found[5] or "")
    wrong = tuple((_text(label), plain(float(number))) for label, number in pairs)
    return Counts(covered, correct, wrong, (alone_covered, alone_correct) if found[3] else None)
