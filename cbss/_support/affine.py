"""Applies a fixed matrix to a recording."""

import numpy as np
from numpy.typing import NDArray

from . import checks

PIECE = 2**15  # values, which stay in cache


def affine(x: NDArray, before: NDArray | None, matrix: NDArray, after: NDArray | None) -> NDArray:
    """(x - before) @ matrix.T + after"""
    plain = x.dtype is matrix.dtype and before is not None and after is None
    if plain and x.size <= PIECE // 4 and checks.surely_finite(x):
        return np.dot(x - before, matrix.T)
    dtype = np.result_type(checks.working_dtype(x.dtype), matrix.dtype)
    out, transposed = np.empty((len(x), len(matrix)), dtype), matrix.T.astype(dtype, order="C")
    rows = max(1, min(len(x), PIECE // x.shape[1]))
    # Repeating the offsets makes numpy's loops as long as a piece, not as short as a sample.
    offsets = np.zeros_like(x, dtype, subok=False, shape=(rows, x.shape[1]))
    if before is not None:
        offsets[:] = before
    shifts = None if after is None else np.tile(after, (rows, 1))
    for start in range(0, len(x), rows):
        piece, result = x[start : start + rows], out[start : start + rows]
        centred = np.subtract(piece, offsets[: len(piece)], dtype=dtype)
        if not checks.surely_finite(centred):
            checks.require_finite(piece, first_sample=start)
        np.matmul(centred, transposed, out=result)
        if shifts is not None:
            result += shifts[: len(piece)]
    return out
