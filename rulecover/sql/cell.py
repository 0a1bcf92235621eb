"""One column in one engine, whose type the query cannot know."""

from collections.abc import Iterable, Sequence

from rulecover.sql.dialects import Dialect
from rulecover.table.formats.text import GAP_WORDS

USUAL_GAPS = sorted(GAP_WORDS - {"\\n"})


class Cell:
    def __init__(self, dialect: Dialect, column: str) -> None:
        self.dialect, self.column = dialect, column
        self.text = dialect.text.format(x=column)
        self.trimmed = f"TRIM({self.text})"
        self.lowered = f"LOWER({self.trimmed})"
        self.is_text = self.fill(dialect.is_text)

    def fill(self, template: str, text: str | None = None) -> str:
        return template.format(x=self.column, t=text or self.trimmed)

    def matches(self, pattern: str, globs: Sequence[str]) -> str:
        """`globs` are alternatives that say the same to SQLite."""
        if not self.dialect.matches:
            return any_of([f"{self.trimmed} GLOB {self.dialect.string(glob)}" for glob in globs])
        return (
            f"({self.dialect.matches.format(t=self.trimmed, pattern=self.dialect.string(pattern))})"
        )

    def among(self, value: str, texts: Iterable[str], *, negated: bool = False) -> str:
        return among(value, map(self.dialect.string, texts), negated=negated)


def among(value: str, literals: Iterable[str], *, negated: bool = False) -> str:
    """NULL if the value is."""
    if not (distinct := list(dict.fromkeys(literals))):
        return f"{value} {'=' if negated else '<>'} {value}"
    first, *others = distinct
    if not others:
        return f"{value} {'<>' if negated else '='} {first}"
    return f"{value} {'NOT ' * negated}IN ({', '.join([first, *others])})"


def any_of(tests: Sequence[str]) -> str:
    if len(tests) > 50:  # SQLite limits how deep an expression may be.
        return any_of([any_of(tests[: len(tests) // 2]), any_of(tests[len(tests) // 2 :])])
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"
