"""Normalised separation: Macchi and Moreau, "Source separation without explicit decorrelation"."""

import numpy as np
from numpy.typing import NDArray

from . import arithmetic as op
from .course import Course
from .front import Form, Front
from .guard import Guard, fourth_order_trust
from .recursion import Gains, Recursion, tracked
from .review import guard_review
from .schedule import Schedule, Tails

PERIOD = 16


def climb(
    H: NDArray,
    mu: NDArray,
    beta: int,
    offset: NDArray | int,
    x: NDArray,
    y: NDArray,
    lam: NDArray,
    V: NDArray,
    rho: NDArray,
) -> NDArray:
    """H + mu dh, where dh is eq. 29 for N sources and mu carries the sign eps:

        g_i   = 2 y_i^3 + beta sum_j (rho_ij y_j - y_i y_j^2)
        dh_ik = lambda_i [ g_i (x_k - lambda_i y_i V_ik)
                           + beta sum_j y_i y_j (lambda_j V_jk - lambda_i rho_ij V_ik) ]

    with sums over j != i. Terms are gathered by their factor x_k, V_ik or sum_j. `offset` adds
    beta offset y_i to g_i, which changes the noise of dh but not its mean.
    """
    beta_rho, powers, size = beta / op.parts(y), op.power(y), mu * lam
    # These sums take in j = i too; the factors of y_i below make up for that.
    cross = beta_rho * op.apply(rho, y)
    weighted_V = op.apply(op.transposed(V), lam * y.conj())
    others = beta * op.total(powers) + (beta_rho - beta * offset)

    g, sized_y = ((2 + beta) * powers - others) * y + cross, size * y
    of_sum, of_V = beta_rho * sized_y, op.inner(g + cross, lam * sized_y)
    return H + op.mul(of_sum[:, None], weighted_V) + op.outer(size * g, x) - of_V[:, None] * V


class PublishedNS(Recursion, method="ns_published"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        step, gain_step, self.moment_step, sign = settings
        self.mu, self.gains = step * sign, Gains(n, gain_step)
        self.H = self.R = self.rho = op.identity(n, len(step), dtype)

    def step(self, x: NDArray) -> NDArray:
        op.diagonal(self.H)[:] = 1  # it may have been rounded
        y = self.gains.lam * op.apply(self.H, x)  # eq. 15 and 21
        V = op.product(self.H, self.R)
        self.H = climb(self.H, self.mu, 1, 0, x, y, self.gains.lam, V, self.rho)
        self.R = tracked(self.R, self.moment_step, x)
        self.rho = tracked(self.rho, self.moment_step, y)
        op.diagonal(self.H)[:] = op.diagonal(self.rho)[:] = 1
        self.gains.track(y)
        return y

    def demixing(self) -> NDArray:
        return self.gains.lam[:, None] * self.H

    def coefficients(self) -> list[NDArray]:
        return [self.H]


class NS(Recursion, method="ns"):
    def __init__(self, n: int, dtype: np.dtype, settings: NDArray) -> None:
        self.schedule = Schedule(dtype, settings)
        self.rho = op.identity(n, settings.shape[1], dtype)
        self.moments, (self.B, self.pending) = self.rho.copy(), op.zeros(2, self.rho)
        self.guard = Guard(Front(self.B, Form.PLAIN, self.rho), n, self.schedule.memory)
        self.course = Course(self.guard, self.schedule.memory)
        self.tails, self.phase = Tails(n, dtype, self.schedule.kurtosis_sign), 0

    def move(self, barrier: NDArray) -> None:
        """B <- (I + E) B, where E is the pending step, bounded."""
        E, metric = self.pending - barrier * self.rho, self.moments.copy()
        op.diagonal(E)[:] += barrier
        op.diagonal(metric)[:] *= 1 + 256 * np.finfo(E.dtype).eps
        E = op.divide_right(E, metric)
        E = (1 / op.larger(4 * op.peak(op.by_columns(E)), 1)) * E
        op.diagonal(E)[:] += 1

        moved = op.product(E, op.adjoint(op.product(E, self.moments)))
        gain = 1 / np.sqrt(op.diagonal(moved).real)
        self.rho[:] = op.mirrored((gain[:, None] * gain) * moved)
        op.diagonal(self.rho)[:] = 1
        self.moments = self.rho.copy()
        self.B[:] = gain[:, None] * op.product(E, self.B)
        self.pending = np.zeros_like(E)

    def step(self, x: NDArray) -> NDArray:
        n, tails = len(x), self.tails
        lesson, _, y, z = self.guard.step(x)
        mu = self.schedule.falling_step(lesson, n * n / 4)
        trust = fourth_order_trust(lesson.top, tails.pooled)
        tails.track(lesson.rate, trust, z)

        offset = (n - 2 - 1 / op.parts(y)) + tails.pooled * (1 / 3)
        uphill = tails.signs[0] * trust * mu.above / (mu.below * tails.pooled)
        unit_gains = np.ones_like(y.real)
        self.pending = climb(self.pending, uphill, 3, offset, z, z, unit_gains, self.rho, self.rho)
        self.moments = tracked(self.moments, lesson.rate, z)
        self.phase = (self.phase + 1) % PERIOD
        if self.phase == 0:
            self.move(barrier=mu.above / mu.below * (0.25 * PERIOD))
        reviewed = guard_review(self.guard, lesson)
        self.course.review(reviewed)
        tails.review(self.guard, reviewed, np.zeros_like(trust))  # one sign for all
        return y

    def demixing(self) -> NDArray:
        return self.B
