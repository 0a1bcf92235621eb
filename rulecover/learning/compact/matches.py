"""Which rules of a changing list each row matches."""

import numpy as np

from rulecover.arrays import Ints


class Matches:
    """A bit for each row and rule. A rule keeps its bit while others come and go."""

    def __init__(self, rows: int) -> None:
        self._bits = np.zeros((rows, 0), np.uint8)
        self._height = np.zeros(0, np.int32)
        """For each bit, its rule's place, from 1 at the end of the list; 0 if it is free."""
        self._size = 0

    def insert(self, position: int, rows: Ints) -> None:
        if self._size == len(self._height):
            more = 1 + self._size // 16
            self._bits = np.hstack([self._bits, np.zeros((len(self._bits), more), np.uint8)])
            self._height = np.append(self._height, np.zeros(8 * more, np.int32))
        self._height += self._height > self._size - position
        self._size += 1
        self._set(int(self._height.argmin()), self._size - position, rows)

    def pop(self, position: int, rows: Ints) -> None:
        self._set(int((self._height == self._size - position).argmax()), 0, rows)
        self._height -= self._height > self._size - position
        self._size -= 1

    def first(self, rows: Ints) -> Ints:
        """The position of each row's first rule, or else the length of the list."""
        matching = np.unpackbits(self._bits.take(rows, axis=0), axis=1, bitorder="little")
        return np.asarray(self._size - (matching * self._height).max(axis=1))

    def _set(self, bit: int, height: int, rows: Ints) -> None:
        self._height[bit] = height
        self._bits[:, bit >> 3][rows] ^= 1 << (bit & 7)
