"""Choi and Choi's optimum under the orthogonality constraint, by Jacobi rotations."""

import numpy as np
from numpy.typing import NDArray

from .._support.kernels import kernels
from .stack import Diagonalization, congruence

TOLERANCE = 1e-8


def _off_diagonal(M: NDArray) -> float:
    return 2 * sum(np.vdot(M[i, :i], M[i, :i]).real for i in range(1, len(M)))


def solve(stack: NDArray, start: NDArray, tolerance: float, max_iterations: int) -> Diagonalization:
    """Finds U @ start with U unitary. It has converged when no sine is above `tolerance`."""
    M, build = congruence(start, stack), kernels(stack.dtype)
    U = np.eye(len(start), dtype=stack.dtype)
    costs, converged = [_off_diagonal(M)], False
    while not converged and len(costs) <= max_iterations:
        converged = build.rotate(M, U) <= tolerance
        costs.append(_off_diagonal(M))
    return Diagonalization(U @ start, converged, len(costs) - 1, np.array(costs))


def rough_start(stack: NDArray) -> NDArray:
    """A few sweeps over whitened matrices. Unlike Newton steps, they cannot rest on a saddle."""
    return solve(stack, np.eye(len(stack), dtype=stack.dtype), 0.01, 6).demixing
