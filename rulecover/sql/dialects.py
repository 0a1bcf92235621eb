"""Describe how SQL differs between engines, and write expressions on one column in a dialect.

In each template, {x} is a column and {t} is its trimmed text.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from rulecover.errors import InputError, option, quoted, suggestion
from rulecover.table.formats.numbers import format_number
from rulecover.table.formats.text import MISSING_WORDS

# No pattern has a backslash, which each engine would read in its own way.
PLAIN_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
LOCAL_TIME = "^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?)?"
ZONE = "(Z|[-+][0-9]{2}(:?[0-9]{2})?)"
INFINITY = "^-?infinity$"
_ISO_WEEK = (1, 2, 3, 4, 5, 6, 7)
_LOCAL, _ZONED = (pattern.replace("{", "{{").replace("}", "}}") for pattern in (LOCAL_TIME, ZONE))

USUAL_MISSING_WORDS = sorted(MISSING_WORDS - {"\\n"})


@dataclass(frozen=True)
class Dialect:
    name: str
    text: str
    """A cell's text, to be compared character by character whatever the column's collation."""
    steps: str = "EXCLUDE"
    """How a query in steps hides the columns of those steps. MariaDB has no way."""
    double: str = "DOUBLE"
    is_text: str = "TYPEOF({x}) = 'VARCHAR'"
    matches: str = ""
    """Whether a regular expression, {pattern}, is found in {t}. SQLite has none."""
    fail: str = "ERROR({message})"
    number: str = "TRY_CAST({t} AS DOUBLE)"
    """NULL unless the text is a plain number."""
    typed_number: str = ""
    """The same for a column of any type, if that need not go by way of its text."""
    inexact: str = ""
    """Whether the text of a typed number has lost digits."""
    moment: str = "TRY_CAST({t} AS TIMESTAMP)"
    """In UTC; NULL if it is missing."""
    timestamp: str = "CAST({t} AS TIMESTAMP)"
    may_not_be_utc: str = ""
    """Whether the moment may not be in UTC."""
    is_instant: str = ""
    """Whether the column is a timestamp with a time zone, which keeps only the moment in UTC."""
    plus_seconds: str = "{moment} + INTERVAL '{seconds}' SECOND"
    has_infinity: bool = False
    """A date may be later, or earlier, than all others."""
    hour: str = "EXTRACT(HOUR FROM {moment})"
    month: str = "EXTRACT(MONTH FROM {moment})"
    weekday: str = "EXTRACT(ISODOW FROM {moment})"
    week: tuple[int, ...] = _ISO_WEEK
    """What `weekday` gives from Monday to Sunday."""
    position: str = "INSTR({t}, ':')"
    row_number: str = "ROW_NUMBER() OVER ()"
    whole: str = "FLOOR({x})"
    """A number from 0 up, rounded down."""
    barrier: str = ""
    """What stops the planner from repeating a step's values wherever they are used."""
    exact: str = "{t}"
    """Text whose final spaces count when it is compared."""

    def string(self, text: str) -> str:
        if "\0" in text:
            raise InputError(f"the label {quoted(text)} holds a NUL, which SQL cannot")
        if self.name == "spark" and "${" in text:  # Spark would expand it as a variable.
            return self.concat(*map(self.string, re.split(r"(?<=\$)(?=\{)", text)))
        if self.name == "mysql" and ("\\" in text or not text.isascii()):
            # Neither the connection's character set nor its escaping mode can change these bytes.
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return exp.Literal.string(text).sql(self.name)

    def concat(self, *parts: str) -> str:
        if len(parts) > 100:  # SQLite limits how deep an expression may be.
            return self.concat(
                *(f"({self.concat(*parts[at : at + 100])})" for at in range(0, len(parts), 100))
            )
        if self.name in ("sqlite", "postgres"):  # A function there takes at most 100 arguments.
            return " || ".join(parts)
        return f"CONCAT({', '.join(parts)})"

    def greatest(self, values: Sequence[str]) -> str:
        if len(values) > 100:  # SQLite limits the arguments of a function.
            return self.greatest([self.greatest(values[:100]), *values[100:]][::-1])
        function = "MAX" if self.name == "sqlite" else "GREATEST"
        return values[0] if len(values) == 1 else f"{function}({', '.join(values)})"

    def least(self, values: Sequence[str]) -> str:
        return f"{'MIN' if self.name == 'sqlite' else 'LEAST'}({', '.join(values)})"

    def identifier(self, name: str, *, exact: bool = False) -> str:
        if "\0" in name or (self.name == "spark" and "${" in name):
            raise InputError(f"the name {quoted(name)} cannot be written in {self.name}; rename it")
        if self.name == "postgres" and len(name.encode()) > 63:  # It would be cut short, silently.
            raise InputError(f"the name {quoted(name)} is longer than PostgreSQL's 63 bytes")
        if self.name == "snowflake" and not exact and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            name = name.upper()  # As Snowflake stores any name that was not quoted.
        return exp.Identifier(this=name, quoted=True).sql(self.name)

    def table(self, name: str) -> list[str]:
        """Split a name such as sales.loans into identifiers. A quoted part is taken as it is."""
        parts = re.findall(r'(?:^|\.)("[^"]+"(?=\.|$)|[^.]*)', name)
        if not all(parts) or len(parts) > 3 or name.startswith("."):
            raise InputError(
                f"{option('table')} takes a name such as sales or db.sales, not {quoted(name)}"
            )
        bare = [part[1:-1] if re.fullmatch('"[^"]+"', part) else part for part in parts]
        return [self.identifier(b, exact=b != part) for b, part in zip(bare, parts, strict=True)]


_ALL = [
    Dialect(
        "sqlite",
        steps="CORRELATED",
        barrier="LIMIT -1 OFFSET 0",
        whole="CAST({x} AS INTEGER)",
        text="CAST({x} AS TEXT) COLLATE BINARY",
        is_text="TYPEOF({x}) = 'text'",
        fail="JSON_EXTRACT('{{}}', {message})",
        # The comparison converts the text only if all of it is a number.
        number="IIF(CAST({t} AS REAL) = {t}, CAST({t} AS REAL), NULL)",
        typed_number="IIF(CAST({x} AS REAL) = {x}, CAST({x} AS REAL), NULL)",
        moment="JULIANDAY({t})",
        timestamp="JULIANDAY({t})",
        hour="CAST(STRFTIME('%H', {moment}) AS INTEGER)",
        month="CAST(STRFTIME('%m', {moment}) AS INTEGER)",
        weekday="CAST(STRFTIME('%w', {moment}) AS INTEGER)",
        week=(1, 2, 3, 4, 5, 6, 0),
    ),
    Dialect(
        "duckdb",
        text='(CAST({x} AS TEXT) COLLATE "binary")',
        is_instant="TYPEOF({x}) = 'TIMESTAMP WITH TIME ZONE'",
        plus_seconds="{moment} + INTERVAL '{seconds} seconds'",
        has_infinity=True,
        matches="REGEXP_MATCHES({t}, {pattern})",
        number="NULLIF(TRY_CAST({t} AS DOUBLE), 'NaN')",
        typed_number="NULLIF(IF(TYPEOF({x}) = 'FLOAT', TRY_CAST({t} AS DOUBLE), "
        "TRY_CAST({x} AS DOUBLE)), 'NaN')",
        moment=f"CASE WHEN REGEXP_MATCHES({{t}}, ':.*{_ZONED}$') "
        "THEN MAKE_TIMESTAMP(EPOCH_US(CAST({t} AS TIMESTAMPTZ))) "
        "ELSE TRY_CAST({t} AS TIMESTAMP) END",
    ),
    Dialect(
        "postgres",
        steps="LATERAL",
        barrier="OFFSET 0",
        text='(CAST({x} AS TEXT) COLLATE "C")',
        is_instant="CAST(PG_TYPEOF({x}) AS TEXT) = 'timestamp with time zone'",
        has_infinity=True,
        double="DOUBLE PRECISION",
        is_text="CAST(PG_TYPEOF({x}) AS TEXT) ~ 'text|char'",
        matches="{t} ~ {pattern}",
        fail="CAST(CAST({message} AS INTEGER) AS TEXT)",
        number=f"CASE WHEN {{t}} ~* '{PLAIN_NUMBER}|^[-+]?inf(inity)?$' "
        "THEN CAST({t} AS DOUBLE PRECISION) END",
        moment=f"CASE WHEN {{t}} ~ '^[0-9]{{{{4}}}}-.*:.*{_ZONED}$' "
        "THEN CAST({t} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' "
        f"WHEN {{t}} ~ '{_LOCAL}|{INFINITY}' THEN CAST({{t}} AS TIMESTAMP) END",
        position="STRPOS({t}, ':')",
    ),
    Dialect(
        "mysql",
        steps="",
        barrier="LIMIT 18446744073709551615",
        text="CONVERT({x} USING utf8mb4) COLLATE utf8mb4_bin",
        is_text="CHARSET({x}) <> 'binary'",
        matches="{t} REGEXP {pattern}",
        # It has no way to raise, but an overflow's message quotes the whole expression.
        fail="EXP(1000 + LENGTH({message}))",
        number=f"CASE WHEN {{t}} REGEXP '{PLAIN_NUMBER}' THEN CAST({{t}} AS DOUBLE) END",
        inexact="CHARSET({x}) = 'binary' AND {x} <> CAST({t} AS DOUBLE) "
        "AND {x} <> CAST({t} AS FLOAT)",
        moment=f"CASE WHEN {{t}} REGEXP '{_LOCAL}$' THEN CAST({{t}} AS DATETIME(6)) END",
        timestamp="CAST({t} AS DATETIME(6))",
        weekday="(WEEKDAY({moment}) + 1)",
        exact="CAST({t} AS BINARY)",
    ),
    Dialect(
        "spark",
        row_number="MONOTONICALLY_INCREASING_ID()",
        steps="EXCEPT",
        text="CAST({x} AS STRING)",
        is_text="TYPEOF({x}) LIKE 'string%'",
        is_instant="TYPEOF({x}) = 'timestamp'",
        matches="{t} RLIKE {pattern}",
        fail="RAISE_ERROR({message})",
        number="NANVL(TRY_CAST({t} AS DOUBLE), NULL)",
        may_not_be_utc="CURRENT_TIMEZONE() NOT IN ('UTC', 'Etc/UTC', 'GMT', 'Z', '+00:00') "
        f"AND (TYPEOF({{x}}) = 'timestamp' OR {{t}} RLIKE ':.*{_ZONED}$')",
        weekday="(WEEKDAY({moment}) + 1)",
    ),
    Dialect(
        "bigquery",
        double="FLOAT64",
        steps="EXCEPT",
        text="COLLATE(CAST({x} AS STRING), '')",
        is_instant="TYPEOF({x}) = 'TIMESTAMP'",
        plus_seconds="TIMESTAMP_ADD({moment}, INTERVAL {seconds} SECOND)",
        is_text="TYPEOF({x}) = 'STRING'",
        matches="REGEXP_CONTAINS({t}, {pattern})",
        number="IF(IS_NAN(SAFE_CAST({t} AS FLOAT64)), NULL, SAFE_CAST({t} AS FLOAT64))",
        moment="SAFE_CAST({t} AS TIMESTAMP)",
        weekday="EXTRACT(DAYOFWEEK FROM {moment})",
        week=(2, 3, 4, 5, 6, 7, 1),
    ),
    Dialect(
        "snowflake",
        text="COLLATE(CAST({x} AS TEXT), '')",
        is_text="TYPEOF(TO_VARIANT({x})) = 'VARCHAR'",
        matches="REGEXP_INSTR({t}, {pattern}) > 0",
        fail="CAST(TO_NUMBER({message}) AS TEXT)",
        number="NULLIF(TRY_CAST({t} AS DOUBLE), 'NaN')",
        typed_number="IFF(TYPEOF(TO_VARIANT({x})) = 'DOUBLE', "
        "NULLIF(CAST({x} AS DOUBLE), 'NaN'), NULLIF(TRY_CAST({t} AS DOUBLE), 'NaN'))",
        moment="TRY_CAST({t} AS TIMESTAMP_NTZ)",
        timestamp="CAST({t} AS TIMESTAMP_NTZ)",
        may_not_be_utc="REGEXP_INSTR({t}, ':.*[-+][0-9:]*[1-9][0-9:]*$') > 0",
        weekday="DAYOFWEEKISO({moment})",
        position="POSITION(':', {t})",
    ),
]
DIALECTS = {dialect.name: dialect for dialect in _ALL}


def dialect_named(name: str) -> Dialect:
    name = {"postgresql": "postgres", "mariadb": "mysql"}.get(name.lower(), name.lower())
    if name not in DIALECTS:
        raise InputError(f"no dialect {quoted(name)}; {suggestion(name, DIALECTS)}")
    return DIALECTS[name]


class SqlColumn:
    def __init__(self, dialect: Dialect, column: str) -> None:
        self.dialect, self.column = dialect, column
        self.text = dialect.text.format(x=column)
        self.trimmed = f"TRIM({self.text})"
        self.lowered = f"LOWER({self.trimmed})"
        self.is_text = self.fill(dialect.is_text)

    def fill(self, template: str, text: str | None = None) -> str:
        return template.format(x=self.column, t=text or self.trimmed)

    def matches(self, pattern: str, globs: Sequence[str], storable: Collection[str] = "") -> str:
        """Test a cell against a regular expression, or in SQLite against any of some globs.

        `storable` are the characters beyond ASCII that the database's encoding is known to have.
        """
        dialect = self.dialect
        if not dialect.matches:
            return any_of([f"{self.trimmed} GLOB {dialect.string(glob)}" for glob in globs])
        literal = dialect.string(pattern)
        if dialect.name == "postgres":  # It refuses a query with a character that it cannot store.
            parts = (c if c.isascii() or c in storable else _escaped(c) for c in literal)
            literal = escaped if (escaped := "".join(parts)) == literal else f"E{escaped}"
        return f"({dialect.matches.format(t=self.trimmed, pattern=literal)})"

    def among(self, value: str, texts: Iterable[str], *, negated: bool = False) -> str:
        return among(value, map(self.dialect.string, texts), negated=negated)


def _escaped(character: str) -> str:
    """Spell a character for a regular expression inside one of PostgreSQL's E'' strings."""
    return rf"\\u{ord(character):04x}" if ord(character) < 1 << 16 else rf"\\U{ord(character):08x}"


def among(value: str, literals: Iterable[str], *, negated: bool = False) -> str:
    """Return SQL that tests whether a value is one of some literals. It is NULL if the value is."""
    if not (distinct := list(dict.fromkeys(literals))):
        return f"{value} {'=' if negated else '<>'} {value}"
    first, *others = distinct
    if not others:
        return f"{value} {'<>' if negated else '='} {first}"
    return f"{value} {'NOT ' * negated}IN ({', '.join([first, *others])})"


def double(number: float) -> str:
    """Write a number with an exponent, so that no engine takes it for a decimal or an integer."""
    return (text := format_number(number)) + "e0" * ("e" not in text)


def any_of(tests: Sequence[str]) -> str:
    if len(tests) > 50:  # SQLite limits how deep an expression may be.
        return any_of([any_of(tests[: len(tests) // 2]), any_of(tests[len(tests) // 2 :])])
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"
