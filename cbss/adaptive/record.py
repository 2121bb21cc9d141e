"""A small sample of a stream's later outputs, to judge it by."""

import copy

import numpy as np
from numpy.typing import NDArray

STRETCH = 256  # consecutive samples, enough to show their correlation
STRETCHES = 64
FEWEST = 4  # stretches that tell anything


class Record:
    """Keeps stretches that lie further apart as the stream goes on, so they span its later part.

    A stretch is begun at sample `wanted`, and a block that ends before that need not be offered.
    """

    def __init__(self, sources: int) -> None:
        self.wanted = 0
        self._sources = sources
        self._whole: list[tuple[int, NDArray]] = []  # (where it ends, outputs)
        self._pieces: list[NDArray] = []
        self._missing = STRETCH

    def copy(self) -> "Record":
        twin = copy.copy(self)
        twin._whole, twin._pieces = list(self._whole), list(self._pieces)
        return twin

    def take(self, y: NDArray, first: int) -> None:
        """Offers the outputs from sample `first` on."""
        while (start := max(self.wanted - first, 0)) < len(y):
            piece = y[start : start + self._missing].copy()
            self._pieces.append(piece)
            self._missing -= len(piece)
            self.wanted = end = first + start + len(piece)
            if not self._missing:
                self._whole = [*self._whole[1 - STRETCHES :], (end, np.concatenate(self._pieces))]
                self._pieces, self._missing = [], STRETCH
                self.wanted += max(end // (2 * STRETCHES) - STRETCH, 0)

    def stretches(self) -> NDArray:
        """(stretches, samples, sources), without the first half, in which it was still learning."""
        halfway = self.wanted // 2
        later = [y for end, y in self._whole if end > halfway]
        return np.reshape(later, (-1, STRETCH, self._sources))

    @property
    def is_telling(self) -> bool:
        return len(self._whole) >= FEWEST
