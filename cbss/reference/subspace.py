"""The stage that tracks the strongest subspace, for more sensors than sources."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .guard import Guard, limit_spike
from .recursion import Recursion, tracked

PERIOD = 16


class Subspace(Recursion, method="subspace"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        sources, memory = int(settings[0, 0]), settings[1]
        self.guard = Guard(n, dtype, memory, needed=sources)
        spread = 1 / (2 + np.add.outer(range(n), range(sources))).astype(memory.dtype)
        self.R = op.identity(n, len(memory), dtype)
        self.Q = op.orthonormalised(self.R[:, :sources] + spread[..., None])
        self.open, self.count = np.zeros_like(memory), 0

    def step(self, x: NDArray) -> NDArray:
        centred = self.guard.without_subnormals(x) - self.guard.mean
        y = self.open * op.dot_conj(centred[:, None], self.Q)
        live = self.guard.admit(x)[1]
        gain = self.guard.gain.max(0)
        spike_factor = limit_spike(live * (gain / np.sqrt(self._trace())) * centred)[1]
        rate = self.guard.learn(live, spike_factor)
        self.R = tracked(self.R, rate, live * (gain * spike_factor) * centred)
        self.count += 1
        if self.count % PERIOD == 0:
            self._move(live)
        return y

    def _trace(self) -> NDArray:
        return op.total(op.diagonal(self.R).real)

    def _move(self, live: NDArray) -> None:
        Y = op.product(self.R, self.Q) + (256 * np.finfo(self.R.dtype).eps * self._trace()) * self.Q
        S = op.dot_conj(Y[:, None], self.Q[:, :, None])
        self.Q = np.where(live, op.orthonormalised(op.divide_right(Y, S)), self.Q)
        self.open = np.where(self.guard.age >= 2 * len(Y) + PERIOD, 1, self.open)

    def demixing(self) -> NDArray:
        return self.open * op.adjoint(self.Q)


class Reduced:
    """A recursion behind the subspace stage."""

    def __init__(self, stage: Subspace, recursion: Recursion) -> None:
        self.stage, self.recursion = stage, recursion

    def step(self, x: NDArray) -> NDArray:
        return self.recursion.step(self.stage.step(x))

    def demixing(self) -> NDArray:
        return op.product(self.recursion.demixing(), self.stage.demixing())

    def coefficients(self) -> list[NDArray]:
        return self.recursion.coefficients()
