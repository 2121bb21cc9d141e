"""What one set of matrices says about the errors of a demixing matrix.

With M(k) = W R(k) W^H and d = diag M, each M_ij(k) is regressed on d_j(k) and d_i(k) with weights
1 / (d_i d_j). The slopes are the errors E_ij and E_ji. On covariances, W <- (I - E) W is a Newton
step for Pham's likelihood criterion. A constant can join the regression, and absorbs stationary
noise of any colour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import PairFact
from .._support.kernels import kernels
from .stack import congruence, diagonals, quantile

# An output that nearly vanishes in a few frames would let them rule. So it counts as no quieter
# than DEEPEST times the level that it exceeds in all but the QUIETEST share of them.
QUIETEST, DEEPEST = 0.03, 0.1
MISFIT = 8.0  # times the median frame's; chance seldom gives more, even with one pair
# With a mean squared correlation above this, frames hold under two independent values each, and
# chance alone gives them any contrast.
DEGENERATE = 0.5


class View(NamedTuple):
    """One way of looking at a recording."""

    stack: NDArray
    samples: float = np.inf  # behind each matrix, if known
    weights: NDArray | None = None  # per frame, up to 1; None takes the matrices at their word
    caution: float = 0.0  # no output counts as quieter than this share of its frame's mean
    notched: bool = False  # the frames are one signal through several filters


class Pairs(NamedTuple):
    """The slopes and each `PairFact`, all (N, N)."""

    slopes: NDArray
    explained: NDArray
    residual: NDArray
    contrast: NDArray
    curvature: NDArray
    coupling: NDArray


def chance_contrast(error: NDArray) -> NDArray:
    """The contrast of two sources that are alike, when M_ij has this mean weighted square.

    Any rotation of them is as good, so M_ii - M_jj is sampling error with four times the power of
    M_ij. The weights are as uncertain, which adds to it in short frames.
    """
    return 4 * error / np.maximum(1 - 2 * error, 0.25)


class Regression:
    """`precision` is the relative rounding error of the matrices. Unless they are `covariances`,
    their diagonals say nothing of their errors, and all get the same weight."""

    def __init__(self, view: View, covariances: bool, precision: float) -> None:
        self.view, self.covariances, self.precision = view, covariances, precision
        stack = view.stack
        self.build = kernels(np.result_type(stack, float))
        self.work = np.empty((2, *stack.shape), stack.dtype)
        self.sizes = abs(diagonals(stack)[:, 0])
        self.groups, self.frames = stack.shape[2:]
        self.count = self.groups * self.frames
        self.least_error = (1 + 1 / self.groups) / (2 * view.samples)
        self.levels = self.sizes
        self.floors: NDArray | float = 0.0
        self._trust(np.ones(self.frames) if view.weights is None else view.weights)

    def _trust(self, weights: NDArray) -> None:
        self.roots = np.sqrt(weights / weights.mean())

    def at(self, W: NDArray, evidence: float, caution: float = 0, review: bool = False) -> Pairs:
        """The constant is kept where its F ratio is above `evidence`, unless that is 0. `caution`
        may raise the view's own. A `review` takes weight from
        the frames that W fits far worse than it fits most."""
        n, M = len(W), congruence(W.astype(self.work.dtype), self.view.stack, self.work)
        M = M.astype(W.dtype, copy=False)
        d = diagonals(M)
        if self.covariances:
            # No output is known to be quieter than the rounding of what it was made from.
            levels = abs(d[:, 0]) + (self.precision * abs(W) ** 2) @ self.sizes + 1e-60
        else:
            levels = np.sqrt((d * d).mean((1, 2))[:, None] + 1e-60).repeat(d.shape[2], 1)
        self.levels = levels
        if caution := max(caution, self.view.caution):
            levels = levels + caution / n * levels.sum(0)
        if review and self.view.weights is not None and n > 1:
            self._trust(_reviewed(self.view.weights, M[:, :, 0], 1 / levels))
            self.floors = DEEPEST * quantile(levels, QUIETEST)[:, None]
        levels = np.maximum(levels, self.floors)
        E, facts = np.zeros((n, n), M.dtype), np.zeros((len(PairFact), n, n))
        self.build.regress(M, self.roots / levels, evidence, 4 * self.least_error, E, facts)
        return Pairs(E, *facts)

    def degenerate(self, pairs: Pairs) -> NDArray:
        """The pairs of outputs that are nearly the same signal in most frames."""
        return (pairs.explained + pairs.residual > DEGENERATE) & (not self.view.notched)

    def swings(self, low: float, high: float) -> NDArray:
        """The ratio of these two quantiles of each output's power, at the last W."""
        return quantile(self.levels, high) / quantile(self.levels, low)


def _reviewed(weights: NDArray, M: NDArray, inverse_levels: NDArray) -> NDArray:
    """Lowers the weights of frames whose outputs are far more correlated than in a sound one."""
    misfit = np.full(M.shape[-1], 1e-30)
    for i in range(1, len(M)):
        row = M[i, :i]
        misfit += (
            np.einsum("jk,jk,jk->k", row, row.conj(), inverse_levels[:i]).real * inverse_levels[i]
        )
    usual = quantile(misfit[weights > weights.max() / 2], 0.5)
    return weights * np.minimum(1, MISFIT * usual / misfit) ** 2
