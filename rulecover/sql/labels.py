"""Read a column of labels in SQL: which cells mean which label, and when that cannot be told."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from rulecover.sql.dialects import USUAL_MISSING_WORDS, Dialect, SqlColumn, among, any_of
from rulecover.table.formats.dates import read_date
from rulecover.table.formats.labels import LabelFormat, fold
from rulecover.table.formats.numbers import format_number, read_number
from rulecover.table.formats.quantities import UNREADABLE
from rulecover.table.formats.text import TRUTH_OF, tidy
from rulecover.table.formats.times import TimeFormat

# Any other character, such as a wide letter or a hard space, may stand for a plainer one.
ORDINARY = " -~À-įıĴ-ľŁ-ňŊ-žƠ-ưȘ-țΆ-ჿḀ-ẙẠ-ỿ–—‘-”€ぁ-ゖァ-ー一-龥가-힣"
_UNUSUAL = f"[^{ORDINARY}]|  |^'.*'$"


class LabelColumn:
    """A column whose texts are not known in advance.

    `unsafe` holds for a cell that may be another spelling of a `tested` label or of a missing
    value.
    """

    def __init__(self, cell: SqlColumn, format: LabelFormat, tested: Sequence[str]) -> None:
        self._cell, self._format, self._tested = cell, format, tested
        self._keys: dict[str, list[str]] = {}
        for key, label in format.by_key.items():
            self._keys.setdefault(label, []).append(key)
        self._padded = {tidy(label) for label in format.labels if label != tidy(label)}
        self._number = cell.fill(cell.dialect.number)
        self.unsafe = "\n      OR ".join(self._unsafe_cases())

    def is_missing(self) -> str:
        """Return a test for a missing value. It is NULL if the cell is."""
        cell, missing = self._cell, self._format.missing_words
        tests = [cell.among(cell.trimmed, missing)]
        tests += [cell.among(cell.lowered, USUAL_MISSING_WORDS)] if self._format.by_number else []
        if padded := [label for label in self._format.labels if label != tidy(label) in missing]:
            return f"({any_of(tests)} AND {cell.among(self._exact, padded, negated=True)})"
        return any_of(tests)

    def is_among(self, labels: Sequence[str]) -> str:
        """Return a test for any of some labels. It is NULL if the cell is."""
        cell = self._cell
        texts: dict[str, list[str]] = {cell.lowered: [], cell.trimmed: [], self._exact: []}
        for label in labels:
            if label not in self._keys:
                texts[self._exact if tidy(label) in self._padded else cell.trimmed].append(label)
                continue
            # Engines agree on the lower case of ASCII letters only.
            for spelling in self._spellings(label):
                if spelling.isascii():
                    texts[cell.lowered].append(spelling.lower())
                else:
                    texts[cell.trimmed].append(spelling)
        tests = [cell.among(value, words) for value, words in texts.items() if words]
        if self._format.by_number and labels:
            numbers = among(self._number, (format_number(float(label)) for label in labels))
            is_code = cell.matches("^0[0-9]+$", ["0[0-9]*"])
            tests.append(f"COALESCE({numbers} AND NOT {is_code}, 1 = 0)")
        found = any_of(tests) if tests else among(cell.trimmed, [])
        if any(
            fold(marker) in self._keys.get(x, ())
            for marker in self._format.missing_markers
            for x in labels
        ):
            return f"({found} AND NOT {self.is_missing()})"
        return found

    @property
    def _exact(self) -> str:
        return self._cell.fill(self._cell.dialect.exact, self._cell.text)

    def _spellings(self, label: str) -> list[str]:
        forms = [label.strip(" "), *self._keys[label]]
        forms += [key + ending for key in self._keys[label] for ending in (".", ".0")]
        forms += [case(form) for form in forms for case in (str.upper, str.title, str.capitalize)]
        forms += [unicodedata.normalize("NFD", label)]
        if (
            self._cell.dialect.name == "postgres"
        ):  # A guard stops at the spellings that are left out.
            forms = [form for form in forms if form.isascii() or {*form} <= _storable([label])]
        return [
            form for form in dict.fromkeys(forms) if self._format.by_key.get(fold(form)) == label
        ]

    def _unsafe_cases(self) -> Iterator[str]:
        cell, format = self._cell, self._format
        odd = cell.matches(_UNUSUAL, [f"*[^{ORDINARY}]*", "*  *", "'*'"])
        # Some engines lower İ to i, so a label that holds it may pass for another.
        keys = {key for label in self._tested for key in self._keys.get(label, ())}
        known = [x for x in format.labels if x.isascii() or x.replace("İ", "i").lower() not in keys]
        known = [
            x.strip(" ")
            for x in (*known, *format.missing_markers)
            if re.search(_UNUSUAL, x) and "\0" not in x
        ]
        yield f"{odd} AND {cell.among(cell.trimmed, known, negated=True)}" if known else odd

        cased = [x for x in self._tested if x in self._keys and not fold(x).isascii()]
        if shapes := [
            _in_any_case(fold(label)) for label in cased if fold(label) != fold(label).upper()
        ]:
            globs = [shape + ending for shape in shapes for ending in ("", ".")]
            similar = cell.matches(f"^({'|'.join(shapes)})[.]?$", globs, _storable(cased))
            seen = [text for label in cased for text in self._spellings(label)]
            yield f"{similar} AND {cell.among(cell.trimmed, seen, negated=True)}"

        if any(self._is_retyped(label) for label in self._tested):
            yield f"NOT {cell.is_text} AND {cell.among(cell.trimmed, format.labels, negated=True)}"
        if format.by_number:  # A spelling that only the engine or only Python takes for a number.
            is_word = cell.matches(
                "[^-+.0-9eE]|^0[0-9].*[.eE]|[0-9]{16}", ["*[^-+.0-9eE]*", "0[0-9]*[.eE]*"]
            )
            yield f"{self._number} IS NOT NULL AND {is_word}"

    def _is_retyped(self, label: str) -> bool:
        """Tell whether a loader that guesses types would store the label as something else."""
        if self._format.by_number or len(self._keys.get(label, ())) > 1:
            return False
        readings = read_number(label), read_date(label), TimeFormat().readings(label)
        is_quantity = any(r != UNREADABLE for r in readings) and not re.fullmatch(
            "-?[1-9][0-9]*|0", label
        )
        return is_quantity or (label.lower() in TRUTH_OF and len(label) > 1)


def _storable(labels: Sequence[str]) -> set[str]:
    """Return the characters that any encoding has if it can hold these labels."""
    own = {*"".join(labels), *map(chr, range(128))}
    # Latin-1 has two letters whose capitals it lacks.
    return own | {*" ".join(own - {"ÿ", "µ"}).swapcase(), *" ".join(labels).lower()}


def _in_any_case(key: str) -> str:
    """Return a pattern for a label in any case, which is both a regular expression and a glob."""
    parts = []
    for char in key:
        cases = dict.fromkeys(c for c in (char, char.upper(), "Σσς" * (char in "σς")) if c)
        letters = "".join(case for case in cases if len(case) == 1 or char in "σς")
        parts.append(f"[{letters}{'ẞ' * (char == 'ß')}]" if char.isalnum() else "[^a-z]")
    return "".join(parts)


class PlainLabelColumn:
    """A value that is a label exactly as the model spells it, or else NULL if it is missing."""

    unsafe = ""

    def __init__(self, dialect: Dialect, value: str) -> None:
        self._dialect, self.value = dialect, value

    @classmethod
    def converting(cls, dialect: Dialect, column: LabelColumn, labels: Sequence[str]) -> str:
        """Return SQL that turns any spelling of these labels into such a value."""
        other = "other"
        while other in labels:
            other += "_"
        cases = [f"WHEN {column.is_among([x])} THEN {dialect.string(x)}" for x in labels]
        rest = f"WHEN NOT {column.is_missing()} THEN {dialect.string(other)}"
        return "\n    ".join(["CASE", *cases, rest]) + "\n  END"

    def is_among(self, labels: Sequence[str], *, negated: bool = False) -> str:
        return among(self.value, map(self._dialect.string, labels), negated=negated)


class ListedLabelColumn:
    """A column whose texts are all in `meanings`, each with its label, or None if it is missing."""

    unsafe = ""

    def __init__(self, cell: SqlColumn, meanings: Mapping[str, str | None]) -> None:
        self._cell, self._meanings = cell, meanings

    def is_missing(self) -> str:
        return self.is_among([None])

    def is_among(self, labels: Sequence[str | None]) -> str:
        wanted = set(labels)
        texts = (text for text, label in self._meanings.items() if label in wanted)
        return self._cell.among(self._cell.text, texts)
