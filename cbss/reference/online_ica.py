"""OnlineICA: Newton steps on the likelihood, with a score function fitted to each output.

docs/adaptive.md derives the step.
"""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .guard import Guard, limit_spike
from .recursion import Recursion

KEPT, REPLAYS, PERIOD = 64, 32, 16

# Per output, the means of |y|^2; of f y* and |f|^2 for each f; of the soft f', alone and times the
# other outputs' power; and of y^2.
POWER, CUBIC_Y, CUBIC_POWER, SOFT_Y, SOFT_POWER, SOFT_SLOPE, SLOPE_BY_OTHERS = range(7)
SQUARE_RE, SQUARE_IM = 7, 8


def bounded(E: NDArray) -> NDArray:
    """Shortens each row to 1/2, then the whole to a norm under 0.9, so I - E is invertible."""
    E = (1 / np.sqrt(np.maximum(4 * op.total(op.transposed(op.power(E))), 1)))[:, None] * E
    squares = op.transposed(op.power(op.product(E, op.adjoint(E)))).reshape(len(E) ** 2, -1)
    return (0.9 / np.maximum(np.sqrt(np.sqrt(op.total(squares))), 0.9)) * E


class OnlineICA(Recursion, method="online_ica"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        (self.memory,), trials = settings, settings.shape[1]
        self.guard, self.B = Guard(n, dtype, self.memory), op.identity(n, trials, dtype)
        self.correlations, self.yy, self.fy = np.zeros((3, n, n, trials), dtype)
        self.y_sum, self.f_sum = np.zeros((2, n, trials), dtype)
        self.moments, self.moment_sums = np.zeros(
            (2, 5 + 2 * op.parts(self.B), n, trials), settings.dtype
        )
        self.weight, self.gathered = np.zeros((2, trials), settings.dtype)
        self.cubic, self.young = np.zeros((n, trials), bool), np.ones(trials, bool)
        self.kept = np.zeros((KEPT * n, n, trials), dtype)
        self.kept_weights = np.zeros((KEPT * n, trials), settings.dtype)
        self.count = self.replayed = 0

    def step(self, x: NDArray) -> NDArray:
        u, live = self.guard.admit(x)
        y = op.apply(self.B, u)
        limited, spike_factor = limit_spike(y)
        rate = self.guard.learn(live, spike_factor)
        if not self.young.all():
            self._gather(~self.young * rate, limited)

        slot = self.count % len(self.kept)
        self.kept[slot], self.kept_weights[slot] = self.guard.last, self.guard.fresh
        self.count += 1
        replaying = self.young & self.guard.ready
        due = (replaying & self._replay(replaying)) | (~self.young & (self.count % PERIOD == 0))
        if due.any():
            self._move(due)
        return y

    def _gather(self, weight: NDArray, y: NDArray) -> None:
        p, sums = op.power(y), self.moment_sums
        soft, cubic = 1 / np.sqrt(0.15 + p), p * y
        soft_power, wp, weighted_soft = p * (soft * soft), weight * p, weight * soft
        if op.parts(y) == 2:
            cubic = cubic - op.mul(op.from_parts(*self.moments[SQUARE_RE:]), y.conj())
            square = op.mul(y, y)
            sums[SQUARE_RE] += weight * square.real
            sums[SQUARE_IM] += weight * square.imag
        weighted_cubic = weight * cubic
        sums[POWER] += wp
        sums[CUBIC_Y] += op.inner(weighted_cubic, y)
        sums[CUBIC_POWER] += op.inner(weighted_cubic, cubic)
        sums[SOFT_Y] += wp * soft
        sums[SOFT_POWER] += weight * soft_power
        slope = weighted_soft * (1 - soft_power * (1 / op.parts(y)))
        sums[SOFT_SLOPE] += slope
        sums[SLOPE_BY_OTHERS] += slope * (op.total(p) - p)
        weighted_y, weighted_f = weight * y, np.where(self.cubic, weighted_cubic, weighted_soft * y)
        self.y_sum += weighted_y
        self.f_sum += weighted_f
        self.yy += op.outer(weighted_y, y)
        self.fy += op.outer(weighted_f, y)
        self.weight += weight

    def _replay(self, replaying: NDArray) -> bool:
        """Returns whether this replay ended a pass."""
        filled = min(self.count, len(self.kept))
        end = min(self.replayed + REPLAYS, filled)
        for slot in range(self.replayed, end) if replaying.any() else ():
            y = op.apply(self.B, self.guard.centre(self.kept[slot]))
            kept, (limited, spike_factor) = replaying * self.kept_weights[slot], limit_spike(y)
            self.gathered += kept
            self._gather(kept * spike_factor, limited)
        self.replayed = end % filled
        return end == filled

    def _move(self, due: NDArray) -> None:
        n, young = len(self.B), self.young
        moves = due & (self.weight > self.guard.smallest) & (~young | (self.gathered > n + 1))
        rate = moves * np.where(young, 1, np.minimum(self.weight, 0.5))
        share = 1 / np.where(moves, self.weight, 1)
        centring = young * share

        self.moments += rate * (share * self.moment_sums - self.moments)
        C = share * (self.yy - op.outer(self.y_sum, centring * self.y_sum))
        F = share * (self.fy - op.outer(self.f_sum, centring * self.y_sum))
        level = np.maximum(op.diagonal(C).real, 0.25 * share * self.moment_sums[POWER])
        gain = 1 / np.sqrt(np.maximum(1 + rate * (level - 1), 1e-4))
        self.correlations += rate * ((gain[:, None] * gain) * C - self.correlations)

        psi_y, curvature = self._scores(C, F, op.power(centring * self.f_sum), rate)
        G = (gain[:, None] * gain) * psi_y
        E = (rate / (curvature[:, None] * curvature - 1)) * (curvature * G - op.adjoint(G))
        op.diagonal(E)[:] = 0
        E = -gain * bounded(E)
        op.diagonal(E)[:] = gain
        self.B = op.product(E, self.B)

        mean, gaussian = self.moments, level.dtype.type(4 - op.parts(E))
        sub_gaussian = mean[CUBIC_Y] < 1.1 * gaussian * (mean[POWER] * mean[POWER])
        self.cubic = np.where(moves, sub_gaussian, self.cubic)
        self.moments[SQUARE_RE:] *= np.where(young, gain * gain, 1)
        for sums in self.yy, self.fy, self.y_sum, self.f_sum, self.moment_sums, self.weight:
            sums[..., due] = 0
        self.gathered[due] = 0
        self.young = np.where(due, self.guard.age < np.minimum(self.memory, KEPT * n), young)

    def _scores(
        self, C: NDArray, F: NDArray, offset_power: NDArray, rate: NDArray
    ) -> tuple[NDArray, NDArray]:
        """E[psi y^H], and 1 + kappa."""
        mean, young, cubic = self.moments, self.young, self.cubic
        variance = np.maximum(np.where(young, op.diagonal(C).real, mean[POWER]), 1e-4)
        fy = np.where(young, op.diagonal(F).real, np.where(cubic, mean[CUBIC_Y], mean[SOFT_Y]))
        ff = np.where(cubic, mean[CUBIC_POWER], mean[SOFT_POWER]) - offset_power
        m = fy / variance
        tau = np.where(cubic, (1 + 2 / op.parts(C)) * mean[POWER], mean[SOFT_SLOPE]) - m
        shared = (op.power(self.correlations) * ~np.eye(len(C), dtype=bool)[..., None]).max(1)
        doubt = 0.01 + 100 * shared * (shared * shared)
        boost = tau / (np.maximum(ff - m * fy, 0) / variance + doubt * (tau * tau) + 1e-6)
        joint = mean[SLOPE_BY_OTHERS] / np.maximum(op.total(mean[POWER]) - mean[POWER], 1e-4) - m
        kappa = boost * tau
        kappa = np.where(
            cubic | young, kappa, np.clip(boost * joint, np.maximum(4 * rate, 0.25) * kappa, kappa)
        )
        flattest = 1 + 8 / (self.guard.age + 256)
        return (1 - boost * m)[:, None] * C + boost[:, None] * F, flattest + kappa

    def demixing(self) -> NDArray:
        return self.guard.gain * self.B
