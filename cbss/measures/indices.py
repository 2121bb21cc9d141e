"""Measures of separation. Each takes C = demixing @ mixing, or a stack (..., N, N) of them, and
is 0 exactly when C is a permutation with non-zero gains."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks


def _checked(C: ArrayLike) -> NDArray:
    matrices = checks.numeric(C, "C")
    if matrices.ndim < 2 or not 2 <= matrices.shape[-1] == matrices.shape[-2]:
        raise ValueError(f"C must be square, (..., N, N) with N >= 2, not {matrices.shape}")
    return matrices.astype(np.result_type(matrices, float), copy=False)


def _magnitudes(matrices: NDArray) -> NDArray:
    if not np.isfinite(matrices).all():
        raise ValueError("C holds NaN or infinity; it must be finite")
    return np.abs(matrices)


def _over_largest(magnitudes: NDArray, axis: int) -> NDArray:
    largest = magnitudes.max(axis, keepdims=True)
    return magnitudes / np.where(largest > 0, largest, 1)


def _exact_leakage(magnitudes: NDArray, exponent: int) -> NDArray:
    """Over all rows and columns, the sum of every entry but the largest, relative to that."""
    n = magnitudes.shape[-1]
    rows = np.sort(_over_largest(magnitudes, -1), -1)[..., :-1]
    columns = np.sort(_over_largest(magnitudes, -2), -2)[..., :-1, :]
    dead_outputs = (magnitudes.max(-1) == 0).sum(-1)
    leaked = (rows**exponent).sum((-2, -1)) + (columns**exponent).sum((-2, -1))
    return leaked + (n - 1) * dead_outputs


def _leakage(matrices: NDArray, exponent: int) -> NDArray:
    """`_exact_leakage`, by the plain formula wherever that keeps ten digits."""
    n = matrices.shape[-1]
    stack = matrices.reshape(-1, n, n)
    leaked, count = np.empty(len(stack)), max(1, 2**16 // n**2)
    for start in range(0, len(stack), count):
        # With the matrices along the last axis, numpy's loops are long.
        p = np.abs(stack[start : start + count].T, order="C" if n < 48 else "K")
        with np.errstate(all="ignore"):
            p = np.square(p, out=p) if exponent == 2 else p
            rows, columns = p.max(0), p.max(1)
            plain = (p.sum(0) / rows + p.sum(1) / columns).sum(0) - 2 * n
        leaked[start : start + count] = np.where(
            np.minimum(rows, columns).min(0) > 1e-290, plain, 0
        )
    doubtful = ~((leaked > 1e-6 * n) & (leaked < np.inf))
    if doubtful.any():
        leaked[doubtful] = _exact_leakage(_magnitudes(stack[doubtful]), exponent)
    return leaked.reshape(matrices.shape[:-2])


def separation_index(C: ArrayLike) -> NDArray:
    """Macchi and Moreau's eq. 32, from 0 to N(N-1). With p = |c|^2,

        (sum_i (sum_j p_ij / max_l p_il - 1) + sum_j (sum_i p_ij / max_l p_lj - 1)) / 2.

    The paper prints the row maximum in both sums, which scores two outputs on one source as
    perfect. A column of zeros adds 0, and a row of zeros, a dead output, the worst, N - 1.
    """
    return _leakage(_checked(C), 2) / 2


def amari_index(C: ArrayLike) -> NDArray:
    """Amari, Cichocki and Yang's index, scaled to run from 0 to 1. With p = |c|,

        (sum_i (sum_j p_ij / max_l p_il - 1) + sum_j (sum_i p_ij / max_l p_lj - 1)) / (2N(N-1)).

    Zero rows and columns count as in `separation_index`.
    """
    matrices = _checked(C)
    n = matrices.shape[-1]
    return _leakage(matrices, 1) / (2 * n * (n - 1))


def md_index(C: ArrayLike) -> NDArray:
    """Ilmonen, Nordhausen, Oja and Ollila's minimum distance index, from 0 to 1:

        min ||P D C - I|| / sqrt(N - 1)

    over permutations P and diagonal D, in the Frobenius norm. It ignores the outputs' gains.
    """
    from scipy.optimize import linear_sum_assignment

    powers = _over_largest(_magnitudes(_checked(C)), -1) ** 2
    n = powers.shape[-1]
    totals = powers.sum(-1, keepdims=True)
    shares = (powers / np.where(totals > 0, totals, 1)).reshape(-1, n, n)
    chosen = shares.argmax(-1)
    # Where each output has a favourite source of its own, that is the best assignment.
    for k in np.flatnonzero((np.sort(chosen, -1) != np.arange(n)).any(-1)):
        chosen[k] = linear_sum_assignment(shares[k], maximize=True)[1]
    np.put_along_axis(shares, chosen[..., None], 0, -1)
    missed = shares.sum((-2, -1)).reshape(powers.shape[:-2]) + (totals == 0).sum((-2, -1))
    return np.sqrt(np.minimum(missed / (n - 1), 1))
