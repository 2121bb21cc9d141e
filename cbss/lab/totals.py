"""What a sweep adds up, and the one order in which it does.

Trials are added in order within batches of BATCH, and batches pairwise, as a binary tree. Any
aligned power of two of batches is a subtree, so the bits do not depend on how work is shared out.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

BATCH = 32


class Total(IntEnum):
    INDEX = 0
    INDEX_SQUARED = 1
    SEPARATED = 2
    LOST = 3


def add_pairwise(batches: NDArray) -> NDArray:
    """Sums over the first axis."""
    while len(batches) > 1:
        pairs = batches[0:-1:2] + batches[1::2]
        batches = np.concatenate([pairs, batches[-1:]]) if len(batches) % 2 else pairs
    return batches[0]


class PairwiseSum:
    """`add_pairwise` for equal subtrees that arrive one by one."""

    def __init__(self) -> None:
        self.count = 0
        self.subtrees: list[NDArray] = []

    def add(self, subtree: NDArray) -> None:
        self.count += 1
        self.subtrees.append(subtree)
        while len(self.subtrees) > self.count.bit_count():
            self.subtrees[-2:] = [self.subtrees[-2] + self.subtrees[-1]]

    def total(self) -> NDArray:
        return sum(self.subtrees[-2::-1], self.subtrees[-1])
