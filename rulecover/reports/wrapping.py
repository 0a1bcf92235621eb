"""Break lines between conditions and between words, never inside one that could fit."""

import re

lazy from rich.cells import cell_len

_WORD = r'(?:"(?:[^"\\]|\\.)*+"|[^\s"]|")++'
_TEST = (
    rf" (?:[<>]=?|!?=) {_WORD}| is (?:missing|known)\b\S*| (?:not )?in \[{_WORD}(?:(?<=,) {_WORD})*"
)
_UNIT = re.compile(rf"\s*(?:(?:IF|AND|THEN) )?{_WORD}(?:{_TEST})*")
_PIECE = re.compile(rf"\s*(?:(?:IF|AND) )?{_WORD}")


def cell_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return cell_len(text)


def units(text: str, width: int) -> list[str]:
    """Split text into the parts that stay whole if they fit, each with the spaces before it."""
    parts = [text]
    for pattern in (
        _UNIT,
        _PIECE,
        re.compile(r"\s*\S+"),
        re.compile(rf".{{1,{max(1, width // 2)}}}"),
    ):
        is_first = pattern is _UNIT
        parts = [
            piece
            for part in parts
            for piece in (
                pattern.findall(part) if is_first or cell_width(part.strip()) > width else [part]
            )
        ]
    return parts


def wrapped(text: str, width: int, hang: int = 0) -> str:
    """Wrap text. Further lines are indented as the first is, and by `hang` more."""
    if "\n" in text:
        return "\n".join(wrapped(line, width, hang) for line in text.split("\n"))
    if cell_width(text) <= width:
        return text
    margin = text[: len(text) - len(text.lstrip())][: width // 4]
    lines, indent = [margin], margin + " " * hang
    for unit in units(text.lstrip(), width - len(indent)):
        if cell_width(lines[-1] + unit) <= width or not lines[-1].strip():
            lines[-1] += unit
        else:
            lines.append(indent + unit.lstrip())
    return "\n".join(lines)
