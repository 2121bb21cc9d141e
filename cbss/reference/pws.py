"""Pre-whitened separation: Macchi and Moreau, section 2.1. y = Q W x."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .guard import Guard, Schedule, limit_spike
from .recursion import Gains, Recursion

REPAIR_PERIOD = 64


class Rotation:
    """The unitary stage."""

    def __init__(self, n: int, trials: int, dtype: np.dtype) -> None:
        self.Q, self.count = op.identity(n, trials, dtype), 0

    def climb(self, mu: NDArray, y: NDArray) -> None:
        """One Givens rotation per pair of outputs, up the gradient of eq. 5."""
        Q, powers = self.Q, op.power(y)
        for j in range(1, len(y)):
            t = (0.5 * mu * (powers[:j] - powers[j])) * op.mul(y[:j], y[j].conj())
            twice_inverse = 2 / (1 + op.power(t))
            for i, (c, s) in enumerate(zip(twice_inverse - 1, twice_inverse * t)):
                Q[i], Q[j] = c * Q[i] + op.mul(Q[j], s), c * Q[j] - op.mul(Q[i], s.conj())
        self.count += 1
        if self.count % REPAIR_PERIOD == 0:
            self.Q = Q + 0.5 * (Q - op.product(op.product(Q, op.adjoint(Q)), Q))


class PublishedPWS(Recursion, method="pws_published"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        step, gain_step, self.whitening_step, sign = settings
        self.mu, self.gains = step * sign, Gains(n, gain_step)
        self.T, self.rotation = op.identity(n, len(step), dtype), Rotation(n, len(step), dtype)

    def step(self, x: NDArray) -> NDArray:
        residual = x.copy()
        for k in range(len(x) - 1):
            residual[k + 1 :] += op.mul(self.T[k + 1 :, k], x[k])
        for k in range(len(x) - 1):
            self.T[k + 1 :, k] -= op.mul(self.whitening_step * residual[k + 1 :], x[k].conj())
        w = self.gains.lam * residual
        y = op.apply(self.rotation.Q, w)
        self.gains.track(w)
        self.rotation.climb(self.mu, y)
        return y

    def demixing(self) -> NDArray:
        return op.product(self.rotation.Q, self.gains.lam[:, None] * self.T)

    def coefficients(self) -> list[NDArray]:
        return [self.rotation.Q, self.T]


class PWS(Recursion, method="pws"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.schedule, trials = Schedule(settings), settings.shape[1]
        self.guard = Guard(n, dtype, self.schedule.memory)
        self.W, self.rotation = op.identity(n, trials, dtype), Rotation(n, trials, dtype)

    def step(self, x: NDArray) -> NDArray:
        u, live = self.guard.admit(x)
        w = op.apply(self.W, u)
        y = op.apply(self.rotation.Q, w)
        mu = self.schedule.step(self.guard, live, len(x) / 2)
        limited, spike_factor = limit_spike(y)
        rate = self.guard.learn(live, spike_factor)
        eps = self.schedule.sign(rate, limited)

        self._whiten(rate, spike_factor * w)
        top = op.power(op.extent(limited).max(0))
        self.rotation.climb(eps * mu / (1 + 4 * mu * (top * top)), limited)
        return y

    def _whiten(self, rate: NDArray, w: NDArray) -> None:
        """The exact update of the inverse Cholesky factor of the running covariance."""
        earlier = np.zeros_like(w)
        level = kept = 1 - rate
        for i in range(len(w)):
            following = level + rate * op.power(w[i])
            gain, share = np.sqrt(level / (following * kept)), (rate / level) * w[i]
            old = self.W[i, : i + 1].copy()
            self.W[i, : i + 1] = gain * (old - op.mul(share, earlier[: i + 1]))
            earlier[: i + 1] += op.mul(old, w[i].conj())
            level = following

    def demixing(self) -> NDArray:
        return self.guard.gain * op.product(self.rotation.Q, self.W)

    def coefficients(self) -> list[NDArray]:
        return [self.rotation.Q, self.W]
