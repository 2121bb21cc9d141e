"""What a sweep adds up, and the one order in which it does.

Trials are added in order within batches of BATCH, and batches pairwise, as a binary tree. Any
aligned power of two of batches is a subtree, so the bits do not depend on how work is shared out.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BATCH = 32

# Histograms of the index go by the leading bits of a double: 8 bins per octave, from 2^-50.
BINS, FIRST_BIN, BIN_SHIFT = 512, (1023 - 50) * 8, 49
BIN_EDGES = ((FIRST_BIN + np.arange(BINS + 1, dtype=np.int64)) << BIN_SHIFT).view(np.float64)


class Total(IntEnum):
    INDEX = 0
    INDEX_SQUARED = 1
    SEPARATED = 2
    LOST = 3
    ERROR_SHARE = 4
    WRONG_SYMBOLS = 5


class Tally(NamedTuple):
    """What some trials of some cells came to."""

    totals: NDArray  # (cells, points, totals)
    histograms: NDArray  # (cells, points, BINS or 0)
    worst_index: NDArray  # (cells,), at the last point
    worst_trial: NDArray

    @classmethod
    def of(
        cls, totals: NDArray, histograms: NDArray, last_index: NDArray, trials: range
    ) -> "Tally":
        return cls(totals, histograms, last_index.max(1), trials.start + last_index.argmax(1))

    @classmethod
    def side_by_side(cls, tallies: Sequence["Tally"]) -> "Tally":
        return tallies[0] if len(tallies) == 1 else cls(*map(np.concatenate, zip(*tallies)))

    def then(self, later: "Tally") -> "Tally":
        """With the trials that follow."""
        worse = later.worst_index > self.worst_index
        return Tally(
            self.totals + later.totals,
            np.add(self.histograms, later.histograms, dtype=np.int64),
            np.where(worse, later.worst_index, self.worst_index),
            np.where(worse, later.worst_trial, self.worst_trial),
        )


def add_pairwise(batches: NDArray) -> NDArray:
    """Sums over the first axis."""
    while len(batches) > 1:
        pairs = batches[0:-1:2] + batches[1::2]
        batches = np.concatenate([pairs, batches[-1:]]) if len(batches) % 2 else pairs
    return batches[0]


class Collector:
    """Joins tallies that arrive in order: `per_cell` equal subtrees, then the next cells'."""

    def __init__(self, per_cell: int) -> None:
        self.per_cell, self.count = per_cell, 0
        self.finished: list[Tally] = []
        self.subtrees: list[Tally] = []

    def add(self, tally: Tally) -> None:
        subtrees, count = [*self.subtrees, tally], self.count + 1
        while len(subtrees) > max(1, (count % self.per_cell).bit_count()):
            subtrees[-2:] = [subtrees[-2].then(subtrees[-1])]
        if count % self.per_cell == 0:
            self.finished.append(subtrees.pop())
        self.subtrees, self.count = subtrees, count

    def total(self) -> Tally:
        return Tally.side_by_side(self.finished)
