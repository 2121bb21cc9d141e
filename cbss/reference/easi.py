"""Normalised EASI: Cardoso and Laheld, "Equivariant adaptive source separation"."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .course import Course
from .front import Form, Front
from .guard import Guard, fourth_order_trust
from .recursion import Recursion
from .review import guard_review
from .schedule import Fraction, Schedule, Tails


def update(B: NDArray, mu: Fraction, trust: NDArray, c: int, p: NDArray, y: NDArray) -> None:
    """With g = -p y, where p is |y|^2 and either it or `trust` carries the sign of kurtosis,

    B <- B - mu [ (y y^H - I) / (1 + mu y^H y) + trust (g y^H - y g^H) / (1 + c mu |y|^4) ] B.
    """
    white = mu.above / (mu.below + mu.above * op.energy(y))
    turn = trust * mu.above / (mu.below + c * mu.above * op.total(op.power(y) * op.power(y)))
    yB, gB = op.apply(op.transposed(B), y.conj()), op.apply(op.transposed(B), p * y.conj())
    of_yB, of_gB = (turn * p - white) * y, turn * y
    B += white * B + op.mul(of_yB[:, None], yB) - op.mul(of_gB[:, None], gB)


class PublishedEASI(Recursion, method="easi_published"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.mu, self.eps = settings
        self.B = op.identity(n, len(self.mu), dtype)

    def step(self, x: NDArray) -> NDArray:
        y = op.apply(self.B, x)
        update(self.B, Fraction(self.mu, 1), self.eps, 1, op.power(y), y)
        return y

    def demixing(self) -> NDArray:
        return self.B


class EASI(Recursion, method="easi"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.schedule = Schedule(dtype, settings)
        self.B = np.zeros((n, n, settings.shape[1]), dtype)
        self.guard = Guard(Front(self.B, Form.PLAIN), n, self.schedule.memory)
        self.course = Course(self.guard, self.schedule.memory)
        self.tails = Tails(n, dtype, self.schedule.kurtosis_sign)

    def step(self, x: NDArray) -> NDArray:
        lesson, _, y, z = self.guard.step(x)
        trust = fourth_order_trust(lesson.top, self.tails.generous_fourth())
        self.tails.track(lesson.rate, trust, z)
        mu = self.schedule.falling_step(lesson, len(x) / 2)
        update(self.B, mu, trust, 4, self.tails.signed_powers(z), z)
        reviewed = guard_review(self.guard, lesson)
        self.course.review(reviewed)
        self.tails.review(self.guard, reviewed, self.guard.centring.seen)
        return y

    def demixing(self) -> NDArray:
        return self.B
