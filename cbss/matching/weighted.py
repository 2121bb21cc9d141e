"""Joint diagonalisation by weighted least squares.

With M(k) = W R(k) W^H and d = diag M, each M_ij(k) is regressed on d_j(k) and d_i(k) with weights
1 / (d_i d_j). The slopes are the errors E_ij and E_ji, and W <- (I - E) W. On covariances this is
a Newton step for Pham's likelihood criterion. Once that has settled, a constant joins each
regression where the data call for it, and absorbs stationary noise of any colour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import PairFact
from .._support.kernels import kernels
from .stack import Diagonalization, congruence, diagonals

EVIDENCE = 20.0  # the F ratio at which half of a constant is kept
SETTLED = 1.0  # in standard errors
LONGEST_STEP = 0.9
ROUNDING = 1e-12
TOLERANCE = 0.1


class Pairs(NamedTuple):
    """(N, N) each, one for each `PairFact`."""

    explained: NDArray
    residual: NDArray
    contrast: NDArray
    constant: NDArray


class Regression:
    """`precision` is the relative rounding error of the matrices. Unless they are `covariances`,
    their diagonals say nothing of their errors, and all get the same weight."""

    def __init__(self, stack: NDArray, covariances: bool, precision: float) -> None:
        self.stack, self.covariances, self.precision = stack, covariances, precision
        self.build, self.work = kernels(stack.dtype), np.empty((2, *stack.shape), stack.dtype)
        self.sizes = abs(diagonals(stack)[:, 0])

    def at(self, W: NDArray, evidence: float) -> tuple[NDArray, Pairs]:
        n, M = len(W), congruence(W, self.stack, self.work)
        d = diagonals(M)
        if self.covariances:
            # No output is known to be quieter than the rounding of what it was made from.
            levels = abs(d[:, 0]) + (self.precision * abs(W) ** 2) @ self.sizes + 1e-60
        else:
            levels = np.sqrt((d * d).mean((1, 2))[:, None] + 1e-60).repeat(d.shape[2], 1)
        E, facts = np.zeros((n, n), M.dtype), np.zeros((len(PairFact), n, n))
        self.build.regress(M, 1 / levels, evidence, E, facts)
        return E, Pairs(
            facts[PairFact.EXPLAINED],
            facts[PairFact.RESIDUAL],
            facts[PairFact.CONTRAST],
            facts[PairFact.CONSTANT],
        )


def solve(
    regression: Regression, start: NDArray, tolerance: float, max_iterations: int
) -> tuple[Diagonalization, Pairs]:
    """It has converged when no step is above `tolerance` standard errors, or above rounding."""
    W, n, count = start, len(start), regression.stack[0, 0].size
    evidence, damping, previous, costs = 0.0, np.ones((n, n)), np.zeros((n, n)), []
    while True:
        E, pairs = regression.at(W, evidence)
        costs.append((pairs.explained + pairs.residual).sum() / max(1, n * (n - 1)))
        distance = np.sqrt(count * (pairs.explained / (pairs.residual + ROUNDING**2 * count)).max())
        if evidence == 0 and regression.covariances and distance <= max(SETTLED, tolerance):
            evidence, damping = EVIDENCE, np.ones((n, n))
            costs.pop()
            continue
        if distance <= tolerance or len(costs) > max_iterations:
            return Diagonalization(
                W, bool(distance <= tolerance), len(costs) - 1, np.array(costs)
            ), pairs
        # An entry whose step turns back has overshot.
        turned = (E * previous.conj()).real < 0
        damping = np.where(turned, 0.7 * damping, np.minimum(1.3 * damping, 1))
        previous, step = E, damping * E
        W = W - (step / np.maximum(abs(step).sum(1, keepdims=True) / LONGEST_STEP, 1)) @ W
