"""A small sample of a stream's later outputs, to judge it by."""

import copy

import numpy as np
from numpy.typing import NDArray

STRETCH = 512  # consecutive samples, enough to show their correlation
STRETCHES = 16
FEWEST = 2  # stretches that tell anything


def survey(x: NDArray) -> NDArray:
    """Stretches from all over a recording, as (stretches, samples, channels)."""
    starts = np.linspace(0, len(x) - STRETCH, min(len(x) // STRETCH, STRETCHES), dtype=int)
    return x[starts[:, None] + np.arange(STRETCH)]


class Record:
    """Keeps stretches that lie further apart as the stream goes on, so they span its later part.

    The next sample to keep is number `wanted`, and a block that ends before it need not be offered.
    """

    def __init__(self, sources: int, dtype: np.dtype) -> None:
        self.wanted = 0
        self._whole: list[tuple[int, NDArray]] = []  # (where it ends, outputs)
        self._begun, self._filled = np.empty((STRETCH, sources), dtype), 0

    def copy(self) -> "Record":
        """The two share the stretch that is begun, so only one of them may go on."""
        return copy.copy(self)

    def take(self, y: NDArray, first: int) -> None:
        """Offers the outputs from sample `first` on."""
        filled = self._filled + len(y)
        if first == self.wanted and filled < STRETCH:  # spelled out, as blocks may be one sample
            self._begun[self._filled : filled] = y
            self._filled, self.wanted = filled, first + len(y)
            return
        while (start := max(self.wanted - first, 0)) < len(y):
            piece = y[start : start + STRETCH - self._filled]
            self._begun[self._filled : self._filled + len(piece)] = piece
            self._filled += len(piece)
            self.wanted = end = first + start + len(piece)
            if self._filled == STRETCH:
                self._whole = [*self._whole[1 - STRETCHES :], (end, self._begun)]
                self._begun, self._filled = np.empty_like(self._begun), 0
                self.wanted += max(end // (2 * STRETCHES) - STRETCH, 0)

    def stretches(self) -> NDArray:
        """(sources, stretches, samples), without the first half, in which it was still learning."""
        halfway = self._whole[-1][0] // 2
        return np.stack([y.T for end, y in self._whole if end > halfway], 1)

    @property
    def is_telling(self) -> bool:
        return len(self._whole) >= FEWEST
