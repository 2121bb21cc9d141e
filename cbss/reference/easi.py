"""Normalised EASI: Cardoso and Laheld, "Equivariant adaptive source separation"."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .guard import Guard, Schedule, limit_spike
from .recursion import Recursion


def updated(B: NDArray, mu: NDArray, eps: NDArray, c: int, y: NDArray) -> NDArray:
    """With g = -eps |y|^2 y,

    B - mu [ (y y^H - I) / (1 + mu y^H y) + (g y^H - y g^H) / (1 + c mu |y^H g|) ] B.
    """
    p = op.power(y)
    white, turn = mu / (1 + mu * op.total(p)), eps * mu / (1 + c * mu * op.total(p * p))
    yB, gB = op.apply(op.transposed(B), y.conj()), op.apply(op.transposed(B), p * y.conj())
    of_yB, of_gB = (turn * p - white) * y, turn * y
    return B + (white * B + op.mul(of_yB[:, None], yB) - op.mul(of_gB[:, None], gB))


class PublishedEASI(Recursion, method="easi_published"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.mu, self.eps = settings
        self.B = op.identity(n, len(self.mu), dtype)

    def step(self, x: NDArray) -> NDArray:
        y = op.apply(self.B, x)
        self.B = updated(self.B, self.mu, self.eps, 1, y)
        return y

    def demixing(self) -> NDArray:
        return self.B


class EASI(Recursion, method="easi"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.schedule = Schedule(settings)
        self.guard = Guard(n, dtype, self.schedule.memory)
        self.B = op.identity(n, settings.shape[1], dtype)

    def step(self, x: NDArray) -> NDArray:
        u, live = self.guard.admit(x)
        y = op.apply(self.B, u)
        mu = self.schedule.step(self.guard, live, len(x) / 2)
        limited, spike_factor = limit_spike(y)
        rate = self.guard.learn(live, spike_factor)
        self.B = updated(self.B, mu, self.schedule.sign(rate, limited), 4, limited)
        return y

    def demixing(self) -> NDArray:
        return self.guard.gain * self.B
