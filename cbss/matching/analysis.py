"""From the moments of a recording's frames to its sources."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import whitening
from . import orthogonal, weighted
from .joint import SILENCE
from .separability import margins
from .stack import Diagonalization, congruence, diagonals
from .summary import Summary

EPSILON = float(np.finfo(float).eps)
SPIKE, MOST_SPIKES = 1e4, 4  # times the power of the loudest other frame, and how many


class Solution(NamedTuple):
    """Sources have unit variance and come in order of their power in the channels. Each has the
    sign, or phase, that makes the largest entry of its column of `mixing` positive."""

    components: NDArray
    mixing: NDArray
    mean: NDArray
    rank: int
    converged: bool
    costs: NDArray
    margins: NDArray  # per pair; under 1, the two cannot be told apart


def _spiked(powers: NDArray) -> NDArray:
    """The few frames, if any, that are so loud that they would hide all the others."""
    if powers.shape[1] < 4 * MOST_SPIKES:
        return np.zeros(powers.shape[1], bool)
    loud = np.partition(powers, -MOST_SPIKES - 1)[:, -MOST_SPIKES - 1, None]
    return ((powers > SPIKE * loud) & (loud > 0)).any(0)


def _audible(raw: NDArray, powers: NDArray, sound: NDArray) -> NDArray:
    """Which of the sound frames are neither digital silence nor next to it."""
    typical = np.maximum(powers @ sound / sound.sum(), 1e-300)[:, None]
    silent = (powers <= SILENCE * typical + 1e3 * EPSILON * raw).all(0)
    if not silent.any() or silent[sound].all():
        return sound
    near = np.convolve(silent, [1, 1, 1])[1:-1] > 0
    return sound & ~(silent if (~near).sum() < (~silent).sum() / 2 else near)


def _hermitian(stack: NDArray) -> NDArray:
    """Lagged matrices, symmetrised. What is skew in complex ones makes further matrices."""
    lagged = stack[:, :, 1:]
    if lagged.size == 0:
        return stack
    mirrored = lagged.conj().swapaxes(0, 1)
    skew = [(lagged - mirrored) / 2j] if stack.dtype.kind == "c" else []
    return np.concatenate([stack[:, :, :1], (lagged + mirrored) / 2, *skew], 2)


class Analysis:
    """`textbook` centres once and keeps every frame. Otherwise each frame is centred by itself,
    which removes drift, and frames of silence or with a huge spike are left out."""

    def __init__(self, summary: Summary, n_sources: int | None, textbook: bool) -> None:
        self.summary = summary
        R, means = summary.moments()
        stack, means = R.transpose(2, 3, 1, 0).copy(), np.ascontiguousarray(means.T)
        raw = diagonals(stack)[:, 0].copy()
        stack -= (means[:, None] * means.conj())[:, :, None]
        powers = diagonals(stack)[:, 0]
        rest = (abs(summary.rest - summary.origin) ** 2).sum(0) / summary.length
        sound = ~_spiked(np.column_stack([powers, rest])) | textbook
        mean, self.covariance = summary.overall(sound[:-1], with_rest=sound[-1])
        covariance = self.covariance
        if textbook:
            means = means - mean[:, None]
            stack += (means[:, None] * means.conj())[:, :, None]
        elif not (audible := _audible(raw, powers, sound[:-1])).all():
            stack, (mean, covariance) = stack[..., audible], summary.overall(audible, False)
        self.mean = summary.origin + mean

        held = covariance.diagonal().real + abs(self.mean) ** 2
        rounding = float(np.finfo(summary.dtype).eps) ** 2 * held + 100 * EPSILON * abs(mean) ** 2
        self.basis = whitening(covariance, rounding)
        self.rank = len(self.basis.whiten)
        if self.rank == 0:
            raise ValueError("every channel of x is constant, or too faint to square")
        if n_sources is not None and n_sources > self.rank:
            raise ValueError(
                f"n_sources is {n_sources}, but x has rank {self.rank}: "
                "it has too few channels that are neither constant nor combinations of others"
            )
        if n_sources is not None and n_sources < self.rank:
            self.basis = self.basis.strongest(n_sources)
        self.stack = _hermitian(congruence(self.basis.whiten, stack))
        self.identity = np.eye(len(self.stack), dtype=self.stack.dtype)
        # Whitening magnifies the rounding of the sums.
        gain = (abs(self.basis.whiten) ** 2 @ covariance.diagonal().real).max()
        self.precision = EPSILON * max(100, gain)

    def by_weights(
        self, groups: slice, start: Solution | None, tolerance: float, limit: int
    ) -> Solution:
        stack = np.ascontiguousarray(self.stack[:, :, groups])
        regression, W = weighted.Regression(stack, True, self.precision), self.identity
        if stack.shape[2] > 1:
            W = orthogonal.rough_start(stack)
        elif start is not None:
            W = start.components @ self.basis.colour
        return self._solution(*weighted.solve(regression, W, tolerance, limit), regression)

    def by_rotations(self, with_covariances: bool, tolerance: float, limit: int) -> Solution:
        result = orthogonal.solve(
            self.stack[:, :, int(not with_covariances) :], self.identity, tolerance, limit
        )
        regression = weighted.Regression(self.stack, True, self.precision)
        return self._solution(
            result, regression.at(result.demixing, weighted.EVIDENCE)[1], regression
        )

    def _solution(
        self, result: Diagonalization, pairs: weighted.Pairs, regression: weighted.Regression
    ) -> Solution:
        W, A = (
            result.demixing @ self.basis.whiten,
            self.basis.colour @ np.linalg.inv(result.demixing),
        )
        deviations = np.sqrt(((W @ self.covariance) * W.conj()).sum(1).real)
        largest = A[abs(A).argmax(0), np.arange(len(W))]
        gains = deviations * abs(largest) / largest
        W, A = W / gains[:, None], A * gains
        order = np.argsort(-(abs(A) ** 2).sum(0), kind="stable")
        groups, frames = regression.stack.shape[2:]
        margin = margins(pairs, groups, frames, self.summary.length)[order][:, order]
        W, A, mean = (a.astype(self.summary.dtype) for a in (W[order], A[:, order], self.mean))
        return Solution(W, A, mean, self.rank, result.converged, result.costs, margin)
