"""The step and the signs of the safe recursions that climb a fourth-order contrast."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .arithmetic import larger, smaller
from .guard import Guard, Lesson
from .pause import looks_gaussian
from .review import has_risen, start_over

NIMBLE = 4
POOLING = 512


class Fraction(NamedTuple):
    above: NDArray
    below: NDArray | int


class Schedule:
    def __init__(self, dtype: np.dtype, settings: NDArray) -> None:
        self.step, halving, self.memory, self.kurtosis_sign = settings
        self.halving = 2 * halving if dtype.kind == "c" else halving

    def falling_step(self, lesson: Lesson, crowding: float) -> Fraction:
        return Fraction(
            lesson.weight * (self.step * self.halving), crowding * self.halving + lesson.age
        )


class Tails:
    def __init__(self, n: int, dtype: np.dtype, given_sign: NDArray) -> None:
        self.given_sign, self.gaussian = given_sign, op.gaussian_fourth_moment(dtype)
        self.fourth, self.pooled = op.zeros(n, given_sign), np.ones_like(given_sign)
        self.signs = np.tile(np.where(given_sign == 0, -1, given_sign), (n, 1))

    def generous_fourth(self) -> NDArray:
        return 0.5 * (self.pooled * self.pooled)

    def track(self, rate: NDArray, trust: NDArray, z: NDArray) -> None:
        """Follows each output's mean of |y|^4, with the weight `trust` for this sample."""
        rate, p, twice = smaller(NIMBLE * rate, 1) * trust, op.power(z), 2 * self.gaussian
        self.fourth += rate * (p * (p - twice) + twice - self.fourth)

    def signed_powers(self, z: NDArray) -> NDArray:
        """The factors p of the nonlinearity p y, less a Gaussian's share."""
        return self.signs * (op.power(z) - self.gaussian)

    def review(self, guard: Guard, due: NDArray, seen: NDArray) -> None:
        """Gives each output its sign of kurtosis. At first they go by all outputs together."""
        if not due.any():
            return
        start_over(guard, has_risen(guard, due) & looks_gaussian(self.fourth, 1, self.gaussian))
        pooled = op.total(self.fourth) * (1 / len(self.fourth))
        pooling = POOLING / larger(seen, POOLING)
        self.pooled = np.where(due, larger(pooled, 1), self.pooled)
        heavy = self.fourth + pooling * (pooled - self.fourth) > self.gaussian
        signs = np.where(self.given_sign == 0, np.where(heavy, 1, -1), self.given_sign)
        self.signs[:, due] = signs[:, due]
