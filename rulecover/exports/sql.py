"""A rule list as one SQL query that gives what `predict` gives.

sqlglot builds each distinct condition and does all the quoting. A long list repeats a few
conditions many times, so the rules are then joined as text.
"""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from rulecover.errors import InputError, quoted, suggestion
from rulecover.rules.conditions import Condition
from rulecover.rules.rulelist import RuleList
from rulecover.table.formats.labels import Vocabulary, tidy
from rulecover.table.formats.numbers import GAP_WORDS, format_number, missing_numbers


class Dialect(NamedTuple):
    """How an engine reads a column, x, as each kind. A gap must come out as NULL."""

    number: str = "NULLIF(CAST(x AS DOUBLE), CAST('NaN' AS DOUBLE))"
    moment: str = "CAST(x AS TIMESTAMP)"
    text: str = "CAST(x AS TEXT)"


DIALECTS = {
    # Any SQLite column may hold text, and an imported CSV file has '' for a gap.
    "sqlite": Dialect("IIF(x GLOB '*[0-9f]*', CAST(x AS REAL), NULL)", "JULIANDAY(x)"),
    "duckdb": Dialect(),
    "postgres": Dialect(),
    "mysql": Dialect("x", "CAST(x AS DATETIME(6))", "(CAST(x AS CHAR) COLLATE utf8mb4_bin)"),
    "spark": Dialect(),
    "bigquery": Dialect("IF(IS_NAN(x), NULL, x)"),
    "snowflake": Dialect(),
}
_COMPARISONS: dict[str, Callable[..., exp.Expression]] = {
    "=": exp.EQ,
    "!=": exp.NEQ,
    "<=": exp.LTE,
    ">": exp.GT,
}
# Words that sqlglot accepts as names, but that some engines do not.
_RESERVED = ("order", "group", "table", "user", "index", "default", "check", "limit", "to", "all")
_ASCII_LOWER = {capital: capital + 32 for capital in range(ord("A"), ord("Z") + 1)}


def to_sql(model: RuleList, table: str = "data", dialect: str = "sqlite") -> str:
    dialect = {"postgresql": "postgres"}.get(dialect.lower(), dialect.lower())
    if dialect not in DIALECTS:
        raise InputError(f"no dialect {quoted(dialect)}; {suggestion(dialect, DIALECTS)}")
    writer = _Writer(model, dialect, _table(table, dialect))
    test = cache(lambda condition: writer.test(condition).sql(dialect, copy=False))
    label = cache(lambda text: writer.string(text).sql(dialect))
    outcome = label(model.default.label)
    if model.rules:
        branches = "".join(
            "    WHEN "
            + "\n     AND ".join(map(test, rule.conditions))
            + f"\n    THEN {label(rule.label)}\n"
            for rule in model.rules
        )
        outcome = f"CASE\n{branches}    ELSE {outcome}\n  END"
    return f"SELECT *,\n  {outcome} AS prediction\nFROM {writer.table.sql(dialect)}\n"


def _table(name: str, dialect: str) -> exp.Table:
    """Dots separate a catalog and schema. A part is quoted unless it is a plain, free word."""
    parts = name.split(".")
    if not all(parts) or len(parts) > 3:
        raise InputError(f"--table takes a name such as sales or db.sales, not {quoted(name)}")
    names = [_identifier(part, dialect, quote=not _is_plain(part, dialect)) for part in parts]
    return exp.Table(**dict(zip(("this", "db", "catalog"), reversed(names), strict=False)))


def _is_plain(name: str, dialect: str) -> bool:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name.lower() in _RESERVED:
        return False
    try:
        return isinstance(parse_one(name, dialect=dialect), exp.Column)
    except SqlglotError:
        return False


def _identifier(name: str, dialect: str, *, quote: bool = True) -> exp.Identifier:
    if "\0" in name or (dialect == "spark" and "${" in name):
        raise InputError(f"the name {quoted(name)} cannot be written in {dialect}; rename it")
    return exp.Identifier(this=name, quoted=quote)


class _Writer:
    def __init__(self, model: RuleList, dialect: str, table: exp.Table) -> None:
        self.table, self._model, self._dialect = table, model, dialect
        self._vocabularies = {
            n: Vocabulary(v, model.missing_words) for n, v in model.tested.items()
        }
        own = dialect if dialect in ("sqlite", "mysql", "bigquery") else None
        self._forms = {k: parse_one(v, dialect=own) for k, v in DIALECTS[dialect]._asdict().items()}

    def string(self, text: str) -> exp.Expression:
        if "\0" in text:
            raise InputError(f"the label {quoted(text)} holds a NUL, which SQL cannot")
        if self._dialect == "spark" and "${" in text:  # Spark would expand it as a variable.
            pieces = re.split(r"(?<=\$)(?=\{)", text)
            return exp.Concat(expressions=[exp.Literal.string(piece) for piece in pieces])
        return exp.Literal.string(text)

    def test(self, condition: Condition) -> exp.Expression:
        name, operator, value = condition
        kind = self._model.attributes[name].kind
        if kind == "nominal":
            return self._label_test(condition)
        cell = self._read("number" if kind == "numeric" else "moment", self._column(name))
        for number in missing_numbers(self._model.missing_words) if kind == "numeric" else ():
            cell = exp.Nullif(this=cell, expression=_number(number))
        if value is None:
            is_null = cell.is_(exp.null())
            return is_null if operator == "is missing" else is_null.not_()
        if isinstance(value, datetime):
            limit = self._read("moment", self.string(value.isoformat(" ")))
        else:
            limit = _number(float(value))
        comparison: exp.Expression = _COMPARISONS[operator](this=cell, expression=limit)
        return comparison

    def _label_test(self, condition: Condition) -> exp.Expression:
        name, operator, label = condition
        vocabulary = self._vocabularies[name]
        text = self._read("text", self._column(name))
        trimmed = exp.Trim(this=text.copy())
        lowered = exp.Lower(this=trimmed.copy())
        gaps = [*vocabulary.gaps, *sorted(GAP_WORDS - {"", "?"} if vocabulary.numbered else ())]
        is_gap = self._among(trimmed, gaps)
        if vocabulary.numbered:
            is_gap = self._among(lowered, [gap.lower() for gap in gaps])
        if not isinstance(label, str):
            is_null = self._column(name).is_(exp.null())
            missing = exp.paren(exp.or_(is_null, is_gap))
            return missing if operator == "is missing" else missing.not_()
        if key := vocabulary.key_of.get(label):
            spellings = _spellings(label, key)
            equal = self._among(lowered, spellings)
            if any(gap.lower() in spellings for gap in gaps):
                equal = exp.paren(exp.and_(equal, is_gap.not_()))
        else:
            padded = any(
                other != label and tidy(other) == tidy(label) for other in vocabulary.code_of
            )
            equal = self._among(text if padded or label != tidy(label) else trimmed, [label])
        return equal if operator == "=" else exp.paren(exp.or_(equal, is_gap)).not_()

    def _among(self, cell: exp.Expression, texts: list[str]) -> exp.Expression:
        strings = [self.string(text) for text in dict.fromkeys(texts)]
        if len(strings) == 1:
            return cell.eq(strings[0])
        return cell.isin(*strings) if strings else cell.neq(cell)

    def _column(self, name: str) -> exp.Expression:
        # SQLite takes an unknown "name" for a string unless it is qualified.
        owner = self.table.this.copy() if self._dialect == "sqlite" else None
        return exp.Column(this=_identifier(name, self._dialect), table=owner)

    def _read(self, form: str, cell: exp.Expression) -> exp.Expression:
        return self._forms[form].transform(
            lambda node: cell.copy() if isinstance(node, exp.Column) and node.name == "x" else node
        )


def _number(value: float) -> exp.Expression:
    """A long decimal gets an exponent, which makes it a double everywhere."""
    text = format_number(value)
    return exp.Literal(this=text + "e0" * (len(text) > 15 and "e" not in text), is_string=False)


def _spellings(label: str, key: str) -> list[str]:
    """What LOWER may make of the label: some engines lower only ASCII letters."""
    own = label.strip(" ")
    cased = [own, own.upper(), own.capitalize(), own.title()]
    partly = [text.translate(_ASCII_LOWER) for text in cased if text.lower() == own.lower()]
    endings = ["", "."] if key[-1].isalpha() else ["", ".0"] if key.lstrip("-").isdigit() else [""]
    return [own.lower(), *partly, *(key + ending for ending in endings)]
