"""What the safe recursions share: centring, scaling, a limit on spikes, and falling steps."""

import numpy as np
from numpy.typing import NDArray

from .arithmetic import extent, parts, power, total

FIRST_MOVES = 4
SPIKE = 8
SETBACK = 64


def limit_spike(y: NDArray) -> tuple[NDArray, NDArray]:
    """y shrunk to at most SPIKE, and the factor."""
    factor = SPIKE / np.maximum(extent(y).max(0), SPIKE)
    return factor * y, factor


class Guard:
    def __init__(self, n: int, dtype: np.dtype, memory: NDArray, needed: int | None = None) -> None:
        self.needed = needed or n
        self.n, self.smallest = n, np.finfo(dtype).smallest_normal
        self.oldest = np.minimum(memory, 1 / (32 * np.finfo(dtype).eps))
        self.age = np.zeros_like(memory)
        self.ready = self.fresh = np.zeros(len(memory), bool)
        self.gain = np.zeros((n, len(memory)), memory.dtype)
        self.moves = np.zeros((n, len(memory)), int)
        self.mean = self.last = np.zeros((n, len(memory)), dtype)

    def centre(self, x: NDArray) -> NDArray:
        return self.gain * (x - self.mean)

    def without_subnormals(self, x: NDArray) -> NDArray:
        return np.where(extent(x) < self.smallest, 0, x)

    def admit(self, x: NDArray) -> tuple[NDArray, NDArray]:
        """The centred, scaled sample, and whether there is anything to learn from it."""
        x = self.without_subnormals(x)
        u, move = self.centre(x), extent(x - self.last)
        self.fresh = move.max(0) > 0
        live = self.ready & self.fresh
        if not self.ready.all():
            self._measure(x, move)
        self.last = x
        return u, live

    def _measure(self, x: NDArray, move: NDArray) -> None:
        counts = ~self.ready & (move >= self.smallest) & (self.moves < FIRST_MOVES)
        gain = np.where(counts, 1 / np.where(counts, move, 1), 0)
        self.mean = np.where(gain > self.gain, x, self.mean)
        self.gain = np.maximum(gain, self.gain)
        self.moves += counts
        self.ready = (self.moves == FIRST_MOVES).sum(0) >= self.needed

    def learn(self, live: NDArray, spike_factor: NDArray) -> NDArray:
        """Updates the mean and the age, and returns the rate for running averages."""
        rate = live * (2 / (self.age + 2 * self.n))
        self.mean = self.mean + (rate * spike_factor) * (self.last - self.mean)
        older = np.where(spike_factor < 1, self.age - SETBACK, self.age + 1)
        self.age = np.clip(np.where(live, older, self.age), 0, self.oldest)
        return rate


class Schedule:
    """The step and the sign of the recursions that climb a fourth-order contrast."""

    def __init__(self, settings: NDArray) -> None:
        self.first_step, self.halving, self.memory, self.given_sign = settings
        self.fourth = np.zeros_like(self.memory)

    def step(self, guard: Guard, live: NDArray, crowding: float) -> NDArray:
        halving = parts(guard.mean) * self.halving
        return live * (self.first_step * halving / (crowding * halving + guard.age))

    def sign(self, rate: NDArray, y: NDArray) -> NDArray:
        twice = 2 * (4 - parts(y))  # the fourth moment of a Gaussian
        mean = total(power(y) * (power(y) - twice)) * (1 / rate.dtype.type(len(y))) + twice
        self.fourth = self.fourth + np.minimum(4 * rate, 1) * (mean - self.fourth)
        found = np.where(self.fourth > 4 - parts(y), 1, -1).astype(rate.dtype)
        return np.where(self.given_sign == 0, found, self.given_sign)
