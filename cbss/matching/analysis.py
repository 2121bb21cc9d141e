"""From the moments of a recording's frames to its sources."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import Whitening, whitening
from . import orthogonal, views, weighted
from .defaults import MANY
from .regression import Pairs, Regression, View
from .screening import EPSILON, screen
from .separability import channel_sizes, partners, reliability
from .stack import Diagonalization, congruence, diagonals
from .summary import Summary

TRIAL_ITERATIONS = 5  # of power alone, before deciding on a closer look
CLEAR = 0.9995  # a reliability, of leaks at -30 dB; below it that look is worth its cost
EVENT_ITERATIONS = 100
FEWEST_EVENTS, LEAST_RISE = 4, 10.0  # frames in which a source has so many times its usual power
SHARED = 0.05  # of a source's size shows in a second channel; next to none of a fault's does
MOST_SPILL = 0.5  # a knock shows in several outputs at once, and a source in its own
LEAST_SWING = 3.0  # with less, all the contrast is in a few frames, which may be faults
STRETCHES = 4  # over which lags are pooled
COARSE_FRAMES = 16
ROUGH_SINE, ROUGH_SWEEPS = 0.1, 3  # of the rotations in a start
SINGLE_PRECISION = 1e-5  # well above its rounding, which must not move the steps
MOST_ROTATED = 128  # sources; beyond it a sweep costs more than the steps that it saves


class Solution(NamedTuple):
    """Sources have unit variance and come in order of their power in the channels. Each has the
    sign, or phase, that makes the largest entry of its column of `mixing` positive."""

    components: NDArray
    mixing: NDArray
    mean: NDArray
    rank: int
    converged: bool
    costs: NDArray
    reliability: NDArray


def conventional(W: NDArray, A: NDArray, deviations: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The demixing and mixing matrices as a Solution has them, and the order that this took."""
    largest = A[abs(A).argmax(0), np.arange(len(W))]
    gains = deviations * abs(largest) / largest
    W, A = W / gains[:, None], A * gains
    order = np.argsort(-(abs(A) ** 2).sum(0), kind="stable")
    return W[order], A[:, order], order


def require_fitting(W: NDArray, A: NDArray, mean: NDArray, trust: NDArray, channels: int) -> None:
    """Checks the demixing and mixing matrices, mean and reliabilities that came from a file."""
    n, m = len(W), channels
    fits = (W.shape, A.shape, mean.shape, trust.shape) == ((n, m), (m, n), (m,), (n,))
    if not (fits and all(np.isfinite(a).all() for a in (W, A, mean, trust))):
        raise ValueError("its matrices do not fit together")


def _hermitian(stack: NDArray) -> NDArray:
    """Lagged matrices, symmetrised. What is skew in complex ones makes further matrices."""
    lagged = stack[:, :, 1:]
    if lagged.size == 0:
        return stack
    mirrored = lagged.conj().swapaxes(0, 1)
    skew = [(lagged - mirrored) / 2j] if stack.dtype.kind == "c" else []
    return np.concatenate([stack[:, :, :1], (lagged + mirrored) / 2, *skew], 2)


def _rises(regression: Regression) -> NDArray:
    """How far each output's loudest few frames are above its median."""
    return regression.swings(0.5, max(1 - FEWEST_EVENTS / regression.frames, 0.5))


def _spill(solution: Solution, stack: NDArray) -> float:
    """The typical largest correlation of an output with another, in the frames where it is loud."""
    M = congruence(solution.components.astype(stack.dtype), stack)[:, :, 0]
    powers = abs(np.einsum("iik->ik", M)) + np.finfo(float).tiny
    rises = powers / np.median(powers, 1, keepdims=True)
    frames = np.flatnonzero(rises.max(0) > LEAST_RISE)
    loudest = rises[:, frames].argmax(0)
    shared = abs(M[loudest, :, frames]) / np.sqrt(powers[loudest, frames] * powers[:, frames]).T
    return float(np.median(np.sort(shared, 1)[:, -2])) if len(frames) else 1.0


class Analysis:
    """`textbook` centres once and treats all frames alike. Otherwise each frame is centred by
    itself, which sets drift aside, and is screened."""

    def __init__(self, summary: Summary, n_sources: int | None, textbook: bool) -> None:
        self.summary = summary
        R, means = summary.moments()
        stack, means = R.transpose(2, 3, 1, 0).copy(), np.ascontiguousarray(means.T)
        raw = diagonals(stack)[:, 0].copy()
        stack -= (means[:, None] * means.conj())[:, :, None]
        if textbook:
            mean, self.covariance = summary.overall(np.ones(len(R)), True)
            centre, covariance = mean, self.covariance
            means = means - mean[:, None]
            stack += (means[:, None] * means.conj())[:, :, None]
            weights, self.gains = None, np.ones(len(R))
        else:
            rest = (abs(summary.rest - summary.origin) ** 2).sum(0) / summary.length
            weights, gains, spiked = screen(diagonals(stack)[:, 0], raw, rest)
            audible = weights > 0
            mean, self.covariance = summary.overall(~spiked[:-1], not spiked[-1])
            if not audible.all():
                mean = summary.overall(audible & ~spiked[:-1], False)[0]
                stack, means = stack[..., audible], means[:, audible]
            centre, covariance = summary.overall(gains * audible, False)
            weights, self.gains = weights[audible], gains[audible]
        self.mean, self.means = summary.origin + mean, means
        self.basis = self._basis(centre, covariance, n_sources)
        self.sound_share = 1.0 if weights is None else weights.mean()
        self.frames = View(stack, summary.length, weights)
        # Whitening magnifies the rounding of the sums.
        gain = (abs(self.basis.whiten) ** 2 @ covariance.diagonal().real).max()
        self.precision = EPSILON * max(100, gain)

    def _basis(self, centre: NDArray, covariance: NDArray, n_sources: int | None) -> Whitening:
        held = covariance.diagonal().real + abs(self.summary.origin + centre) ** 2
        resolution = float(np.finfo(self.summary.dtype).eps)
        basis = whitening(covariance, resolution**2 * held + 100 * EPSILON * abs(centre) ** 2)
        self.rank = len(basis.whiten)
        if self.rank == 0:
            raise ValueError("every channel of x is constant, or too faint to square")
        if n_sources is not None and n_sources > self.rank:
            raise ValueError(
                f"n_sources is {n_sources}, but x has rank {self.rank}: "
                "it has too few channels that are neither constant nor combinations of others"
            )
        return basis if n_sources in (None, self.rank) else basis.strongest(n_sources or 0)

    def _whitened(self, view: View, single: bool = False) -> Regression:
        stack, precision = _hermitian(congruence(self.basis.whiten, view.stack)), self.precision
        if single:
            stack = stack.astype(np.complex64 if stack.dtype.kind == "c" else np.float32)
            precision = max(precision, SINGLE_PRECISION)
        return Regression(view._replace(stack=stack), True, precision)

    def _powers(self) -> View:
        return self.frames._replace(stack=np.ascontiguousarray(self.frames.stack[:, :, :1]))

    def _start(self, regressions: list[Regression]) -> NDArray:
        """Whitens what is within the frames, which drift has no part in, rotates to suit a few
        long frames, and takes the first steps."""
        if len(regressions) > 1:
            coarse = regressions[1].view
        else:
            coarse = views.pooled(regressions[0].view, self.gains, COARSE_FRAMES)
        stack = coarse.stack.astype(self.means.dtype, copy=False)
        values, vectors = np.linalg.eigh(stack[:, :, 0].mean(-1))
        W = vectors / np.sqrt(np.maximum(values, self.precision)) @ vectors.conj().T
        if len(W) <= MOST_ROTATED:
            W = orthogonal.solve(stack, W, ROUGH_SINE, ROUGH_SWEEPS).demixing
        return weighted.cautious_steps(regressions, W)

    def _resumed(self, solution: Solution) -> NDArray:
        W = solution.components @ self.basis.colour
        return W / np.linalg.norm(W, axis=1, keepdims=True)

    def as_needed(self, closer: Callable[[], "Analysis"], tolerance: float, limit: int) -> Solution:
        """Tries power alone. If that leaves any doubt, the answer is the `closer` analysis's."""
        regression = self._whitened(self._powers())
        W = self._start([regression])
        trial = self._by_weights([regression], W, tolerance, min(limit, TRIAL_ITERATIONS))
        mostly_steady = regression.swings(0.1, 0.55).max() < LEAST_SWING
        eventful = mostly_steady and _rises(regression).max() > LEAST_RISE
        if eventful and (events := self._by_events(W, tolerance, limit)):
            return events
        spoilt = self.sound_share < 0.5  # fewer of the shorter frames will hold a fault
        steady = regression.swings(0.25, 0.75).max() < LEAST_SWING
        if spoilt or trial.reliability.min() < CLEAR or steady:
            del regression  # frees its matrices
            return closer().by_all_views(trial, tolerance, limit)
        if trial.converged:
            return trial
        return self._by_weights([regression], self._resumed(trial), tolerance, limit)

    def _by_events(self, W: NDArray, tolerance: float, limit: int) -> Solution | None:
        """For sources that rise out of a floor of noise now and then. Most frames are then the
        ones that do not fit, so they must not judge the rest. Faults on steady sources look much
        the same, but they do not raise every output, or each in its own frames, or they show in one
        channel only."""
        powers = self._powers()
        regression = self._whitened(powers._replace(reviewed=False))
        found = self._by_weights([regression], W, tolerance, min(limit, EVENT_ITERATIONS))
        if len(W) < 2 or not found.converged or found.reliability.min() < CLEAR:
            return None
        if _rises(regression).min() <= LEAST_RISE or _spill(found, powers.stack) > MOST_SPILL:
            return None
        heard = abs(found.mixing) / channel_sizes(found.mixing)[:, None]
        second, first = np.sort(heard, 0)[-2:]
        return found if (second > SHARED * first).all() else None

    def by_given_lags(self, tolerance: float, limit: int) -> Solution:
        """From every frame at every lag."""
        regression = self._whitened(self.frames)
        if regression.groups == 1:
            W = self._start([regression])
        else:
            W = orthogonal.rough_start(regression.view.stack * self.gains)
        return self._by_weights([regression], W, tolerance, limit)

    def by_all_views(self, trial: Solution, tolerance: float, limit: int) -> Solution:
        """From frames of several lengths, lags over long stretches, and slow waves."""
        powers = self._powers()
        seen = [
            powers,
            views.pooled(self.frames, self.gains, STRETCHES),
            *views.longer_frames(powers, self.gains),
            *views.slow_waves(self.means, self.summary.length),
        ]
        many = len(self.basis.whiten) >= MANY
        regressions = [self._whitened(view, single=many) for view in seen]
        # Rotations to suit the lags would scatter what power has found among many sources.
        if (
            many
            and trial.rank == self.rank
            and partners(trial.reliability).min() < len(trial.reliability) / 2
        ):
            W = self._resumed(trial)
        else:
            W = self._start(regressions)
        return self._by_weights(regressions, W, tolerance, limit)

    def _by_weights(
        self, regressions: list[Regression], W: NDArray, tolerance: float, limit: int
    ) -> Solution:
        return self._solution(*weighted.solve(regressions, W, tolerance, limit), regressions)

    def by_rotations(self, with_covariances: bool, tolerance: float, limit: int) -> Solution:
        regression = self._whitened(self.frames)
        stack = regression.view.stack[:, :, int(not with_covariances) :]
        result = orthogonal.solve(stack, np.eye(len(stack), dtype=stack.dtype), tolerance, limit)
        return self._solution(result, [regression.at(result.demixing, 0)], [regression])

    def _solution(
        self, result: Diagonalization, found: list[Pairs], regressions: list[Regression]
    ) -> Solution:
        W = result.demixing @ self.basis.whiten
        A = self.basis.colour @ np.linalg.inv(result.demixing)
        deviations = np.sqrt(((W @ self.covariance) * W.conj()).sum(1).real)
        W, A, order = conventional(W, A, deviations)
        trust = reliability(regressions, found, deviations)[order]
        W, A, mean = (a.astype(self.summary.dtype) for a in (W, A, self.mean))
        return Solution(W, A, mean, self.rank, result.converged, result.costs, trust)
