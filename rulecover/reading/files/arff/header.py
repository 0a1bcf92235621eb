"""The declarations at the top of an ARFF or KEEL file."""

from dataclasses import dataclass, field

from rulecover.errors import quoted, suggestion
from rulecover.reading.files.arff.syntax import BadLine, tokens_of, unquoted
from rulecover.reading.options import pattern_problem
from rulecover.reading.source import Field
from rulecover.table import limits

_KEYWORDS = ("@relation", "@attribute", "@data", "@inputs", "@input", "@outputs", "@output")
_TYPES = ("numeric", "real", "integer", "string", "date")


@dataclass
class Header:
    fields: dict[str, Field] = field(default_factory=dict)
    target: str | None = None
    complete: bool = False

    def read(self, line: str) -> None:
        if line.lstrip()[:9].lower() == "@relation" or not (tokens := tokens_of(line)):
            return
        keyword = tokens[0].lower()
        if keyword not in _KEYWORDS:
            fix = suggestion(keyword, _KEYWORDS) if keyword[0] == "@" else "is @data missing?"
            raise BadLine(f"{quoted(tokens[0])} does not start a declaration; {fix}")
        if keyword == "@attribute":
            self._declare(_field(tokens[1:]))
        elif keyword == "@data":
            if not self.fields:
                raise BadLine("@data comes before any @attribute")
            self.complete = True
        elif keyword.startswith("@output") and len(tokens) == 2:
            self.target = unquoted(tokens[1:])[0]

    def _declare(self, declared: Field) -> None:
        if declared.name in self.fields:
            raise BadLine(f"duplicate attribute name {quoted(declared.name)}; rename one")
        if len(self.fields) == limits.COLUMNS:
            raise BadLine(f"more than {limits.COLUMNS:,} columns, the limit")
        self.fields[declared.name] = declared


def _field(tokens: list[str]) -> Field:
    if len(tokens) < 2 or tokens[0] in ("{", "}"):
        raise BadLine("@attribute needs a name and a type")
    name = unquoted(tokens[:1])[0]
    if tokens[1] == "{":
        labels = tokens[2 : tokens.index("}")] if "}" in tokens else ["{"]
        if "{" in labels:
            raise BadLine(f"the values of {quoted(name)} need one closing brace, on this line")
        return Field(name, "nominal", tuple(dict.fromkeys(unquoted(labels))))
    kind = tokens[1].lower().partition("[")[0]
    if kind == "relational":
        raise BadLine("relational attributes are not supported; flatten them into columns")
    if kind not in _TYPES:
        raise BadLine(f"unknown type {quoted(tokens[1])}; {suggestion(kind, _TYPES)}")
    if kind == "date":
        pattern = unquoted(tokens[2:3])[0] if tokens[2:3] not in ([], ["{"], ["}"]) else None
        if pattern and (problem := pattern_problem(pattern)):
            raise BadLine(f"{problem}; declare {quoted(name)} as a string to read it as labels")
        return Field(name, "date", date_format=pattern or None)
    return Field(name, "nominal" if kind == "string" else "numeric")
