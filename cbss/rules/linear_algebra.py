"""Small systems of equations, without a branch."""

from typing import Any

import numpy as np

from ..errors import RuleError
from .arrays import Traced, cells_of


def _square(a: Any) -> Any:
    matrix = Traced(cells_of(a).copy())
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise RuleError(f"this takes one square matrix, not the shape {matrix.shape}")
    return matrix


def _eliminated(rows: Any) -> tuple[Any, Any]:
    """Gauss's, with the largest pivot of each column: the upper triangle, and the sign of the
    exchanges. Every exchange is computed, and chosen or not."""
    sign: Any = 1
    for p in range(len(rows)):
        for i in range(p + 1, len(rows)):
            size, pivot = (abs(entry.real) + abs(entry.imag) for entry in rows[[i, p], p])
            rows[[p, i], p:] = np.where(size > pivot, rows[[i, p], p:], rows[[p, i], p:])
            sign = np.where(size > pivot, -sign, sign)
        # Below a pivot of zero all is zero, and the determinant must be zero too.
        inverse = 1 / np.where(rows[p, p] == 0, 1, rows[p, p])
        rows[p + 1 :, p + 1 :] -= np.outer(inverse * rows[p + 1 :, p], rows[p, p + 1 :])
    return rows, sign


def solve(a: Any, b: Any) -> Any:
    matrix, right = _square(a), Traced(cells_of(b))
    n = len(matrix)
    if right.ndim not in (1, 2) or len(right) != n:
        raise RuleError(f"the shapes {matrix.shape} and {right.shape} do not make a system")
    rows, _ = _eliminated(np.column_stack([matrix, right]))
    for p in reversed(range(n)):
        rows[p, n:] *= 1 / rows[p, p]
        rows[:p, n:] -= np.outer(rows[:p, p], rows[p, n:])
    return rows[:, n:].reshape(right.shape)


def determinant(a: Any) -> Any:
    rows, sign = _eliminated(_square(a))
    return sign * np.prod(np.diagonal(rows))


def cholesky(a: Any) -> Any:
    lower = _square(a)
    for p in range(len(lower)):
        lower[p, p] = np.sqrt(lower[p, p].real)
        lower[p + 1 :, p] *= 1 / lower[p, p]
        lower[p + 1 :, p + 1 :] -= np.outer(lower[p + 1 :, p], lower[p + 1 :, p].conj())
    return np.tril(lower)
