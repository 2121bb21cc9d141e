"""Approximate joint diagonalisation of a set of matrices."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.whitening import whitening
from ..errors import ConvergenceWarning
from . import orthogonal, weighted
from .regression import Regression, View
from .stack import Diagonalization, checked_matrices, checked_start, congruence, stacked

CRITERIA = {"weighted": weighted.TOLERANCE, "orthogonal": orthogonal.TOLERANCE}
SILENCE = 1e-10  # of the frames' mean power


def checked_stopping(
    criterion: str, tolerance: float | None, max_iterations: int
) -> tuple[float, int]:
    checks.one_of(criterion, "criterion", CRITERIA)
    tolerance = CRITERIA[criterion] if tolerance is None else tolerance
    return checks.number(tolerance, "tolerance", 0), checks.whole_number(
        max_iterations, "max_iterations", 0
    )


def warn_unless_converged(converged: bool, costs: NDArray) -> None:
    if not converged:
        warnings.warn(
            f"the solver stopped after {len(costs) - 1} iterations at a cost of {costs[-1]:.3g}, "
            "short of its tolerance; raise max_iterations",
            ConvergenceWarning,
            stacklevel=3,
        )


def _are_covariances(matrices: NDArray, precision: float) -> bool:
    diagonal = matrices.diagonal(0, -2, -1).real
    slack = matrices.shape[-1] * precision * (abs(diagonal) + abs(diagonal).mean(0)) + 1e-100
    try:
        np.linalg.cholesky(matrices + slack[..., None] * np.eye(matrices.shape[-1]))
    except np.linalg.LinAlgError:
        return False
    return True


def _definite_stand_in(matrices: NDArray) -> NDArray:
    """For indefinite matrices, something to whiten by: the mean of their absolute values."""
    values, vectors = np.linalg.eigh(matrices)
    if (definite := values[:, 0] > 0).any():
        return matrices[definite].mean(0)
    return np.einsum("kil,kl,kjl->ij", vectors, abs(values), vectors.conj()) / len(values)


def _solve_weighted(
    R: NDArray, start: NDArray | None, precision: float, stopping: tuple[float, int]
) -> Diagonalization:
    covariances = _are_covariances(R[:, 0], 10 * precision)
    if covariances:
        powers = R[:, 0].trace(0, -2, -1).real
        R = R[powers > SILENCE * powers.mean()]
    basis = whitening(R[:, 0].mean(0) if covariances else _definite_stand_in(R[:, 0]))
    _require_rank(len(basis.whiten))
    stack, identity = congruence(basis.whiten, stacked(R)), np.eye(len(basis.whiten), dtype=R.dtype)
    if start is not None:
        W = start @ basis.colour
    else:
        W = identity if covariances and R.shape[1] == 1 else orthogonal.rough_start(stack)
    if len(W) != len(identity):
        raise ValueError(f"the matrices have rank {len(identity)}, so start needs that many rows")
    W = W / np.linalg.norm(W, axis=1, keepdims=True)
    result = weighted.solve([Regression(View(stack), covariances, precision)], W, *stopping)[0]
    W = result.demixing / np.linalg.norm(result.demixing, axis=1, keepdims=True)
    return result._replace(demixing=W @ basis.whiten)


def _require_rank(rank: int) -> None:
    if rank < 2:
        raise ValueError(f"the matrices have rank {rank}, which leaves nothing to separate")


def joint_diagonalize(
    matrices: ArrayLike,
    criterion: str = "weighted",
    *,
    start: ArrayLike | None = None,
    tolerance: float | None = None,
    max_iterations: int = 500,
) -> Diagonalization:
    """Finds the W that makes every W R W^H most nearly diagonal.

    `matrices` is (count, N, N), or (frames, lags, N, N) with lag 0 first; their Hermitian parts
    are used. Covariances are first whitened by their mean, and W has as many rows as that has rank.

    "weighted" weighs each entry by its sampling error and absorbs stationary noise. It stops when
    no step is above `tolerance` standard errors (0.1). "orthogonal" finds the rotation of `start`
    with the least sum of squared off-diagonal entries, and stops when no sine is above `tolerance`
    (1e-8). With no `start` it whitens covariances, and takes other matrices as they are.
    """
    stopping = checked_stopping(criterion, tolerance, max_iterations)
    R, size = checked_matrices(matrices)
    precision = float(np.finfo(checks.working_dtype(np.asarray(matrices).dtype)).eps)
    W = None if start is None else checked_start(start, R) * np.sqrt(size)
    if criterion == "weighted":
        result = _solve_weighted(R, W, precision, stopping)
    else:
        if W is None and _are_covariances(R[:, 0], 10 * precision):
            W = whitening(R[:, 0].mean(0)).whiten
            _require_rank(len(W))
        elif W is None:
            W = np.eye(R.shape[-1], dtype=R.dtype) * np.sqrt(size)
        result = orthogonal.solve(stacked(R), W, *stopping)
    warn_unless_converged(result.converged, result.costs)
    return result._replace(demixing=result.demixing / np.sqrt(size))
