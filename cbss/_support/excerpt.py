"""Enough of a long recording to stand for it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import checks

CHUNK = 4096  # consecutive samples, which show a spectrum and changes of power


def excerpt(blocks: Iterable[ArrayLike], samples: int, most: int) -> NDArray:
    """All of a recording of so many samples, or evenly spread chunks that hold `most` at most."""
    if samples <= most:
        starts, length = np.zeros(1, int), samples
    else:
        length = min(CHUNK, most)
        starts = np.linspace(0, samples - length, most // length).astype(int)
    first, filled = 0, 0
    for block in blocks:
        x = checks.numeric(block, "x")
        if len(x) == samples <= most:
            return x
        if first == 0:
            found = np.empty((len(starts) * length, x.shape[1]), x.dtype)
        found = found.astype(np.result_type(found, x), copy=False)
        for start in starts[(first - length < starts) & (starts < first + len(x))] - first:
            piece = x[max(start, 0) : start + length]
            found[filled : filled + len(piece)] = piece
            filled += len(piece)
        first += len(x)
    return found[:filled]
