"""A set of Hermitian matrices, laid out for the solvers as (N, N, groups, frames).

Group 0 holds each frame's covariance, and any others its lagged correlations.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks


class Diagonalization(NamedTuple):
    """`demixing @ R @ demixing.conj().T` is near diagonal for every matrix R. `costs` holds the
    criterion at the start and after each iteration."""

    demixing: NDArray
    converged: bool
    iterations: int
    costs: NDArray


def checked_matrices(matrices: ArrayLike) -> tuple[NDArray, float]:
    """The Hermitian parts, as (frames, groups, N, N) in double precision and scaled to about 1,
    and the power of four that they were divided by."""
    R = checks.numeric(matrices, "matrices")
    if R.ndim not in (3, 4) or R.shape[-1] != R.shape[-2] or R.size == 0:
        raise ValueError(f"matrices must be (count, N, N) or (frames, lags, N, N), not {R.shape}")
    checks.whole_number(R.shape[-1], "the size of the matrices", 2, checks.MAX_CHANNELS)
    largest = abs(R).max()
    if not np.isfinite(largest):
        raise ValueError(f"matrix {np.argwhere(~np.isfinite(R))[0, 0]} holds NaN or infinity")
    if largest == 0:
        raise ValueError("the matrices are all zero")
    R = R.astype(np.result_type(R, float), copy=False).reshape(len(R), -1, *R.shape[-2:])
    size = 4.0 ** (np.frexp(float(largest))[1] // 2)
    R = R + adjoint(R)
    R *= 0.5 / size
    return R, size


def checked_start(start: ArrayLike, R: NDArray) -> NDArray:
    W, n = checks.numeric(start, "start"), R.shape[-1]
    if W.ndim != 2 or not 2 <= len(W) <= W.shape[1] == n or not np.isfinite(W).all():
        raise ValueError(f"start must be a finite demixing matrix with {n} columns")
    if np.linalg.matrix_rank(W / np.maximum(abs(W).max(0), 1e-300)) < len(W):
        raise ValueError("start is singular")
    return W.astype(R.dtype, casting="same_kind")


def adjoint(matrices: NDArray) -> NDArray:
    return matrices.conj().swapaxes(-1, -2)


def stacked(matrices: NDArray) -> NDArray:
    return np.ascontiguousarray(matrices.transpose(2, 3, 1, 0))


def congruence(W: NDArray, stack: NDArray, work: NDArray | None = None) -> NDArray:
    """W R W^H for every matrix. `work` holds two stacks, and the result is the second."""
    m, n = W.shape
    half, out = (
        (None, None) if work is None else (work[0].reshape(m, -1), work[1].reshape(m, m, -1))
    )
    half = np.matmul(W, stack.reshape(n, -1), out=half)
    return np.matmul(W.conj(), half.reshape(m, n, -1), out=out).reshape(m, m, *stack.shape[2:])


def diagonals(stack: NDArray) -> NDArray:
    """(N, groups, frames)"""
    return stack.reshape(-1, *stack.shape[2:])[:: len(stack) + 1].real


def quantile(values: NDArray, share: float) -> NDArray:
    """Along the last axis. It is one of the values, and far quicker than numpy's on few."""
    rank = int(share * values.shape[-1])
    return np.partition(values, rank)[..., rank]
