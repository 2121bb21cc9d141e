"""What a sweep adds up, and the one order in which it does.

Trials are added in order within batches of BATCH, and batches pairwise, as a binary tree. Any
aligned power of two of batches is a subtree, so the bits do not depend on how work is shared out.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..job.study import Study

BATCH = 32
VERSION_1_COLUMNS = 6

# Histograms of the index go by the leading bits of a double: 8 bins per octave, from 2^-50.
BINS, FIRST_BIN, BIN_SHIFT = 512, (1023 - 50) * 8, 49
BIN_EDGES = ((FIRST_BIN + np.arange(BINS + 1, dtype=np.int64)) << BIN_SHIFT).view(np.float64)


class Total(IntEnum):
    INDEX = 0
    INDEX_SQUARED = 1
    SEPARATED = 2
    LOST = 3
    SATURATED = 4
    SYMBOLS_SQUARED = 5
    BITS_SQUARED = 6


class SourceTotal(IntEnum):
    """These follow for each source, if outputs are measured."""

    SIGNAL = 0
    ERROR = 1
    WRONG_SYMBOLS = 2
    WRONG_BITS = 3


def column_count(study: Study) -> int:
    return len(Total) + study.measures_outputs * study.most_sources * len(SourceTotal)


def from_version_1(totals: NDArray, study: Study) -> NDArray:
    """Its last two columns were the share of error at a point, and all sources' wrong symbols.
    They are spread evenly, and the squares are the largest that they could have been."""
    if totals.shape[-1] != VERSION_1_COLUMNS:
        return totals
    n, counts = len(study.laws), np.diff(study.points, prepend=0)
    found = np.zeros((*totals.shape[:-1], column_count(study)))
    found[..., : Total.SATURATED], (errors, wrong) = (
        totals[..., :-2],
        np.moveaxis(totals[..., -2:], -1, 0),
    )
    found[..., Total.SYMBOLS_SQUARED] = wrong * counts * n
    if study.measures_outputs:
        each = [(len(study.trials) - errors) * counts, errors * counts, wrong / n, 0 * wrong]
        found[..., len(Total) :] = np.tile(np.stack(each, -1), n)
    return found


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
