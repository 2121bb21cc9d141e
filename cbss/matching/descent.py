"""Choi and Choi, "Orthogonal least square approach to nonstationary source separation", as given:
gradient descent on J = sum_k tr E(k) E(k)^H, and the closed form for two frames."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support import checks
from .._support.whitening import RANK_THRESHOLD, Whitening, whitening
from ..errors import DivergenceError
from .joint import warn_unless_converged
from .stack import adjoint, checked_matrices


class Match(NamedTuple):
    mixing: NDArray
    demixing: NDArray
    converged: bool
    iterations: int
    costs: NDArray


class Slope(NamedTuple):
    """J, and its gradients for the matrix and for the sources' powers, (frames, N)."""

    cost: float
    matrix: NDArray
    powers: NDArray


def _diagonal(matrices: NDArray) -> NDArray:
    return matrices.diagonal(0, -2, -1).real


def mixing_slope(R: NDArray, A: NDArray, powers: NDArray | None) -> Slope:
    """Eq. 5 and 8 to 10. Without `powers`, the best ones for A are taken."""
    if powers is None:
        powers = np.linalg.lstsq(abs(adjoint(A) @ A) ** 2, _diagonal(adjoint(A) @ R @ A).T)[0].T
    A_Rs = A * powers[:, None]
    E = R - A_Rs @ adjoint(A)
    return Slope(np.vdot(E, E).real, -4 * (E @ A_Rs).sum(0), -2 * _diagonal(adjoint(A) @ E @ A))


def demixing_slope(R: NDArray, W: NDArray, powers: NDArray | None) -> Slope:
    """Eq. 13 to 16. Without `powers`, the best ones for W are taken."""
    Ry = W @ R @ adjoint(W)
    E = Ry - (_diagonal(Ry) if powers is None else powers)[..., None] * np.eye(len(W))
    return Slope(np.vdot(E, E).real, 4 * (E @ W @ R).sum(0), -2 * _diagonal(E))


class Problem(NamedTuple):
    R: NDArray
    slope: Callable[[NDArray, NDArray, NDArray | None], Slope]
    orthogonal: bool

    def at(self, X: NDArray, powers: NDArray | None = None) -> Slope:
        """The slope, with the matrix's gradient turned to keep the constraint."""
        slope = self.slope(self.R, X, powers)
        G = slope.matrix
        along = G - X @ adjoint(G) @ X if self.orthogonal else G - np.diag(G.diagonal())  # eq. 11
        return slope._replace(matrix=along)

    def moved(self, X: NDArray, step: NDArray) -> NDArray:
        if not self.orthogonal:
            return X - step
        U, _, Vh = np.linalg.svd(X - step)  # eq. 11 leaves the orthogonal group; go back to it
        return U @ Vh


def _with_line_search(problem: Problem, X: NDArray) -> Iterator[tuple[NDArray, Slope]]:
    """Halves Barzilai and Borwein's rate until the cost falls. Ends when rounding forbids that."""
    slope, rate = problem.at(X), 1 / np.vdot(problem.R, problem.R).real
    while True:
        yield X, slope
        for _ in range(60):
            new_X = problem.moved(X, rate * slope.matrix)
            if (new := problem.at(new_X)).cost < slope.cost:
                break
            rate /= 2
        else:
            return
        curvature = np.vdot(new_X - X, new.matrix - slope.matrix).real
        rate = np.vdot(new_X - X, new_X - X).real / curvature if curvature > 0 else 2 * rate
        X, slope = new_X, new


def _at_fixed_rate(problem: Problem, X: NDArray, rate: float) -> Iterator[tuple[NDArray, Slope]]:
    powers = _diagonal(problem.R)
    slope = first = problem.at(X, powers)
    overshoots = 0
    while True:
        yield X, slope
        X, powers = (
            problem.moved(X, rate * slope.matrix),
            powers - rate / 2 * slope.powers,
        )  # eq. 12
        slope, before = problem.at(X, powers), slope
        # Under the orthogonality constraint the cost is bounded, so it swings rather than grows.
        overshoots += slope.cost > before.cost + 1e-9 * first.cost
        if overshoots > 20 or not slope.cost <= 1e6 * first.cost:
            raise DivergenceError(
                f"the descent diverged at rate {rate}: its cost keeps rising. "
                "Take a smaller rate, or rate=None for a line search."
            )


def _full_rank_whitening(covariance: NDArray) -> Whitening:
    basis = whitening(covariance)
    if len(basis.whiten) < len(covariance):
        raise ValueError(
            f"the matrices have rank {len(basis.whiten)} of {len(covariance)}; they must be "
            "covariances of independent channels, or else use CorrelationMatching"
        )
    return basis


def match_correlations(
    matrices: ArrayLike,
    estimate: str = "mixing",
    constraint: str = "orthogonal",
    *,
    rate: float | None = None,
    tolerance: float = 1e-9,
    max_iterations: int = 20_000,
) -> Match:
    """Estimates the "mixing" (eq. 8 to 12) or "demixing" (eq. 13 to 16) matrix from the
    covariances of frames, keeping it "orthogonal" after whitening or "unit-diagonal".

    It starts from the identity, with the covariances scaled to unit mean power. A `rate` fixes
    the paper's eta in place of the line search, and raises DivergenceError if it is too large.
    The descent stops when its gradient is `tolerance` times the matrices' sum of squares.
    """
    slopes = {"mixing": mixing_slope, "demixing": demixing_slope}
    checks.one_of(estimate, "estimate", slopes)
    checks.one_of(constraint, "constraint", ["orthogonal", "unit-diagonal"])
    max_iterations = checks.whole_number(max_iterations, "max_iterations", 0)
    given, size = checked_matrices(matrices)
    R, identity = given.reshape(-1, *given.shape[2:]), np.eye(given.shape[-1], dtype=given.dtype)
    basis = _full_rank_whitening(given[:, 0].mean(0))
    if constraint == "orthogonal":
        R = basis.whiten @ R @ adjoint(basis.whiten)
        basis = Whitening(basis.whiten / np.sqrt(size), basis.colour * np.sqrt(size))
    else:
        R, basis = R / _diagonal(given[:, 0]).mean(), Whitening(identity, identity)

    problem = Problem(R, slopes[estimate], constraint == "orthogonal")
    if rate is None:
        path = _with_line_search(problem, identity)
    else:
        path = _at_fixed_rate(problem, identity, checks.number(rate, "rate", 0, 1e6))
    flat = checks.number(tolerance, "tolerance", 0) * np.vdot(R, R).real
    costs, converged, X = [], True, identity
    for X, slope in path:  # noqa: B007  (the last X is the answer)
        costs.append(slope.cost)
        if max(abs(slope.matrix).max(), abs(slope.powers).max()) <= flat:
            break
        if len(costs) > max_iterations:
            converged = False
            break
    warn_unless_converged(converged, np.array(costs))
    A, W = (X, np.linalg.inv(X)) if estimate == "mixing" else (np.linalg.inv(X), X)
    return Match(basis.colour @ A, W @ basis.whiten, converged, len(costs) - 1, np.array(costs))


def match_two_frames(first: ArrayLike, second: ArrayLike) -> Match:
    """Solves eq. 6 and 7 as a generalised eigenvalue problem."""
    R, size = checked_matrices([np.asarray(first), np.asarray(second)])
    basis = _full_rank_whitening(R[:, 0].mean(0))
    shares, V = np.linalg.eigh(basis.whiten @ R[0, 0] @ adjoint(basis.whiten))
    if np.diff(shares).min() <= np.sqrt(RANK_THRESHOLD):
        raise ValueError(
            "two sources change power by the same factor between these frames, so they cannot "
            "be told apart; take other frames, or more"
        )
    mixing, demixing = basis.colour @ V * np.sqrt(size), adjoint(V) @ basis.whiten / np.sqrt(size)
    return Match(mixing, demixing, True, 0, np.zeros(1))
