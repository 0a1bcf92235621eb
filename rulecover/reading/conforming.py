"""Read a stream of rows as a model's kinds, whatever this file alone would suggest.

A cell's value depends only on its own text, the file's layout and the model, never on other
rows. Where other rows show that an ambiguous cell was misread, that is an error.
"""

from collections import Counter

import numpy as np

from rulecover.arrays import Mask
from rulecover.errors import InputError, quoted
from rulecover.reading.ambiguity import Parsed, RawColumn, takes_shortcut
from rulecover.reading.cells.text import Cells
from rulecover.reading.inferring import NOUNS, refuse_unreadable
from rulecover.reading.source import Chunk, Source
from rulecover.table.formats.labels import Vocabulary
from rulecover.table.formats.numbers import COMMA
from rulecover.table.table import MISSING, Attribute, Column, code_type

REMEMBERED_NEW_VALUES = 1000


class ChangedKind(InputError):
    """A column's cells are not of the kind that the model knows."""


class ColumnReader:
    def __init__(self, source: Source, attribute: Attribute) -> None:
        self.attribute = attribute
        self.position = source.position[source.names.require(attribute.name)]
        self.new_values: Counter[str] = Counter()
        """Rows per label that the model has not seen, for the first such labels."""
        self.saw_known_label = False
        self._source, self._field = source, source.fields[self.position]
        self._vocabulary = Vocabulary(attribute.labels or (), source.options.missing)
        self._code_of = self._vocabulary.code_of
        self._assumed: set[str] = set()
        self._evident: set[str] = set()
        if {attribute.kind, self._field.kind} == {"numeric", "date"}:
            raise ChangedKind(
                f"{source.name}: column {quoted(self._field.name)} is {self._field.kind}, "
                f"but the model needs a {NOUNS[attribute.kind]}"
            )

    def read(self, chunk: Chunk, *, unreadable_as_gaps: bool = False) -> Column:
        cells = chunk.cells[self.position]
        if self.attribute.kind == "nominal":
            return self._labels(cells)
        kind, remembered = self.attribute.kind, self.attribute.spelling
        typed = self._field.kind == kind
        if typed or (kind == "numeric" and remembered != COMMA and COMMA not in self._evident):
            numbers = cells.numbers() if takes_shortcut(self._source, self._field) else None
            if numbers is not None:
                return Column(self.attribute.name, kind, numbers)
        raw = RawColumn(self._source, self._field, cells.distinct(), [chunk.lines])
        parsed = Parsed(raw, kind, remembered)
        try:
            refuse_unreadable(parsed)
        except InputError as error:
            if not unreadable_as_gaps:
                raise ChangedKind(str(error)) from None
        values = parsed.values(self._spelling(parsed))
        return Column(self.attribute.name, kind, values.take(raw.cells.codes))

    def _spelling(self, parsed: Parsed) -> str | None:
        spelling = parsed.assumed_spelling()
        self._evident |= parsed.evident_spellings()
        if spelling and parsed.ambiguous.any():
            self._assumed.add(spelling)
        if self._assumed and len(self._assumed | self._evident) > 1:
            option = "--decimal" if parsed.kind == "numeric" else "--date-format"
            raise parsed.column.error(
                parsed.ambiguous if parsed.ambiguous.any() else parsed.spelled(),
                f"leaves it unclear whether the column is {' or '.join(parsed.proves)}; "
                f"give {option}",
            )
        return spelling

    def _labels(self, cells: Cells) -> Column:
        """The model's labels keep their codes; new ones follow them."""
        distinct = cells.distinct()
        new: dict[str, int] = {}
        codes = []
        for text in distinct.texts:
            label = None if text is None else self._vocabulary.match(text)
            if label is None:
                codes.append(MISSING)
            elif label in self._code_of:
                codes.append(self._code_of[label])
            else:
                codes.append(new.setdefault(label, len(self._code_of) + len(new)))
        self.saw_known_label |= any(0 <= code < len(self._code_of) for code in codes)
        labels = (*self._code_of, *new)
        coded = np.array(codes, code_type(len(labels))).take(distinct.codes)
        column = Column(self.attribute.name, "nominal", coded, labels)
        if new:
            counts = column.label_counts().tolist()
            for label, code in new.items():
                if label in self.new_values or len(self.new_values) < REMEMBERED_NEW_VALUES:
                    self.new_values[label] += counts[code]
        return column

    def is_new(self, column: Column) -> Mask:
        return np.asarray(column.cells >= len(self._code_of))
