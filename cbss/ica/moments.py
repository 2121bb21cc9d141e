"""Sums over long signals in double precision, without a copy of them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

PIECE = 2**17  # values, which stay in the cache


def pieces(count: int, width: int, least: int = 1) -> Iterator[slice]:
    """Cuts so many rows, of `width` values each, into runs of at least `least`."""
    step = max(least, PIECE // width)
    return (slice(first, first + step) for first in range(0, count, step))


def covariance(y: NDArray, W: NDArray | None = None) -> NDArray:
    """That of y, (signals, samples), or of W y."""
    n, count = len(y if W is None else W), y.shape[1]
    origin = y[:, :1].astype(np.result_type(y, float))
    sums, products = np.zeros(n), np.zeros((n, n))
    for columns in pieces(count, len(y), len(y)):
        part = y[:, columns] - origin if W is None else W @ (y[:, columns] - origin)
        sums, products = sums + part.sum(1), products + part @ part.conj().T
    return products / count - np.outer(sums, sums.conj()) / count**2
