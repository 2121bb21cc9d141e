"""Pre-whitened separation: Macchi and Moreau, section 2.1. y = Q W x."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .course import Course
from .front import Form, Front
from .guard import Guard, Lesson, fourth_order_trust
from .recursion import Gains, Recursion
from .review import guard_review
from .schedule import Schedule, Tails

REPAIR_PERIOD = 64


class Rotation:
    """The unitary stage."""

    def __init__(self, n: int, trials: int, dtype: np.dtype) -> None:
        self.Q, self.count = op.identity(n, trials, dtype), 0

    def rotate(self, mu: NDArray, p: NDArray, y: NDArray) -> None:
        """One Givens rotation per pair of outputs, up the gradient of eq. 5. There p is |y|^2."""
        Q = self.Q
        for j in range(1, len(y)):
            t = (0.5 * mu * (p[:j] - p[j])) * op.mul(y[:j], y[j].conj())
            twice_inverse = 2 / (1 + op.power(t))
            for i, (c, s) in enumerate(zip(twice_inverse - 1, twice_inverse * t)):
                Q[i], Q[j] = c * Q[i] + op.mul(Q[j], s), c * Q[j] - op.mul(Q[i], s.conj())
        self.count += 1
        if self.count % REPAIR_PERIOD == 0:
            Q += 0.5 * (Q - op.product(op.product(Q, op.adjoint(Q)), Q))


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
        self.rotation.rotate(self.mu, op.power(y), y)
        return y

    def demixing(self) -> NDArray:
        return op.product(self.rotation.Q, self.gains.lam[:, None] * self.T)

    def coefficients(self) -> list[NDArray]:
        return [self.rotation.Q, self.T]


class PWS(Recursion, method="pws"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.schedule, self.rotation = (
            Schedule(dtype, settings),
            Rotation(n, settings.shape[1], dtype),
        )
        self.W = np.zeros_like(self.rotation.Q)
        self.guard = Guard(
            Front(self.W, Form.TRIANGULAR, rotation=self.rotation.Q), n, self.schedule.memory
        )
        self.course = Course(self.guard, self.schedule.memory)
        self.tails = Tails(n, dtype, self.schedule.kurtosis_sign)

    def turn_guarded(self, lesson: Lesson, y: NDArray) -> NDArray:
        """Q times what the guard made of w."""
        damping, residue = self.guard.damping, self.guard.centring.residue
        return (damping * lesson.fit) * y - damping * op.apply(self.rotation.Q, residue)

    def step(self, x: NDArray) -> NDArray:
        lesson, _, y, guarded_w = self.guard.step(x)
        z = self.turn_guarded(lesson, y)
        op.rewhiten(1 - lesson.rate, lesson.rate, guarded_w, self.W)

        top = op.peak(z)
        trust = fourth_order_trust(top, self.tails.generous_fourth())
        self.tails.track(lesson.rate, trust, z)
        p = self.tails.signed_powers(z)
        mu = self.schedule.falling_step(lesson, len(x) / 2)
        bounded = mu.above / (mu.below + 4 * mu.above * ((top * top) * (top * top)))
        self.rotation.rotate(trust * bounded, p, z)
        reviewed = guard_review(self.guard, lesson)
        self.course.review(reviewed)
        self.tails.review(self.guard, reviewed, self.guard.centring.seen)
        return y

    def demixing(self) -> NDArray:
        return op.product(self.rotation.Q, self.W)

    def coefficients(self) -> list[NDArray]:
        return [self.rotation.Q, self.W]
