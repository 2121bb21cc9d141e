"""From the moments of a recording's frames to its sources."""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.whitening import Whitening, whitening
from . import orthogonal, views, weighted
from .defaults import MANY
from .regression import Pairs, Regression, View
from .screening import EPSILON, LOUD, lone, parts, screen
from .separability import (
    RELIABLE,
    independent_values,
    partners,
    reliability,
    taking_turns,
    unreliable,
)
from .stack import Diagonalization, congruence, diagonals, quantile
from .summary import Summary

TRIAL_ITERATIONS = 5  # of power alone, before deciding on a closer look
CLEAR = 0.9995  # a reliability, of leaks at -30 dB; below it that look is worth its cost
NOTCH_ITERATIONS = 15  # of a start; so few matrices fit exactly, and never look settled
LEAST_SWING = 3.0  # with less, all the contrast is in a few frames, which may be faults
MOST_SWING = 4.0  # in the power of a steady wave; a sawtooth peaks at three times its mean
SLOW_SHARE = 0.1  # with less of a wave within frames, that is only its few jumps
SAME = 0.99  # of a source's power comes from one source of another fit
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


def deviations(W: NDArray, covariance: NDArray) -> NDArray:
    """The standard deviation of each output of W."""
    return np.sqrt(abs(((W @ covariance) * W.conj()).sum(1)))


def conventional(W: NDArray, A: NDArray, sizes: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The demixing and mixing matrices as a Solution has them, and the order that this took."""
    largest = A[abs(A).argmax(0), np.arange(len(W))]
    gains = sizes * abs(largest) / largest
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


def _is_even(powers: NDArray) -> NDArray:
    """Whether powers, by frames on the last axis, are much the same all through the recording."""
    parts = np.array_split(powers, min(STRETCHES, powers.shape[-1]), -1)
    means = [part.mean(-1) for part in parts]
    return np.max(means, 0) < MOST_SWING * np.min(means, 0)


def _liveliest(basis: Whitening, stack: NDArray, length: int, count: int) -> Whitening:
    """Keeps the directions in which the frames are farthest from those of steady white noise."""
    frames = congruence(basis.whiten, stack)
    within = whitening(frames[:, :, 0].mean(-1)).whiten
    if len(within) < count:
        return basis.strongest(count)
    frames = congruence(within, frames)
    identity = np.eye(len(within))[..., None]
    changes = (frames[:, :, 0] - identity) / np.sqrt(frames.shape[-1])
    colours = frames[:, :, 1:].mean(-1) + identity / length  # centring takes that from each lag
    rows = np.dstack([changes, colours]).reshape(len(within), -1)
    kept = np.linalg.eigh(rows @ rows.conj().T)[1][:, -count:]
    return basis.along(np.linalg.qr(within.conj().T @ kept)[0].conj().T)


class Analysis:
    """`textbook` centres once and treats all frames alike. Otherwise each frame is centred by
    itself, which sets drift aside, and is screened."""

    def __init__(self, summary: Summary, n_sources: int | None, textbook: bool) -> None:
        self.summary = summary
        R, means = summary.moments()
        stack, means = R.transpose(2, 3, 1, 0).copy(), np.ascontiguousarray(means.T)
        # The samples themselves are rounded, however near the origin they lie.
        raw = diagonals(stack)[:, 0] + EPSILON * abs(summary.origin[:, None]) ** 2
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
        self.judged = self.covariance  # the covariance that leaks are measured against
        self.basis = self._basis(centre, covariance, n_sources)
        self.in_doubt = self.basis.in_doubt(count := n_sources or self.rank)
        if self.in_doubt:
            self.basis = _liveliest(self.basis, stack * self.gains, summary.length, count)
        elif count < self.rank:
            self.basis = self.basis.strongest(count)
        self.sound_share = 1.0 if weights is None else weights.mean()
        self.frames = View(stack, summary.length, weights)
        # Whitening magnifies the rounding of the sums.
        gain = (abs(self.basis.whiten) ** 2 @ covariance.diagonal().real).max()
        self.precision = EPSILON * max(100, gain)
        whiten = self.basis.whiten
        within = whiten @ stack[:, :, 0].mean(-1) @ whiten.conj().T
        self.notches = views.notches(whiten @ means, within, summary.length, self.precision)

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
        return basis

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

    def _only(self, kept: NDArray) -> "Analysis":
        """The analysis of these frames alone."""
        if kept.all():
            return self
        part, (stack, length, weights, *_) = copy(self), self.frames
        assert weights is not None
        part.frames = View(np.compress(kept, stack, -1), length, weights[kept])
        part.means = self.means[:, kept]
        part.gains = self.gains[kept]
        if (usual := quantile(part.gains, 0.5)) < 1:
            # Gains that followed the chance in ordinary frames would bias every average.
            part.gains = np.minimum(LOUD * part.gains / usual, 1)
        return part

    def _without_faults(self) -> "Analysis":
        stack = self.frames.stack[:, :, 0]
        marked = lone(abs(diagonals(stack)), lambda channel, frames: stack[:, channel, frames])
        return self._only(~marked) if marked.mean() < 0.5 else self

    def _parts(self) -> list["Analysis"]:
        if self.notches.narrow > 1:  # frames look empty, but their means hold waves
            return [self]
        stack = congruence(self.basis.whiten, self.frames.stack[:, :, 0])
        return [self._only(kept) for kept in parts(diagonals(stack).sum(0), stack.__matmul__)]

    def _frame_powers(self, solution: Solution) -> NDArray:
        """Of each source in each frame, about the frame's mean and about the recording's."""
        W = solution.components.astype(self.means.dtype)
        within = diagonals(congruence(W, self.frames.stack[:, :, :1]))[:, 0]
        means = W @ (self.means - self.means.mean(1, keepdims=True))
        return np.stack([within, within + abs(means) ** 2])

    def _beating(self, solution: Solution) -> NDArray:
        """The sources that keep taking turns with another. Frame by frame, two steady tones or
        streams of symbols pass for their sum and difference, which do that."""
        powers = self._frame_powers(solution)[1]
        pairs = taking_turns(powers, independent_values(powers).max())
        return (pairs & (pairs.any() and _is_even(powers))).any(1)

    def _as_steady_waves(self, trial: Solution, tolerance: float, limit: int) -> Solution | None:
        """By spectra alone, if that gives steady sources, whose changes of power were only beats.
        Any other source must be one that the `trial` found clearly by its power."""
        if not self.notches.every:
            return None
        lags = views.pooled(self.frames, self.gains, STRETCHES)
        regressions = [
            self._whitened(lags),
            Regression(self.notches.every[0], True, self.precision),
        ]
        W = weighted.solve(regressions[1:], self._start(regressions), tolerance, NOTCH_ITERATIONS)[
            0
        ].demixing
        found = self._by_weights(regressions, W, tolerance, limit)
        powers = self._frame_powers(found)
        calm = powers[1].max(1) < MOST_SWING * powers[1].mean(1)
        sure = found.reliability.min() > RELIABLE
        even = _is_even(powers[1]) & _is_even(powers[0] + SLOW_SHARE * powers[1])
        shares = abs(found.components @ trial.mixing) ** 2
        known = (shares > SAME * shares.sum(1, keepdims=True)) @ (trial.reliability > CLEAR)
        steady = calm & even
        return found if sure and steady.sum() > 1 and (steady | known).all() else None

    def as_needed(self, closer: Callable[[], "Analysis"], tolerance: float, limit: int) -> Solution:
        """Tries power alone. If that leaves any doubt, the answer is the `closer` analysis's."""
        part = self._without_faults()._parts()[0]
        regression = part._whitened(part._powers())
        W = part._start([regression])
        trial = part._by_weights([regression], W, tolerance, min(limit, TRIAL_ITERATIONS))
        spoilt = self.sound_share < 0.5  # fewer of the shorter frames will hold a fault
        steady = regression.swings(0.25, 0.75).max() < LEAST_SWING
        waves = self.notches.narrow > 1 or self.notches.exact
        doubtful = spoilt or steady or waves or trial.reliability.min() < CLEAR
        if doubtful or self._beating(trial).any():
            del regression, part  # frees their matrices
            return closer().closely(trial, tolerance, limit)
        if trial.converged:
            return trial
        return part._by_weights([regression], self._resumed(trial), tolerance, limit)

    def closely(self, trial: Solution, tolerance: float, limit: int) -> Solution:
        narrow = self.notches.narrow > 1
        if narrow and (waves := self._as_steady_waves(trial, tolerance, limit)):
            return waves
        found = self._by_best_part(trial, tolerance, limit)
        if not (beating := self._beating(found)).any():
            return found
        if not narrow and (waves := self._as_steady_waves(trial, tolerance, limit)):
            return waves
        most = np.where(beating, np.sqrt(0.5), 1)
        return found._replace(reliability=np.minimum(found.reliability, most))

    def _by_best_part(self, trial: Solution, tolerance: float, limit: int) -> Solution:
        sound, found = self._without_faults(), []
        if sound is not self:  # a loud fault would count as a leak of the source that it is in
            sound.judged = sound.frames.stack[:, :, 0].mean(-1) + np.cov(sound.means, bias=True)
        for part in sound._parts():
            found.append(part._by_all_views(trial, tolerance, limit))
            if found[-1].reliability.min() > CLEAR:
                break
        best = max(found, key=lambda solution: solution.reliability.mean())
        if sound is self or not unreliable(best.reliability, best.mixing):
            return best
        # What looked like a fault may be a source that one channel alone hears. Nothing can
        # confirm that, so the doubt stays.
        other = self._parts()[0]._by_all_views(trial, tolerance, limit)
        if other.reliability.min() < CLEAR:
            return best
        return other._replace(reliability=np.full(len(best.components), best.reliability.min()))

    def by_given_lags(self, tolerance: float, limit: int) -> Solution:
        """From every frame at every lag."""
        regression = self._whitened(self.frames)
        if regression.groups == 1:
            W = self._start([regression])
        else:
            W = orthogonal.rough_start(regression.view.stack * self.gains)
        return self._by_weights([regression], W, tolerance, limit)

    def _by_all_views(self, trial: Solution, tolerance: float, limit: int) -> Solution:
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
        # Rotations to suit the lags would scatter what power has found.
        found = partners(trial.reliability).min() < len(trial.reliability) / 2
        if trial.rank == self.rank and ((many and found) or trial.reliability.min() > CLEAR):
            W = self._resumed(trial)
        else:
            W = self._start(regressions)
        if notches := [Regression(view, True, self.precision) for view in self.notches.exact]:
            W = weighted.solve(notches, W, tolerance, NOTCH_ITERATIONS)[0].demixing
            regressions += notches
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
        trust = reliability(regressions, found, deviations(W, self.judged))
        W, A, order = conventional(W, A, deviations(W, self.covariance))
        W, A, mean = (a.astype(self.summary.dtype) for a in (W, A, self.mean))
        return Solution(W, A, mean, self.rank, result.converged, result.costs, trust[order])
