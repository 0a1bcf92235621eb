"""Which quotes enclose a cell, and which are part of it, as in `"Hi" she said`."""

import re

import numpy as np


def quote_in_use(text: str) -> str:
    """Weka wraps cells in single quotes. They count if every cell that starts with one is whole."""
    if "'" not in text:
        return '"'
    start, end = r"(?<![^,;\t|\r\n]) *+", r" *+(?![^,;\t|\r\n])"
    rest, wrapped = re.subn(rf"{start}'(?:[^'\\\r\n]++|\\.|'')*+'{end}", "", text)
    return "'" if wrapped and not re.search(f"{start}['\"]", rest) else '"'


def with_literal_quotes_escaped(block: bytes, delimiter: str) -> bytes:
    """Quotes enclose a cell only if the cell ends where they close."""
    if b'"' not in block or not delimiter.isascii() or _closes_neatly(block, delimiter):
        return block
    end = re.escape(delimiter) + r"\r\n"
    enclosed = rf'"(?:[^"]++|"")*+(?:" *+(?![^{end}])|\Z)'
    literal = rf'"[^"\r\n]*+"[^{end}]*+'
    cell = re.compile(rf"(?<![^{end}])(?: *+{enclosed}|({literal}))".encode())
    return cell.sub(lambda c: b'"%s"' % c[1].replace(b'"', b'""') if c[1] else c[0], block)


def _closes_neatly(block: bytes, delimiter: str) -> bool:
    """A quick proof for the usual block: every second quote ends a cell or is doubled."""
    characters = np.frombuffer(block + b"\n", np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    ends_cell = np.zeros(256, bool)
    ends_cell[list(f'{delimiter}\r\n"'.encode())] = True
    opens, closes = characters[quotes[::2] - 1], characters[quotes[1::2] + 1]
    return bool(ends_cell[opens].all() and ends_cell[closes].all())
