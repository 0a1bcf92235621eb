"""Hold one column of one chunk of a file, before its cells are given a meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rulecover.arrays import Floats, Ints
from rulecover.table.column import code_type


class Cells(Protocol):
    def distinct(self) -> TextCells: ...

    def take(self, rows: Ints) -> Cells: ...

    def numbers(self) -> Floats | None:
        """Return the values if all are plain numbers or missing, and None on any doubt."""

    def offsets(self) -> Floats | None:
        """Return the seconds by which each timestamp's clock is ahead of UTC, if it has a zone."""

    def points(self) -> tuple[int, int]:
        """Count the numbers that, like 1.234, may be thousands, and those that prove a point."""

    def holds_only(self, characters: bytes) -> bool:
        """Tell whether every cell that is not null is text, not empty, and made of these bytes."""


@dataclass(frozen=True, eq=False)
class TextCells:
    """Each distinct text once, so that reading costs Python time per value, not per cell."""

    texts: list[str | None]
    """None is a missing value that the format itself marks: ARFF's bare ? or Parquet's null."""
    codes: Ints

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> TextCells:
        code_of = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(code_of.__getitem__, cells), code_type(len(code_of)), len(cells))
        return cls(list(code_of), codes)

    @classmethod
    def joined(cls, pieces: Sequence[TextCells]) -> TextCells:
        if len(pieces) < 2:
            return pieces[0] if pieces else cls.of([])
        texts = [text for piece in pieces for text in piece.texts]
        if len(set(texts)) == len(texts):  # As with ids, which no lookup could shorten.
            starts = np.cumsum([0, *(len(piece.texts) for piece in pieces[:-1])])
            shifted = [piece.codes + start for piece, start in zip(pieces, starts, strict=True)]
            return cls(texts, np.concatenate(shifted).astype(code_type(len(texts))))
        code_of: dict[str | None, int] = {}
        maps = [[code_of.setdefault(text, len(code_of)) for text in p.texts] for p in pieces]
        small = code_type(len(code_of))
        codes = [np.array(new, small).take(p.codes) for new, p in zip(maps, pieces, strict=True)]
        return cls(list(code_of), np.concatenate(codes))

    def distinct(self) -> TextCells:
        return self

    def take(self, rows: Ints) -> TextCells:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return TextCells([self.texts[code] for code in used.tolist()], codes)

    def numbers(self) -> None:
        return None

    def offsets(self) -> None:
        return None

    def points(self) -> tuple[int, int]:
        return 0, 0

    def holds_only(self, characters: bytes) -> bool:
        texts = [text for text in self.texts if text is not None]
        return all(texts) and not "".join(texts).encode().translate(None, characters)

    def mapped(self, change: Callable[[str | None], str | None]) -> TextCells:
        return TextCells([change(text) for text in self.texts], self.codes)

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))

    def to_list(self) -> list[str | None]:
        return list(map(self.texts.__getitem__, self.codes.tolist()))
